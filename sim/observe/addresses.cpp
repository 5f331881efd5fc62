#include "sim/observe/addresses.hpp"

#include "sim/hip/sharing.hpp"
#include "sim/transport/world.hpp"

namespace shmemlab::sim::observe {

Place place_of(check::Address address) {
  if ((address & swapped_bit) != 0) {
    const check::Address position = address & ((check::Address{1} << swapped_pe_shift) - 1);
    return {this_job().image.swapped().address_at(position),
            static_cast<int>((address & ~swapped_bit) >> swapped_pe_shift)};
  }
  const auto* pointer = reinterpret_cast<const void*>(address);
  if (const std::shared_ptr<World>& world = this_process().world) {
    if (const auto place = world->heap_memory.find(pointer))
      return {pointer, world->member(place->owner).rank};
  }
  if (const hip::Home* home = hip::home_around(pointer)) return {pointer, home->owner->rank};
  const std::optional<Image::Location> found = this_job().image.find(pointer);
  return {pointer, found ? found->owner : no_pe};
}

}  // namespace shmemlab::sim::observe
