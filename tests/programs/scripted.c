/* Says what its script has given it. With an argument, PE 1 exits with that status. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  shmem_init();
  const int me = shmem_my_pe();
  const char* given = getenv("GIVEN");
  char folder[4096];
  printf("%d of %d: %s in %s\n", me, shmem_n_pes(), given != NULL ? given : "nothing",
         strrchr(getcwd(folder, sizeof folder), '/') + 1);
  if (argc > 1 && strcmp(argv[1], "skip") == 0) return 0;
  shmem_barrier_all();
  shmem_finalize();
  return argc > 1 && me == 1 ? atoi(argv[1]) : 0;
}
