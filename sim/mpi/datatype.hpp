// Datatypes, and the packing of a program's data by them.
//
// Data goes from one PE to another as packed bytes: the sender packs them in its own call, and the
// receiver unpacks them in its own. So no MPI call touches another PE's memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "sim/mpi/invocation.hpp"
#include "src/support/scalar.hpp"

namespace shmemlab::sim::mpi {

using Packed = std::vector<std::byte>;

/// The largest size of a datatype or a buffer. No address space is larger, and sums of such sizes
/// cannot overflow.
inline constexpr MPI_Aint max_data_bytes = MPI_Aint{1} << 47U;

/// What an operator sees in a predefined datatype.
struct Element {
  enum class Kind : std::uint8_t { derived, integer, real, complex, long_complex, logical, pair };

  Kind kind = Kind::derived;
  Scalar value{};
  Scalar index{};  ///< The type of the index, in a pair such as MPI_DOUBLE_INT.

  friend bool operator==(const Element&, const Element&) = default;
};

struct Datatype {
  /// `blocks` runs of `length` elements of `type`, with `stride` bytes from one to the next.
  struct Part {
    std::shared_ptr<const Datatype> type;
    MPI_Aint offset = 0;
    std::size_t length = 1;
    std::size_t blocks = 1;
    MPI_Aint stride = 0;
  };

  std::string_view name = "a derived datatype";
  Element element{};
  std::size_t size = 0;
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Aint data_begin = 0;  ///< The bytes that it touches, whatever its bounds say.
  MPI_Aint data_end = 0;
  std::size_t alignment = 1;
  bool resized = false;
  int depth = 0;
  std::vector<Part> parts{};  ///< None if the data is one run from `data_begin`.

  [[nodiscard]] bool is_contiguous() const {
    return parts.empty() && extent == static_cast<MPI_Aint>(size);
  }
};

using SharedType = std::shared_ptr<const Datatype>;

/// Null if the handle is not predefined.
SharedType predefined_type(MPI_Datatype handle);
SharedType type_of(const Invocation& call, MPI_Datatype handle);
SharedType committed_type(const Invocation& call, MPI_Datatype handle);

/// Elements in the calling PE's memory.
struct Buffer {
  std::uintptr_t base = 0;  ///< A number, since it may be MPI_BOTTOM.
  std::size_t count = 0;
  SharedType type;
  Call call{};  ///< The call that named the buffer.

  [[nodiscard]] std::size_t bytes() const { return count * type->size; }
  /// `length` elements, from the one numbered `first`.
  [[nodiscard]] Buffer slice(MPI_Aint first, std::size_t length) const;
  void pack_onto(Packed& packed) const;
  [[nodiscard]] Packed pack() const;
  /// Stops at the end of the data or of the buffer.
  void unpack(std::span<const std::byte> packed) const;
};

/// `name` is the argument's, such as "sendbuf".
Buffer buffer_of(const Invocation& call, const void* address, MPI_Aint count, MPI_Datatype type,
                 std::string_view name);

}  // namespace shmemlab::sim::mpi
