// The byte-level interface between the core and a backend. The core has validated everything that
// crosses it: PEs are world numbers, and locations lie inside symmetric segments. The one exception
// is the caller's own private memory, which has no segment, and its address for an offset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "src/backend/call.hpp"
#include "src/support/scalar.hpp"
#include "src/support/strided_range.hpp"
#include "src/support/triplet.hpp"

namespace shmemlab {

/// A stretch of memory that every PE has. A backend numbers its static data from `first_static`.
enum class Segment : std::uint32_t {
  heap,
  scratch,         ///< The teams' flags for the host.
  device_scratch,  ///< The same for kernels and streams.
  first_static,
  none = UINT32_MAX,
};

/// A place that means the same on every PE.
struct Symmetric {
  Segment segment = Segment::none;
  std::size_t offset = 0;

  friend constexpr bool operator==(const Symmetric&, const Symmetric&) = default;
  SHMEMLAB_HOST_DEVICE constexpr Symmetric operator+(std::size_t bytes) const {
    return {segment, offset + bytes};
  }
};

struct Remote {
  WorldPe pe{};
  Symmetric at;
};

/// The layout of a transfer: a strided range on each side, with the same blocks.
struct Shape {
  std::size_t block_bytes = 0;
  std::size_t blocks = 1;
  std::size_t dest_stride = 0;
  std::size_t source_stride = 0;
  std::size_t element_bytes = 1;

  template <class Address = const void*>
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Strided<Address> dest_at(
      std::type_identity_t<Address> first) const {
    return {first, block_bytes, blocks, dest_stride};
  }
  template <class Address = const void*>
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Strided<Address> source_at(
      std::type_identity_t<Address> first) const {
    return {first, block_bytes, blocks, source_stride};
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t bytes() const {
    return dest_at(nullptr).bytes();
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t dest_extent() const {
    return dest_at(nullptr).extent();
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t source_extent() const {
    return source_at(nullptr).extent();
  }
};

enum class AtomicOp : std::uint8_t { fetch, set, compare_swap, add, bit_and, bit_or, bit_xor };

/// An atomic on a word of 4 or 8 bytes. Values are bit patterns, zero-extended.
struct Atomic {
  Atomic() = default;
  SHMEMLAB_HOST_DEVICE constexpr Atomic(AtomicOp its_op, std::uint8_t its_bytes,
                                        std::uint64_t its_operand = 0,
                                        std::uint64_t its_expected = 0,
                                        Scalar its_type = Scalar::uint64, bool is_signal = false)
      : op(its_op),
        bytes(its_bytes),
        type(its_type),
        signals(is_signal),
        operand(its_operand),
        expected(its_expected) {}

  AtomicOp op = AtomicOp::fetch;
  std::uint8_t bytes = 8;
  // These two say which other atomics it excludes. They take what would be padding.
  Scalar type = Scalar::uint64;
  bool signals = false;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;

  /// What the word becomes. Only its low `bytes` count.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::uint64_t applied_to(std::uint64_t old) const {
    switch (op) {
      case AtomicOp::fetch: return old;
      case AtomicOp::set: return operand;
      case AtomicOp::compare_swap: return old == expected ? operand : old;
      case AtomicOp::add: return old + operand;
      case AtomicOp::bit_and: return old & operand;
      case AtomicOp::bit_or: return old | operand;
      case AtomicOp::bit_xor: return old ^ operand;
    }
    __builtin_unreachable();
  }
};

#ifndef __CUDACC__
/// HostTransport::load() for memory that the processor reaches.
inline std::uint64_t load_word(const void* address, std::size_t bytes) {
  return visit_word(bytes, [&]<class Word>(Word) -> std::uint64_t {
    return __atomic_load_n(static_cast<const Word*>(address), __ATOMIC_ACQUIRE);
  });
}
#endif

/// An update of the target that follows a put's own payload.
struct Signal {
  Symmetric at;
  Atomic update;
};

/// Whether the local buffer is free when the call returns, or only after a quiet.
enum class Completion : std::uint8_t { blocking, nbi };

/// A test on an array in the caller's own symmetric memory.
struct Condition {
  const void* variables = nullptr;
  std::size_t count = 1;
  const int* excluded = nullptr;  ///< Nonzero entries leave an element out; may be null.
  Scalar type = Scalar::uint64;
  Comparison comparison = Comparison::eq;
  const void* values = nullptr;
  bool value_each = false;  ///< `values` has one for each element, not one for all.

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t bytes() const {
    return saturating_multiply(count, size_of(type));
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool includes(std::size_t index) const {
    return excluded == nullptr || excluded[index] == 0;
  }
  /// Whether the element would meet the test if it held `bits`.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool met_by(std::size_t index, std::uint64_t bits) const {
    return visit_scalar(type, [&]<class T>(T now) {
      if constexpr (is_ordered<T> && sizeof(T) <= sizeof bits) {
        __builtin_memcpy(&now, &bits, sizeof(T));
        return holds(now, comparison, static_cast<const T*>(values)[value_each ? index : 0]);
      } else {
        return false;  // Neither API can wait on the wider types.
      }
    });
  }
  /// The bits that the element is compared with.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::uint64_t wanted(std::size_t index) const {
    const std::size_t bytes = size_of(type);
    return visit_word(bytes, [&]<class Word>(Word value) -> std::uint64_t {
      __builtin_memcpy(&value, byte_at(values, value_each ? index * bytes : 0), sizeof value);
      return value;
    });
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE const void* element(std::size_t index) const {
    return byte_at(variables, index * size_of(type));
  }
  /// Reads one element, once. `seen` receives its bits, unless it is null.
  template <class Transport>
  SHMEMLAB_HOST_DEVICE bool met_at(const Transport& transport, std::size_t index,
                                   std::uint64_t* seen = nullptr) const {
    const std::uint64_t bits = transport.load(element(index), size_of(type));
    if (seen != nullptr) *seen = bits;
    return met_by(index, bits);
  }
};

/// Why a thread waits, for the report if it never stops.
struct Awaited {
  enum class Purpose : std::uint8_t { all, any, lock, peer };
  Condition condition;
  Purpose purpose = Purpose::all;
  WorldPe peer{};  ///< The PE ahead in the lock's queue, or the one expected in a collective.
  std::size_t index = 0;  ///< Unless any element will do, the one that is awaited now.
};

namespace backend {
/// The backend's side of a context: the scope of a fence or a quiet.
struct Endpoint;
}  // namespace backend

/// One endpoint during one call from the host. The backend that a program links defines the
/// methods. Algorithms take the transport as a template argument, so kernels can bring their own.
class HostTransport {
 public:
  HostTransport(const Call& call, backend::Endpoint& endpoint) : call_(call), endpoint_(endpoint) {}

  /// `signal` may be null.
  void put(Remote dest, const void* source, const Shape& shape, Completion completion,
           const Signal* signal = nullptr) const;
  void get(void* dest, Remote source, const Shape& shape, Completion completion) const;
  /// Returns the old value.
  [[nodiscard]] std::uint64_t exchange(Remote word, const Atomic& atomic) const;
  /// Only issues the atomic. The old value is in `fetched` after a quiet, unless that is null.
  void post(Remote word, const Atomic& atomic, void* fetched = nullptr) const;

  void fence() const;
  void fence(WorldPe target) const;
  void quiet() const;
  void quiet(WorldPe target) const;

  /// Reads 1, 2, 4 or 8 bytes of the caller's own memory as one, and acquires.
  [[nodiscard]] static std::uint64_t load(const void* address, std::size_t bytes);
  /// Returns when the awaited memory may have changed. The caller tests again.
  void await_change(const Awaited& awaited) const;
  /// The condition of a wait holds now.
  static void wait_ended();
  /// Reports a test of local memory, so that a loop of tests lets others run.
  void tested(const Condition& condition) const;
  /// The caller's own copy.
  [[nodiscard]] static void* local(Symmetric at);
  /// Null if loads and stores cannot reach the place.
  [[nodiscard]] static void* direct_pointer(const Call& call, Remote remote);

 private:
  const Call& call_;
  backend::Endpoint& endpoint_;
};

}  // namespace shmemlab
