// The calls that clang makes for loops and sections. Bounds here include the last iteration.

#include <algorithm>

#include "sim/openmp/team.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::openmp {
namespace {

/// clang's numbers. An ordered schedule adds `ordered_offset`, and high bits hold modifiers.
enum Code : int {
  static_chunked = 33,
  static_even = 34,
  dynamic = 35,
  guided = 36,
  runtime = 37,
  automatic = 38,
  static_simd = 45,
  ordered_offset = 32,
  first_ordered = static_chunked + ordered_offset,
  distribute_chunked = 91,
  distribute_even = 92,
  without_modifiers = 0xffff,
};

Schedule schedule_of(const Call& call, int code, std::int64_t chunk) {
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(chunk, 1));
  switch (code) {
    case static_chunked:
    case static_simd:
    case distribute_chunked: return {omp_sched_static, size};
    case static_even:
    case automatic:
    case distribute_even: return {omp_sched_static, 0};
    case dynamic: return {omp_sched_dynamic, size};
    case guided: return {omp_sched_guided, size};
    case runtime: return this_task().controls.schedule;
    default: fatal_misuse(call, Rule::unsupported, "schedule number {} is not known", code);
  }
}

template <class T>
struct Bounds {
  int* has_last;
  T* lower;
  T* upper;
  std::make_signed_t<T>* stride;

  void set(const Iterations& iterations, Chunk chunk) const {
    *lower = iterations.at<T>(chunk.begin);
    *upper = iterations.at<T>(chunk.end - 1);
  }
};

/// Gives the caller its first chunk, and the distance from each of its chunks to the next.
template <class T>
void divide_statically(const Call& call, int code, const Bounds<T>& bounds, std::int64_t step,
                       std::int64_t chunk_size) {
  code &= without_modifiers;
  const Member& member = this_member();
  const ContentionGroup& league = *member.team.contention;
  const bool among_teams = code == distribute_chunked || code == distribute_even;
  const auto parts =
      static_cast<std::uint64_t>(among_teams ? league.league_size : member.team.size);
  const auto me = static_cast<std::uint64_t>(among_teams ? league.number : member.number);
  const Iterations iterations = Iterations::through(*bounds.lower, *bounds.upper, step);
  const std::uint64_t count = iterations.count;
  const std::uint64_t size = std::min(schedule_of(call, code, chunk_size).chunk, count);

  const Chunk chunk = size == 0 ? even_part(count, parts, me) : nth_chunk(count, size, me);
  const std::uint64_t chunks = size == 0 ? std::min(count, parts) : divide_up(count, size);
  const std::uint64_t round = size == 0 ? count : size * std::min(chunks, parts);
  *bounds.has_last = count != 0 && (chunks - 1) % parts == me ? 1 : 0;
  *bounds.stride = static_cast<std::make_signed_t<T>>(round * iterations.step);
  if (count != 0) bounds.set(iterations, chunk.empty() ? Chunk{count, count} : chunk);
}

void begin_dispatch(const Call& call, int code, const Iterations& iterations, std::int64_t chunk) {
  code &= without_modifiers;
  const bool ordered = code >= first_ordered;
  begin_loop(iterations, schedule_of(call, ordered ? code - ordered_offset : code, chunk), ordered);
}

template <class T>
int dispatch(const Bounds<T>& bounds) {
  const Chunk chunk = next_chunk();
  if (chunk.empty()) return 0;
  const Iterations& iterations = this_member().loop.loop->iterations;
  bounds.set(iterations, chunk);
  *bounds.has_last = chunk.end == iterations.count ? 1 : 0;
  *bounds.stride = static_cast<std::make_signed_t<T>>(iterations.step);
  return 1;
}

/// One loop of a doacross nest. clang always makes it start at zero and step by one.
struct Dimension {
  std::int64_t first;
  std::int64_t iterations;
  std::int64_t step;
};

}  // namespace

#define DEFINE_LOOP_CALLS(suffix, T, Signed) \
  SHMEMLAB_EXPORT void __kmpc_for_static_init_##suffix(void*, int, int code, int* has_last, \
                                                       T* lower, T* upper, Signed* stride, \
                                                       Signed step, Signed chunk) { \
    divide_statically<T>(SHMEMLAB_THIS_CALL(), code, {has_last, lower, upper, stride}, step, \
                         chunk); \
  } \
  SHMEMLAB_EXPORT void __kmpc_dispatch_init_##suffix(void*, int, int code, T lower, T upper, \
                                                     Signed step, Signed chunk) { \
    begin_dispatch(SHMEMLAB_THIS_CALL(), code, Iterations::through(lower, upper, step), chunk); \
  } \
  SHMEMLAB_EXPORT int __kmpc_dispatch_next_##suffix(void*, int, int* has_last, T* lower, T* upper, \
                                                    Signed* stride) { \
    return dispatch<T>({has_last, lower, upper, stride}); \
  } \
  SHMEMLAB_EXPORT void __kmpc_dispatch_fini_##suffix(void*, int) {}

DEFINE_LOOP_CALLS(4, std::int32_t, std::int32_t)
DEFINE_LOOP_CALLS(4u, std::uint32_t, std::int32_t)
DEFINE_LOOP_CALLS(8, std::int64_t, std::int64_t)
DEFINE_LOOP_CALLS(8u, std::uint64_t, std::int64_t)

SHMEMLAB_EXPORT void __kmpc_for_static_fini(void*, int) {}
SHMEMLAB_EXPORT void __kmpc_dispatch_deinit(void*, int) { this_member().loop = {}; }

// The turn passes on when the thread asks for its next chunk.
SHMEMLAB_EXPORT void __kmpc_ordered(void*, int) { begin_ordered(); }
SHMEMLAB_EXPORT void __kmpc_end_ordered(void*, int) { end_ordered(); }

SHMEMLAB_EXPORT void __kmpc_doacross_init(void*, int, int depth, const Dimension* dimensions) {
  std::vector<std::uint64_t> extents;
  for (const Dimension& dimension : std::span(dimensions, static_cast<std::size_t>(depth))) {
    extents.push_back(static_cast<std::uint64_t>(dimension.iterations));
  }
  begin_doacross(std::move(extents));
}

SHMEMLAB_EXPORT void __kmpc_doacross_wait(void*, int, const std::int64_t* iteration) {
  doacross_wait(iteration);
}

SHMEMLAB_EXPORT void __kmpc_doacross_post(void*, int, const std::int64_t* iteration) {
  doacross_post(iteration);
}

SHMEMLAB_EXPORT void __kmpc_doacross_fini(void*, int) { this_member().doacross = nullptr; }

}  // namespace shmemlab::sim::openmp
