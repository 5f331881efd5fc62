/* Links every function of mpi.h under both its names, as strict C89. */
#include <mpi.h>
#include <stdio.h>

typedef void (*Function)(void);

static const Function twins[][2] = {
#define SHMEMLAB_MPI_ROW(TYPE, NAME, PARAMETERS) {(Function)MPI##NAME, (Function)PMPI##NAME},
#include <shmemlab/mpi/provided.h>
#include <shmemlab/mpi/unsupported.h>
};

static MPI_Comm in_static_initializer = MPI_COMM_WORLD;

int main(void) {
  size_t i = 0;
  int rank = -1;
  for (i = 0; i < sizeof twins / sizeof twins[0]; ++i) {
    const volatile Function* twin = twins[i];
    const Function first = twin[0];
    if (first != twin[1]) return 1;
  }
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(in_static_initializer, &rank);
  printf("%d\n", rank);
  return MPI_Finalize();
}
