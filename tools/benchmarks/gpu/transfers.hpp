// Latencies, message rates and bandwidths between PEs 0 and 1.
#pragma once

#include "harness.hpp"

__global__ void put_and_quiet(long* dest, const long* source, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    SHMEM(putmem)(dest, source, sizeof(long), 1);
    SHMEM(quiet)();
  }
}

__global__ void ping_pong(long* ball, long first, int rounds, int pe) {
  for (long round = first; round < first + rounds; ++round) {
    if (pe == 0) SHMEM(long_p)(ball, round, 1);
    SHMEM(long_wait_until)(ball, CONSTANT(CMP_GE), round);
    if (pe == 1) SHMEM(long_p)(ball, round, 0);
  }
}

__global__ void signal_ping_pong(long* ball, const long* source, long first, int rounds, int pe) {
  auto* signal = reinterpret_cast<uint64_t*>(ball);
  for (long round = first; round < first + rounds; ++round) {
    if (pe == 1) SHMEM(signal_wait_until)(signal, CONSTANT(CMP_GE), round);
    SHMEM(long_put_signal)(ball + 1, source, 1, signal, round, CONSTANT(SIGNAL_SET), 1 - pe);
    if (pe == 0) SHMEM(signal_wait_until)(signal, CONSTANT(CMP_GE), round);
  }
}

constexpr long words_a_line = 16;

/// Each word of `source` is the index of the next, so each get waits for the one before. Each goes
/// to another cache line, since the first cache could serve a plain load from the same one.
__global__ void chase(long* result, const long* source, int rounds) {
  long index = 0;
  for (int round = 0; round < rounds; ++round)
    index = SHMEM(long_g)(source + index, 1) + words_a_line - 1;
  *result = index;
}

/// shmemlab's atomics release the caller's earlier accesses. NVSHMEM's need a fence for that.
template <bool fenced>
__global__ void fetch_adds(long* word, int rounds) {
  long old = 0;
  for (int round = 0; round < rounds; ++round) {
    if (fenced) SHMEM(fence)();
    old = SHMEM(long_atomic_fetch_add)(word, old < 0 ? 0 : 1, 1);
  }
}

/// The end of a kernel completes its operations only on a PE of the same node.
__device__ static void complete(bool far) {
  if (!far) return;
  __syncthreads();
  if (threadIdx.x == 0) SHMEM(quiet)();
}

enum class Message { put, scattered_put, get, wave_put, signalled_put, add, add_to_one };

/// In each round a thread has the word `at`, or a pair of words if its wave or block puts.
template <Message message, bool fenced>
__global__ void flood(long* dest, const long* source, unsigned rounds, bool far) {
  const unsigned threads = gridDim.x * blockDim.x;
  const unsigned words = parts * threads;
  const unsigned lane = threadIdx.x % warpSize;
  for (unsigned round = 0; round < rounds; ++round) {
    // The blocks of gets move on in each round, so that the first cache cannot serve them.
    const unsigned block =
        message == Message::get ? (blockIdx.x + (round * 37)) & (gridDim.x - 1) : blockIdx.x;
    unsigned at = ((round % parts) * threads) + (block * blockDim.x) + threadIdx.x;
    if (message == Message::scattered_put) at = (at * 2654435761U) & (words - 1);
    if (message <= Message::scattered_put) SHMEM(long_p)(dest + at, at + 1, 1);
    if (message == Message::get) dest[at] = SHMEM(long_g)(source + at, 1);
    if (message == Message::wave_put) {
      const unsigned first = 2 * (at - lane);
      PUT_BY_WAVE(dest + first, source + first, 2 * sizeof(long) * warpSize, 1);
    }
    if (message == Message::signalled_put) {
      const unsigned first = 2 * (at - threadIdx.x);
      PUT_SIGNAL_BY_BLOCK(dest + first, source + first, 2 * sizeof(long) * blockDim.x,
                          reinterpret_cast<uint64_t*>(dest + (2 * words)) + blockIdx.x, round,
                          CONSTANT(SIGNAL_SET), 1);
    }
    if (fenced) SHMEM(fence)();
    if (message >= Message::add)
      SHMEM(long_atomic_add)(message == Message::add_to_one ? dest : dest + at, 1, 1);
  }
  complete(far);
}

template <bool puts>
__global__ void __launch_bounds__(largest_block)
    move_all(char* dest, const char* source, size_t bytes, bool far) {
  const size_t share = bytes / gridDim.x;
  const size_t first = blockIdx.x * share;
  if (puts) PUT_BY_BLOCK(dest + first, source + first, share, 1);
  if (!puts) GET_BY_BLOCK(dest + first, source + first, share, 1);
  complete(far);
}

/// In microseconds.
static void latencies(long* dest, const long* source, int rounds) {
  const auto time = [&](const char* name, auto work) {
    clear(dest, sizeof(long));
    report(name, median_seconds(work) * 1e6 / rounds);
    return download(dest, sizeof(long))[0];
  };
  const long put = time("put_and_quiet", [&] {
    if (me == 0) put_and_quiet<<<1, 1>>>(dest, source, rounds);
  });
  REQUIRE(put == me);
  const long index = time("get", [&] {
    if (me == 0) chase<<<1, 1>>>(dest, source, rounds);
  });
  REQUIRE(index == (me == 0 ? rounds * words_a_line : 0));
  const auto time_adds = [&](const char* name, auto kernel) {
    const long sum = time(name, [&] {
      if (me == 0) kernel<<<1, 1>>>(dest, rounds);
    });
    REQUIRE(sum == me * (repeats + 1L) * rounds);
  };
  time_adds("fetch_add", fetch_adds<false>);
  if (is_nvshmem) time_adds("fenced_fetch_add", fetch_adds<true>);
  long played = 0;
  const long ball = time("ping_pong", [&] {
    ping_pong<<<1, 1>>>(dest, played + 1, rounds, me);
    played += rounds;
  });
  REQUIRE(ball == played);
  played = 0;
  const long signal = time("signal_ping_pong", [&] {
    signal_ping_pong<<<1, 1>>>(dest, source, played + 1, rounds, me);
    played += rounds;
  });
  REQUIRE(signal == played);
  time("barrier", [&] { barriers<<<1, 1>>>(rounds); });
  time("block_barrier", [&] { block_barriers<<<1, usual_block>>>(rounds); });
}

/// In millions of calls a second, each made by `callers` threads together.
template <Message message, bool fenced = false>
static void rate(const char* name, long* dest, const long* source, unsigned blocks, unsigned rounds,
                 int callers = 1) {
  const size_t threads = size_t{blocks} * usual_block;
  const size_t words = (callers == 1 ? 1 : 2) * parts * threads;
  clear(dest, words * sizeof(long));
  const double seconds = median_seconds([&] {
    if (me == 0) flood<message, fenced><<<blocks, usual_block>>>(dest, source, rounds, peer_is_far);
  });
  report(name, static_cast<double>(threads) * rounds / callers / seconds / 1e6);
  if (me != (message == Message::get ? 0 : 1)) return;
  std::vector<long> expected = download(source, words * sizeof(long));
  const long additions = (repeats + 1L) * rounds;
  if (message >= Message::add)
    expected.assign(words, message == Message::add_to_one ? 0 : additions / parts);
  if (message == Message::add_to_one) expected[0] = additions * static_cast<long>(threads);
  REQUIRE(download(dest, words * sizeof(long)) == expected);
}

static void rates(long* dest, const long* source, unsigned blocks, unsigned rounds) {
  hipDeviceProp_t device{};
  REQUIRE(hipGetDeviceProperties(&device, 0) == hipSuccess);
  rate<Message::put>("puts", dest, source, blocks, rounds);
  rate<Message::scattered_put>("scattered_puts", dest, source, blocks, rounds);
  rate<Message::get>("gets", dest, source, blocks, rounds);
  rate<Message::wave_put>("wave_puts", dest, source, blocks, rounds, device.warpSize);
  rate<Message::signalled_put>("signalled_puts", dest, source, blocks, rounds, usual_block);
  rate<Message::add>("adds", dest, source, blocks, rounds);
  if (is_nvshmem) rate<Message::add, true>("fenced_adds", dest, source, blocks, rounds);
  rate<Message::add_to_one>("adds_to_one", dest, source, blocks, parts);
  if (is_nvshmem)
    rate<Message::add_to_one, true>("fenced_adds_to_one", dest, source, blocks, parts);
}

/// The two steps of a transfer between nodes that no design can leave out, in GB/s.
static void staging_bandwidths(const char* source, size_t bytes) {
  void* pinned = nullptr;
  REQUIRE(hipHostMalloc(&pinned, bytes, 0) == hipSuccess);
  const auto time = [&](const char* name, auto work) {
    report(name, static_cast<double>(bytes) / 1e9 / median_seconds(work));
  };
  time("pinned_copy", [&] {
    if (me == 0) REQUIRE(hipMemcpy(pinned, source, bytes, hipMemcpyDeviceToHost) == hipSuccess);
  });
  const auto count = static_cast<int>(bytes);
  time("mpi_send", [&] {
    if (me == 0) MPI_Ssend(pinned, count, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (me == 1) MPI_Recv(pinned, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  });
  REQUIRE(hipHostFree(pinned) == hipSuccess);
}

/// In GB/s.
static void bandwidths(char* dest, const char* source, const std::vector<long>& sent) {
  const size_t bytes = sent.size() * sizeof(long);
  const auto time = [&](const char* name, int receiver, auto work) {
    clear(dest, bytes);
    report(name, static_cast<double>(bytes) / 1e9 / median_seconds([&] {
                   if (me == 0) work();
                 }));
    if (me == receiver) REQUIRE(download(dest, bytes) == sent);
  };
  time("device_copy", 0, [&] {
    REQUIRE(hipMemcpyAsync(dest, source, bytes, hipMemcpyDeviceToDevice, nullptr) == hipSuccess);
  });
  const auto blocks = static_cast<unsigned>(bytes >> 16U);
  time("many_blocks", 1,
       [&] { move_all<true><<<blocks, usual_block>>>(dest, source, bytes, peer_is_far); });
  time("many_blocks_get", 0,
       [&] { move_all<false><<<blocks, usual_block>>>(dest, source, bytes, peer_is_far); });
  time("one_block", 1,
       [&] { move_all<true><<<1, largest_block>>>(dest, source, bytes, peer_is_far); });
  if (peer_is_far) staging_bandwidths(source, bytes);
}

static void transfer_times(long mebibytes, int rounds, int blocks) {
  REQUIRE(pes == 2 && mebibytes > 0 && rounds > 0 && rounds * words_a_line < mebibytes << 17U);
  REQUIRE(blocks > 0 && (blocks & (blocks - 1)) == 0 && blocks <= 32 * mebibytes);
  const size_t bytes = static_cast<size_t>(mebibytes) << 20U;
  void* source = SHMEM(malloc)(bytes);
  void* dest = SHMEM(malloc)(bytes);
  REQUIRE(source != nullptr && dest != nullptr);
  peer_is_far = SHMEM(ptr)(dest, 1 - me) == nullptr;
  std::vector<long> sent(bytes / sizeof(long));
  for (size_t i = 0; i < sent.size(); ++i) sent[i] = static_cast<long>(i) + 1;
  REQUIRE(hipMemcpy(source, sent.data(), bytes, hipMemcpyHostToDevice) == hipSuccess);

  latencies(static_cast<long*>(dest), static_cast<long*>(source), rounds);
  rates(static_cast<long*>(dest), static_cast<long*>(source), blocks, parts * (1 + (rounds / 64)));
  bandwidths(static_cast<char*>(dest), static_cast<char*>(source), sent);

  SHMEM(free)(dest);
  SHMEM(free)(source);
}
