// Addresses in words.

#include "sim/gpu/names.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/symbols.hpp"
#include "sim/system/sanitizer.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::sim {
namespace {

struct Found {
  Symmetric at;
  int owner = no_pe;
};

std::optional<Found> find_place(const Process& process, const void* address) {
  if (process.world) {
    if (const auto place = process.world->heap_memory.find(address)) {
      return Found{{Segment::heap, place->offset}, process.world->member(place->owner).rank};
    }
  }
  const std::optional<Image::Location> found = this_job().image.find(address);
  return found ? std::optional(Found{found->object.at, found->owner}) : std::nullopt;
}

}  // namespace

std::string describe_address(const Process& process, const void* address) {
  const std::optional<Found> found = find_place(process, address);
  if (!found) {
    if (const char* symbol = gpu::shared_variable_at(address))
      return fmt::format("shared `{}`", variable_name(symbol));
    if (std::string block = hip::describe_allocation(process, address); !block.empty())
      return block;
    return fmt::format("{}{}", address, scheduler().is_stack(address) ? " on a stack" : "");
  }
  std::string place = describe(process.pe, found->at);
  if (found->owner == no_pe || found->owner == process.rank) return place;
  return fmt::format("{} on PE {}", place, found->owner);
}

}  // namespace shmemlab::sim

namespace shmemlab::backend {

using namespace sim;

std::string describe_segment(Segment segment) {
  const Image::StaticSegment& data = this_job().image.segment(segment);
  if (data.symbol != nullptr) return fmt::format("`{}`", variable_name(data.symbol));
  return fmt::format("the {} of {}", data.writable ? "static data" : "constants",
                     data.module->name);
}

std::string describe_private(const void* address) {
  if (scheduler().is_stack(address) || is_on_fake_stack(address)) return "on the stack";
  if (gpu::shared_variable_at(address) != nullptr) return "a group's shared memory";
  if (is_device_memory(address)) return "device memory outside the symmetric heap";
  if (find_place(this_process(), address)) {
    return fmt::format("{}, and a pointer to another PE's copy is not symmetric",
                       describe_address(this_process(), address));
  }
  return "private memory, such as malloc gives";
}

}  // namespace shmemlab::backend
