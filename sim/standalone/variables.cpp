// The memory around the executor in a real process; see sim/hooks/host_process.hpp.

#include <dlfcn.h>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/backend/executor.hpp"
#include "src/support/loaded_object.hpp"

namespace shmemlab::sim {
namespace {

/// From the address to the end of its module's segment.
std::optional<host_process::Variable> rest_of_segment(const void* address) {
  std::optional<host_process::Variable> found;
  for (const LoadedObject& module : LoadedObject::all()) {
    for (const ElfW(Phdr) & segment : module.headers()) {
      const std::size_t offset = address_of(address) - address_of(module.memory(segment).data());
      if (offset < segment.p_memsz && (segment.p_type == PT_LOAD || segment.p_type == PT_GNU_RELRO))
        found = {segment.p_memsz - offset, (segment.p_flags & PF_W) != 0};
    }
  }
  return found;
}

}  // namespace

std::string describe_address(const Process& process, const void* address) {
  if (const auto heap = host_process::find_in_heap(address))
    return fmt::format("byte {} of the symmetric heap", byte_at(address, 0) - heap->data());
  std::string block = hip::describe_allocation(process, address);
  return block.empty() ? fmt::format("{}", address) : block;
}

namespace host_process {

std::optional<std::uint64_t> static_position(const void* address) { return address_of(address); }

bool is_static_data(const void* address) { return rest_of_segment(address).has_value(); }

std::optional<Variable> find_variable(const void* address) { return rest_of_segment(address); }

std::optional<std::span<std::byte>> find_in_heap(const void* address) {
  const std::span<std::byte> heap = backend::symmetric_heap();
  return overlap(heap.data(), heap.size(), address, 1) ? std::optional(heap) : std::nullopt;
}

// The library's state belongs to other threads. As on a card, the whole heap is one allocation.
bool check_in_heap(const Call& /*call*/, std::string_view /*name*/, const void* /*address*/,
                   std::size_t /*bytes*/) {
  return false;
}

std::size_t heap_bytes_on_device() { return backend::symmetric_heap().size(); }

void note_write(const void* address, std::size_t bytes) {
  scheduler().memory_changed(this_process().watchers, address, bytes);
}

}  // namespace host_process

}  // namespace shmemlab::sim
