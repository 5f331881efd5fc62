#include "sim/transport/direct_pointers.hpp"

#include <algorithm>
#include <map>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

struct OffNodePointers {
  /// The first null pointer that one call in the code has given.
  struct Pointer {
    Call call;
    int owner = no_pe;
    std::string_view places = "* ";  ///< See abi::null_reaches_symbol.
  };

  std::map<const void*, Pointer> by_site;
  Pointer* latest = nullptr;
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
  OffNodePointers& all = PerProcess<OffNodePointers>::current();
  all.latest = &all.by_site.try_emplace(call.site, call, owner.rank).first->second;
}

SHMEMLAB_EXPORT void shmemlab_null_reaches(const char* places) {
  if (auto* latest = std::exchange(PerProcess<OffNodePointers>::current().latest, nullptr))
    latest->places = places;
}

// A program may add the distance between any two symmetric objects to the pointer.
bool may_be_off_node(const Process& process, const void* fault) {
  constexpr std::size_t span_in_quotas = 16;
  const std::uintptr_t distance = std::min(address_of(fault), -address_of(fault));
  return PerProcess<OffNodePointers>::if_used(process) != nullptr && process.world &&
         distance / span_in_quotas < process.world->heap.layout().quota;
}

std::optional<OffNodeUse> find_off_node_use(const Process& process, const void* fault,
                                            std::string_view place) {
  const std::string entry = fmt::format("/{} ", place.substr(place.rfind('/') + 1));
  std::optional<OffNodeUse> found;
  for (const auto& [site, pointer] : PerProcess<OffNodePointers>::if_used(process)->by_site) {
    const bool is_reached = pointer.places.find(entry) != std::string_view::npos;
    if (!is_reached && !pointer.places.ends_with("* ")) continue;
    found = {
        fmt::format("{} is a null pointer{}, and {} gave one for PE {}, which is on another node",
                    fault, fault != nullptr ? " with an offset" : "", call_at(pointer.call),
                    pointer.owner),
        is_reached};
    if (is_reached) break;
  }
  return found;
}

}  // namespace shmemlab::sim
