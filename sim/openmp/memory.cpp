// OpenMP's allocators. There is one kind of memory, so an allocator is only an alignment.

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/openmp/team.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

using namespace shmemlab;
using namespace shmemlab::sim::openmp;

namespace {

/// The handle of an allocator that a program makes is its alignment, which is at least this, and so
/// above those of the predefined ones.
constexpr std::size_t least_alignment = 16;

bool is_host(int device) { return device == omp_get_initial_device() || device == -1; }

}  // namespace

omp_allocator_handle_t omp_init_allocator(omp_memspace_handle_t /*space*/, int count,
                                          const omp_alloctrait_t traits[]) {
  std::size_t alignment = least_alignment;
  for (const omp_alloctrait_t& trait : std::span(traits, static_cast<std::size_t>(count))) {
    if (trait.value == omp_atv_default) continue;
    if (trait.key == omp_atk_pool_size) {
      fatal_misuse(SHMEMLAB_THIS_CALL(), Rule::unsupported, "allocators have no pool_size");
    }
    if (trait.key != omp_atk_alignment) continue;
    if (!std::has_single_bit(trait.value)) return omp_null_allocator;
    alignment = std::max(alignment, trait.value);
  }
  return static_cast<omp_allocator_handle_t>(alignment);
}

void omp_destroy_allocator(omp_allocator_handle_t /*allocator*/) {}
omp_allocator_handle_t omp_get_default_allocator() { return this_task().controls.allocator; }

void omp_set_default_allocator(omp_allocator_handle_t allocator) {
  this_task().controls.allocator = allocator;
}

void* omp_aligned_alloc(std::size_t alignment, std::size_t bytes,
                        omp_allocator_handle_t allocator) {
  if (allocator == omp_null_allocator) allocator = omp_get_default_allocator();
  alignment = std::max({alignment, least_alignment, static_cast<std::size_t>(allocator)});
  void* memory = nullptr;
  return bytes != 0 && posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void* omp_aligned_calloc(std::size_t alignment, std::size_t count, std::size_t bytes,
                         omp_allocator_handle_t allocator) {
  void* memory = omp_aligned_alloc(alignment, saturating_multiply(count, bytes), allocator);
  return memory == nullptr ? nullptr : std::memset(memory, 0, count * bytes);
}

void* omp_alloc(std::size_t bytes, omp_allocator_handle_t allocator) {
  return omp_aligned_alloc(1, bytes, allocator);
}

void* omp_calloc(std::size_t count, std::size_t bytes, omp_allocator_handle_t allocator) {
  return omp_aligned_calloc(1, count, bytes, allocator);
}

void* omp_realloc(void* memory, std::size_t bytes, omp_allocator_handle_t allocator,
                  omp_allocator_handle_t old_allocator) {
  void* fresh = omp_alloc(bytes, allocator != omp_null_allocator ? allocator : old_allocator);
  if (fresh == nullptr && bytes != 0) return nullptr;
  if (fresh != nullptr && memory != nullptr) {
    std::memcpy(fresh, memory, std::min(bytes, malloc_usable_size(memory)));
  }
  std::free(memory);
  return fresh;
}

void omp_free(void* memory, omp_allocator_handle_t /*allocator*/) { std::free(memory); }

void* omp_target_alloc(std::size_t bytes, int device) {
  return is_host(device) ? omp_alloc(bytes, omp_default_mem_alloc) : nullptr;
}

void omp_target_free(void* memory, int /*device*/) { std::free(memory); }
int omp_target_is_present(const void* /*memory*/, int device) { return is_host(device) ? 1 : 0; }

int omp_target_memcpy(void* to, const void* from, std::size_t bytes, std::size_t to_offset,
                      std::size_t from_offset, int to_device, int from_device) {
  if (!is_host(to_device) || !is_host(from_device)) return -1;
  if (bytes != 0) std::memmove(byte_at(to, to_offset), byte_at(from, from_offset), bytes);
  return 0;
}

// The compilers' calls for `allocate` and `depobj`.

SHMEMLAB_EXPORT void* __kmpc_alloc(int, std::size_t bytes, omp_allocator_handle_t allocator) {
  return omp_alloc(bytes, allocator);
}

SHMEMLAB_EXPORT void* __kmpc_aligned_alloc(int, std::size_t alignment, std::size_t bytes,
                                           omp_allocator_handle_t allocator) {
  return omp_aligned_alloc(alignment, bytes, allocator);
}

SHMEMLAB_EXPORT void __kmpc_free(int, void* memory) { std::free(memory); }

SHMEMLAB_EXPORT omp_allocator_handle_t __kmpc_init_allocator(int, omp_memspace_handle_t space,
                                                             int count,
                                                             const omp_alloctrait_t* traits) {
  return omp_init_allocator(space, count, traits);
}

SHMEMLAB_EXPORT void __kmpc_destroy_allocator(int, omp_allocator_handle_t allocator) {
  omp_destroy_allocator(allocator);
}

SHMEMLAB_EXPORT void* GOMP_alloc(std::size_t alignment, std::size_t bytes,
                                 omp_allocator_handle_t allocator) {
  return omp_aligned_alloc(alignment, bytes, allocator);
}

SHMEMLAB_EXPORT void GOMP_free(void* memory) { std::free(memory); }
