// Compiled twice into one program: as `per_thread` with the flag of that name, and as `legacy`.
// Each says whether its work in the default stream waits for a blocking stream.

#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>

static __global__ void hold(volatile int* gate) {
  while (*gate == 0) continue;
}

static __global__ void mark(volatile int* word) { *word = 1; }

void NAME() {
  int* words = nullptr;
  hipStream_t blocking = nullptr;
  (void)hipHostMalloc(&words, 3 * sizeof *words);
  (void)hipStreamCreate(&blocking);
  hold<<<1, 1, 0, blocking>>>(words);
  mark<<<1, 1>>>(words + 1);
  (void)hipMemsetAsync(words + 2, 1, 1);
  usleep(100000);
  volatile int* seen = words;
  std::printf("%d%d ", seen[1], seen[2]);
  *seen = 1;
  (void)hipDeviceSynchronize();
}

#ifdef WITH_MAIN
void per_thread();

int main() {
  per_thread();
  NAME();
}
#endif
