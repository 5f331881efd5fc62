// The backend's side of a SHMEM job's start, its heap calls and its end; see
// src/backend/backend.hpp.

#include <algorithm>
#include <map>

#include "sim/engine/happens_before.hpp"
#include "sim/hip/devices.hpp"
#include "sim/libc/pe_exit.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/mpi/position.hpp"
#include "sim/transport/collective_order.hpp"
#include "sim/transport/collective_scope.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/world.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/stream.hpp"
#include "src/pe/wording.hpp"
#include "src/rules/calls.hpp"

namespace shmemlab::backend {
namespace {

using namespace sim;

/// The PEs that have called init so far, for one job.
struct PendingInit {
  std::vector<Process*> members;
  std::vector<Task*> waiting;
  std::size_t heap_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::string missing_members;
  std::uint64_t serial = CollectiveScope::new_serial();
  std::shared_ptr<HappensBeforeToken> arrivals = std::make_shared<HappensBeforeToken>();
};

mpi::Position position_of(const Process& process, const Call& call, const Bootstrap& bootstrap) {
  if (bootstrap.method == Bootstrap::Method::communicator)
    return mpi::position_in(call, bootstrap.communicator);
  const mpi::Position launched = mpi::launch_position(process);
  if (bootstrap.method == Bootstrap::Method::launcher) return launched;
  if (bootstrap.size > launched.size) {
    fatal_misuse(call, Rule::bad_pe, "nranks is {}, but the run has {} PEs", bootstrap.size,
                 launched.size);
  }
  // On a real backend, the members find each other by MPI messages to the PE that made the id.
  if (mpi::awaits_any_tag(process)) {
    fatal_misuse(call, Rule::collective_mismatch,
                 "a receive with MPI_ANY_TAG is pending on MPI_COMM_WORLD, and would take the "
                 "library's messages");
  }
  return {bootstrap.unique_id.number, bootstrap.rank, bootstrap.size};
}

/// The rank of the PE that made each unique id.
std::map<std::uint64_t, int>& id_makers() {
  static auto& makers = *new std::map<std::uint64_t, int>;
  return makers;
}

void check_maker_is_member(const PendingInit& init, const Call& call, std::uint64_t id) {
  const auto maker = id_makers().find(id);
  if (maker != id_makers().end() &&
      std::ranges::count(init.members, maker->second, &Process::rank) == 0)
    fatal_misuse(call, Rule::collective_mismatch, "PE {} made the id, and is not in the job",
                 maker->second);
}

void take_place(Process& process, PendingInit& init, const Call& call,
                const mpi::Position& position) {
  if (init.members.empty()) init.members.resize(static_cast<std::size_t>(position.size));
  if (std::ssize(init.members) != position.size) {
    fatal_misuse(call, Rule::collective_mismatch, "nranks is {}, but PE {} passed {}",
                 position.size, init.waiting.front()->process->rank, init.members.size());
  }
  Process*& place = init.members[static_cast<std::size_t>(position.rank)];
  if (place != nullptr) {
    fatal_misuse(call, Rule::collective_mismatch, "PE {} has already called it as rank {}",
                 place->rank, position.rank);
  }
  place = &process;
}

void await_others(Task& self, Scheduler& scheduler, PendingInit& init, const Call& call) {
  const auto what = [&] {
    if (init.missing_members.empty()) {
      std::vector<int> ranks;
      for (int rank = 0; rank < std::ssize(init.members); ++rank) {
        if (init.members[static_cast<std::size_t>(rank)] == nullptr) ranks.push_back(rank);
      }
      init.missing_members = list_pes(ranks);
    }
    return fmt::format("waiting for {} of the new job to call it too", init.missing_members);
  };
  init.waiting.push_back(&self);
  scheduler.block({call.name, what});
}

void create_world(EmulatedJob& job, const PendingInit& init) try {
  const auto world =
      std::make_shared<World>(job, init.members, init.heap_bytes, init.scratch_bytes);
  static constinit std::uint64_t worlds = 0;
  world->serial = worlds++;
  for (Process* member : init.members) member->world = world;
  for (Task* task : init.waiting) job.scheduler.wake(*task);
} catch (const UsageError& error) {
  reject_usage(error.what());
}

/// The library keeps its state for kernels in `__device__` variables, which init sets on one
/// device. So peer access does not help.
void check_device(const Task& self, const Call& call) {
  const Process& process = *self.process;
  if (self.device == process.heap_device || process.pe.init_depth == 0) return;
  misuse(call, Rule::wrong_device,
         "it runs on device {}, but the library and its heap are on device {}, which was current "
         "at init",
         self.device, process.heap_device);
}

/// A collective that the core leaves wholly to the backend.
void run_whole(Task& self, const Call& call, const Collective& collective,
               CollectiveMatcher::Conclusion conclude) {
  publish(events::CallProgressed{call, stage_of(collective, Stage::giving)});
  self.process->world->collectives.participate(self, call, collective, conclude);
  EmulatedJob& job = this_job();
  job.scheduler.time().charge(self, [&](const timing::Cluster&) {
    return job.network.tree_time(collective.group.members.size, 0);
  });
  publish(events::CallProgressed{call, stage_of(collective, Stage::taken)});
}

}  // namespace

Pe& this_pe(const Call& call) {
  Task& task = calling_task(call.name);
  if (call.on_device && task.wave != nullptr) check_device(task, call);
  return task.process->pe;
}

ThreadId this_thread() { return ThreadId{running_task->number}; }

Membership launch_position(const Call& /*call*/) {
  const Process& process = this_process();
  const mpi::Position position = mpi::launch_position(process);
  return {WorldPe{position.rank}, position.size, node_of(process)};
}

Membership join(const Call& call, const Bootstrap& bootstrap, std::size_t heap_bytes,
                std::size_t scratch_bytes) {
  static auto& inits = *new std::map<std::pair<bool, std::uint64_t>, PendingInit>;
  Task& self = *running_task;
  Process& process = *self.process;
  EmulatedJob& job = this_job();
  const mpi::Position position = position_of(process, call, bootstrap);
  const std::pair key{bootstrap.method == Bootstrap::Method::unique_id, position.communicator};
  PendingInit& init = inits[key];
  take_place(process, init, call, position);
  process.heap_device = hip::current_device();
  const CollectiveScope barrier(init.serial, call, true);
  init.heap_bytes = std::max(init.heap_bytes, heap_bytes);
  init.scratch_bytes = std::max(init.scratch_bytes, scratch_bytes);
  job.scheduler.note_progress(self);
  process.pe.notes_stages = is_observed<events::CallProgressed>();
  const std::shared_ptr<HappensBeforeToken> arrivals = init.arrivals;
  arrivals->release();
  if (init.waiting.size() + 1 < init.members.size()) {
    await_others(self, job.scheduler, init, call);
  } else {
    if (key.first) check_maker_is_member(init, call, bootstrap.unique_id.number);
    create_world(job, init);
    inits.erase(key);
    job.scheduler.step(self);
  }
  arrivals->acquire();
  World& world = *process.world;
  const WorldPe me{position.rank};
  const std::optional<Triplet> node = job.replay->recorded_node();
  return {me, position.size, node.value_or(world.node(me)), &world.heap, {}, world.serial};
}

void leave(const Call& call, const Collective& finalize) {
  Task& self = *running_task;
  run_whole(self, call, finalize, [&](const PendingCollective& own) {
    self.process->world->collectives.check_all_finished(self, call, own);
  });
  forget_device_collectives(*self.process);
}

UniqueId new_unique_id() {
  const std::uint64_t id = scramble(id_makers().size() + 1);
  id_makers()[id] = this_process().rank;
  return {id};
}

void end_job(int status) {
  scheduler().freeze();
  libc::exit_process(status);
}

// There is nothing to set up: kernels read the PE's own table, and collectives are matched by the
// team's id.
void open_team(TeamHandle /*handle*/, const Group& /*group*/) {}

void submit(const Call& call, void* stream, const StreamWork& work) {
  enqueue(call, stream, [call, work] {
    check_device(*running_task, call);
    perform(call, Scope::thread, work);
    complete_kernel_operations();
    charge([](const timing::Cluster& machine) { return machine.gpu.kernel; });
  });
}

const Heap::Block* update_heap(const Call& call, const Collective& collective,
                               FunctionRef<const Heap::Block*(std::size_t)> change) {
  Task& self = *running_task;
  const Heap::Block*& allocated = self.process->world->collectives.allocated;
  run_whole(self, call, collective, [&](const PendingCollective& pending) {
    allocated = pending.blocks_differ ? nullptr : change(pending.largest_request);
  });
  return allocated;
}

}  // namespace shmemlab::backend
