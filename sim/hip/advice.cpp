#include "sim/hip/advice.hpp"

#include <map>
#include <set>
#include <span>

#include "sim/engine/process.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/streams.hpp"
#include "sim/system/address_space.hpp"

namespace shmemlab::sim::hip {
namespace {

struct Advice {
  bool read_mostly = false;
  int preferred = hipInvalidDeviceId;
  int prefetched_to = hipInvalidDeviceId;
  std::set<int> accessed_by;
  hipMemRangeCoherencyMode coherency = hipMemRangeCoherencyModeFineGrain;

  /// Keeps only what holds for `other` too.
  void intersect(const Advice& other) {
    read_mostly = read_mostly && other.read_mostly;
    if (preferred != other.preferred) preferred = hipInvalidDeviceId;
    if (prefetched_to != other.prefetched_to) prefetched_to = hipInvalidDeviceId;
    std::erase_if(accessed_by, [&](int device) { return !other.accessed_by.contains(device); });
    if (coherency != other.coherency) coherency = hipMemRangeCoherencyModeIndeterminate;
  }

  bool operator==(const Advice&) const = default;
};

/// Advice holds for whole pages.
class AdviceMap {
 public:
  void change(const void* address, std::size_t bytes, FunctionRef<void(Advice&)> edit) {
    const auto first = split(address_of(address) / page_size() * page_size());
    const auto end = split(align_up(address_of(address) + bytes, page_size()));
    for (auto part = first; part != end; ++part) edit(part->second);
    for (auto part = first, after = std::next(end); part != after;) {
      const bool repeats = part != from_.begin() && std::prev(part)->second == part->second;
      part = repeats ? from_.erase(part) : std::next(part);
    }
  }

  [[nodiscard]] Advice common(const void* address, std::size_t bytes) const {
    auto part = from_.upper_bound(address_of(address));
    Advice all = std::prev(part)->second;
    for (; part != from_.end() && part->first < address_of(address) + bytes; ++part)
      all.intersect(part->second);
    return all;
  }

 private:
  using Parts = std::map<std::uintptr_t, Advice>;

  Parts::iterator split(std::uintptr_t at) {
    return from_.try_emplace(at, std::prev(from_.upper_bound(at))->second).first;
  }

  Parts from_{{0, {}}};  ///< Each holds from its address up to the next one.
};

AdviceMap& advice_map() { return PerProcess<AdviceMap>::current(); }

Allocation advised_range(const Call& call, const void* pointer, std::size_t bytes) {
  require(bytes != 0);
  return checked_range(call, "the range", pointer, bytes);
}

int checked_location(int device) {
  return device == hipCpuDeviceId ? device : checked_device(device);
}

std::function<void(Advice&)> effect_of(hipMemoryAdvise advice, int device) {
  switch (advice) {
    case hipMemAdviseSetReadMostly:
    case hipMemAdviseUnsetReadMostly:
      return [=](Advice& part) { part.read_mostly = advice == hipMemAdviseSetReadMostly; };
    case hipMemAdviseSetPreferredLocation:
      return [to = checked_location(device)](Advice& part) { part.preferred = to; };
    case hipMemAdviseUnsetPreferredLocation:
      return [](Advice& part) { part.preferred = hipInvalidDeviceId; };
    case hipMemAdviseSetAccessedBy:
      return [by = checked_location(device)](Advice& part) { part.accessed_by.insert(by); };
    case hipMemAdviseUnsetAccessedBy:
      return [by = checked_location(device)](Advice& part) { part.accessed_by.erase(by); };
    case hipMemAdviseSetCoarseGrain:
      return [](Advice& part) { part.coherency = hipMemRangeCoherencyModeCoarseGrain; };
    case hipMemAdviseUnsetCoarseGrain:
      return [](Advice& part) { part.coherency = hipMemRangeCoherencyModeFineGrain; };
    default: fail(hipErrorInvalidValue);
  }
}

void advise(const Call& call, const void* pointer, std::size_t bytes, hipMemoryAdvise advice,
            int device) {
  require(advised_range(call, pointer, bytes).kind != MemoryKind::device);
  advice_map().change(pointer, bytes, effect_of(advice, device));
}

void prefetch(const Call& call, const void* pointer, std::size_t bytes, int device,
              hipStream_t stream) {
  advised_range(call, pointer, bytes);
  checked_location(device);
  submit(call, *uncaptured_stream(call, stream), Delay::none, nullptr);
  advice_map().change(pointer, bytes, [&](Advice& part) { part.prefetched_to = device; });
}

void attach(const Call& call, hipStream_t stream, const void* pointer, std::size_t bytes,
            unsigned flags) {
  require(flags == hipMemAttachGlobal || flags == hipMemAttachHost || flags == hipMemAttachSingle);
  advised_range(call, pointer, bytes != 0 ? bytes : 1);
  submit(call, *uncaptured_stream(call, stream), Delay::none, nullptr);
}

/// Only managed memory takes its coherency from advice.
hipMemRangeCoherencyMode coherency_of(const Allocation& memory, const Advice& advice) {
  const bool coarse = memory.on_device() ? memory.flags == hipDeviceMallocDefault
                                         : memory.kind == MemoryKind::pinned &&
                                               (memory.flags & hipHostMallocNonCoherent) != 0;
  return coarse ? hipMemRangeCoherencyModeCoarseGrain : advice.coherency;
}

void give_range_attribute(const Call& call, void* data, std::size_t room,
                          hipMemRangeAttribute attribute, const void* pointer, std::size_t bytes) {
  const Allocation memory = advised_range(call, pointer, bytes);
  const std::span values(static_cast<int*>(data), room / sizeof(int));
  require(data != nullptr && !values.empty() && values.size_bytes() == room);
  require(values.size() == 1 || attribute == hipMemRangeAttributeAccessedBy);
  require(memory.takes_advice() || attribute == hipMemRangeAttributeCoherencyMode);
  const Advice advice = advice_map().common(pointer, bytes);
  switch (attribute) {
    case hipMemRangeAttributeReadMostly: values[0] = advice.read_mostly ? 1 : 0; break;
    case hipMemRangeAttributePreferredLocation: values[0] = advice.preferred; break;
    case hipMemRangeAttributeLastPrefetchLocation: values[0] = advice.prefetched_to; break;
    case hipMemRangeAttributeCoherencyMode: values[0] = coherency_of(memory, advice); break;
    case hipMemRangeAttributeAccessedBy:
      std::ranges::fill(values, hipInvalidDeviceId);
      std::copy_n(advice.accessed_by.begin(), std::min(values.size(), advice.accessed_by.size()),
                  values.begin());
      break;
    default: fail(hipErrorInvalidValue);
  }
}

void give_range_attributes(const Call& call, void** data, const std::size_t* rooms,
                           std::span<const hipMemRangeAttribute> attributes, const void* pointer,
                           std::size_t bytes) {
  require(!attributes.empty());
  for (const hipMemRangeAttribute attribute : attributes)
    give_range_attribute(call, *data++, *rooms++, attribute, pointer, bytes);
}

}  // namespace

void forget_advice(const void* address, std::size_t bytes) {
  if (PerProcess<AdviceMap>::if_used(this_process()) != nullptr)
    advice_map().change(address, bytes, [](Advice& part) { part = {}; });
}

SHMEMLAB_HIP(hipMemAdvise, (const void* pointer, size_t bytes, hipMemoryAdvise advice, int device),
             advise(call, pointer, bytes, advice, device))
SHMEMLAB_HIP_AND_SPT(hipMemPrefetchAsync,
                     (const void* pointer, size_t bytes, int device, hipStream_t stream),
                     prefetch(call, pointer, bytes, device, stream))
SHMEMLAB_HIP_AND_SPT(hipStreamAttachMemAsync,
                     (hipStream_t stream, void* pointer, size_t bytes, unsigned flags),
                     attach(call, stream, pointer, bytes, flags))
SHMEMLAB_HIP(hipMemRangeGetAttribute,
             (void* data, size_t room, hipMemRangeAttribute attribute, const void* pointer,
              size_t bytes),
             give_range_attribute(call, data, room, attribute, pointer, bytes))
SHMEMLAB_HIP(hipMemRangeGetAttributes,
             (void** data, size_t* rooms, hipMemRangeAttribute* attributes, size_t count,
              const void* pointer, size_t bytes),
             give_range_attributes(call, &given(data), &given(rooms), {&given(attributes), count},
                                   pointer, bytes))

}  // namespace shmemlab::sim::hip
