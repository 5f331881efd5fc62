// The backend's side of starting, meeting and ending; see src/backend/backend.hpp.

#include <algorithm>
#include <map>

#include "sim/mpi/position.hpp"
#include "sim/observe/operations.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/timing/fabric.hpp"
#include "sim/transport/guided_barrier.hpp"
#include "sim/transport/turns.hpp"
#include "sim/transport/world.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/stream.hpp"
#include "src/core/wait.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::backend {
namespace {

using namespace sim;

/// The PEs that have called init so far, for one job.
struct Gathering {
  std::vector<Process*> members;
  std::vector<Task*> waiting;
  std::size_t heap_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::string absentees;
  std::uint64_t serial = GuidedBarrier::new_serial();
  std::shared_ptr<Baton> arrivals = std::make_shared<Baton>();
};

mpi::Position position_of(const Call& call, const Bootstrap& bootstrap) {
  if (bootstrap.method == Bootstrap::Method::communicator)
    return mpi::position_in(call, bootstrap.communicator);
  const mpi::Position launched = mpi::launch_position();
  if (bootstrap.method == Bootstrap::Method::launcher) return launched;
  if (bootstrap.size > launched.size) {
    fatal_misuse(call, Rule::bad_pe, "nranks is {}, but the run has {} PEs", bootstrap.size,
                 launched.size);
  }
  // On a real backend, the members meet by messages to the id's maker.
  if (mpi::awaits_any_tag()) {
    fatal_misuse(call, Rule::collective_mismatch,
                 "a receive with MPI_ANY_TAG is pending on MPI_COMM_WORLD, and would take the "
                 "library's messages");
  }
  return {bootstrap.unique_id, bootstrap.rank, bootstrap.size};
}

/// The rank of the PE that made each unique id.
std::map<std::uint64_t, int>& id_makers() {
  static auto& makers = *new std::map<std::uint64_t, int>;
  return makers;
}

void check_maker_is_member(const Gathering& gathering, const Call& call, std::uint64_t id) {
  const auto maker = id_makers().find(id);
  if (maker != id_makers().end() &&
      std::ranges::count(gathering.members, maker->second, &Process::rank) == 0)
    fatal_misuse(call, Rule::collective_mismatch, "PE {} made the id, and is not in the job",
                 maker->second);
}

void take_place(Gathering& gathering, const Call& call, const mpi::Position& position) {
  if (gathering.members.empty()) gathering.members.resize(static_cast<std::size_t>(position.size));
  if (std::ssize(gathering.members) != position.size) {
    fatal_misuse(call, Rule::collective_mismatch, "nranks is {}, but PE {} passed {}",
                 position.size, gathering.waiting.front()->process->rank, gathering.members.size());
  }
  Process*& place = gathering.members[static_cast<std::size_t>(position.rank)];
  if (place != nullptr) {
    fatal_misuse(call, Rule::collective_mismatch, "PE {} has already called it as rank {}",
                 place->rank, position.rank);
  }
  place = &this_process();
}

void await_others(Gathering& gathering, const Call& call) {
  const auto what = [&] {
    if (gathering.absentees.empty()) {
      std::vector<int> ranks;
      for (int rank = 0; rank < std::ssize(gathering.members); ++rank) {
        if (gathering.members[static_cast<std::size_t>(rank)] == nullptr) ranks.push_back(rank);
      }
      gathering.absentees = list_pes(ranks);
    }
    return fmt::format("waiting for {} of the new job to call it too", gathering.absentees);
  };
  gathering.waiting.push_back(running_task);
  scheduler().block({call.name, what});
}

void found_world(const Gathering& gathering) try {
  const auto world =
      std::make_shared<World>(gathering.members, gathering.heap_bytes, gathering.scratch_bytes);
  static constinit std::uint64_t worlds = 0;
  world->serial = worlds++;
  for (Process* member : gathering.members) member->world = world;
  for (Task* task : gathering.waiting) scheduler().wake(*task);
} catch (const UsageError& error) {
  reject_usage(error.what());
}

Meetings& meetings() { return this_process().world->meetings; }

/// A meeting that the core leaves to the backend.
void attend_whole(const Call& call, const Collective& collective, Meetings::Conclusion conclude) {
  if (observer != nullptr) observe::arrive(call, collective);
  meetings().attend(call, collective, conclude);
  if (scheduler().timed())
    scheduler().work(machine().fabric->tree_time(collective.group.members.size, 0));
  if (observer != nullptr) observe::depart(call, collective);
}

}  // namespace

Pe& this_pe(const Call& call) {
  if (running_task == nullptr) {
    reject_usage(fmt::format(
        "{} was called outside every PE: in a forked child, on a thread that the emulator did not "
        "start, or in a program that shmemlab-cc or shmemlab-c++ did not link",
        call.name));
  }
  return this_process().pe;
}

ThreadId this_thread() { return ThreadId{running_task->number}; }

Membership launch_position(const Call& /*call*/) {
  const mpi::Position position = mpi::launch_position();
  return {WorldPe{position.rank}, position.size, node_of(this_process())};
}

Membership join(const Call& call, const Bootstrap& bootstrap, std::size_t heap_bytes,
                std::size_t scratch_bytes) {
  static auto& gatherings = *new std::map<std::pair<bool, std::uint64_t>, Gathering>;
  const mpi::Position position = position_of(call, bootstrap);
  const std::pair key{bootstrap.method == Bootstrap::Method::unique_id, position.communicator};
  Gathering& gathering = gatherings[key];
  take_place(gathering, call, position);
  const GuidedBarrier barrier(gathering.serial, call, true);
  gathering.heap_bytes = std::max(gathering.heap_bytes, heap_bytes);
  gathering.scratch_bytes = std::max(gathering.scratch_bytes, scratch_bytes);
  scheduler().note_progress();
  this_process().pe.notes_stages = observer != nullptr;
  const std::shared_ptr<Baton> arrivals = gathering.arrivals;
  arrivals->release();
  if (gathering.waiting.size() + 1 < gathering.members.size()) {
    await_others(gathering, call);
  } else {
    if (key.first) check_maker_is_member(gathering, call, bootstrap.unique_id);
    found_world(gathering);
    gatherings.erase(key);
    scheduler().step();
  }
  arrivals->acquire();
  World& world = *this_process().world;
  const WorldPe me{position.rank};
  const std::optional<Triplet> node = tracing::active ? tracing::recorded_node() : std::nullopt;
  return {me, position.size, node.value_or(world.node(me)), &world.heap, {}, world.serial};
}

void leave(const Call& call, const Collective& finalize) {
  attend_whole(call, finalize,
               [&](const Meeting& own) { meetings().check_all_finished(call, own); });
  forget_turns();
}

std::uint64_t new_unique_id() {
  const std::uint64_t id = scramble(id_makers().size() + 1);
  id_makers()[id] = this_process().rank;
  return id;
}

void end_job(int status) {
  scheduler().freeze();
  exit_process(status);
}

// Kernels read the PE's own table, and meetings are found by the team's id.
void open_team(TeamHandle /*handle*/, const Group& /*group*/) {}

void submit(const Call& call, void* stream, const StreamWork& work) {
  enqueue(call, stream, [call, work] {
    perform(call, Scope::thread, work);
    complete_kernel_operations();
  });
}

const Heap::Block* update_heap(const Call& call, const Collective& collective,
                               FunctionRef<const Heap::Block*(std::size_t)> change) {
  attend_whole(call, collective, [&](const Meeting& meeting) {
    meetings().allocated = meeting.blocks_differ ? nullptr : change(meeting.largest_request);
  });
  return meetings().allocated;
}

}  // namespace shmemlab::backend
