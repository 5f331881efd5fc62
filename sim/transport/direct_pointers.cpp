#include "sim/transport/direct_pointers.hpp"

#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim {

void hold_pointer_into(Process& owner) {
  Task& self = *running_task;
  Process& process = *self.process;
  expose(owner);
  process.watchers.shared = owner.watchers.shared = true;
  if (std::exchange(process.holds_pointers, true)) return;

  Network& network = this_job().network;
  for (const ContextHandle handle :
       process.pe.contexts.live_handles([](const Context&) { return true; })) {
    // Another thread may have destroyed it while an earlier one was awaited.
    const auto* entry = process.pe.contexts.find(handle);
    if (entry != nullptr && entry->live) network.order_plain_stores(self, *entry->value.endpoint);
  }
  if (process.pe.device_endpoint != nullptr)
    network.order_plain_stores(self, *process.pe.device_endpoint);
}

}  // namespace shmemlab::sim
