// On tests/machines/round.json: a kernel costs 50 us and 1 ns a thread, 64 threads copy 2 GB/s to a
// near PE, and the proxy is 20 us away and takes 5 us a command.
#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>

#include "timing.h"

using namespace rocshmem;

namespace {

enum { near = 1, far = 4 };

char* buffer;

template <class Work>
double stream_us(const Work& work) {
  hipEvent_t begin = nullptr;
  hipEvent_t end = nullptr;
  EXPECT(hipEventCreate(&begin) == hipSuccess && hipEventCreate(&end) == hipSuccess);
  EXPECT(hipEventRecord(begin) == hipSuccess);
  work();
  EXPECT(hipEventRecord(end) == hipSuccess && hipEventSynchronize(end) == hipSuccess);
  float milliseconds = 0;
  EXPECT(hipEventElapsedTime(&milliseconds, begin, end) == hipSuccess);
  return milliseconds * 1e3;
}

void on_first_pe(void (*body)()) {
  rocshmem_init();
  buffer = static_cast<char*>(rocshmem_malloc(std::size_t{8} * mega));
  if (rocshmem_my_pe() == 0) body();
  rocshmem_finalize();
}

__global__ void nothing() {}

__global__ void spin(unsigned long long ticks) {
  for (const auto began = wall_clock64(); wall_clock64() - began < ticks;) {
  }
}

void launches_and_copies() {
  on_first_pe([] {
    EXPECT_US(stream_us([] { nothing<<<1000, 100>>>(); }), 150);
    int khz = 0;
    EXPECT(hipDeviceGetAttribute(&khz, hipDeviceAttributeWallClockRate, 0) == hipSuccess);
    EXPECT_US(stream_us([&] { spin<<<1, 1>>>(static_cast<unsigned>(khz)); }), 1050);
    void* host = nullptr;
    void* device = nullptr;
    EXPECT(hipHostMalloc(&host, mega) == hipSuccess);
    EXPECT(hipMalloc(&device, std::size_t{8} * mega) == hipSuccess);
    const auto copy = [&](const void* source, std::size_t bytes) {
      return stream_us(
          [&] { EXPECT(hipMemcpyAsync(device, source, bytes, hipMemcpyDefault) == hipSuccess); });
    };
    EXPECT_US(copy(host, mega), 500);
    EXPECT_US(copy(buffer, std::size_t{8} * mega), 80);
  });
}

__global__ void put_blocks(char* data, int pe) {
  char* own = data + (std::size_t{blockIdx.x} * mega);
  rocshmem_putmem_wg(own, own, mega, pe);
}

__global__ void put_alone(char* data) { rocshmem_putmem(data, data, mega, near); }

__global__ void read_words(long* words, int pe, int count) {
  for (int i = 0; i < count && threadIdx.x == 0; ++i) static_cast<void>(rocshmem_long_g(words, pe));
}

__global__ void put_words(long* words) {
  rocshmem_long_p(words + threadIdx.x, 1, far);
  rocshmem_quiet();
}

void kernel_transfers() {
  on_first_pe([] {
    auto* words = reinterpret_cast<long*>(buffer);
    EXPECT_US(stream_us([] { put_blocks<<<1, 64>>>(buffer, near); }), 550);
    EXPECT_US(stream_us([] { put_blocks<<<4, 64>>>(buffer, near); }), 550);
    EXPECT_US(stream_us([] { put_blocks<<<8, 64>>>(buffer, near); }), 850);  // The link is full.
    EXPECT_US(stream_us([] { put_alone<<<1, 1>>>(buffer); }), (64 * 500) + 50);
    EXPECT_US(stream_us([&] { read_words<<<1, 1>>>(words, far, 10); }), (10 * 65) + 50);
    // Each wave's neighbouring words are one command.
    EXPECT_US(stream_us([&] { put_words<<<1, 100>>>(words); }), (2 * 5) + 60 + 50);
    // All blocks wait at once.
    EXPECT_US(stream_us([&] { read_words<<<100, 256>>>(words, near, 100); }), 200 + 50);
  });
}

// The rest is on tests/machines/measured.json, where a trip between nodes takes 20 us and 1 ns a
// byte, and each further command 1 us, or 2 us if it is answered.

__global__ void put_and_quiet(char* data, std::size_t bytes, int pe) {
  char* own = data + (blockIdx.x * bytes);
  rocshmem_putmem_nbi_wg(own, own, bytes, pe);
  if (threadIdx.x == 0) rocshmem_quiet();
}

__global__ void get_rows(char* data, std::size_t bytes, int pe, int count) {
  char* own = data + (blockIdx.x * bytes);
  for (int i = 0; i < count; ++i) rocshmem_getmem_wg(own + mega, own, bytes, pe);
}

__global__ void count_up(long* word, int pe, int count) {
  for (int i = 0; i < count; ++i) rocshmem_long_atomic_fetch_inc(word, pe);
}

__global__ void put_packed(long* words, unsigned lanes_apart) {
  if (threadIdx.x % lanes_apart == 0) rocshmem_long_p(words + (threadIdx.x / lanes_apart), 1, far);
  rocshmem_quiet();
}

__global__ void barriers(int count) {
  for (int i = 0; i < count; ++i) rocshmem_barrier_all_wg();
}

void batches() {
  on_first_pe([] {
    auto* word = reinterpret_cast<long*>(buffer);
    EXPECT_US(stream_us([] { put_and_quiet<<<1, 64>>>(buffer, 10000, far); }), 20 + 10);
    EXPECT_US(stream_us([] { put_and_quiet<<<8, 64>>>(buffer, 10000, far); }), 20 + 80 + 7);
    EXPECT_US(stream_us([] { get_rows<<<8, 64>>>(buffer, 10000, far, 1); }), 20 + 80 + 14);
    EXPECT_US(stream_us([&] { count_up<<<1, 1>>>(word, far, 10); }), 10 * 20);
    // Neighbouring words share a command only if their lanes are neighbours.
    EXPECT_US(stream_us([&] { put_packed<<<1, 16>>>(word, 1); }), 20.1);
    EXPECT_US(stream_us([&] { put_packed<<<1, 32>>>(word, 2); }), 20 + 15);
    // The service kernel leaves in a pause, and the first atomic pays for that.
    spin<<<1, 1>>>(1'000'000);
    EXPECT_US(stream_us([&] { count_up<<<1, 1>>>(word, far, 10); }), 30 + (10 * 20));
  });
}

void crossing_gets() {
  rocshmem_init();
  buffer = static_cast<char*>(rocshmem_malloc(std::size_t{2} * mega));
  const int me = rocshmem_my_pe();
  const auto gets = [&] { get_rows<<<1, 64>>>(buffer, 100'000, far - me, 100); };
  if (me == 0) EXPECT_US(stream_us(gets), 100 * 120);
  rocshmem_barrier_all();
  if (me == 0 || me == far) EXPECT_US(stream_us(gets), 100 * (120 + 50));
  rocshmem_finalize();
}

void one_node() {
  rocshmem_init();
  auto* word = static_cast<long*>(rocshmem_calloc(1, sizeof(long)));
  // A barrier is one signal, and needs no quiet.
  EXPECT_US(stream_us([] { barriers<<<1, 64>>>(100); }), 100 * 5);
  const auto atomics = [&] { count_up<<<1, 1>>>(word, 0, 100); };
  EXPECT_US(stream_us(atomics), 100 * 1);
  rocshmem_barrier_all();
  rocshmem_long_atomic_inc(word, 0);
  EXPECT_US(stream_us(atomics), 100 * (1 + 4));
  rocshmem_finalize();
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(launches_and_copies);
  SCENARIO(kernel_transfers);
  SCENARIO(batches);
  SCENARIO(crossing_gets);
  SCENARIO(one_node);
  return no_scenario(argc, argv);
}
