// As predicted.c, but kernels make the calls. A step's time includes its share of the launches.
//
//   predicted [REPEATS]
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <rocshmem/rocshmem.hpp>
#include <vector>

#define REQUIRE(...) ((__VA_ARGS__) ? (void)0 : give_up(#__VA_ARGS__))

using namespace rocshmem;

namespace {

constexpr std::size_t buffer_bytes = 8'000'000;
constexpr std::size_t signal_bytes = 256;
constexpr unsigned block_threads = 256;

struct World {
  int me = 0;
  int right = 0;
  char* from = nullptr;
  char* to = nullptr;
  // Zero when a program starts.
  long* flag = nullptr;
  std::uint64_t* signal = nullptr;
};

void give_up(const char* what) {
  std::fprintf(stderr, "this does not hold: %s\n", what);
  std::exit(1);
}

void finish_kernels() { REQUIRE(hipDeviceSynchronize() == hipSuccess); }

__host__ __device__ std::uint64_t count_of(long step) { return static_cast<std::uint64_t>(step); }

__device__ unsigned thread_in_grid() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__device__ std::uint32_t scrambled(std::uint32_t number) {
  number *= 2654435761U;
  return number ^ (number >> 15U);
}

__device__ void await_signal(std::uint64_t* signal, std::uint64_t count) {
  if (threadIdx.x == 0) rocshmem_uint64_wait_until(signal, ROCSHMEM_CMP_GE, count);
  __syncthreads();
}

__device__ void quiet_for_block() {
  __syncthreads();
  if (threadIdx.x == 0) rocshmem_quiet();
}

/// Each of six blocks sends one face of a box of 48 by 48 by 20 doubles.
__global__ void send_faces(World world) {
  const std::size_t at = std::size_t{blockIdx.x} * 48 * 48;
  rocshmem_double_put_nbi_wg(reinterpret_cast<double*>(world.to) + at,
                             reinterpret_cast<double*>(world.from) + at,
                             blockIdx.x < 2 ? 48 * 48 : 48 * 20, world.right);
  quiet_for_block();
}

/// Each thread updates four random words of a table that is spread over all PEs.
__global__ void update_table(World world, long step) {
  constexpr unsigned words = 1U << 19U;
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint32_t random =
        scrambled((((static_cast<unsigned>(step) * 4) + i) << 16U) + thread_in_grid());
    rocshmem_uint64_atomic_xor(reinterpret_cast<std::uint64_t*>(world.to) + (random % words),
                               random, static_cast<int>(random / words) % rocshmem_n_pes());
  }
  quiet_for_block();
}

/// Each wave sends a packet of 2.5 KB and counts it, and the first waits for all of the
/// neighbour's.
__global__ void packets(World world, long steps) {
  constexpr std::size_t packet = 2560;
  const std::size_t at = thread_in_grid() / warpSize * packet;
  const unsigned waves = gridDim.x * blockDim.x / warpSize;
  for (long step = 1; step <= steps; ++step) {
    rocshmem_putmem_nbi_wave(world.to + at, world.from + at, packet, world.right);
    if (threadIdx.x % warpSize == 0) {
      rocshmem_fence();
      rocshmem_uint64_atomic_inc(world.signal, world.right);
    }
    await_signal(world.signal, count_of(step) * waves);
  }
}

/// Each thread has a row of a sparse matrix, with three columns that the neighbour holds.
__global__ void sparse_product(World world) {
  const auto* vector = reinterpret_cast<double*>(world.from);
  double sum = 0;
  for (unsigned entry = 0; entry < 3; ++entry)
    sum += rocshmem_double_g(vector + (scrambled((thread_in_grid() * 3) + entry) % 50'000),
                             world.right);
  reinterpret_cast<double*>(world.to)[thread_in_grid()] = sum;
}

/// Each block is a channel of a ring all-reduce, and passes on what it has been given, 20 KB a hop.
__global__ void ring_channels(World world, long steps) {
  constexpr std::size_t chunk = 20'480;
  std::uint64_t* signal = world.signal + (blockIdx.x * 2);
  const long hops = 2L * (rocshmem_n_pes() - 1);
  const auto slot = [&](long hop) {
    return ((count_of(hop) % 4 * gridDim.x) + blockIdx.x) * chunk;
  };
  for (long hop = 1; hop <= steps * hops; ++hop) {
    rocshmem_putmem_signal_nbi_wg(world.to + slot(hop), world.to + slot(hop - 1), chunk, signal, 1,
                                  ROCSHMEM_SIGNAL_ADD, world.right);
    await_signal(signal, count_of(hop));
  }
  quiet_for_block();
}

/// Each of 40 blocks pushes one layer's 72 KB of keys and values.
__global__ void push_layers(World world) {
  constexpr std::size_t layer = 73'728;
  const std::size_t at = blockIdx.x * layer;
  rocshmem_putmem_nbi_wg(world.to + at, world.from + at, layer, world.right);
  quiet_for_block();
}

/// One thread locks a record of the neighbour's, changes two of its words, and unlocks it.
__global__ void locked_updates(World world, long steps) {
  auto* record = reinterpret_cast<long*>(world.to);
  for (long step = 1; step <= steps; ++step) {
    while (rocshmem_long_atomic_compare_swap(world.flag, 0, 1, world.right) != 0) {
    }
    rocshmem_long_p(record, rocshmem_long_g(record, world.right) ^ step, world.right);
    rocshmem_long_p(record + 1, step, world.right);
    rocshmem_quiet();
    rocshmem_long_atomic_swap(world.flag, 0, world.right);
  }
}

/// A softmax over a vocabulary that the PEs share needs the maximum and the sum of 640 rows.
__global__ void softmax(World world, long steps) {
  constexpr int rows = 640;
  auto* results = reinterpret_cast<float*>(world.to);
  auto* own = reinterpret_cast<float*>(world.from);
  for (long step = 1; step <= steps; ++step) {
    rocshmem_ctx_float_max_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, results, own, rows);
    rocshmem_ctx_float_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, results + rows,
                                     own + rows, rows);
  }
}

/// All PEs get each other's shards of a layer's weights, which have 110 KB.
__global__ void gather_shards(World world) {
  rocshmem_ctx_float_fcollect_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD,
                                 reinterpret_cast<float*>(world.to),
                                 reinterpret_cast<float*>(world.from), 27'500);
}

/// PE 0 fills four slots of PE 1's with frames of 3 KB, and gets a credit back for each.
__global__ void frames(World world, long steps) {
  constexpr std::size_t frame = 3072;
  constexpr long slots = 4;
  for (long step = 1; step <= steps && world.me == 0; ++step) {
    if (step > slots) await_signal(world.signal, count_of(step - slots));
    rocshmem_putmem_signal_wg(world.to + (count_of(step % slots) * frame),
                              world.from + (count_of(step) * frame), frame, world.signal, 1,
                              ROCSHMEM_SIGNAL_ADD, 1);
  }
  for (long step = 1; step <= steps && world.me == 1; ++step) {
    await_signal(world.signal, count_of(step));
    if (threadIdx.x == 0) rocshmem_uint64_atomic_inc(world.signal, 0);
  }
  quiet_for_block();
}

/// Each thread that finds a new vertex takes a place in the neighbour's frontier, and puts it
/// there.
__global__ void extend_frontier(World world, long step) {
  if (scrambled(thread_in_grid() + (static_cast<unsigned>(step) << 12U)) % 4 == 0) {
    const long place = rocshmem_long_atomic_fetch_add(world.flag, 1, world.right);
    rocshmem_int_p(reinterpret_cast<int*>(world.to) + place, static_cast<int>(thread_in_grid()),
                   world.right);
  }
  quiet_for_block();
}

struct Program {
  const char* name;
  long steps;
  void (*run)(const World& world, long steps);
};

const Program programs[] = {
    {"faces", 30,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) {
         send_faces<<<6, block_threads>>>(w);
         rocshmem_barrier_all_on_stream(nullptr);
       }
     }},
    {"random_access", 6,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) update_table<<<16, 128>>>(w, step);
     }},
    {"packets", 50, [](const World& w, long steps) { packets<<<2, block_threads>>>(w, steps); }},
    {"sparse_product", 10,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) {
         sparse_product<<<4, 192>>>(w);
         finish_kernels();
         rocshmem_barrier_all();
       }
     }},
    {"ring_channels", 30, [](const World& w, long steps) { ring_channels<<<8, 512>>>(w, steps); }},
    {"prefill", 8,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps && w.me == 0; ++step)
         push_layers<<<40, block_threads>>>(w);
     }},
    {"locked_updates", 100, [](const World& w, long steps) { locked_updates<<<1, 1>>>(w, steps); }},
    {"softmax", 60, [](const World& w, long steps) { softmax<<<1, 128>>>(w, steps); }},
    {"shards", 25,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) gather_shards<<<1, 512>>>(w);
     }},
    {"frames", 300, [](const World& w, long steps) { frames<<<1, 64>>>(w, steps); }},
    {"frontier", 20,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) extend_frontier<<<8, block_threads>>>(w, step);
     }},
    // The host only queues work: it clears a count, sends 330 KB, and waits for the neighbour's.
    {"stream_relay", 25,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) {
         REQUIRE(hipMemsetAsync(w.flag, 0, sizeof *w.flag) == hipSuccess);
         rocshmem_putmem_signal_on_stream(w.to, w.from, 330'000, w.signal, count_of(step),
                                          ROCSHMEM_SIGNAL_SET, w.right, nullptr);
         rocshmem_signal_wait_until_on_stream(w.signal, ROCSHMEM_CMP_GE, count_of(step), nullptr);
       }
     }},
};

template <class T>
T* zeroed(std::size_t bytes) {
  void* block = rocshmem_malloc(bytes);
  REQUIRE(block != nullptr && hipMemset(block, 0, bytes) == hipSuccess);
  return static_cast<T*>(block);
}

double time_a_step(const World& world, const Program& program) {
  REQUIRE(hipMemset(world.flag, 0, sizeof *world.flag) == hipSuccess);
  REQUIRE(hipMemset(world.signal, 0, signal_bytes) == hipSuccess);
  finish_kernels();
  rocshmem_barrier_all();
  const auto start = std::chrono::steady_clock::now();
  program.run(world, program.steps);
  finish_kernels();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  rocshmem_barrier_all();
  return taken.count() / static_cast<double>(program.steps);
}

/// Each PE takes a GPU of its own while there are enough.
void choose_gpu() {
  int gpus = 0;
  REQUIRE(hipGetDeviceCount(&gpus) == hipSuccess && gpus > 0);
  REQUIRE(hipSetDevice(rocshmem_my_pe() % gpus) == hipSuccess);
}

}  // namespace

int main(int argc, char** argv) {
  const int repeats = argc > 1 ? std::atoi(argv[1]) : 15;
  REQUIRE(repeats >= 1);
  choose_gpu();
  rocshmem_init();
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  const World world{me,
                    (me + 1) % pes,
                    zeroed<char>(buffer_bytes),
                    zeroed<char>(buffer_bytes),
                    zeroed<long>(256),
                    zeroed<std::uint64_t>(signal_bytes)};

  std::vector<std::vector<double>> times(std::size(programs));
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i].push_back(time_a_step(world, programs[i]));
  }
  for (std::size_t i = 0; i < times.size() && me == 0; ++i) {
    std::sort(times[i].begin(), times[i].end());
    std::printf("%s %.4f\n", programs[i].name, times[i][times[i].size() / 2]);
  }
  rocshmem_finalize();
}
