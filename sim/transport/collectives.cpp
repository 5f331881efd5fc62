// The backend's side of collectives; see src/backend/backend.hpp and src/collectives/backend.hpp.

#include "sim/machine/emulated_job.hpp"
#include "sim/transport/collective_order.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/movement.hpp"
#include "sim/transport/world.hpp"
#include "src/collectives/backend.hpp"
#include "src/collectives/choice.hpp"
#include "src/collectives/host.hpp"

namespace shmemlab::backend {

using namespace sim;

namespace {

/// The machine, if collectives are to go as they would on its real backend. An audit is of the
/// core's algorithms, over operations that the detector can see.
const timing::Cluster* imitated_machine() {
  const Options& options = this_job().options;
  return options.audits_collectives ? nullptr : options.cluster.get();
}

bool has_heap_in_host_memory() {
  const timing::Cluster* machine = imitated_machine();
  return machine != nullptr && !machine->has_heap_on_gpu() && running_task->wave == nullptr;
}

bool spans_nodes(const Pe& pe, const Group& group) {
  const auto is_far = [&](int rank) {
    return pe.job.node.rank_of(group.members.member(rank)) == no_pe;
  };
  return is_far(0) || is_far(group.members.size - 1);
}

FineTime own_cost(const timing::Cluster& machine, const Call& call, const Collective& c,
                  bool is_far, const Task& self) {
  const timing::CallerCosts& caller = costs_of(machine, call);
  const timing::RouteCosts& route = !is_far          ? caller.near
                                    : call.on_device ? machine.kernel_far
                                                     : machine.far;
  if (c.kind == CollectiveKind::sync) return caller.call + route.sync;
  // A stream makes its call with the largest work-group.
  const unsigned threads = self.wave != nullptr ? self.callers
                           : call.on_device     ? gpu::max_group_threads
                                                : 1;
  const unsigned more_threads = threads - std::min(threads, timing::usual_group_threads);
  FineTime cost = caller.call + route.collective + (more_threads * machine.collective_thread);
  const bool reduces = c.kind == CollectiveKind::reduce;
  if ((!reduces && c.kind != CollectiveKind::broadcast) ||
      algorithms::goes_eagerly(c, c.bytes(), tuning(call)))
    return cost;
  // A GPU has loops of their own only for the commonest sums. Each member folds one slice.
  if (reduces && call.on_device && (c.op != ReduceOp::sum || size_of(c.type) < 4)) {
    cost += machine.other_folds.time_for(c.bytes() / static_cast<unsigned>(c.group.members.size)) *
            std::max(1.0, static_cast<double>(machine.copy_threads) / threads);
  }
  return cost + route.long_collective;
}

}  // namespace

// The core's algorithms run inside the matcher, so that the same misuses are found.
bool run_collective(const Call& call, const Collective& collective) {
  Task& self = *running_task;
  Process& process = *self.process;
  CollectiveMatcher& all = process.world->collectives;
  const bool is_far = this_job().options.cluster && spans_nodes(process.pe, collective.group);
  const bool by_mpi = is_far && imitated_machine() != nullptr && !call.on_device &&
                      algorithms::goes_by_mpi(collective, tuning(call));
  const bool native = by_mpi || !this_job().options.portable_collectives;
  const bool runs_here = collective.kind == CollectiveKind::sync || collective.opens_tile() ||
                         moves_data(collective.kind);
  participate_in_order(self, call, collective, [&] {
    if (native) return all.participate(self, call, collective, [](const PendingCollective&) {});
    all.record(self, call, collective, [&] {
      if (!runs_here) return;
      charge([&](const timing::Cluster& machine) {
        return own_cost(machine, call, collective, is_far, self);
      });
      algorithms::run(process.pe, call, collective);
    });
  });
  if (by_mpi) {
    charge([&](const timing::Cluster& /*machine*/) {
      return this_job().network.barrier_time(self, collective.group.members.size);
    });
  }
  return native || runs_here;
}

const algorithms::Tuning& tuning(const Call& call) {
  return call.on_device ? *this_job().options.kernel_tuning : *this_job().options.host_tuning;
}

bool host_reaches(Segment segment) {
  const timing::Cluster* machine = imitated_machine();
  return machine == nullptr || !machine->has_heap_on_gpu() ||
         (segment >= Segment::first_static && segment != Segment::none);
}

// Another PE's memory is reached by operations, which take time and can be observed. But a fold
// reads a neighbour's heap in place where the real one would, and note_fold() charges for that.
std::byte* direct_pointer(Remote remote) {
  const Process& process = this_process();
  const bool is_folded_in_place = remote.at.segment == Segment::heap && has_heap_in_host_memory() &&
                                  process.pe.job.node.rank_of(static_cast<int>(remote.pe)) != no_pe;
  if (remote.pe != process.pe.job.me && !is_folded_in_place) return nullptr;
  return process.world->memory(remote).address;
}

void note_use(const Call& call, Use use, const void* address, std::size_t bytes) {
  if (!this_job().options.audits_collectives) return;
  switch (use) {
    case Use::read: return publish(events::AlgorithmAccessed{call, address, bytes, false});
    case Use::write: return publish(events::AlgorithmAccessed{call, address, bytes, true});
    case Use::polled: return publish(events::WaitSatisfied{call, address, bytes});
    case Use::returned: return publish(events::MemoryReused{address, bytes});
  }
}

void note_fold(const Call& call, const std::byte* result, std::span<const std::byte* const> inputs,
               std::size_t bytes) {
  Network& network = this_job().network;
  if (has_heap_in_host_memory()) return network.pay_for_fold(*running_task, result, inputs, bytes);
  network.pay_for_local_work(*running_task, call, (inputs.size() + 1) * bytes);
}

void run_on_worker(const Call& call, std::function<void()> work) try {
  spawn_thread([work = std::move(work)] {
    work();
    publish(events::ThreadEnded{});
  });
  scheduler().step();
} catch (const UsageError& error) {
  reject_usage(fmt::format("{} needs a thread, but {}", call.name, error.what()));
}

void release_object(const void* object) { publish(events::Unlocked{object}); }

void acquire_object(const void* object) { publish(events::Locked{object}); }

void raise_flag(std::uint64_t& flag) {
  flag = 1;
  memory_of(this_process(), &flag).changed(sizeof flag);
}

void await_flag(const Call& call, const std::uint64_t& flag, const char* what) {
  Process& process = this_process();
  const auto describe = [&] { return fmt::format("waiting for its {} to end", what); };
  while (load_word(memory_of(process, &flag).resident(), sizeof flag) == 0)
    scheduler().watch({process.watchers, &flag, sizeof flag}, {call.name, describe}, false);
  HostTransport::wait_ended();
}

}  // namespace shmemlab::backend
