// Latencies, message rates and bandwidths from kernels, between PEs 0 and 1. Each line of output is
// a name and the median of the repeats. With -DWITH_NVSHMEM, nvcc builds the same for NVSHMEM.
//
//   gpu [MEBIBYTES [ROUNDS [BLOCKS]]]
//   gpu collectives BYTES...     one block's and a stream's, on all PEs; BYTES is the length of
//   dest
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#if defined(WITH_NVSHMEM)
#include <nvshmem.h>
#include <nvshmemx.h>
#define SHMEM(name) nvshmem_##name
#define PUT_BY_BLOCK nvshmemx_putmem_nbi_block
#define GET_BY_BLOCK nvshmemx_getmem_nbi_block
#define PUT_BY_WAVE nvshmemx_putmem_nbi_warp
#define PUT_SIGNAL_BY_BLOCK nvshmemx_putmem_signal_nbi_block
#define BARRIER_BY_BLOCK nvshmemx_barrier_all_block
#define CONSTANT(name) NVSHMEM_##name
#define BY_BLOCK(name, ...) nvshmemx_float_##name##_block(NVSHMEM_TEAM_WORLD, __VA_ARGS__)
#define ON_STREAM(name, ...) nvshmemx_##name##_on_stream(NVSHMEM_TEAM_WORLD, __VA_ARGS__, nullptr)
#define SUM_ON_STREAM(...) ON_STREAM(float_sum_reduce, __VA_ARGS__)
#else
#include <rocshmem/rocshmem.hpp>
#define SHMEM(name) rocshmem::rocshmem_##name
#define PUT_BY_BLOCK rocshmem::rocshmem_putmem_nbi_wg
#define GET_BY_BLOCK rocshmem::rocshmem_getmem_nbi_wg
#define PUT_BY_WAVE rocshmem::rocshmem_putmem_nbi_wave
#define PUT_SIGNAL_BY_BLOCK rocshmem::rocshmem_putmem_signal_nbi_wg
#define BARRIER_BY_BLOCK rocshmem::rocshmem_barrier_all_wg
#define CONSTANT(name) rocshmem::ROCSHMEM_##name
#define BY_BLOCK(name, ...) \
  rocshmem_ctx_float_##name##_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, __VA_ARGS__)
#define ON_STREAM(name, ...) rocshmem_##name##_on_stream(ROCSHMEM_TEAM_WORLD, __VA_ARGS__, nullptr)
#define SUM_ON_STREAM(...) \
  rocshmem_ctx_float_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, __VA_ARGS__, \
                                          nullptr)
using namespace rocshmem;
#endif

#define REQUIRE(...) ((__VA_ARGS__) ? (void)0 : give_up(#__VA_ARGS__))

constexpr int repeats = 9;
constexpr unsigned usual_block = 256;
constexpr unsigned largest_block = 1024;
/// The rates' kernels go round this many parts of the buffers, which then stay in the GPU's cache.
constexpr unsigned parts = 4;

#if defined(WITH_NVSHMEM)
constexpr bool is_nvshmem = true;
#else
constexpr bool is_nvshmem = false;
#endif

constexpr unsigned collective_block = 512;
constexpr size_t least_for_streams = 1 << 20;

static int me;
static int pes;
static bool peer_is_far;
/// NVSHMEM then refuses collectives on a stream.
static bool shares_gpu;

static void give_up(const char* what) {
  std::fprintf(stderr, "PE %d: this does not hold: %s\n", me, what);
  std::exit(1);
}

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

__global__ void barriers(int rounds) {
  for (int round = 0; round < rounds; ++round) SHMEM(barrier_all)();
}

__global__ void block_barriers(int rounds) {
  for (int round = 0; round < rounds; ++round) BARRIER_BY_BLOCK();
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

/// A layer of a mixture of experts, with the sizes of DeepSeek-V3's decoding.
struct Experts {
  static constexpr int blocks = 16;
  static constexpr int tokens = 128;
  static constexpr int choices = 8;
  static constexpr int pairs = tokens * choices;
  static constexpr size_t token_words = 7168 * 2 / sizeof(float);

  float* inputs;    ///< By token.
  float* received;  ///< By sender, token and choice.
  float* returned;  ///< By token and choice.
  float* outputs;   ///< By token.
  long* counts;     ///< Two for each block.

  __device__ static int pe_of(int sender, int pair, int pe_count) {
    return static_cast<int>((((sender * pairs) + pair + 1) * 2654435761U) >> 16U) % pe_count;
  }
};

/// Waits until this block of every PE has got as far, and its puts have landed.
__device__ static void meet_blocks(long* count, long round, int pe_count) {
  __syncthreads();
  if (static_cast<int>(threadIdx.x) < pe_count) {
    SHMEM(fence)();
    SHMEM(long_atomic_add)(count, 1, static_cast<int>(threadIdx.x));
  }
  if (threadIdx.x == 0) SHMEM(long_wait_until)(count, CONSTANT(CMP_GE), round * pe_count);
  __syncthreads();
}

/// Waves send each token to its experts' PEs, which send it back, and the copies are summed.
__global__ void __launch_bounds__(collective_block)
    dispatch_and_combine(Experts layer, int pe, int pe_count, long first_round, int rounds) {
  constexpr size_t words = Experts::token_words;
  constexpr int own_pairs = Experts::pairs / Experts::blocks;
  const int first = static_cast<int>(blockIdx.x) * own_pairs;
  const int wave = static_cast<int>(threadIdx.x) / warpSize;
  const int waves = static_cast<int>(blockDim.x) / warpSize;
  for (long round = first_round; round < first_round + rounds; ++round) {
    for (int pair = first + wave; pair < first + own_pairs; pair += waves) {
      PUT_BY_WAVE(layer.received + (((pe * Experts::pairs) + pair) * words),
                  layer.inputs + (pair / Experts::choices * words), words * sizeof(float),
                  Experts::pe_of(pe, pair, pe_count));
    }
    meet_blocks(layer.counts + (2 * blockIdx.x), round, pe_count);
    for (int item = 0, taken = 0; item < pe_count * own_pairs; ++item) {
      const int sender = item / own_pairs;
      const int pair = first + (item % own_pairs);
      if (Experts::pe_of(sender, pair, pe_count) != pe || taken++ % waves != wave) continue;
      PUT_BY_WAVE(layer.returned + (pair * words),
                  layer.received + (((sender * Experts::pairs) + pair) * words),
                  words * sizeof(float), sender);
    }
    meet_blocks(layer.counts + (2 * blockIdx.x) + 1, round, pe_count);
    for (size_t at = threadIdx.x; at < own_pairs / Experts::choices * words; at += blockDim.x) {
      const size_t token = (first / Experts::choices) + (at / words);
      float sum = 0;
      for (int choice = 0; choice < Experts::choices; ++choice)
        sum += layer.returned[(((token * Experts::choices) + choice) * words) + (at % words)];
      layer.outputs[(token * words) + (at % words)] = sum;
    }
  }
}

/// All PEs call it. A first run, which is not counted, warms up.
template <class Work>
static double median_seconds(Work work) {
  hipEvent_t start = nullptr;
  hipEvent_t end = nullptr;
  REQUIRE(hipEventCreate(&start) == hipSuccess && hipEventCreate(&end) == hipSuccess);
  std::vector<float> milliseconds(repeats + 1);
  for (float& taken : milliseconds) {
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(hipEventRecord(start, nullptr) == hipSuccess);
    work();
    REQUIRE(hipGetLastError() == hipSuccess && hipEventRecord(end, nullptr) == hipSuccess);
    REQUIRE(hipEventSynchronize(end) == hipSuccess);
    REQUIRE(hipEventElapsedTime(&taken, start, end) == hipSuccess);
  }
  REQUIRE(hipEventDestroy(start) == hipSuccess && hipEventDestroy(end) == hipSuccess);
  SHMEM(barrier_all)();
  std::sort(milliseconds.begin() + 1, milliseconds.end());
  return milliseconds[1 + (repeats / 2)] / 1e3;
}

static void report(const char* name, double value) {
  if (me == 0) std::printf("%s %.4f\n", name, value);
}

template <class T = long>
static std::vector<T> download(const void* device, size_t bytes) {
  std::vector<T> words(bytes / sizeof(T));
  REQUIRE(hipMemcpy(words.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess);
  return words;
}

static void clear(void* device, size_t bytes) {
  REQUIRE(hipMemset(device, 0, bytes) == hipSuccess && hipDeviceSynchronize() == hipSuccess);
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

/// In microseconds, on all PEs.
static void team_times() {
  constexpr int rounds = 500;
  constexpr int layer_rounds = 8;
  report("barrier", median_seconds([] { barriers<<<1, 1>>>(rounds); }) * 1e6 / rounds);
  report("block_barrier",
         median_seconds([] { block_barriers<<<1, usual_block>>>(rounds); }) * 1e6 / rounds);

  const auto floats = [](size_t tokens) {
    return static_cast<float*>(SHMEM(calloc)(tokens * Experts::token_words, sizeof(float)));
  };
  const Experts layer{floats(Experts::tokens), floats(size_t{Experts::pairs} * pes),
                      floats(Experts::pairs), floats(Experts::tokens),
                      static_cast<long*>(SHMEM(calloc)(2 * size_t{Experts::blocks}, sizeof(long)))};
  REQUIRE(layer.inputs && layer.received && layer.returned && layer.outputs && layer.counts);
  std::vector<float> tokens(Experts::tokens * Experts::token_words);
  const size_t bytes = tokens.size() * sizeof(float);
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<float>(me + (i % 1009));
  REQUIRE(hipMemcpy(layer.inputs, tokens.data(), bytes, hipMemcpyHostToDevice) == hipSuccess);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  long done = 0;
  const double seconds = median_seconds([&] {
    dispatch_and_combine<<<Experts::blocks, collective_block>>>(layer, me, pes, done + 1,
                                                                layer_rounds);
    done += layer_rounds;
  });
  report("experts", seconds * 1e6 / layer_rounds);
  for (float& value : tokens) value *= Experts::choices;
  REQUIRE(download<float>(layer.outputs, bytes) == tokens);
  for (float* buffer : {layer.inputs, layer.received, layer.returned, layer.outputs})
    SHMEM(free)(buffer);
  SHMEM(free)(layer.counts);
}

static void start() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  int devices = 0;
  REQUIRE(hipGetDeviceCount(&devices) == hipSuccess && hipSetDevice(me % devices) == hipSuccess);
#if defined(WITH_NVSHMEM)
  static MPI_Comm world = MPI_COMM_WORLD;
  nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
  attributes.mpi_comm = &world;
  REQUIRE(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attributes) == 0);
#else
  rocshmem::rocshmem_init();
#endif
  pes = SHMEM(n_pes)();
  shares_gpu = pes > devices;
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

int main(int argc, char** argv) {
  start();
  if (argc > 1 && std::string(argv[1]) == "collectives") {
    for (int i = 2; i < argc; ++i) {
      REQUIRE(pes >= 2 && std::atoi(argv[i]) >= 4);
      collective_times(static_cast<size_t>(std::atoi(argv[i])));
    }
    team_times();
  } else {
    transfer_times(argc > 1 ? std::atol(argv[1]) : 256, argc > 2 ? std::atoi(argv[2]) : 2000,
                   argc > 3 ? std::atoi(argv[3]) : 1024);
  }
  SHMEM(finalize)();
  MPI_Finalize();
}
