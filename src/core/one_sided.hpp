// Puts, gets, atomics and signals. `target` is always a PE of the context's team.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab {

struct Elements {
  std::size_t bytes_each = 1;
  std::size_t count = 0;
};

/// Repeats a block of elements. The strides are in elements.
struct Strides {
  std::size_t blocks = 1;
  std::ptrdiff_t dest = 1;
  std::ptrdiff_t source = 1;
};

struct SignalArguments {
  std::uint64_t* address = nullptr;
  std::uint64_t value = 0;
  int op = 0;
};

void put(const Call& call, ContextHandle context, void* dest, const void* source, Elements elements,
         int target, Completion completion);
void put_signal(const Call& call, ContextHandle context, void* dest, const void* source,
                Elements elements, const SignalArguments& signal, int target,
                Completion completion);
void put_strided(const Call& call, ContextHandle context, void* dest, const void* source,
                 Elements block, const Strides& strides, int target);
void get(const Call& call, ContextHandle context, void* dest, const void* source, Elements elements,
         int target, Completion completion);
void get_strided(const Call& call, ContextHandle context, void* dest, const void* source,
                 Elements block, const Strides& strides, int target);
/// Blocking transfers of any shape.
void put_blocks(const Call& call, ContextHandle context, void* dest, const void* source,
                const Shape& shape, int target);
void get_blocks(const Call& call, ContextHandle context, void* dest, const void* source,
                const Shape& shape, int target);

/// Returns the word's old bits.
std::uint64_t exchange_word(const Call& call, ContextHandle context, const void* word,
                            const Atomic& atomic, int target);
void update_word(const Call& call, ContextHandle context, const void* word, const Atomic& atomic,
                 int target);
void exchange_word_nbi(const Call& call, ContextHandle context, void* fetched, const void* word,
                       const Atomic& atomic, int target);

/// An address through which the caller can load and store the target's copy, or null.
void* direct_pointer(const Call& call, TeamHandle team, const void* address, int target);

}  // namespace shmemlab
