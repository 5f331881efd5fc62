#include "sim/system/record_store.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <new>

namespace shmemlab::sim {

void* allocate_records(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  const bool is_huge = bytes == huge_page_bytes;
  const int error = errno;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_huge ? huge_page_bytes : cache_line, bytes) != 0)
    throw std::bad_alloc();
  if (is_huge) madvise(memory, bytes, MADV_HUGEPAGE);
  errno = error;
  return memory;
}

}  // namespace shmemlab::sim
