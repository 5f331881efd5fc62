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
  long* word = nullptr;
  long* ball = nullptr;    ///< Zero when an experiment starts.
  rocshmem_team_t team{};  ///< Of PE 0 and its partner.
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
std::size_t largest_bytes = 0;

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
  const int other = pair.peer - pair.me;
  if (pair.me != 0) rocshmem_long_wait_until(pair.ball, ROCSHMEM_CMP_GE, round);
  if (loop == Loop::put_trip) rocshmem_long_p(pair.ball, round, other);
  if (loop == Loop::atomic_trip) rocshmem_long_atomic_add(pair.ball, 1, other);
  if (pair.me == 0) rocshmem_long_wait_until(pair.ball, ROCSHMEM_CMP_GE, round);
}

template <Loop loop>
__host__ __device__ void repeat(const Pair& pair, long rounds) {
  const int other = pair.peer - pair.me;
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

__global__ void put_by_blocks(Pair pair, std::size_t bytes, long rounds) {
  const std::size_t at = blockIdx.x * bytes;
  for (long round = 0; round < rounds; ++round)
    rocshmem_putmem_wg(pair.dest + at, pair.source + at, bytes, pair.peer);
}

__global__ void get_by_block(Pair pair, std::size_t bytes, long rounds) {
  for (long round = 0; round < rounds; ++round)
    rocshmem_getmem_wg(pair.dest, pair.source, bytes, pair.peer);
}

__global__ void put_by_threads(Pair pair, std::size_t bytes, long rounds) {
  const std::size_t at = threadIdx.x * bytes;
  for (long round = 0; round < rounds; ++round)
    rocshmem_putmem(pair.dest + at, pair.source + at, bytes, pair.peer);
  rocshmem_quiet();
}

__global__ void add_by_threads(Pair pair, long rounds) {
  auto* word = reinterpret_cast<long*>(pair.dest +
                                       ((blockIdx.x * blockDim.x + threadIdx.x) * scattered_bytes));
  for (long round = 0; round < rounds; ++round) rocshmem_long_atomic_add(word, 1, pair.peer);
  __syncthreads();
  if (threadIdx.x == 0) rocshmem_quiet();
}

__global__ void sync_pair(Pair pair, long rounds) {
  for (long round = 0; round < rounds; ++round) rocshmem_ctx_sync(ROCSHMEM_CTX_DEFAULT, pair.team);
}

__global__ void reduce_by_block(Pair pair, std::size_t bytes, long rounds) {
  for (long round = 0; round < rounds; ++round) {
    rocshmem_ctx_long_sum_reduce_wg(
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

std::vector<std::size_t> sizes() {
  std::vector<std::size_t> all{word_bytes};
  for (std::size_t bytes = 64; bytes <= largest_bytes; bytes *= bytes < 4096 ? 4 : 2)
    all.push_back(bytes);
  return all;
}

void add_local_experiments() {
  add_rounds("host.clock", 0, Callers::first, 0, now);
  add_loop<Loop::wait>("wait", own);
  add_loop<Loop::fence>("fence", own);
  add_loop<Loop::quiet>("quiet", own);
  add_issue("gpu.launch", 0, [] { nothing<<<1, 1>>>(); }, finish_kernels);
  add_rounds("gpu.one_kernel", 0, Callers::first, 0, [] { nothing<<<1, 1>>>(), finish_kernels(); });
  add("gpu.next_kernel", 0, Callers::first, 0, [](long rounds) {
    for (long round = 0; round < rounds; ++round) nothing<<<1, 1>>>();
    finish_kernels();
  });
  const auto blocks = static_cast<unsigned>(largest_bytes / 2 / word_bytes / block_threads);
  add_kernel("gpu.threads", std::size_t{blocks} * block_threads, Callers::first, 0,
             [blocks](long rounds) {
               for (long round = 0; round < rounds; ++round) {
                 copy_words<<<blocks, block_threads>>>(reinterpret_cast<long*>(own.dest),
                                                       reinterpret_cast<long*>(own.source));
               }
             });
  void* pinned = nullptr;
  REQUIRE(hipHostMalloc(&pinned, largest_bytes) == hipSuccess);
  for (const std::size_t bytes : sizes()) {
    add_rounds("host.local", bytes, Callers::first, 0,
               [bytes] { rocshmem_putmem(own.dest, own.source, bytes, 0); });
    if (bytes != word_bytes && bytes != largest_bytes) continue;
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
  add_rounds("host." + route + ".reduce", word_bytes, Callers::pair, peer, [=] {
    rocshmem_ctx_long_sum_reduce(ROCSHMEM_CTX_DEFAULT, pair.team, reinterpret_cast<long*>(own.dest),
                                 reinterpret_cast<long*>(own.source), 1);
  });
  add_kernel("kernel." + route + ".sync", 0, Callers::pair, peer,
             [=](long rounds) { sync_pair<<<1, 1>>>(pair, rounds); });
  for (const std::size_t bytes : {8, 1024, 4096, 16384, 65536, 262144}) {
    if (route == "far" && bytes != word_bytes) break;
    add_kernel("kernel." + route + ".reduce", bytes, Callers::pair, peer,
               [=](long rounds) { reduce_by_block<<<1, block_threads>>>(pair, bytes, rounds); });
  }
}

/// What only messages between nodes show.
void add_message_experiments(int peer, int next) {
  constexpr std::size_t bytes = 8192;
  const auto add_to = [](int target) { rocshmem_long_atomic_add(own.word, 1, target); };
  add_rounds("host.far.crowd_add", 0, Callers::all, peer, [=] { add_to(next); });
  for (const bool fences : {false, true}) {
    add_rounds(fences ? "host.far.add_fence_put" : "host.far.add_put", bytes, Callers::first, peer,
               [=] {
                 add_to(peer);
                 if (fences) rocshmem_fence();
                 rocshmem_putmem_nbi(own.dest, own.source, bytes, peer);
               });
  }
}

/// In a crowd, each PE puts to the one that is `step` ahead among `members`.
void add_route(const std::string& route, int peer, int step, int members) {
  Pair pair = own;
  pair.peer = peer;
  REQUIRE(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, peer, 2, nullptr, 0, &pair.team) ==
          0);
  add_team_experiments(route, pair);
  add_loop<Loop::put_word>(route + ".put_word", pair);
  add_loop<Loop::put_word_quiet>(route + ".put_word_quiet", pair);
  add_loop<Loop::get_word>(route + ".get_word", pair);
  add_loop<Loop::add>(route + ".add", pair);
  add_loop<Loop::fetch_add>(route + ".fetch_add", pair);
  add_loop<Loop::put_trip>(route + ".put_trip", pair);
  add_loop<Loop::atomic_trip>(route + ".atomic_trip", pair);

  const std::string host = "host." + route;
  const std::string kernel = "kernel." + route;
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
  const int next = own.me < members ? (own.me + step) % members : -1;
  for (const std::size_t bytes : sizes()) {
    add_rounds(host + ".put", bytes, Callers::first, peer, put_to(bytes, peer));
    add_rounds(host + ".get", bytes, Callers::first, peer,
               [=] { rocshmem_getmem(own.dest, own.source, bytes, peer); });
    add_rounds(host + ".crowd", bytes, Callers::all, peer, put_to(bytes, next));
    if (route == "far") {
      add_rounds(host + ".one_way", bytes, Callers::all, peer,
                 put_to(bytes, own.me < step ? next : -1));
    }
    if (bytes <= middle_bytes) {
      add_kernel(kernel + ".put", bytes, Callers::first, peer,
                 [=](long rounds) { put_by_blocks<<<1, block_threads>>>(pair, bytes, rounds); });
      add_kernel(kernel + ".get", bytes, Callers::first, peer,
                 [=](long rounds) { get_by_block<<<1, block_threads>>>(pair, bytes, rounds); });
    }
  }
  const unsigned adding_blocks = route == "far" ? 1 : 16;
  add_kernel(kernel + ".adds", std::size_t{adding_blocks} * block_threads, Callers::first, peer,
             [=](long rounds) { add_by_threads<<<adding_blocks, block_threads>>>(pair, rounds); });
  add_kernel(kernel + ".put_blocks", largest_bytes, Callers::first, peer, [=](long rounds) {
    put_by_blocks<<<many_blocks, block_threads>>>(pair, largest_bytes / many_blocks, rounds);
  });
  if (route == "far") return add_message_experiments(peer, next);
  constexpr std::size_t lone_bytes = 65536;
  add_kernel(kernel + ".put_alone", lone_bytes, Callers::first, peer,
             [=](long rounds) { put_by_threads<<<1, 1>>>(pair, lone_bytes, rounds); });
}

/// Data that the other PE has touched last may have to come from its cache.
void add_cache_experiments() {
  add_rounds("host.near.fetch_add_same", 0, Callers::pair, 1,
             [] { rocshmem_long_atomic_fetch_add(own.word, 1, 0); });
  for (std::size_t bytes = 1024; bytes <= largest_bytes; bytes *= 4) {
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
  run(experiment, 1);
  long rounds = 3;
  while (rounds < most_rounds && run(experiment, rounds) < nanoseconds / 2)
    rounds = std::min(4 * rounds, most_rounds);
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
  largest_bytes = static_cast<std::size_t>(mebibytes) << 20U;
  MPI_Init(&argc, &argv);
  choose_gpu();
  rocshmem_init();
  own.me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  REQUIRE(pes >= 2 && passes >= 1);
  own.source = touched<char>(largest_bytes);
  own.dest = touched<char>(largest_bytes);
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
      run(experiment, 1);
      experiment.times_of_more.push_back(run(experiment, 1 + experiment.rounds));
      experiment.times_of_one.push_back(run(experiment, 1));
    }
  }
  if (own.me == 0) {
    std::printf("shmemlab-probe 0 2\n%s 0 1\npes 0 %d\nnode_pes 0 %d\nhost_pes 0 %d\n", backend,
                pes, node_pes, host_pes);
    for (const Experiment& experiment : experiments) {
      std::printf("%s %zu %.6g\n", experiment.name.c_str(), experiment.bytes,
                  time_of_a_round(experiment));
    }
    std::printf("end 0 1\n");
  }
  rocshmem_finalize();
  MPI_Finalize();
}
