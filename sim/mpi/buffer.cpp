// Moves data between a program's buffers and packed bytes.

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/engine/events.hpp"
#include "sim/mpi/datatype.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// `count` steps of `bytes` from `address`. A negative step wraps around, as it should.
std::uintptr_t advance(std::uintptr_t address, MPI_Aint bytes, std::size_t count = 1) {
  return address + (static_cast<std::uintptr_t>(bytes) * count);
}

/// A buffer without a call is the library's own.
void publish_access(const Call& call, const StridedRange& memory, bool writes) {
  if (call.name != nullptr) publish(events::BufferAccessed{call, memory, writes});
}

/// Calls `visit` for each run of bytes in order, until it returns false.
template <class Visitor>
bool for_each_run(const Datatype& type, std::uintptr_t base, std::size_t count,
                  const Visitor& visit) {
  const auto run = [&](std::uintptr_t at, std::size_t bytes) {
    return visit(std::span(std::bit_cast<std::byte*>(advance(at, type.data_begin)), bytes));
  };
  if (type.size == 0 || count == 0) return true;
  if (type.is_contiguous()) return run(base, count * type.size);
  for (std::size_t i = 0; i < count; ++i, base = advance(base, type.extent)) {
    if (type.parts.empty() && !run(base, type.size)) return false;
    for (const Datatype::Part& part : type.parts) {
      for (std::size_t block = 0; block < part.blocks; ++block) {
        const std::uintptr_t at = advance(advance(base, part.offset), part.stride, block);
        if (!for_each_run(*part.type, at, part.length, visit)) return false;
      }
    }
  }
  return true;
}

}  // namespace

Buffer Buffer::slice(MPI_Aint first, std::size_t length) const {
  return {advance(base, type->extent, static_cast<std::size_t>(first)), length, type, call};
}

void Buffer::pack_onto(Packed& packed) const {
  for_each_run(*type, base, count, [&](std::span<const std::byte> run) {
    publish_access(call, {run.data(), run.size()}, false);
    packed.insert(packed.end(), run.begin(), run.end());
    publish(events::BufferCopied{{packed.data() + (packed.size() - run.size()), run.size()},
                                 {run.data(), run.size()}});
    return true;
  });
}

Packed Buffer::pack() const {
  Packed packed;
  packed.reserve(bytes());
  pack_onto(packed);
  return packed;
}

void Buffer::unpack(std::span<const std::byte> packed) const {
  if (packed.empty()) return;
  for_each_run(*type, base, count, [&](std::span<std::byte> run) {
    const std::size_t length = std::min(run.size(), packed.size());
    publish_access(call, {run.data(), length}, true);
    std::memcpy(run.data(), packed.data(), length);
    publish(events::BufferCopied{{run.data(), length}, {packed.data(), length}});
    packed = packed.subspan(length);
    return !packed.empty();
  });
}

Buffer buffer_of(const Invocation& call, const void* address, MPI_Aint count, MPI_Datatype type,
                 std::string_view name) {
  if (count < 0) fail(call, bad_count, "the count for {} is {}, which is negative", name, count);
  Buffer buffer{address_of(address), static_cast<std::size_t>(count), committed_type(call, type),
                call};
  const auto each =
      std::max(buffer.type->size, static_cast<std::size_t>(std::abs(buffer.type->extent)));
  if (saturating_multiply(buffer.count, each) > max_data_bytes) {
    fail(call, bad_count, "{} elements of {} bytes do not fit in memory", count, each);
  }
  if (address == MPI_IN_PLACE) {
    fail(call, {Rule::bad_argument, MPI_ERR_BUFFER}, "{} cannot be MPI_IN_PLACE here", name);
  }
  // MPI_BOTTOM is null too, but its datatypes hold addresses, which are never in the first page.
  constexpr MPI_Aint first_address = 4096;
  if (address == nullptr && buffer.bytes() != 0 && buffer.type->data_begin < first_address) {
    fail(call, {Rule::null_pointer, MPI_ERR_BUFFER}, "{} is null", name);
  }
  return buffer;
}

}  // namespace shmemlab::sim::mpi
