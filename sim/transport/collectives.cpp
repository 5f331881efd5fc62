// The backend's side of collectives; see src/backend/backend.hpp and src/collectives/backend.hpp.

#include "sim/machine/emulated_job.hpp"
#include "sim/transport/collective_order.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/movement.hpp"
#include "src/collectives/backend.hpp"
#include "src/collectives/host.hpp"

namespace shmemlab::backend {

using namespace sim;

// The core's algorithms run inside the matcher, so that the same misuses are found.
bool run_collective(const Call& call, const Collective& collective) {
  Task& self = *running_task;
  Process& process = *self.process;
  CollectiveMatcher& all = process.world->collectives;
  const bool native = !this_job().options.portable_collectives;
  const bool runs_here = collective.kind == CollectiveKind::sync || collective.opens_tile() ||
                         moves_data(collective.kind);
  participate_in_order(self, call, collective, [&] {
    if (native) return all.participate(self, call, collective, [](const PendingCollective&) {});
    all.record(self, call, collective, [&] {
      if (!runs_here) return;
      charge([&](const timing::Cluster& machine) { return costs_of(machine, call).call; });
      algorithms::run(process.pe, call, collective);
    });
  });
  return native || runs_here;
}

const algorithms::Tuning& tuning(const Call& call) {
  return call.on_device ? *this_job().options.kernel_tuning : *this_job().options.host_tuning;
}

bool host_reaches(Segment /*segment*/) { return true; }

// Another PE's memory is reached by operations, which take time and can be observed.
std::byte* direct_pointer(Remote remote) {
  return remote.pe == this_process().pe.job.me ? byte_at(HostTransport::local(remote.at), 0)
                                               : nullptr;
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

void note_work(const Call& call, std::size_t bytes) {
  this_job().network.pay_for_local_work(*running_task, call, bytes);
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
