/* What the HIP headers need of the emulator's GPU. Programs do not include this file. */
#ifndef SHMEMLAB_GPU_H
#define SHMEMLAB_GPU_H

#include <stdint.h>

#if defined(__HIP__)
#define SHMEMLAB_DEVICE __attribute__((device))
#else
#define SHMEMLAB_DEVICE
#endif

/* What the lanes that met at one point of the program brought there. */
struct shmemlab_wave_values {
  uint64_t active;  /* One bit for each of those lanes. */
  uint64_t nonzero; /* Those whose value was not zero. */
  uint64_t values[64];
};

struct shmemlab_barrier_count {
  uint32_t threads; /* That took part. */
  uint32_t nonzero; /* Those whose predicate was not zero. */
};

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

SHMEMLAB_DEVICE uint32_t shmemlab_gpu_lane(void);

/* Waits for the lanes that a wave in lock-step would have here. The result is valid until the
 * caller's next call. */
SHMEMLAB_DEVICE const struct shmemlab_wave_values* shmemlab_gpu_wave_exchange(uint64_t value);
SHMEMLAB_DEVICE void shmemlab_gpu_wave_join(void);

/* `same_place` asks for a report if the group's threads reach different barriers. */
SHMEMLAB_DEVICE struct shmemlab_barrier_count shmemlab_gpu_barrier(int predicate, int same_place);
/* Only in a cooperative launch. */
SHMEMLAB_DEVICE void shmemlab_gpu_grid_barrier(void);
SHMEMLAB_DEVICE int shmemlab_gpu_is_cooperative(void);

/* The virtual clock, in nanoseconds. */
SHMEMLAB_DEVICE uint64_t shmemlab_gpu_nanoseconds(void);
/* The same, in cycles of the card. */
SHMEMLAB_DEVICE uint64_t shmemlab_gpu_cycles(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
