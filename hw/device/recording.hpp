// How a kernel's records get to the trace's ring; see trace_ring.hpp. A kernel gets as many
// registers as the hungriest function that it may call, so these are small and out of line.
#pragma once

#include "hw/device/thread_group.hpp"
#include "hw/device/trace_ring.hpp"
#include "src/support/strided_range.hpp"

namespace shmemlab::device::recording {

enum class CallNumber : std::uint64_t {};

SHMEMLAB_KERNEL_CODE CallNumber next_call();

/// Gathers a call's list, which must be flushed before the call's beginning or its end.
class List {
 public:
  SHMEMLAB_KERNEL_CODE explicit List(CallNumber call) : call_(call) {}

  /// It stops at one word more than a trace takes.
  SHMEMLAB_KERNEL_CODE void push_back(std::uint64_t word);
  SHMEMLAB_KERNEL_CODE void add_words(const StridedRange& data);
  SHMEMLAB_KERNEL_CODE void flush();
  [[nodiscard]] SHMEMLAB_KERNEL_CODE CallNumber call() const { return call_; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::size_t size() const { return size_; }

 private:
  static constexpr unsigned capacity = 16;

  CallNumber call_;
  std::size_t size_ = 0;
  unsigned waiting_ = 0;
  std::uint64_t words_[capacity];
};

struct Entry : TracedCall {
  SHMEMLAB_KERNEL_CODE Entry() : list(next_call()) {}

  List list;
};

struct Result {
  SHMEMLAB_KERNEL_CODE explicit Result(CallNumber call) : list(call) {}

  trace::Outcome outcome;
  List list;
};

SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Entry& entry);
SHMEMLAB_KERNEL_CODE void end(CallNumber number, std::uint64_t result, std::uint64_t digest);
/// The first of the threads gets it.
SHMEMLAB_KERNEL_CODE std::uint64_t digest(const ThreadGroup& threads, const StridedRange& data);

}  // namespace shmemlab::device::recording
