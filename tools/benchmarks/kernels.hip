// Kernels, and the same work as plain loops. Each line of output is a name, and the nanoseconds for
// one unit of work: a thread, a thread and barrier, a lane's shuffle or ballot, or a product.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <rocshmem/rocshmem.hpp>

#include "stopwatch.h"

constexpr int side = 2048;
constexpr int cells = side * side;
constexpr int bins = 256;
constexpr int fibers = 1024;
constexpr int barriers = 2000;

__global__ void saxpy(int count, float scale, const float* x, float* y) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < count) y[i] += scale * x[i];
}

__attribute__((noinline)) void saxpy_loop(int count, float scale, const float* x, float* y) {
  for (int i = 0; i < count; ++i) y[i] += scale * x[i];
}

__host__ __device__ float around(const float* cell, int width) {
  return 0.25F * (cell[-1] + cell[1] + cell[-width] + cell[width]);
}

__global__ void stencil(int width, const float* from, float* to) {
  const int x = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const int y = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (x > 0 && x < width - 1 && y > 0 && y < width - 1)
    to[(y * width) + x] = around(&from[(y * width) + x], width);
}

__attribute__((noinline)) void stencil_loop(int width, const float* from, float* to) {
  for (int y = 1; y < width - 1; ++y) {
    for (int x = 1; x < width - 1; ++x) to[(y * width) + x] = around(&from[(y * width) + x], width);
  }
}

__global__ void histogram(const float* values, int* counts) {
  atomicAdd(&counts[static_cast<int>(values[(blockIdx.x * blockDim.x) + threadIdx.x])], 1);
}

__attribute__((noinline)) void histogram_loop(const float* values, int* counts) {
  for (int i = 0; i < cells; ++i)
    __atomic_fetch_add(&counts[static_cast<int>(values[i])], 1, __ATOMIC_RELAXED);
}

/// Values move one thread on at each barrier.
template <bool may_call>
__global__ void rotate(int* results) {
  __shared__ int slots[2][fibers];
  int value = static_cast<int>(threadIdx.x);
  for (int round = 0; round < barriers; ++round) {
    slots[round % 2][threadIdx.x] = value;
    __syncthreads();
    value = slots[round % 2][(threadIdx.x + 1) % fibers];
  }
  results[threadIdx.x] = value;
  if (may_call && value < 0) rocshmem::rocshmem_int_p(results, value, 0);
}

constexpr int wave = 64;
constexpr int shuffled_threads = 16384;
constexpr int shuffle_rounds = 50;
constexpr int exchanges_a_round = 7;

/// A butterfly of shuffles, and then a ballot.
__global__ void shuffle(unsigned* values) {
  unsigned value = (blockIdx.x * blockDim.x) + threadIdx.x;
  for (int round = 0; round < shuffle_rounds; ++round) {
    for (int distance = wave / 2; distance != 0; distance /= 2)
      value = (value * 3) + __shfl_xor(value, distance);
    value += static_cast<unsigned>(__ballot((value & 64) != 0) >> 17U) + threadIdx.x;
  }
  values[(blockIdx.x * blockDim.x) + threadIdx.x] = value;
}

__attribute__((noinline)) void shuffle_loop(unsigned* values, unsigned block) {
  for (unsigned first = 0; first < shuffled_threads; first += wave) {
    unsigned* own = values + first;
    unsigned sent[wave];
    for (unsigned lane = 0; lane < wave; ++lane) own[lane] = first + lane;
    for (int round = 0; round < shuffle_rounds; ++round) {
      for (int distance = wave / 2; distance != 0; distance /= 2) {
        std::copy_n(own, wave, sent);
        for (int lane = 0; lane < wave; ++lane) own[lane] = (own[lane] * 3) + sent[lane ^ distance];
      }
      std::uint64_t votes = 0;
      for (int lane = 0; lane < wave; ++lane) votes |= std::uint64_t{(own[lane] & 64) != 0} << lane;
      for (unsigned lane = 0; lane < wave; ++lane)
        own[lane] += static_cast<unsigned>(votes >> 17U) + (first % block) + lane;
    }
  }
}

constexpr int tile = 16;
constexpr int order = 512;

__global__ void multiply(int n, const float* a, const float* b, float* c) {
  __shared__ float left[tile][tile];
  __shared__ float right[tile][tile];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int row = (static_cast<int>(blockIdx.y) * tile) + y;
  const int column = (static_cast<int>(blockIdx.x) * tile) + x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[y][x] = a[(row * n) + start + x];
    right[y][x] = b[((start + y) * n) + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[(row * n) + column] = sum;
}

void multiply_tile(int n, const float* a, const float* b, float* c) {
  float left[tile][tile];
  float right[tile][tile];
  float sums[tile][tile] = {};
  for (int start = 0; start < n; start += tile) {
    for (int y = 0; y < tile; ++y) {
      std::copy_n(&a[(y * n) + start], tile, left[y]);
      std::copy_n(&b[(start + y) * n], tile, right[y]);
    }
    for (int y = 0; y < tile; ++y) {
      for (int x = 0; x < tile; ++x) {
        for (int k = 0; k < tile; ++k) sums[y][x] += left[y][k] * right[k][x];
      }
    }
  }
  for (int y = 0; y < tile; ++y) std::copy_n(sums[y], tile, &c[y * n]);
}

__attribute__((noinline)) void multiply_loop(int n, const float* a, const float* b, float* c) {
  for (int row = 0; row < n; row += tile) {
    for (int column = 0; column < n; column += tile)
      multiply_tile(n, &a[row * n], &b[column], &c[(row * n) + column]);
  }
}

template <class Work>
void measure(const char* name, int repeats, double units, const Work& work) {
  double start = 0;
  for (int repeat = -1; repeat < repeats; ++repeat) {
    if (repeat == 0) start = processor_nanoseconds();
    work();
    if (hipDeviceSynchronize() != hipSuccess) std::exit(1);
  }
  std::printf("%s %.4f\n", name, (processor_nanoseconds() - start) / repeats / units);
}

template <class T>
T* zeroed(int count) {
  T* memory = nullptr;
  if (hipMallocManaged(&memory, count * sizeof(T)) != hipSuccess) std::exit(1);
  std::memset(memory, 0, count * sizeof(T));
  return memory;
}

int main() {
  auto* x = zeroed<float>(cells);
  auto* by_kernel = zeroed<float>(cells);
  auto* by_loop = zeroed<float>(cells);
  auto* counts = zeroed<int>(fibers);
  for (int i = 0; i < cells; ++i) x[i] = static_cast<float>(i % bins);
  const auto agree = [&] { return std::equal(by_loop, by_loop + cells, by_kernel); };

  measure("saxpy", 20, cells, [&] { saxpy<<<cells / 256, 256>>>(cells, 2, x, by_kernel); });
  measure("saxpy_loop", 20, cells, [&] { saxpy_loop(cells, 2, x, by_loop); });
  bool right = agree();
  measure("stencil", 20, cells,
          [&] { stencil<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(side, x, by_kernel); });
  measure("stencil_loop", 20, cells, [&] { stencil_loop(side, x, by_loop); });
  right = right && agree();
  measure("histogram", 4, cells, [&] { histogram<<<cells / 256, 256>>>(x, counts); });
  measure("histogram_loop", 4, cells, [&] { histogram_loop(x, counts + bins); });
  right = right && std::equal(counts, counts + bins, counts + bins);
  constexpr double products = double{order} * order * order;
  measure("matrix_product", 4, products, [&] {
    multiply<<<dim3(order / tile, order / tile), dim3(tile, tile)>>>(order, x, x, by_kernel);
  });
  measure("matrix_product_loop", 4, products, [&] { multiply_loop(order, x, x, by_loop); });
  right = right && agree();
  auto* shuffled = zeroed<unsigned>(2 * shuffled_threads);
  constexpr double exchanges = double{shuffled_threads} * shuffle_rounds * exchanges_a_round;
  measure("shuffle", 8, exchanges, [&] { shuffle<<<shuffled_threads / 256, 256>>>(shuffled); });
  measure("shuffle_loop", 8, exchanges, [&] { shuffle_loop(shuffled + shuffled_threads, 256); });
  right = right && std::equal(shuffled, shuffled + shuffled_threads, shuffled + shuffled_threads);
  measure("barrier", 2, fibers * barriers, [&] { rotate<false><<<1, fibers>>>(counts); });
  right = right && counts[0] == barriers % fibers;
  measure("barrier_with_library", 2, fibers * barriers,
          [&] { rotate<true><<<1, fibers>>>(counts); });
  return right && counts[0] == barriers % fibers ? 0 : 1;
}
