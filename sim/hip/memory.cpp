#include "src/core/backend.hpp"

// Nothing allocates device memory outside the symmetric heap.
bool shmemlab::backend::is_device_memory(const void* /*address*/) { return false; }
