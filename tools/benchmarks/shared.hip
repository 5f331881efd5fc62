// Kernels that work through shared memory. The argument picks one.
#include <hip/hip_runtime.h>

#include <string_view>

constexpr unsigned side = 1024;
constexpr unsigned cells = side * side;
constexpr unsigned tile = 16;
constexpr unsigned threads = 256;

__global__ void product(const float* a, float* result) {
  __shared__ float left[tile][tile];
  __shared__ float right[tile][tile];
  const unsigned row = (blockIdx.y * tile) + threadIdx.y;
  const unsigned column = (blockIdx.x * tile) + threadIdx.x;
  float sum = 0;
  for (unsigned start = 0; start < side; start += tile) {
    left[threadIdx.y][threadIdx.x] = a[(row * side) + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = a[((start + threadIdx.y) * side) + column];
    __syncthreads();
    for (unsigned k = 0; k < tile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  result[(row * side) + column] = sum;
}

__global__ void reduction(const float* values, float* sums) {
  __shared__ float parts[threads];
  parts[threadIdx.x] = values[(blockIdx.x * threads) + threadIdx.x];
  for (unsigned half = threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = parts[0];
}

__global__ void transpose(const float* from, float* to) {
  __shared__ float block[tile][tile + 1];
  block[threadIdx.y][threadIdx.x] =
      from[(((blockIdx.y * tile) + threadIdx.y) * side) + (blockIdx.x * tile) + threadIdx.x];
  __syncthreads();
  to[(((blockIdx.x * tile) + threadIdx.y) * side) + (blockIdx.y * tile) + threadIdx.x] =
      block[threadIdx.x][threadIdx.y];
}

__global__ void histogram(float* totals) {
  __shared__ unsigned counts[threads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[(((blockIdx.x * threads) + threadIdx.x) * 2654435761U) >> 24U], 1U);
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], static_cast<float>(counts[threadIdx.x]));
}

int main(int argc, char** argv) {
  const std::string_view kind = argc > 1 ? argv[1] : "";
  float* in = nullptr;
  if (hipMalloc(&in, 2 * sizeof(float) * cells) != hipSuccess ||
      hipMemset(in, 0, 2 * sizeof(float) * cells) != hipSuccess)
    return 1;
  float* out = in + cells;
  const dim3 tiles(side / tile, side / tile);
  if (kind == "product") product<<<tiles, dim3(tile, tile)>>>(in, out);
  for (int repeat = 0; repeat < 16; ++repeat) {
    if (kind == "reduction") reduction<<<cells / threads, threads>>>(in, out);
    if (kind == "transpose") transpose<<<tiles, dim3(tile, tile)>>>(in, out);
    if (kind == "histogram") histogram<<<cells / threads, threads>>>(out);
  }
  return hipDeviceSynchronize() == hipSuccess ? 0 : 1;
}
