// How the iterations of a loop are shared out. Here they are numbered from zero, whatever the
// loop's own type, bounds and step.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/openmp/controls.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::openmp {

/// The values of a loop's variable. They wrap round, so one type serves for all.
struct Iterations {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;

  /// `last` is included, if the steps reach it.
  template <class T>
  static Iterations through(T first, T last, std::int64_t step) {
    const auto from = static_cast<std::uint64_t>(first);
    const auto to = static_cast<std::uint64_t>(last);
    const auto by = static_cast<std::uint64_t>(step);
    if (step == 0 || (step > 0 ? last < first : first < last)) return {from, by, 0};
    return {from, by, (step > 0 ? (to - from) / by : (from - to) / -by) + 1};
  }

  /// `end` is not included.
  template <class T>
  static Iterations until(T first, T end, T step) {
    const auto by = static_cast<std::int64_t>(step);
    if (by > 0 ? end <= first : first <= end) return {};
    return through<T>(first, by > 0 ? end - 1 : end + 1, by);
  }

  template <class T>
  [[nodiscard]] T at(std::uint64_t number) const {
    const std::uint64_t value = first + (number * step);
    return static_cast<T>(value);
  }
};

/// Iterations [begin, end).
struct Chunk {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
};

constexpr std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) {
  return (a / b) + (a % b == 0 ? 0 : 1);
}

/// One of `parts` chunks whose sizes differ by one at most.
Chunk even_part(std::uint64_t count, std::uint64_t parts, std::uint64_t part);
/// The chunk with that index, when all but the last have `size` iterations.
Chunk nth_chunk(std::uint64_t count, std::uint64_t size, std::uint64_t index);

/// How a taskloop divides its iterations. Zero stands for a clause that was not given.
struct Grain {
  std::uint64_t iterations = 0;
  std::uint64_t tasks = 0;
  bool strict = false;
};
void for_each_grain(std::uint64_t count, const Grain& grain, FunctionRef<void(Chunk)> action);

/// A worksharing loop whose chunks are handed out one at a time.
struct Loop {
  Iterations iterations;
  Schedule schedule;
  bool ordered = false;
  std::uint64_t handed_out = 0;
  std::uint64_t in_turn = 0;     ///< Where the chunk begins that may run its ordered regions.
  HappensBeforeToken regions{};  ///< Passes from each of its ordered regions to the next.
};

struct LoopPosition {
  std::shared_ptr<Loop> loop;
  Chunk chunk;
  std::uint64_t chunks_taken = 0;
};

void begin_loop(const Iterations& iterations, const Schedule& schedule, bool ordered);
/// Empty when the caller has no more to do.
Chunk next_chunk();
void begin_ordered();
void end_ordered();

/// The finished iterations of a nest of loops with `ordered(n)`.
struct Doacross {
  std::vector<std::uint64_t> extents;
  std::vector<bool> finished;
  HappensBeforeToken posts{};
};

void begin_doacross(std::vector<std::uint64_t> extents);
// `iteration` holds a number for each loop of the nest.
void doacross_wait(const std::int64_t* iteration);
void doacross_post(const std::int64_t* iteration);

}  // namespace shmemlab::sim::openmp
