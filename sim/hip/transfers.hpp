// Copies and sets, and whether the host waits for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "sim/hip/api.hpp"

namespace shmemlab::sim::hip {

/// Where the rows of a box of bytes lie.
struct Rows {
  const void* first = nullptr;
  std::size_t pitch = SIZE_MAX;  ///< From row to row.
  std::size_t slice = 0;         ///< From plane to plane.
};

Rows rows_of(const hipPitchedPtr& memory, hipPos at = {});

/// The stream, and which form of the call the program used.
struct Queueing {
  hipStream_t stream = nullptr;
  bool async = false;
};

/// A value of 1, 2 or 4 bytes.
struct Pattern {
  std::uint32_t value = 0;
  std::size_t bytes = 1;
};

void copy(const Call& call, Rows to, Rows from, hipExtent box, hipMemcpyKind kind,
          Queueing queueing);
void fill(const Call& call, Rows to, Pattern pattern, hipExtent box, Queueing queueing);

// These check a transfer now, and give a stream's work for it, which uses even pageable memory only
// when it runs.
std::function<void()> copy_action(const Call& call, Rows to, Rows from, hipExtent box,
                                  hipMemcpyKind kind);
std::function<void()> fill_action(const Call& call, Rows to, Pattern pattern, hipExtent box);

}  // namespace shmemlab::sim::hip
