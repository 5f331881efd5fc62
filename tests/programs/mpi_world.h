/* What the MPI test programs share. */
#ifndef SHMEMLAB_TESTS_MPI_WORLD_H
#define SHMEMLAB_TESTS_MPI_WORLD_H

#include <mpi.h>

#include "scenario.h"

#define WORLD MPI_COMM_WORLD
/* For scenarios that keep an array with something for each PE. */
enum { max_pes = 16 };

static int me;
static int pes;

static inline int rank_in(MPI_Comm comm) {
  int rank = -1;
  EXPECT(MPI_Comm_rank(comm, &rank) == MPI_SUCCESS);
  return rank;
}

static inline int size_of(MPI_Comm comm) {
  int size = -1;
  EXPECT(MPI_Comm_size(comm, &size) == MPI_SUCCESS);
  return size;
}

static inline int next_pe(void) { return (me + 1) % pes; }
static inline int previous_pe(void) { return (me + pes - 1) % pes; }

static inline void start_mpi(void) {
  MPI_Init(NULL, NULL);
  me = rank_in(WORLD);
  pes = size_of(WORLD);
}

/* A scenario that runs between MPI_Init and MPI_Finalize. */
#define MPI_SCENARIO(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return start_mpi(), name(), MPI_Finalize()

#endif
