// The library's own memory, where kernels reach it.
#pragma once

#include <memory>
#include <vector>

#include "hw/gpu/gpu.hpp"

namespace shmemlab::hw {

/// Zeroed memory that kernels reach: the GPU's kind, or plain memory if `gpu` is null.
std::shared_ptr<std::byte> allocate_for(Gpu* gpu, Gpu::Memory memory, std::size_t bytes);

/// Arrays from allocate_for() that are freed together.
class KernelArrays {
 public:
  explicit KernelArrays(Gpu* gpu) : gpu_(gpu) {}

  template <class Value>
  Value* make(Gpu::Memory kind, std::size_t count) {
    allocations_.push_back(allocate_for(gpu_, kind, count * sizeof(Value)));
    return reinterpret_cast<Value*>(allocations_.back().get());
  }

 private:
  Gpu* gpu_;
  std::vector<std::shared_ptr<std::byte>> allocations_;
};

}  // namespace shmemlab::hw
