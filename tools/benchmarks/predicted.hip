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

__device__ void await_signal(const World& world, long step) {
  if (threadIdx.x == 0)
    rocshmem_uint64_wait_until(world.signal, ROCSHMEM_CMP_GE, static_cast<std::uint64_t>(step));
  __syncthreads();
}

__device__ std::uint64_t count_of(long step) { return static_cast<std::uint64_t>(step); }

/// Each block sends a token of 7 KB to an expert, and the last waits for the neighbour's tokens.
__global__ void route_tokens(World world, long step) {
  constexpr std::size_t token = 7168;
  const std::size_t at = blockIdx.x * token;
  rocshmem_putmem_signal_wg(world.to + at, world.from + at, token, world.signal, 1,
                            ROCSHMEM_SIGNAL_ADD, world.right);
  if (blockIdx.x == gridDim.x - 1) await_signal(world, step * gridDim.x);
}

/// Each thread sends one value of a boundary, and then the blocks of all PEs meet.
__global__ void boundary(World world, long steps) {
  for (long step = 1; step <= steps; ++step) {
    rocshmem_float_p(reinterpret_cast<float*>(world.to) + threadIdx.x, 1, world.right);
    __syncthreads();
    rocshmem_barrier_all_wg();
  }
}

/// Each block looks up a scattered row of its neighbour's table, and then the next.
__global__ void embeddings(World world, long steps) {
  constexpr std::size_t row = 1536;
  for (long step = 1; step <= steps; ++step) {
    const std::size_t index = ((count_of(step) * gridDim.x) + blockIdx.x) * 337 % 4000;
    rocshmem_getmem_wg(world.to + (blockIdx.x * row), world.from + (index * row), row, world.right);
  }
}

/// Slices of 96 KB go round, and each is passed on when the one before has come.
__global__ void slices(World world, long steps) {
  constexpr std::size_t slice = 96'000;
  for (long step = 1; step <= steps; ++step) {
    const std::size_t at = count_of(step) % 8 * slice;
    rocshmem_putmem_signal_wg(world.to + at, world.from + at, slice, world.signal, count_of(step),
                              ROCSHMEM_SIGNAL_SET, world.right);
    await_signal(world, step);
  }
}

__global__ void sum_floats(World world, int count, long steps) {
  for (long step = 1; step <= steps; ++step) {
    rocshmem_ctx_float_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD,
                                     reinterpret_cast<float*>(world.to),
                                     reinterpret_cast<float*>(world.from), count);
  }
}

/// The PEs exchange the heads of an attention layer, 44 KB for each.
__global__ void heads(World world, long steps) {
  for (long step = 1; step <= steps; ++step) {
    rocshmem_ctx_int_alltoall_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD,
                                 reinterpret_cast<int*>(world.to),
                                 reinterpret_cast<int*>(world.from), 11'000);
  }
}

/// The PEs take turns to give all others a pivot row of 20 KB.
__global__ void pivots(World world, long steps) {
  for (long step = 1; step <= steps; ++step) {
    rocshmem_ctx_double_broadcast_wg(
        ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, reinterpret_cast<double*>(world.to),
        reinterpret_cast<double*>(world.from), 2500, static_cast<int>(step % rocshmem_n_pes()));
  }
}

/// Each thread counts an edge at a scattered vertex of the neighbour's.
__global__ void degrees(World world, long step) {
  const long thread = (blockIdx.x * blockDim.x) + threadIdx.x;
  rocshmem_long_atomic_add(reinterpret_cast<long*>(world.to) + ((thread + step) * 613 % 90'001), 1,
                           world.right);
  __syncthreads();
  if (threadIdx.x == 0) rocshmem_quiet();
}

/// One thread reserves a slot of the neighbour's queue, fills it, and marks it as full.
__global__ void enqueue(World world, long steps) {
  constexpr std::size_t slot = 64;
  for (long step = 1; step <= steps; ++step) {
    const long ticket = rocshmem_long_atomic_fetch_inc(world.flag, world.right);
    char* place = world.to + (count_of(ticket) % 512 * slot);
    rocshmem_putmem(place + 16, world.from, 48, world.right);
    rocshmem_fence();
    rocshmem_long_p(reinterpret_cast<long*>(place), step, world.right);
  }
  rocshmem_quiet();
}

/// Each block fetches a page of 400 KB from the neighbour's cache of keys and values.
__global__ void fetch_pages(World world) {
  constexpr std::size_t page = 400'000;
  const std::size_t at = blockIdx.x * page;
  rocshmem_getmem_wg(world.to + at, world.from + at, page, world.right);
}

/// A stage of a pipeline gives the next its 150 KB in one kernel, and waits in another.
__global__ void hand_on(World world, long step) {
  rocshmem_putmem_signal_wg(world.to, world.from, 150'000, world.signal, count_of(step),
                            ROCSHMEM_SIGNAL_SET, world.right);
}
__global__ void await_stage(World world, long step) { await_signal(world, step); }

struct Program {
  const char* name;
  long steps;
  void (*run)(const World& world, long steps);
};

const Program programs[] = {
    {"experts", 30,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) route_tokens<<<24, block_threads>>>(w, step);
     }},
    {"boundary", 100, [](const World& w, long steps) { boundary<<<1, block_threads>>>(w, steps); }},
    {"embeddings", 100, [](const World& w, long steps) { embeddings<<<12, 128>>>(w, steps); }},
    {"slices", 80, [](const World& w, long steps) { slices<<<1, block_threads>>>(w, steps); }},
    {"norms", 150,
     [](const World& w, long steps) { sum_floats<<<1, block_threads>>>(w, 96, steps); }},
    {"activations", 30,
     [](const World& w, long steps) { sum_floats<<<1, block_threads>>>(w, 45'000, steps); }},
    {"heads", 60, [](const World& w, long steps) { heads<<<1, block_threads>>>(w, steps); }},
    {"pivots", 80, [](const World& w, long steps) { pivots<<<1, block_threads>>>(w, steps); }},
    {"degrees", 15,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) degrees<<<6, block_threads>>>(w, step);
     }},
    {"work_queue", 150, [](const World& w, long steps) { enqueue<<<1, 1>>>(w, steps); }},
    {"pages", 6,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) fetch_pages<<<14, block_threads>>>(w);
     }},
    {"pipeline", 30,
     [](const World& w, long steps) {
       for (long step = 1; step <= steps; ++step) {
         hand_on<<<1, block_threads>>>(w, step);
         await_stage<<<1, 64>>>(w, step);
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
  REQUIRE(hipMemset(world.signal, 0, sizeof *world.signal) == hipSuccess);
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
                    zeroed<std::uint64_t>(256)};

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
