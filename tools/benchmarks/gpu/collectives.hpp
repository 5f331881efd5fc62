// One block's collectives and a stream's, on all PEs.
#pragma once

#include "harness.hpp"

enum class Kind { broadcast, reduce, alltoall };

template <Kind kind>
__global__ void __launch_bounds__(collective_block)
    collectives(float* dest, const float* source, int count, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    if (kind == Kind::broadcast) BY_BLOCK(broadcast, dest, source, count, 1);
    if (kind == Kind::reduce) BY_BLOCK(sum_reduce, dest, source, count);
    if (kind == Kind::alltoall) BY_BLOCK(alltoall, dest, source, count);
  }
}

template <Kind kind>
static void stream_collectives(float* dest, const float* source, int count, int rounds) {
  const size_t bytes = count * sizeof(float);
  for (int round = 0; round < rounds; ++round) {
    if (kind == Kind::broadcast) ON_STREAM(broadcastmem, dest, source, bytes, 1);
    if (kind == Kind::reduce) SUM_ON_STREAM(dest, source, count);
    if (kind == Kind::alltoall) ON_STREAM(alltoallmem, dest, source, bytes);
  }
}

/// In microseconds, as PE 0 sees it. That is never the root, which may return early.
static void collective_times(size_t bytes) {
  const int count = static_cast<int>(bytes / sizeof(float));
  const int each = std::max(count / pes, 1);
  const size_t room = std::max(bytes, pes * sizeof(float));
  const int rounds = static_cast<int>(std::clamp<size_t>((size_t{16} << 20U) / bytes, 2, 500));
  auto* source = static_cast<float*>(SHMEM(malloc)(room));
  auto* dest = static_cast<float*>(SHMEM(malloc)(room));
  REQUIRE(source != nullptr && dest != nullptr);
  const auto given = [](int pe, int index) { return pe + (index % 1000); };
  std::vector<float> values(room / sizeof(float));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(given(me, static_cast<int>(i)));
  REQUIRE(hipMemcpy(source, values.data(), room, hipMemcpyHostToDevice) == hipSuccess);
  const auto time = [&](const std::string& name, auto kernel, auto on_stream, int argument,
                        int length, auto expected) {
    for (const bool by_stream : {false, true}) {
      if (by_stream && (bytes < least_for_streams || (is_nvshmem && shares_gpu))) break;
      clear(dest, room);
      const double seconds = median_seconds([&] {
        if (by_stream) return on_stream(dest, source, argument, rounds);
        kernel<<<1, collective_block>>>(dest, source, argument, rounds);
      });
      report(((by_stream ? "stream_" : "") + name + ":" + std::to_string(bytes)).c_str(),
             seconds * 1e6 / rounds);
      values = download<float>(dest, room);
      for (int i = 0; i < length; ++i) REQUIRE(values[i] == static_cast<float>(expected(i)));
    }
  };
  time("broadcast", collectives<Kind::broadcast>, stream_collectives<Kind::broadcast>, count,
       me == 1 ? 0 : count, [&](int i) { return given(1, i); });
  time("reduce", collectives<Kind::reduce>, stream_collectives<Kind::reduce>, count, count,
       [&](int i) { return (pes * given(0, i)) + (pes * (pes - 1) / 2); });
  time("alltoall", collectives<Kind::alltoall>, stream_collectives<Kind::alltoall>, each,
       each * pes, [&](int i) { return given(i / each, (me * each) + (i % each)); });
  SHMEM(free)(dest);
  SHMEM(free)(source);
}

static void barrier_times() {
  constexpr int rounds = 500;
  report("barrier", median_seconds([] { barriers<<<1, 1>>>(rounds); }) * 1e6 / rounds);
  report("block_barrier",
         median_seconds([] { block_barriers<<<1, usual_block>>>(rounds); }) * 1e6 / rounds);
}
