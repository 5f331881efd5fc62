// The device library's platform on the executor. hw/platform/threads.hpp says what each name means.
// The lanes of a wave make their calls one after another, so one of them does a joint call's work.
#pragma once

#include <bit>
#include <cstdint>
#include <thread>

#include "src/backend/executor.hpp"
#include "src/backend/kernel.hpp"

#define SHMEMLAB_KERNEL_CODE
#define SHMEMLAB_KERNEL_CONSTANT
#define SHMEMLAB_CALL_SITE __builtin_return_address(0)

namespace shmemlab::platform {

using Wide [[gnu::may_alias]] = unsigned __attribute__((vector_size(16)));

/// A stream's work is a lone thread.
inline executor::Place place() {
  return backend::in_kernel() ? executor::place() : executor::Place{};
}

inline unsigned thread() { return place().thread; }
inline unsigned threads() { return place().threads; }
inline unsigned threads_a_worker() { return place().wave_size; }
inline unsigned lane() { return 0; }
inline std::uint64_t group() { return place().group; }
inline unsigned count_bits(std::uint64_t bits) {
  return static_cast<unsigned>(std::popcount(bits));
}

using executor::group_word;
using executor::meet_group;
using executor::pause;

template <class Action>
std::uint64_t as_worker(Scope scope, const Action& action) {
  const auto work = [&]() -> std::uint64_t { return action(scope); };
  return scope != Scope::thread && backend::in_kernel() ? executor::once_a_wave(work) : work();
}

inline std::uint64_t live_lanes() { return 1; }
inline void meet_lanes(std::uint64_t /*lanes*/) {}
inline std::uint64_t read_lane(std::uint64_t /*lanes*/, std::uint64_t value, unsigned /*from*/) {
  return value;
}
inline std::uint64_t lanes_here() { return 0; }
inline bool all_lanes(std::uint64_t /*lanes*/, bool condition) { return condition; }
inline bool any_in_step(bool condition) { return condition; }
inline void rest(unsigned /*turns*/ = 1) { pause(); }
inline void wait_for_host() { std::this_thread::yield(); }

/// One system thread runs them all, and a loop of reads may be waiting for another.
inline void let_others_run() {
  constexpr unsigned reads_a_turn = 16;
  static constinit unsigned reads = 0;
  if (++reads % reads_a_turn == 0) pause();
}

inline std::uint64_t noise() {
  static constinit std::uint64_t draws = 0;
  return ++draws;
}

std::uint64_t clock();
inline bool is_stream_work(const void* /*site*/) { return !backend::in_kernel(); }
/// Takes it at once, so that it outlives a crash, and while the caller's stack is there to be read.
void offer_trace();

inline bool may_be_private(const void* /*address*/) { return true; }
[[noreturn]] void refuse(const char* call, const void* site);

}  // namespace shmemlab::platform
