/* What the HIP headers need of the emulator's GPU. Programs do not include this file. */
#ifndef SHMEMLAB_GPU_H
#define SHMEMLAB_GPU_H

#include <stdint.h>

#if defined(__HIP__)
#define SHMEMLAB_DEVICE __attribute__((device))
#else
#define SHMEMLAB_DEVICE
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The compiler pass turns these into code of the wave's own. A mask has one bit for each lane. */
SHMEMLAB_DEVICE uint32_t shmemlab_wave_lane(void);
SHMEMLAB_DEVICE uint64_t shmemlab_wave_active(void);
SHMEMLAB_DEVICE uint64_t shmemlab_wave_ballot(int predicate);
/* Tells the race detector that the program relies on its lanes being together here. */
SHMEMLAB_DEVICE void shmemlab_wave_join(void);
/* Eight bytes for each lane, which all of them can read until their next call of this. */
SHMEMLAB_DEVICE void* shmemlab_wave_buffer(int zero);
/* Whether the wave has set FP16_OVFL, with which a half or an fp8 number does not overflow. */
SHMEMLAB_DEVICE int shmemlab_wave_saturates(void);

/* The place in the block's shared memory whose address has these low bits. */
SHMEMLAB_DEVICE void* shmemlab_shared_address(uint32_t low_bits);

/* A wave makes each of the calls below once, with the arguments of its first active lane. */

/* Returns the sum of the waves' votes. `same_place` asks for a report if the group's threads reach
 * different barriers. */
SHMEMLAB_DEVICE uint32_t shmemlab_gpu_barrier(uint32_t votes, int same_place);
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
