#include "hw/gpu/kernel_memory.hpp"

#include "hw/process/shared_file.hpp"

namespace shmemlab::hw {

std::shared_ptr<std::byte> allocate_for(Gpu* gpu, Gpu::Memory memory, std::size_t bytes) {
  if (gpu != nullptr) return gpu->allocate(memory, bytes);
  const auto file = std::make_shared<SharedFile>(bytes, 1, "the library's own use");
  return {file, file->base()};
}

}  // namespace shmemlab::hw
