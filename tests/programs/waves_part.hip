// Device functions that waves.hip calls from another file.
#include <hip/hip_runtime.h>

__device__ int pass_left(int* slots, int value) {
  slots[__lane_id()] = value;
  return slots[(__lane_id() + 1) % warpSize];
}

extern "C" __device__ int lanes_here() { return __popcll(__ballot(1)); }

struct Row {
  long cells[5];
};

__device__ Row doubled(Row row) {
  for (long& cell : row.cells) cell *= 2;
  return row;
}
