// The memory around the executor in a real process; see sim/hooks/host_process.hpp.

#include <dlfcn.h>
#include <link.h>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/backend/executor.hpp"

namespace shmemlab::sim {
namespace {

/// From the address to the end of its module's segment.
std::optional<host_process::Variable> rest_of_segment(const void* address) {
  struct Search {
    std::uintptr_t address;
    std::optional<host_process::Variable> found;
  } search{address_of(address)};
  const auto look_in = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& [wanted, found] = *static_cast<Search*>(data);
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const std::size_t offset = wanted - (module->dlpi_addr + segment.p_vaddr);
      if (offset >= segment.p_memsz) continue;
      if (segment.p_type == PT_LOAD || segment.p_type == PT_GNU_RELRO)
        found = {segment.p_memsz - offset, (segment.p_flags & PF_W) != 0};
    }
    return found ? 1 : 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.found;
}

}  // namespace

std::string describe_address(const Process& process, const void* address) {
  if (const auto heap = host_process::find_in_heap(address))
    return fmt::format("byte {} of the symmetric heap", byte_at(address, 0) - heap->data());
  std::string block = hip::describe_allocation(process, address);
  return block.empty() ? fmt::format("{}", address) : block;
}

namespace host_process {

void* load_library(const char* path) { return dlopen(path, RTLD_NOW | RTLD_NODELETE); }

void* find_in_library(void* library, const char* name) { return dlsym(library, name); }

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
