#pragma once

#include <cstddef>

#include "sim/engine/events.hpp"
#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/system/swapped_memory.hpp"

namespace shmemlab::sim {

/// An address as one PE uses it.
struct Memory {
  Process* process = nullptr;
  std::byte* address = nullptr;

  Memory operator+(std::size_t bytes) const { return {process, address + bytes}; }

  /// Where the bytes are at the moment: they may be parked while their PE is not running.
  [[nodiscard]] std::byte* resident() const {
    publish(events::PeMemoryRead{*process, address});
    return process->swapped->resident(process->index(), address);
  }
  /// Tells the PE's waiting threads of a write. Returns whether that woke one.
  bool changed(std::size_t bytes) const {
    publish(events::PeMemoryWritten{*process, address, bytes});
    return process->scheduler->memory_changed(process->watchers, address, bytes);
  }
};

inline Memory memory_of(Process& process, const void* address) {
  return {&process, static_cast<std::byte*>(const_cast<void*>(address))};
}

}  // namespace shmemlab::sim
