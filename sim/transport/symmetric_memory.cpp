// The backend's side of symmetric memory; see src/backend/backend.hpp.

#include "sim/hip/variables.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/transport/world.hpp"

namespace shmemlab::backend {
namespace {

using namespace sim;

template <class Action>
void for_each_pe(const Action& action) {
  const World& world = *this_process().world;
  for (int pe = 0; pe < world.size(); ++pe) {
    action([&](const Heap::Block& block) {
      return world.heap_memory.address(WorldPe{pe}, block.offset);
    });
  }
}

}  // namespace

std::size_t find_in_heap(const void* address) {
  const Process& process = this_process();
  const std::optional<HeapMemory::Place> place = process.world->heap_memory.find(address);
  return place && place->owner == process.pe.job.me ? place->offset : outside_heap;
}

std::optional<StaticObject> find_static(const void* address) {
  if (running_task != nullptr && running_task->fiber.stack().contains(address)) return std::nullopt;
  const std::optional<Image::Location> found = this_job().image.find(address);
  if (!found || (found->owner != no_pe && found->owner != this_process().rank)) return std::nullopt;
  return found->object;
}

const char* why_not_shared(const Call& call, const void* address, Segment segment) {
  if (hip::has_hip_source() && hip::find_device_variable(address))
    return "a __device__ variable, which no other GPU can reach";
  if (call.on_device) return "a variable of the host's, which a GPU cannot reach";
  const Module* module = this_job().image.segment(segment).module;
  if (module == nullptr || this_job().options.checking == Checking::off) return nullptr;
  if (module->was_loaded_late) return "a variable of a library from dlopen";
  return module->has_markers ? nullptr : "a variable of a library that the drivers did not link";
}

void* map_block(const Heap::Block& block) {
  const Process& process = this_process();
  HeapMemory& memory = process.world->heap_memory;
  return memory.map(block) ? memory.address(process.pe.job.me, block.offset) : nullptr;
}

void zero_block(const Heap::Block& block) {
  for_each_pe([&](const auto& start_of) {
    zero_sparsely(start_of(block), block.bytes);
    publish(events::MemoryReused{start_of(block), block.bytes});
  });
}

void copy_block(const Heap::Block& to, const Heap::Block& from, std::size_t bytes) {
  for_each_pe([&](const auto& start_of) {
    copy_sparsely(start_of(to), start_of(from), bytes);
    publish(events::MemoryReused{start_of(to), bytes});
    publish(events::BufferCopied{{start_of(to), bytes}, {start_of(from), bytes}});
  });
}

void discard_block(const Heap::Block& block) {
  // A program that is allowed to read a block after freeing it expects to find its data.
  if (!this_job().options.allows(Rule::use_after_free))
    for_each_pe([&](const auto& start_of) { discard_pages(start_of(block), block.bytes); });
  this_process().world->heap_memory.retire(block);
}

}  // namespace shmemlab::backend
