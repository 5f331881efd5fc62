/* Rounds of a put to the next PE and a barrier. */
#include <shmem.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? atol(argv[1]) : 0;
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  long* inbox = shmem_malloc(2 * sizeof(long));
  int wrong = 0;
  for (long round = 0; round < rounds; ++round) {
    shmem_long_p(&inbox[round % 2], round + me, (me + 1) % pes);
    shmem_barrier_all();
    wrong |= inbox[round % 2] != round + ((me + pes - 1) % pes);
  }
  shmem_free(inbox);
  shmem_finalize();
  return wrong;
}
