// A kernel's call into the device library, and how it reports a misuse.
#pragma once

#include <type_traits>

#include "hw/device/layout.hpp"
#include "hw/platform/threads.hpp"

namespace shmemlab::device {

extern SHMEMLAB_KERNEL_CONSTANT State state;

/// Whether kernels can reach the program's global variables, which are in the host's memory.
#ifdef SHMEMLAB_ON_GPU
inline constexpr bool has_statics = false;
#else
inline constexpr bool has_statics = true;
#endif

struct Call {
  const char* name = nullptr;
  const void* site = nullptr;

  SHMEMLAB_HOST_DEVICE static constexpr bool rocshmem() { return true; }
};

/// Returns the length of the copy.
template <std::size_t size>
SHMEMLAB_KERNEL_CODE std::size_t copy_text(char (&to)[size], const char* from) {
  std::size_t length = 0;
  SHMEMLAB_ROLLED
  for (; length + 1 < size && from[length] != '\0'; ++length) to[length] = from[length];
  to[length] = '\0';
  return length;
}

SHMEMLAB_KERNEL_CODE void sign(Caller& caller, Call call);

/// The host words the report, and ends the job.
[[noreturn]] SHMEMLAB_KERNEL_CODE void post_fault(Call call, Rule rule, const char* format,
                                                  Detail first = {}, Detail second = {},
                                                  Detail third = {}, Detail fourth = {});

/// The same for a misuse that the program survives, which is a warning.
SHMEMLAB_KERNEL_CODE void post_warning(Call call, Rule rule, const char* format, Detail first = {},
                                       Detail second = {}, Detail third = {});

template <class Value>
SHMEMLAB_KERNEL_CODE Detail detail_of(Value value) {
  if constexpr (std::is_same_v<Value, const char*>) {
    return {address_of(value), Detail::Kind::text};
  } else if constexpr (std::is_pointer_v<Value>) {
    return {address_of(value), Detail::Kind::address};
  } else {
    return {static_cast<std::uint64_t>(value), Detail::Kind::number};
  }
}

/// One of the values at most is text.
template <class... Values>
[[noreturn]] SHMEMLAB_KERNEL_CODE void fatal_misuse(const Call& call, Rule rule, const char* format,
                                                    Values... values) {
  post_fault(call, rule, format, detail_of(values)...);
}

template <class... Values>
SHMEMLAB_KERNEL_CODE void misuse(const Call& call, Rule rule, const char* format,
                                 Values... values) {
  post_warning(call, rule, format, detail_of(values)...);
}

}  // namespace shmemlab::device
