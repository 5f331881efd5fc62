/* A bug to look at: the even PEs form a team, and then use the world's barrier. On a cluster the
 * job just hangs. The fix is shmem_quiet() and shmem_team_sync(evens).
 *
 *   shmemlab-cc lost_member.c -o lost_member && shmemlab run -n 8 ./lost_member */
#include <shmem.h>

static long done;

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  shmem_team_t evens;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (pes + 1) / 2, NULL, 0, &evens);

  if (evens != SHMEM_TEAM_INVALID) {
    shmem_barrier_all();
    if (me + 1 < pes) shmem_long_atomic_set(&done, 1, me + 1);
  } else {
    shmem_long_wait_until(&done, SHMEM_CMP_EQ, 1);
  }
  shmem_finalize();
  return 0;
}
