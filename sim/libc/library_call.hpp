// A finished call of one of abi::library_functions.
#pragma once

#include <cstdint>
#include <span>

#include "sim/abi/buffers.hpp"
#include "src/backend/call.hpp"

namespace shmemlab::sim::libc {

struct LibraryCall {
  Call call;
  std::uint32_t flags = 0;
  std::int64_t result = 0;
  std::span<const std::int64_t> arguments;
  const void* saved = nullptr;  ///< See abi::Buffer::saved_bytes.
  bool computes = true;         ///< With the bytes that it reads.

  [[nodiscard]] std::int64_t number(abi::Operand operand, std::int64_t if_none = 0) const {
    if (operand == abi::no_operand) return if_none;
    return operand == abi::its_result ? result : arguments[static_cast<std::uint8_t>(operand)];
  }
  template <class Target = char>
  [[nodiscard]] const Target* pointer(abi::Operand operand) const {
    return reinterpret_cast<const Target*>(number(operand));
  }

  [[nodiscard]] LibraryCall only_copying() const;

  /// Publishes an access, unless it is empty or the pointer is null.
  void access(const void* memory, std::size_t bytes, bool writes) const;
  /// The same for a read of bytes whose last `changed` the call has written since.
  void read_before_change(const void* memory, std::size_t bytes, std::size_t changed) const;
  /// The same for a text with its zero, of up to `limit` characters of `unit` bytes each.
  void access_text(const void* text, std::size_t unit, bool writes,
                   std::size_t limit = PTRDIFF_MAX) const;
};

// Each publishes the accesses of some of abi::Buffer's shapes.
void access_format(const LibraryCall& call, const abi::Buffer& format);
void access_string(const LibraryCall& call, const abi::Buffer& buffer);
void access_transfer(const LibraryCall& call, const abi::Buffer& buffer);

}  // namespace shmemlab::sim::libc
