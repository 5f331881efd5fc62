#include "sim/mpi/communicator.hpp"

#include <array>
#include <climits>

#include "sim/mpi/objects.hpp"
#include "sim/mpi/position.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

constexpr Objects<MPI_Comm, Member> members{"communicator", "MPI_COMM_NULL", MPI_ERR_COMM,
                                            Rule::stale_team};

std::uint64_t communicators_made = 0;

/// The first to be made, so that its id is 0.
const std::shared_ptr<Communicator>& world(const Process& process) {
  static const auto& communicator = *new std::shared_ptr(std::make_shared<Communicator>(
      Group(Triplet{0, 1, process.scheduler->options().pes}), Call{"MPI_COMM_WORLD"}));
  return communicator;
}

struct PredefinedParticipants {
  Participant in_world;
  Participant alone;
};

Participant find_participant(const Invocation& call, MPI_Comm handle) {
  if (handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF) return members.find(call, handle);
  PredefinedParticipants& participants = PerProcess<PredefinedParticipants>::of(call.process);
  if (!participants.in_world)
    participants.in_world =
        std::make_shared<Member>(Member{world(call.process), call.process.rank});
  if (handle == MPI_COMM_WORLD) return participants.in_world;
  if (!participants.alone) {
    participants.alone = std::make_shared<Member>(Member{std::make_shared<Communicator>(
        Group(Triplet{call.process.rank, 1, 1}), Call{"MPI_COMM_SELF"})});
  }
  return participants.alone;
}

int compare(Invocation& call, MPI_Comm first, MPI_Comm second) {
  const Group& group = participant_in(call, first)->communicator->group;
  const int of_groups = group.compare(participant_in(call, second)->communicator->group);
  return of_groups == MPI_IDENT && first != second ? MPI_CONGRUENT : of_groups;
}

std::string_view name_of(const Member& member) {
  const Call& origin = member.communicator->origin;
  if (member.name.empty() && origin.site == nullptr) return origin.name;
  return member.name;
}

const int* predefined_attribute(const Invocation& call, int key) {
  // By key.
  static constexpr std::array values{
      INT_MAX,           // MPI_TAG_UB
      MPI_PROC_NULL,     // MPI_HOST
      MPI_ANY_SOURCE,    // MPI_IO
      1,                 // MPI_WTIME_IS_GLOBAL
      0,                 // MPI_APPNUM
      MPI_ERR_LASTCODE,  // MPI_LASTUSEDCODE
  };
  if (key == MPI_UNIVERSE_SIZE) return &call.job.options.pes;
  if (key < 0 || key >= std::ssize(values)) {
    fail(call, {Rule::bad_argument, MPI_ERR_KEYVAL}, "{} is no attribute key", key);
  }
  return &values.at(static_cast<std::size_t>(key));
}

void get_attribute(Invocation& call, MPI_Comm handle, int key, void* value, int* flag) {
  participant_in(call, handle);
  output(call, static_cast<const int**>(value), "attribute_val") = predefined_attribute(call, key);
  give_flag(call, flag, true);
}

void free_communicator(Invocation& call, MPI_Comm& handle) {
  participant_in(call, handle);
  members.free(call, handle);
}

}  // namespace

Communicator::Communicator(Group pes, const Call& maker)
    : id(communicators_made++), group(std::move(pes)), origin(maker) {}

std::string Communicator::describe() const {
  return origin.site == nullptr ? origin.name : "the communicator from " + call_at(origin);
}

std::string Communicator::describe(int rank) const {
  const int pe = group.pe(rank);
  return pe == rank ? fmt::format("PE {}", pe) : fmt::format("PE {} (rank {})", pe, rank);
}

Participant participant_in(Invocation& call, MPI_Comm handle) {
  Participant participant = find_participant(call, handle);
  call.handler = participant->error_handler;
  call.communicator = handle;
  return participant;
}

MPI_Comm handle_of(Member member) {
  return members.add(std::make_shared<Member>(std::move(member)));
}

void check_rank(const Invocation& call, const Member& member, int rank, std::string_view role,
                Fault fault) {
  if (member.communicator->group.has_rank(rank)) return;
  fail(call, fault, "{} is {}, but {} has ranks 0 to {}", role, rank,
       member.communicator->describe(), member.size() - 1);
}

bool awaits_any_tag(const Process& process) {
  const std::map<int, Mailbox>& mailboxes = world(process)->mailboxes;
  const auto own = mailboxes.find(process.rank);
  return own != mailboxes.end() && own->second.awaits_any_tag();
}

MPI_Errhandler world_error_handler(const Process& process) {
  const PredefinedParticipants* participants = PerProcess<PredefinedParticipants>::if_used(process);
  return participants != nullptr ? participants->in_world->error_handler : MPI_ERRORS_ARE_FATAL;
}

SHMEMLAB_MPI(_Comm_rank, (MPI_Comm comm, int* rank),
             output(call, rank, "rank") = participant_in(call, comm)->rank)
SHMEMLAB_MPI(_Comm_size, (MPI_Comm comm, int* size),
             output(call, size, "size") = participant_in(call, comm)->size())
SHMEMLAB_MPI(_Comm_group, (MPI_Comm comm, MPI_Group* group),
             output(call, group,
                    "group") = handle_of(participant_in(call, comm)->communicator->group))
SHMEMLAB_MPI(_Comm_compare, (MPI_Comm first, MPI_Comm second, int* result),
             output(call, result, "result") = compare(call, first, second))
// No function that is provided makes an intercommunicator.
SHMEMLAB_MPI(_Comm_test_inter, (MPI_Comm comm, int* flag), participant_in(call, comm),
             give_flag(call, flag, false))
SHMEMLAB_MPI(_Comm_get_attr, (MPI_Comm comm, int key, void* value, int* flag),
             get_attribute(call, comm, key, value, flag))
SHMEMLAB_MPI(_Comm_set_name, (MPI_Comm comm, const char* name),
             participant_in(call, comm)->name = text_of(call, name, "comm_name"))
SHMEMLAB_MPI(_Comm_get_name, (MPI_Comm comm, char* name, int* length),
             output(call, length, "resultlen") = give_text(call,
                                                           name_of(*participant_in(call, comm)),
                                                           name, MPI_MAX_OBJECT_NAME))
SHMEMLAB_MPI(_Comm_free, (MPI_Comm * comm), free_communicator(call, output(call, comm, "comm")))

}  // namespace shmemlab::sim::mpi
