// Work in the order of a HIP stream. The backend that a program links defines it.
#pragma once

#include <functional>

#include "src/core/call.hpp"

namespace shmemlab::backend {

/// Returns at once. `work` runs on the stream's own task, after the stream's earlier work, and may
/// block. `stream` is a hipStream_t; a bad one is reported as a misuse of `call`.
void enqueue(const Call& call, void* stream, std::function<void()> work);

}  // namespace shmemlab::backend
