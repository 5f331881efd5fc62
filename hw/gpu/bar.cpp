#include "hw/gpu/bar.hpp"

#include <smmintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "hw/platform/words.hpp"

namespace shmemlab::hw {
namespace {

/// The end of the calling thread's latest write, or null if all its writes have landed.
thread_local constinit const std::byte* last_written = nullptr;

/// The bytes of the widest aligned word at `address`.
std::size_t widest_word(const void* address, std::size_t bytes_left) {
  std::size_t bytes = sizeof(std::uint64_t);
  while (bytes > bytes_left || !platform::is_word(address, bytes)) bytes /= 2;
  return bytes;
}

// memcpy would not do for these: it may split a word or store it twice, and kernels poll words.

void store_words(std::byte* dest, const std::byte* source, std::size_t bytes) {
  for (std::size_t at = 0, word = 0; at < bytes; at += word) {
    word = widest_word(dest + at, bytes - at);
    platform::put_word(dest + at, source + at, word);
  }
}

/// A streaming load fetches a whole line of write-combining memory, where any other fetches a word.
[[gnu::target("sse4.1")]] void load_words(std::byte* dest, const std::byte* source,
                                          std::size_t bytes) {
  for (std::size_t at = 0, word = 0; at < bytes; at += word) {
    word = sizeof(__m128i);
    if (bytes - at >= word && address_of(source + at) % word == 0) {
      auto* from = reinterpret_cast<__m128i*>(const_cast<std::byte*>(source + at));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(dest + at), _mm_stream_load_si128(from));
    } else {
      word = widest_word(source + at, bytes - at);
      platform::get_word(dest + at, source + at, word);
    }
  }
}

/// The system reads the mask of signals before it refuses the bad first argument.
bool is_mapped(const void* address) {
  constexpr std::size_t mask_bytes = 8;
  syscall(SYS_rt_sigprocmask, -1, align_down(address_of(address), mask_bytes), nullptr, mask_bytes);
  return errno != EFAULT;
}

}  // namespace

void Bar::begin_write(CopyQueue /*queue*/, void* dest, const void* source, const Shape& shape) {
  copy_each_block(dest, source, shape, store_words);
  last_written = byte_at(dest, shape.dest_extent() - 1);
}

// The stores wait in the processor's buffers, and then in the GPU's. A load cannot overtake them on
// the bus, so they have landed when it returns.
void Bar::finish(CopyQueue /*queue*/) {
  if (last_written == nullptr) return;
  _mm_sfence();
  if (flush_register_ != nullptr) *flush_register_ = 1;
  _mm_mfence();
  platform::acquire_word(std::exchange(last_written, nullptr), 1);
}

// Loads from write-combining memory are in no order without a fence.
void Bar::begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) {
  finish(queue);
  _mm_mfence();
  copy_each_block(dest, source, shape, load_words);
  _mm_lfence();
}

// Memory from HIP's virtual memory calls has no mapping for the host.
bool Bar::reaches(const void* address, std::size_t bytes) const {
  return is_mapped(address) && is_mapped(byte_at(address, bytes - 1));
}

}  // namespace shmemlab::hw
