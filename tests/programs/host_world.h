/* What the OpenSHMEM test programs share. JOB(name) is a scenario that runs between init and
 * finalize. */
#ifndef SHMEMLAB_TESTS_HOST_WORLD_H
#define SHMEMLAB_TESTS_HOST_WORLD_H

#include <shmem.h>

#include "scenario.h"

#define WORLD SHMEM_TEAM_WORLD
#define JOB(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return start(), name(), shmem_finalize(), 0

static int me, pes, next, previous;

static inline void start(void) {
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  next = (me + 1) % pes;
  previous = (me + pes - 1) % pes;
}

static inline shmem_team_t split(shmem_team_t parent, int first, int stride, int size) {
  shmem_team_t team;
  EXPECT(shmem_team_split_strided(parent, first, stride, size, NULL, 0, &team) == 0);
  return team;
}

#endif
