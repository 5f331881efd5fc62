// The backend's side of teams and collectives; see src/backend/backend.hpp.

#include "hw/job/teams.hpp"

#include <array>

#include "hw/job/job.hpp"
#include "hw/process/mpi_messenger.hpp"
#include "src/backend/misuse.hpp"
#include "src/collectives/choice.hpp"
#include "src/collectives/host.hpp"
#include "src/collectives/scratch.hpp"
#include "src/core/team.hpp"

namespace shmemlab::hw {
namespace {

constexpr std::size_t team_tags = 32768;
constexpr const char* awaiting_members = "waiting for the team's other PEs";

}  // namespace

std::size_t slot_of(const Group& team) { return algorithms::slot_at(team.sync.offset); }

Teams::Teams(const Job& job)
    : job_(job), entries_(algorithms::slot_at(job.options.scratch_bytes)) {}

void Teams::open(const Group& group) {
  bool spans_nodes = false;
  for (int rank = 0; rank < group.members.size && !spans_nodes; ++rank) {
    spans_nodes = !job_.memory.is_near(group.members.member(rank));
  }
  entries_[slot_of(group)].spans_nodes = spans_nodes;
}

void Teams::close(const Group& group) { entries_[slot_of(group)] = {}; }

const Communicator* Teams::communicator_of(const Call& call, const Group& group) {
  if (!job_.members.uses_mpi()) return nullptr;
  Entry& entry = entries_[slot_of(group)];
  if (!entry.spans_nodes) return nullptr;
  if (!entry.communicator) {
    // MPI would spin, out of the watchdog's sight, until all members had come.
    algorithms::run(the_pe, call, {.group = group});
    std::vector<int> ranks;
    for (int rank = 0; rank < group.members.size; ++rank)
      ranks.push_back(group.members.member(rank));
    entry.communicator = communicator_of_ranks(job_.members.handle(), ranks,
                                               static_cast<int>(slot_of(group) % team_tags));
  }
  return &entry.communicator;
}

void meet(const Call& call, const Communicator& members, const char* what) {
  Messenger& messenger = members.messenger();
  Messenger::Request request = messenger.begin_barrier();
  wait_until(
      call, [&] { return messenger.has_ended(request, nullptr); },
      [&] { return std::string(what); });
}

}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

void complete_ended_kernels(const Call& call) {
  if (the_job->has_far_pes) the_job->proxy->complete(call);
}

void open_team(TeamHandle handle, const Group& group) {
  the_job->teams.open(group);
  the_job->kernels.set_team(slot_of(group), {handle, group.members, group.rank});
}

bool run_collective(const Call& call, const Collective& collective) {
  Job& job = *the_job;
  const Group& group = collective.group;
  if (collective.kind == CollectiveKind::destroy_team) {
    job.teams.close(group);
    job.kernels.set_team(slot_of(group), {});
    return false;
  }
  if (!job.has_far_pes || !algorithms::goes_by_mpi(collective, job.tuning)) return false;
  const Communicator* members = job.teams.communicator_of(call, group);
  if (members == nullptr) return false;
  if (collective.kind == CollectiveKind::sync) {
    meet(call, *members, awaiting_members);
    return true;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  SHMEMLAB_MPI(MPI_Iallreduce, MPI_IN_PLACE, collective.dest.local,
               static_cast<int>(collective.count), MPI_INT64_T, MPI_MAX, members->handle(),
               &request);
  wait_until(
      call, [&] { return has_ended(request); }, [] { return std::string(awaiting_members); });
  return true;
}

// Each PE has its own Heap, so they must all make the same change to it.
const Heap::Block* update_heap(const Call& call, const Collective& collective,
                               FunctionRef<const Heap::Block*(std::size_t)> change) {
  const auto bytes =
      static_cast<std::int64_t>(std::min<std::size_t>(collective.arguments[0], INT64_MAX));
  const auto kind =
      static_cast<std::int64_t>(hash_of(collective.kind, collective.arguments[1]) >> 1U);
  const auto [segment, offset] = collective.dest.at;
  const auto old = static_cast<std::int64_t>(hash_of(segment, offset) >> 1U);
  std::array words{bytes, -bytes, kind, -kind, old, -old};
  take_maxima(the_pe, call, collective, words);
  const bool blocks_differ = words[4] != -words[5];
  if (words[2] != -words[3] || (blocks_differ && collective.kind != CollectiveKind::deallocate)) {
    fatal_misuse(call, Rule::collective_mismatch,
                 "another PE made a different call, or passed another block or alignment");
  }
  if (blocks_differ) misuse(call, Rule::collective_mismatch, "another PE passed another block");
  if (bytes != words[0]) {
    misuse(call, Rule::allocation_mismatch, "it asked for {} bytes, and another PE for {}", bytes,
           words[0]);
  }
  const Heap::Block* block = blocks_differ ? nullptr : change(static_cast<std::size_t>(words[0]));
  const Collective sync{.group = collective.group};
  if (!run_collective(call, sync)) algorithms::run(the_pe, call, sync);
  return block;
}

}  // namespace shmemlab::backend
