// Memory for the detector's small objects. Almost every event makes and frees some, and a large job
// visits millions of them at random. So they come from free lists, in huge pages.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

namespace shmemlab::sim::check {

/// How far a prefetch follows a chain of these objects. It reads those before the last.
enum class Depth : std::uint8_t { first, second, third, fourth };

/// It never gives memory back to the system.
class Pool {
 public:
  void* take(std::size_t bytes) {
    if (bytes > largest) return ::operator new(bytes);
    void*& spare = spare_[class_of(bytes)];
    void* memory = spare;
    if (memory == nullptr) return carve(class_of(bytes) * grain);
    spare = *static_cast<void**>(memory);
    __builtin_prefetch(spare);
    return memory;
  }

  void give_back(void* memory, std::size_t bytes) {
    if (bytes > largest) return ::operator delete(memory);
    void*& spare = spare_[class_of(bytes)];
    spare = new (memory) void*(spare);
  }

  /// Memory that is never given back. It may be far larger than take()'s.
  void* carve(std::size_t bytes);

 private:
  static constexpr std::size_t grain = 16;
  static constexpr std::size_t largest = 4096 + grain;
  static std::size_t class_of(std::size_t bytes) { return (bytes + grain - 1) / grain; }

  std::array<void*, (largest / grain) + 1> spare_{};
  void* slab_ = nullptr;  ///< Each slab starts with the address of the one before.
  std::size_t slab_bytes_ = 0;
  std::size_t used_ = 0;
};

inline constinit Pool pool;

/// A class that derives from this has its objects in the pool.
struct Pooled {
  static void* operator new(std::size_t bytes) { return pool.take(bytes); }
  static void operator delete(void* memory, std::size_t bytes) { pool.give_back(memory, bytes); }
};

template <class T>
struct PoolAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other>& /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): a hash table's buckets are pointers.
  T* allocate(std::size_t count) { return static_cast<T*>(pool.take(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { pool.give_back(memory, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)

  friend bool operator==(PoolAllocator, PoolAllocator) = default;
};

}  // namespace shmemlab::sim::check
