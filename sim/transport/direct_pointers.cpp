#include "sim/transport/direct_pointers.hpp"

#include <algorithm>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

/// The first null pointer from the last line that gave one.
struct OffNodePointer {
  Call call;
  int owner = no_pe;
};

}  // namespace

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

void note_off_node_pointer(const Call& call, const Process& owner) {
  OffNodePointer& latest = PerProcess<OffNodePointer>::current();
  if (latest.owner == no_pe || latest.call.site != call.site) latest = {call, owner.rank};
}

/// See abi::null_tested_symbol. A later fault is then of some other pointer.
SHMEMLAB_EXPORT void shmemlab_null_tested() { PerProcess<OffNodePointer>::current() = {}; }

std::string take_off_node_pointer(const Process& process, const void* fault) {
  OffNodePointer* latest = PerProcess<OffNodePointer>::if_used(process);
  if (latest == nullptr || latest->owner == no_pe) return {};
  // A program may add the distance between any two symmetric objects to the pointer.
  const std::uintptr_t distance = std::min(address_of(fault), -address_of(fault));
  if (distance >= process.world->heap.layout().span) return {};
  return fmt::format("{} is a null pointer{}, and {} gave one for PE {}, which is on another node",
                     fault, distance != 0 ? " with an offset" : "", call_at(latest->call),
                     std::exchange(latest->owner, no_pe));
}

}  // namespace shmemlab::sim
