// Measures a backend for `shmemlab calibrate`, which builds it and reads its output. Each line is a
// name, a size in bytes and a value; a time is the nanoseconds that one more round takes.
//
//   probe [PASSES [MICROSECONDS [MEBIBYTES]]]
//
// These are how often each experiment runs, for about how long, and the largest transfer.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <shmem.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <rocshmem/rocshmem.hpp>
#include <string>
#include <vector>

#define REQUIRE(...) ((__VA_ARGS__) ? (void)0 : give_up(#__VA_ARGS__))

using namespace rocshmem;

namespace {

constexpr std::size_t word_bytes = sizeof(long);
constexpr std::size_t middle_bytes = std::size_t{1} << 20U;
constexpr long most_rounds = 20000;
constexpr unsigned block_threads = 256;
constexpr unsigned many_blocks = 256;
constexpr std::size_t strided_words = 1024;
/// So far apart, no two words share a cache line or a command.
constexpr std::size_t scattered_bytes = 128;
/// Times between nodes vary more, since a proxy may be asleep or awake for long.
constexpr double far_length = 4;

#if defined(SHMEMLAB_BACKEND_HIP)
constexpr const char* backend = "hip";
#elif defined(SHMEMLAB_BACKEND_MPI)
constexpr const char* backend = "mpi";
#else
constexpr const char* backend = "sim";
#endif

/// What kernels need too.
struct Pair {
  int me = 0;
  int peer = 0;  ///< PE 0's partner.
  char* source = nullptr;
  char* dest = nullptr;
  std::size_t bytes = 0;  ///< Of each of those two; a power of two.
  long* word = nullptr;
  long* ball = nullptr;    ///< Zero when an experiment starts.
  rocshmem_team_t team{};  ///< Of PE 0 and its partner.

  [[nodiscard]] __host__ __device__ int other() const { return peer - me; }
};

struct Experiment {
  enum class Callers : std::uint8_t { first, pair, all };

  std::string name;
  std::size_t bytes = 0;
  Callers callers = Callers::first;
  int peer = 0;
  /// Returns the nanoseconds that do not count.
  std::function<double(long rounds)> work;
  long rounds = 0;
  std::vector<double> times_of_one{};
  std::vector<double> times_of_more{};  ///< With `rounds` more.
};

using Callers = Experiment::Callers;

std::vector<Experiment> experiments;
Pair own;

void give_up(const char* what) {
  std::fprintf(stderr, "PE %d of the probe: this does not hold: %s\n", own.me, what);
  std::exit(1);
}

double now() {
  const auto time = std::chrono::steady_clock::now();
  static const auto first = time;
  return std::chrono::duration<double, std::nano>(time - first).count();
}

void finish_kernels() { REQUIRE(hipDeviceSynchronize() == hipSuccess); }

// The experiments that the host and a kernel's thread both make.

enum class Loop : std::uint8_t {
  wait,
  fence,
  quiet,
  put_word,
  put_word_quiet,
  get_word,
  add,
  fetch_add,
  put_trip,
  atomic_trip,
};

template <Loop loop>
__host__ __device__ void return_ball(const Pair& pair, long round) {
  const int other = pair.other();
  if (pair.me != 0) rocshmem_long_wait_until(pair.ball, ROCSHMEM_CMP_GE, round);
  if (loop == Loop::put_trip) rocshmem_long_p(pair.ball, round, other);
  if (loop == Loop::atomic_trip) rocshmem_long_atomic_add(pair.ball, 1, other);
  if (pair.me == 0) rocshmem_long_wait_until(pair.ball, ROCSHMEM_CMP_GE, round);
}

template <Loop loop>
__host__ __device__ void repeat(const Pair& pair, long rounds) {
  const int other = pair.other();
  // The word is never negative, but each read has to wait for the one before to know that.
  long seen = 0;
  for (long round = 1; round <= rounds; ++round) {
    long* word = pair.word + (seen < 0 ? 1 : 0);
    if (loop == Loop::wait) rocshmem_long_wait_until(pair.ball, ROCSHMEM_CMP_EQ, 0);
    if (loop == Loop::fence) rocshmem_fence();
    if (loop == Loop::put_word || loop == Loop::put_word_quiet)
      rocshmem_long_p(pair.word, round, other);
    if (loop == Loop::quiet || loop == Loop::put_word_quiet) rocshmem_quiet();
    if (loop == Loop::get_word) seen = rocshmem_long_g(word, other);
    if (loop == Loop::add) rocshmem_long_atomic_add(pair.word, 1, other);
    if (loop == Loop::fetch_add) seen = rocshmem_long_atomic_fetch_add(word, 1, other);
    if (loop == Loop::put_trip || loop == Loop::atomic_trip) return_ball<loop>(pair, round);
  }
  rocshmem_quiet();
}

template <Loop loop>
__global__ void repeat_in_kernel(Pair pair, long rounds) {
  repeat<loop>(pair, rounds);
}

__device__ void quiet_for_block() {
  if (threadIdx.x == 0) rocshmem_quiet();
  __syncthreads();
}

enum class Transfer : std::uint8_t { put, put_and_quiet, get };

template <Transfer transfer>
__global__ void transfer_by_blocks(Pair pair, std::size_t bytes, long rounds) {
  char* dest = pair.dest + (blockIdx.x * bytes);
  const char* source = pair.source + (blockIdx.x * bytes);
  for (long round = 0; round < rounds; ++round) {
    if (transfer == Transfer::get) {
      rocshmem_getmem_wg(dest, source, bytes, pair.other());
    } else {
      rocshmem_putmem_wg(dest, source, bytes, pair.other());
    }
    if (transfer == Transfer::put_and_quiet) quiet_for_block();
  }
}

enum class Scatter : std::uint8_t { put, released_put, add_and_quiet, fetch_add };

/// Each thread has a word of its own.
template <Scatter scatter>
__global__ void scatter_by_threads(Pair pair, long rounds) {
  const std::size_t thread = (blockIdx.x * blockDim.x) + threadIdx.x;
  auto* word = reinterpret_cast<long*>(pair.dest + (thread * scattered_bytes & (pair.bytes - 1)));
  for (long round = 0; round < rounds; ++round) {
    if (scatter == Scatter::released_put) __threadfence_system();
    if (scatter <= Scatter::released_put) rocshmem_long_p(word, round, pair.other());
    if (scatter == Scatter::fetch_add) rocshmem_long_atomic_fetch_add(word, 1, pair.other());
    if (scatter != Scatter::add_and_quiet) continue;
    rocshmem_long_atomic_add(word, 1, pair.other());
    __syncthreads();
    quiet_for_block();
  }
}

__global__ void sync_by_block(Pair pair, long rounds) {
  for (long round = 0; round < rounds; ++round)
    rocshmem_ctx_sync_wg(ROCSHMEM_CTX_DEFAULT, pair.team);
}

__global__ void reduce_by_block(Pair pair, std::size_t bytes, long rounds) {
  for (long round = 0; round < rounds; ++round) {
    rocshmem_ctx_long_sum_reduce_wg(
        ROCSHMEM_CTX_DEFAULT, pair.team, reinterpret_cast<long*>(pair.dest),
        reinterpret_cast<long*>(pair.source), static_cast<int>(bytes / word_bytes));
  }
}

__global__ void find_largest(Pair pair, std::size_t bytes, long rounds) {
  for (long round = 0; round < rounds; ++round) {
    rocshmem_ctx_long_max_reduce_wg(
        ROCSHMEM_CTX_DEFAULT, pair.team, reinterpret_cast<long*>(pair.dest),
        reinterpret_cast<long*>(pair.source), static_cast<int>(bytes / word_bytes));
  }
}

__global__ void copy_words(long* to, const long* from) {
  const unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x;
  to[index] = from[index];
}

__global__ void nothing() {}

// The list of experiments.

template <class Work>
void add(const std::string& name, std::size_t bytes, Callers callers, int peer, Work work) {
  experiments.push_back(
      {name, bytes, callers, peer, [work](long rounds) { return work(rounds), 0.0; }});
}

/// Each round does `work`, and the last is followed by a quiet.
template <class Work>
void add_rounds(const std::string& name, std::size_t bytes, Callers callers, int peer, Work work) {
  add(name, bytes, callers, peer, [work](long rounds) {
    for (long round = 0; round < rounds; ++round) work();
    rocshmem_quiet();
  });
}

/// Only `issue` counts.
template <class Issue, class Finish>
void add_issue(const std::string& name, std::size_t bytes, Issue issue, Finish finish) {
  experiments.push_back({name, bytes, Callers::first, 0, [=](long rounds) {
                           double rest = 0;
                           for (long round = 0; round < rounds; ++round) {
                             issue();
                             const double issued = now();
                             finish();
                             rest += now() - issued;
                           }
                           return rest;
                         }});
}

template <class Launch>
void add_kernel(const std::string& name, std::size_t bytes, Callers callers, int peer,
                Launch launch) {
  add(name, bytes, callers, peer, [launch](long rounds) { launch(rounds), finish_kernels(); });
}

/// PEs 0 and 1 each do `work` in turn.
template <class Work>
void add_turns(const std::string& name, std::size_t bytes, Work work) {
  add(name, bytes, Callers::pair, 1, [work](long rounds) {
    for (long round = 1; round <= rounds; ++round) {
      if (own.me != 0) rocshmem_long_wait_until(own.ball, ROCSHMEM_CMP_GE, round);
      work();
      rocshmem_fence();
      rocshmem_long_p(own.ball, round, 1 - own.me);
      if (own.me == 0) rocshmem_long_wait_until(own.ball, ROCSHMEM_CMP_GE, round);
    }
    rocshmem_quiet();
  });
}

template <Loop loop>
void add_loop(const std::string& name, const Pair& pair) {
  const bool is_trip = loop == Loop::put_trip || loop == Loop::atomic_trip;
  const Callers callers = is_trip ? Callers::pair : Callers::first;
  add("host." + name, 0, callers, pair.peer, [pair](long rounds) { repeat<loop>(pair, rounds); });
  add_kernel("kernel." + name, 0, callers, pair.peer,
             [pair](long rounds) { repeat_in_kernel<loop><<<1, 1>>>(pair, rounds); });
}

template <Transfer transfer>
void add_transfer(const std::string& name, const Pair& pair, Callers callers, std::size_t bytes,
                  unsigned blocks = 1, unsigned threads = block_threads) {
  add_kernel(name, bytes, callers, pair.peer, [=](long rounds) {
    transfer_by_blocks<transfer><<<blocks, threads>>>(pair, bytes / blocks, rounds);
  });
}

/// Its size is the number of threads.
template <Scatter scatter>
void add_scatter(const std::string& name, const Pair& pair, Callers callers, unsigned blocks,
                 unsigned threads = block_threads) {
  add_kernel(name, std::size_t{blocks} * threads, callers, pair.peer,
             [=](long rounds) { scatter_by_threads<scatter><<<blocks, threads>>>(pair, rounds); });
}

std::vector<std::size_t> sizes() {
  std::vector<std::size_t> all{word_bytes};
  for (std::size_t bytes = 64; bytes <= own.bytes; bytes *= bytes < 4096 ? 4 : 2)
    all.push_back(bytes);
  return all;
}

void add_local_experiments() {
  add_rounds("host.clock", 0, Callers::first, 0, now);
  add_loop<Loop::wait>("wait", own);
  add_loop<Loop::fence>("fence", own);
  add_loop<Loop::quiet>("quiet", own);
  add_issue("gpu.launch", 0, [] { nothing<<<1, 1>>>(); }, finish_kernels);
  // An empty kernel would end sooner than the host can launch the next, and has no code to fetch.
  const auto work = [](long rounds) {
    transfer_by_blocks<Transfer::get><<<4, block_threads>>>(own, middle_bytes / 4, rounds);
  };
  add_kernel("gpu.work", 0, Callers::first, 0, work);
  add_rounds("gpu.one_kernel", 0, Callers::first, 0, [=] { work(1), finish_kernels(); });
  add_kernel("gpu.next_kernel", 0, Callers::first, 0, [=](long rounds) {
    for (long round = 0; round < rounds; ++round) work(1);
  });
  add_kernel("gpu.fill_and_kernel", 0, Callers::first, 0, [=](long rounds) {
    for (long round = 0; round < rounds; ++round) {
      REQUIRE(hipMemsetAsync(own.dest, 0, word_bytes) == hipSuccess);
      work(1);
    }
  });
  add_scatter<Scatter::released_put>("kernel.released_put", own, Callers::first, 1, 1);
  const auto blocks = static_cast<unsigned>(own.bytes / 2 / word_bytes / block_threads);
  add_kernel("gpu.threads", std::size_t{blocks} * block_threads, Callers::first, 0,
             [blocks](long rounds) {
               for (long round = 0; round < rounds; ++round) {
                 copy_words<<<blocks, block_threads>>>(reinterpret_cast<long*>(own.dest),
                                                       reinterpret_cast<long*>(own.source));
               }
             });
  void* pinned = nullptr;
  REQUIRE(hipHostMalloc(&pinned, own.bytes) == hipSuccess);
  for (const std::size_t bytes : sizes()) {
    add_rounds("host.local", bytes, Callers::first, 0,
               [bytes] { rocshmem_putmem(own.dest, own.source, bytes, 0); });
    if (bytes != word_bytes && bytes != own.bytes) continue;
    for (const void* from : {static_cast<void*>(own.source), pinned}) {
      add_rounds(from == pinned ? "gpu.host_copy" : "gpu.copy", bytes, Callers::first, 0, [=] {
        REQUIRE(hipMemcpy(own.dest, from, bytes, hipMemcpyDefault) == hipSuccess);
        finish_kernels();
      });
    }
  }
}

/// What a sync and a reduction cost on top of their operations.
void add_team_experiments(const std::string& route, const Pair& pair) {
  const int peer = pair.peer;
  add_rounds("host." + route + ".sync", 0, Callers::pair, peer,
             [=] { rocshmem_team_sync(pair.team); });
  if (route == "far")
    add_rounds("host.far.sync_all", 0, Callers::all, peer, [] { rocshmem_sync_all(); });
  add_kernel("kernel." + route + ".sync", 0, Callers::pair, peer,
             [=](long rounds) { sync_by_block<<<1, block_threads>>>(pair, rounds); });
  const auto add_kernels = [&](const char* name, std::size_t bytes, unsigned threads) {
    add_kernel("kernel." + route + name, bytes, Callers::pair, peer,
               [=](long rounds) { reduce_by_block<<<1, threads>>>(pair, bytes, rounds); });
  };
  for (const std::size_t bytes : {8, 256, 1024, 8192, 16384, 65536, 262144, 524288}) {
    if (route == "far" && bytes > 1024) break;
    add_rounds("host." + route + ".reduce", bytes, Callers::pair, peer, [=] {
      rocshmem_ctx_long_sum_reduce(
          ROCSHMEM_CTX_DEFAULT, pair.team, reinterpret_cast<long*>(own.dest),
          reinterpret_cast<long*>(own.source), static_cast<int>(bytes / word_bytes));
    });
    add_kernels(".reduce", bytes, block_threads);
  }
  if (route == "far") return;
  add_kernels(".reduce_by_1024", word_bytes, 1024);
  add_kernel("kernel.near.max", middle_bytes / 4, Callers::pair, peer, [=](long rounds) {
    find_largest<<<1, block_threads>>>(pair, middle_bytes / 4, rounds);
  });
}

/// What only messages between nodes show.
void add_message_experiments(int peer, int next) {
  constexpr std::size_t bytes = 8192;
  const auto add_to = [](int target) { rocshmem_long_atomic_add(own.word, 1, target); };
  add_rounds("host.far.crowd_add", 0, Callers::all, peer, [=] { add_to(next); });
  add_rounds("host.far.put_barrier", 0, Callers::all, peer, [=] {
    rocshmem_putmem_nbi(own.dest, own.source, word_bytes, next);
    rocshmem_barrier_all();
  });
  for (const bool fences : {false, true}) {
    add_rounds(fences ? "host.far.add_fence_put" : "host.far.add_put", bytes, Callers::first, peer,
               [=] {
                 add_to(peer);
                 if (fences) rocshmem_fence();
                 rocshmem_putmem_nbi(own.dest, own.source, bytes, peer);
               });
  }
}

/// The two PEs of a pair may share a GPU's cache, so both copy at once.
void add_near_kernel_experiments(const Pair& pair) {
  for (const std::size_t bytes : sizes()) {
    add_transfer<Transfer::put_and_quiet>("kernel.near.put", pair, Callers::pair, bytes);
    add_transfer<Transfer::get>("kernel.near.get", pair, Callers::pair, bytes);
  }
  add_transfer<Transfer::get>("kernel.near.get_by_64", pair, Callers::first, middle_bytes / 8, 1,
                              64);
  add_transfer<Transfer::put>("kernel.near.put_blocks", pair, Callers::first, own.bytes,
                              many_blocks);
  for (std::size_t bytes = own.bytes / 2; bytes <= own.bytes; bytes *= 2)
    add_transfer<Transfer::put>("kernel.near.crossing_blocks", pair, Callers::pair, bytes,
                                many_blocks);
  add_scatter<Scatter::put>("kernel.near.puts", pair, Callers::first, 1);
  add_scatter<Scatter::put>("kernel.near.many_puts", pair, Callers::first, many_blocks / 2);
  add_scatter<Scatter::released_put>("kernel.near.released_puts", pair, Callers::first,
                                     many_blocks / 2);
}

void add_proxy_experiments(const Pair& pair) {
  for (const std::size_t bytes : sizes()) {
    add_transfer<Transfer::put_and_quiet>("kernel.far.put", pair, Callers::first, bytes);
    add_transfer<Transfer::put_and_quiet>("kernel.far.crossing_put", pair, Callers::pair, bytes);
    add_transfer<Transfer::get>("kernel.far.get", pair, Callers::first, bytes);
    add_transfer<Transfer::get>("kernel.far.crossing_get", pair, Callers::pair, bytes);
  }
  add_transfer<Transfer::put>("kernel.far.post", pair, Callers::first, 256);
  add_scatter<Scatter::add_and_quiet>("kernel.far.adds", pair, Callers::pair, 4);
  add_scatter<Scatter::fetch_add>("kernel.far.fetch_adds", pair, Callers::pair, 4);
  const auto one_atomic = [pair] {
    scatter_by_threads<Scatter::fetch_add><<<1, 1>>>(pair, 1);
    finish_kernels();
  };
  add_issue("kernel.far.busy_atomic", 0, one_atomic, [] {});
  // The target's service kernel leaves in this time, but its proxy does not fall asleep.
  add_issue("kernel.far.idle_atomic", 0, one_atomic, [] {
    for (const double end = now() + 250e3; now() < end;) {
    }
  });
}

/// In a crowd, each PE puts to the one that is `step` ahead among `members`.
void add_route(const std::string& route, int peer, int step, int members) {
  Pair pair = own;
  pair.peer = peer;
  // Most programs use the world, which a kernel finds sooner than another team.
  pair.team = ROCSHMEM_TEAM_WORLD;
  if (rocshmem_n_pes() > 2)
    REQUIRE(rocshmem_team_split_strided(pair.team, 0, peer, 2, nullptr, 0, &pair.team) == 0);
  add_team_experiments(route, pair);
  add_loop<Loop::put_word>(route + ".put_word", pair);
  add_loop<Loop::put_word_quiet>(route + ".put_word_quiet", pair);
  add_loop<Loop::get_word>(route + ".get_word", pair);
  add_loop<Loop::add>(route + ".add", pair);
  add_loop<Loop::fetch_add>(route + ".fetch_add", pair);
  add_loop<Loop::put_trip>(route + ".put_trip", pair);
  add_loop<Loop::atomic_trip>(route + ".atomic_trip", pair);

  const int next = own.me < members ? (own.me + step) % members : -1;
  if (route == "far") add_message_experiments(peer, next);

  const std::string host = "host." + route;
  const auto put_to = [](std::size_t bytes, int target) {
    return [=] {
      if (target >= 0) rocshmem_putmem_nbi(own.dest, own.source, bytes, target);
    };
  };
  const auto get_early = [peer](std::size_t bytes) {
    return [=] { rocshmem_getmem_nbi(own.dest, own.source, bytes, peer); };
  };
  const auto quiet = [] { rocshmem_quiet(); };
  add_issue(host + ".put_issue", middle_bytes, put_to(middle_bytes, peer), quiet);
  add_issue(host + ".get_issue", middle_bytes, get_early(middle_bytes), quiet);
  add_rounds(host + ".get_nbi", word_bytes, Callers::first, peer, get_early(word_bytes));
  add_rounds(host + ".put_strided", strided_words, Callers::first, peer, [peer] {
    shmem_long_iput(reinterpret_cast<long*>(own.dest), reinterpret_cast<long*>(own.source), 3, 1,
                    strided_words, peer);
  });
  add_rounds(host + ".get_strided", strided_words, Callers::first, peer, [peer] {
    shmem_long_iget(reinterpret_cast<long*>(own.dest), reinterpret_cast<long*>(own.source), 1, 3,
                    strided_words, peer);
  });
  for (const std::size_t bytes : sizes()) {
    add_rounds(host + ".put", bytes, Callers::first, peer, put_to(bytes, peer));
    add_rounds(host + ".get", bytes, Callers::first, peer,
               [=] { rocshmem_getmem(own.dest, own.source, bytes, peer); });
    add_rounds(host + ".crowd", bytes, Callers::all, peer, put_to(bytes, next));
    if (route != "far") continue;
    add_rounds(host + ".one_way", bytes, Callers::all, peer,
               put_to(bytes, own.me < step ? next : -1));
    add_rounds(host + ".exchange", bytes, Callers::all, peer,
               [put = put_to(bytes, next)] { put(), rocshmem_quiet(); });
  }
  route == "far" ? add_proxy_experiments(pair) : add_near_kernel_experiments(pair);
}

/// Data that the other PE has touched last may have to come from its cache.
void add_cache_experiments() {
  add_rounds("host.near.fetch_add_same", 0, Callers::pair, 1,
             [] { rocshmem_long_atomic_fetch_add(own.word, 1, 0); });
  for (std::size_t bytes = 1024; bytes <= own.bytes; bytes *= 4) {
    const auto put_to = [bytes](int pe) { rocshmem_putmem(own.dest, own.source, bytes, pe); };
    add_turns("host.near.write_same", bytes, [=] { put_to(0); });
    add_turns("host.near.write_and_read", bytes,
              [=] { own.me == 0 ? rocshmem_getmem(own.dest, own.dest, bytes, 1) : put_to(1); });
  }
}

/// Collective. Returns the nanoseconds of the slowest PE.
double run(const Experiment& experiment, long rounds) {
  rocshmem_long_p(own.ball, 0, own.me);
  rocshmem_barrier_all();
  double taken = 0;
  if (own.me == 0 || experiment.callers == Callers::all ||
      (experiment.callers == Callers::pair && own.me == experiment.peer)) {
    const double began = now();
    const double uncounted = experiment.work(rounds);
    taken = now() - began - uncounted;
  }
  // The library's own wait serves the other PEs, and MPI's would not.
  rocshmem_barrier_all();
  MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return taken;
}

/// The trials also warm everything up.
long choose_rounds(const Experiment& experiment, double nanoseconds) {
  if (experiment.name.find(".far.") != std::string::npos) nanoseconds *= far_length;
  run(experiment, 1);
  // One trial may be slow by chance.
  const auto is_short = [&](long rounds) {
    for (int trial = 0; trial < 2; ++trial) {
      if (run(experiment, rounds) < nanoseconds / 2) return true;
    }
    return false;
  };
  long rounds = 3;
  while (rounds < most_rounds && is_short(rounds)) rounds = std::min(3 * rounds, most_rounds);
  return rounds;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// A difference, so that a launch, a late start and the last quiet do not count.
double time_of_a_round(const Experiment& experiment) {
  constexpr double least = 0.01;
  const double more = median(experiment.times_of_more) - median(experiment.times_of_one);
  return std::max(more / static_cast<double>(experiment.rounds), least);
}

/// The PEs on the caller's real host, which may have several pretend nodes.
int count_neighbours_by_host() {
  MPI_Comm host = MPI_COMM_NULL;
  int size = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &size);
  MPI_Comm_free(&host);
  return size;
}

/// Each PE takes a GPU of its own while there are enough.
void choose_gpu() {
  int rank = 0;
  int gpus = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  REQUIRE(hipGetDeviceCount(&gpus) == hipSuccess && gpus > 0);
  REQUIRE(hipSetDevice(rank % gpus) == hipSuccess);
}

template <class T>
T* touched(std::size_t bytes) {
  void* block = rocshmem_malloc(bytes);
  REQUIRE(block != nullptr && hipMemset(block, 1, bytes) == hipSuccess);
  finish_kernels();
  return static_cast<T*>(block);
}

}  // namespace

int main(int argc, char** argv) {
  const int passes = argc > 1 ? std::atoi(argv[1]) : 9;
  const double nanoseconds = 1e3 * (argc > 2 ? std::atof(argv[2]) : 1000);
  const long mebibytes = argc > 3 ? std::atol(argv[3]) : 16;
  REQUIRE(mebibytes >= 1 && mebibytes <= 1024 && (mebibytes & (mebibytes - 1)) == 0);
  own.bytes = static_cast<std::size_t>(mebibytes) << 20U;
  MPI_Init(&argc, &argv);
  choose_gpu();
  rocshmem_init();
  own.me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  REQUIRE(pes >= 2 && passes >= 1);
  own.source = touched<char>(own.bytes);
  own.dest = touched<char>(own.bytes);
  own.word = touched<long>(256);
  own.ball = touched<long>(256);

  // Launchers fill one node after another unless they are told otherwise.
  int node_pes = 1;
  while (node_pes < pes && rocshmem_ptr(own.word, node_pes) != nullptr) ++node_pes;
  MPI_Bcast(&node_pes, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const int host_pes = count_neighbours_by_host();
  add_local_experiments();
  if (node_pes > 1) add_route("near", 1, 1, node_pes), add_cache_experiments();
  if (node_pes < pes) add_route("far", node_pes, node_pes, pes);

  for (Experiment& experiment : experiments)
    experiment.rounds = choose_rounds(experiment, nanoseconds);
  // One pass after another, so that a busy spell spoils one sample of each and not all of one.
  for (int pass = 0; pass < passes; ++pass) {
    for (Experiment& experiment : experiments) {
      run(experiment, 1 + (experiment.rounds / 4));
      experiment.times_of_more.push_back(run(experiment, 1 + experiment.rounds));
      experiment.times_of_one.push_back(run(experiment, 1));
    }
  }
  if (own.me == 0) {
    std::printf("shmemlab-probe 0 3\n%s 0 1\npes 0 %d\nnode_pes 0 %d\nhost_pes 0 %d\n", backend,
                pes, node_pes, host_pes);
    hipDeviceProp_t gpu{};
    REQUIRE(hipGetDeviceProperties(&gpu, 0) == hipSuccess);
    std::printf("wave_size 0 %d\ncompute_units 0 %d\n", gpu.warpSize, gpu.multiProcessorCount);
    for (const Experiment& experiment : experiments) {
      std::printf("%s %zu %.6g\n", experiment.name.c_str(), experiment.bytes,
                  time_of_a_round(experiment));
    }
    std::printf("end 0 1\n");
  }
  rocshmem_finalize();
  MPI_Finalize();
}
