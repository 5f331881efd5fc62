// rocSHMEM's API, from the host, from kernels and on streams.

#include "collectives.hpp"
#include "ranks.hpp"
#include "transfers.hpp"

int main(int argc, char** argv) {
  const scenario all[] = {NAMED(kernel_transfers),
                          NAMED(large_transfers),
                          NAMED(largest_block),
                          NAMED(private_buffers),
                          NAMED(device_buffers),
                          NAMED(host_transfers),
                          NAMED(atomics),
                          NAMED(ordering),
                          NAMED(wait_sets),
                          NAMED(host_meets_kernel),
                          NAMED(direct_pointers),
                          NAMED(lanes_together),
                          NAMED(flood),
                          NAMED(contexts),
                          NAMED(many_teams),
                          NAMED(collectives),
                          NAMED(collectives_in_a_row),
                          NAMED(uneven_collectives),
                          NAMED(barriers),
                          NAMED(streams),
                          NAMED(tiles),
                          NAMED(short_floats)};
  start_job();
  take_place(rocshmem_my_pe(), rocshmem_n_pes());
  run_scenarios(all, sizeof all / sizeof *all, argc, argv, tidy_up);
  rocshmem_finalize();
}
