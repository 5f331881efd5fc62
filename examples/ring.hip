// A token goes round a ring of GPUs, from inside one kernel. Each PE adds its number.
//
//   shmemlab-hipcc ring.hip -o ring && shmemlab run -n 8 ./ring
#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

constexpr uint64_t laps = 10;

struct Inbox {
  long token;
  uint64_t laps_arrived;
};

__device__ void pass_on(Inbox* inbox, long token, uint64_t lap) {
  const int next = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  rocshmem_long_p(&inbox->token, token + rocshmem_my_pe(), next);
  // Without this fence the count may land before the token. Try it, with a few seeds.
  rocshmem_fence();
  rocshmem_uint64_atomic_set(&inbox->laps_arrived, lap, next);
}

__global__ void circulate(Inbox* inbox) {
  const bool leads = rocshmem_my_pe() == 0;
  for (uint64_t lap = 1; lap <= laps; ++lap) {
    if (leads) pass_on(inbox, inbox->token, lap);
    rocshmem_uint64_wait_until(&inbox->laps_arrived, ROCSHMEM_CMP_GE, lap);
    if (!leads) pass_on(inbox, inbox->token, lap);
  }
}

int main() {
  rocshmem_init();
  const long pes = rocshmem_n_pes();
  auto* inbox = static_cast<Inbox*>(rocshmem_calloc(1, sizeof(Inbox)));

  circulate<<<1, 1>>>(inbox);
  Inbox last{};
  bool right = hipMemcpy(&last, inbox, sizeof last, hipMemcpyDeviceToHost) == hipSuccess;
  if (rocshmem_my_pe() == 0) {
    right = right && last.token == static_cast<long>(laps) * pes * (pes - 1) / 2;
    std::printf("ring of %ld PEs: the token is %ld, which is %s\n", pes, last.token,
                right ? "right" : "WRONG");
  }

  rocshmem_free(inbox);
  rocshmem_finalize();
  return right ? 0 : 1;
}
