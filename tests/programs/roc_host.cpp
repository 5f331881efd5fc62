// rocSHMEM's host API, and the ways in which it departs from OpenSHMEM.
#define SHMEMLAB_HOST_EXTENSIONS
#include <roc_shmem.hpp>
#include <rocshmem/rocshmem.hpp>

#include "scenario.h"

#define JOB(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return start(), name(), rocshmem_finalize(), 0

static_assert(ROCSHMEM_SUCCESS == 0 && ROCSHMEM_SIGNAL_SET == 0 && ROCSHMEM_SIGNAL_ADD == 1);
static_assert(ROCSHMEM_CMP_EQ == 0 && ROCSHMEM_CMP_GE == 3 && ROC_SHMEM_CMP_LE == 5);

namespace {

const rocshmem_team_t world = ROCSHMEM_TEAM_WORLD;
int me, pes, next;

void find_place() {
  me = rocshmem_my_pe();
  pes = rocshmem_n_pes();
  next = (me + 1) % pes;
}

void start() {
  rocshmem_init();
  find_place();
}

template <class T>
T* zeroed(size_t count) {
  return static_cast<T*>(rocshmem_calloc(count, sizeof(T)));
}

int split(rocshmem_team_t parent, int first, int stride, int size, rocshmem_team_t* team) {
  return rocshmem_team_split_strided(parent, first, stride, size, nullptr, 0, team);
}

void ring() {
  long* cell = zeroed<long>(1);
  rocshmem_long_atomic_set(cell, me + 1, next);
  rocshmem_long_wait_until(cell, ROCSHMEM_CMP_EQ, ((me + pes - 1) % pes) + 1);
  rocshmem_free(cell);
}

void transfers() {
  auto* cells = zeroed<uint64_t>(4);
  EXPECT(reinterpret_cast<uintptr_t>(cells) % 128 == 0);
  const uint64_t large = (uint64_t{1} << 40U) + 1;
  rocshmem_ctx_t context;
  EXPECT(rocshmem_ctx_create(0, &context) == 0 && context != ROCSHMEM_CTX_DEFAULT);
  EXPECT(rocshmem_ctx_my_pe(context) == me && rocshmem_ctx_n_pes(context) == pes);
  rocshmem_ctx_putmem(context, cells, &large, 8, next);
  rocshmem_ctx_fence(context, next);
  rocshmem_ctx_ulong_put_signal(context, cells + 1, &large, 1, cells + 2, 3, ROCSHMEM_SIGNAL_ADD,
                                next);
  EXPECT(rocshmem_signal_wait_until(cells + 2, ROCSHMEM_CMP_NE, 0) == 3);
  EXPECT(cells[0] == large && cells[1] == large);
  rocshmem_ctx_destroy(context);
  rocshmem_barrier_all();
  EXPECT(rocshmem_uint64_atomic_fetch_add(cells, 1, next) == large);
  EXPECT(rocshmem_ulong_g(cells, next) == large + 1);
  EXPECT(static_cast<uint64_t*>(rocshmem_ptr(cells, next))[1] == large);
  uint64_t wanted[] = {large, 3};
  rocshmem_ulong_wait_until_all_vector(cells + 1, 2, nullptr, ROCSHMEM_CMP_EQ, wanted);
}

void collectives() {
  int* source = zeroed<int>(pes);
  int* dest = zeroed<int>(4);
  long* psync = zeroed<long>(ROCSHMEM_BCAST_SYNC_SIZE);
  const rocshmem_ctx_t context = ROCSHMEM_CTX_DEFAULT;
  for (int i = 0; i < pes; ++i) source[i] = me + i + 1;
  rocshmem_ctx_int_broadcast(context, world, dest, source, 1, 1);
  rocshmem_ctx_int_broadcast(context, dest + 1, source, 1, 2, 0, 0, pes, psync);
  EXPECT(dest[0] == (me == 1 ? 0 : 2) && dest[1] == (me == 2 ? 0 : 3));
  EXPECT(rocshmem_ctx_int_max_reduce(context, world, dest + 2, source, 1) == 0 && dest[2] == pes);
  EXPECT(rocshmem_ctx_int_min_reduce_scatter(context, world, dest + 3, source, 1) == 0);
  EXPECT(dest[3] == me + 1);
}

/// The barrier completes a put, and PEs outside the team go straight on.
void team_barrier() {
  int* cell = zeroed<int>(1);
  rocshmem_team_t evens = world;
  EXPECT(split(world, 0, 2, 2, &evens) == 0);
  if (me == 0) rocshmem_int_p(cell, 7, 2);
  rocshmem_barrier(evens);
  EXPECT(*cell == (me == 2 ? 7 : 0));
  rocshmem_team_sync(evens);
}

void old_spelling() {
  roc_shmem_init();
  EXPECT(roc_shmem_n_pes() == 3);
  auto* cells = static_cast<int*>(roc_shmem_malloc(2 * sizeof(int)));
  roc_shmem_int_p(cells, 5, (roc_shmem_my_pe() + 1) % 3);
  roc_shmem_barrier_all();
  EXPECT(roc_shmem_int_test(cells, ROC_SHMEM_CMP_EQ, 5));
  roc_shmem_ctx_int_sum_to_all(ROC_SHMEM_CTX_DEFAULT, ROC_SHMEM_TEAM_WORLD, cells + 1, cells, 1);
  EXPECT(cells[1] == 15);
  roc_shmem_free(cells);
  roc_shmem_finalize();
}

void return_values() {
  rocshmem_team_t team = world;
  EXPECT(split(ROCSHMEM_TEAM_INVALID, 0, 1, 1, &team) == 0 && team == ROCSHMEM_TEAM_INVALID);
  rocshmem_team_destroy(world);
  rocshmem_team_destroy(ROCSHMEM_TEAM_SHARED);
  EXPECT(rocshmem_team_n_pes(world) == pes && rocshmem_team_my_pe(team) == -1);
  int major = 0, minor = 0;
  rocshmem_info_get_version(&major, &minor);
  EXPECT(major == 1 && minor == 4);
  char local[16];
  EXPECT(rocshmem_buffer_register(local, 16) == 0 && rocshmem_buffer_register(local + 8, 4) != 0);
  EXPECT(rocshmem_buffer_unregister(local) == 0 && rocshmem_buffer_unregister(local) != 0);
}

/// Unlike OpenSHMEM's, these are barriers.
void empty_requests() {
  int* cells = zeroed<int>(2);
  rocshmem_int_p(cells, 1, next);
  EXPECT(rocshmem_malloc(0) == nullptr && cells[0] == 1);
  rocshmem_int_p(cells + 1, 1, next);
  rocshmem_free(nullptr);
  EXPECT(cells[1] == 1);
}

void limits() {
  int teams = 0, contexts = 0, blocks = 0;
  rocshmem_team_t team;
  rocshmem_ctx_t context;
  while (split(world, 0, 1, pes, &team) == 0) ++teams;
  while (rocshmem_ctx_create(0, &context) == 0) ++contexts;
  while (rocshmem_malloc(1 << 20) != nullptr) ++blocks;
  EXPECT(team == ROCSHMEM_TEAM_INVALID && context == ROCSHMEM_CTX_INVALID);
  if (me == 0) printf("%d teams, %d contexts, %d MiB\n", teams, contexts, blocks);
}

void unportable() {
  static int global;
  auto* signal = zeroed<uint64_t>(1);
  rocshmem_team_t team;
  for (int round = 0; round < 2; ++round) {
    EXPECT(split(world, pes - 1, -1, pes, &team) == 0 && rocshmem_team_my_pe(team) == pes - 1 - me);
    rocshmem_int_atomic_inc(&global, next);  // @unportable
    rocshmem_putmem_signal(nullptr, nullptr, 0, signal, 1, ROCSHMEM_SIGNAL_ADD, next);
    rocshmem_init();
    rocshmem_finalize();
  }
  EXPECT(global == 2 && *signal == 2);
}

void refused_context() {
  rocshmem_ctx_t context;
  while (rocshmem_ctx_create(0, &context) == 0) continue;
  rocshmem_ctx_int_p(context, zeroed<int>(1), 1, 0);  // @refused_context
}

void foreign_signal() {
  auto* cells = zeroed<uint64_t>(2);
  rocshmem_ulong_put_signal(cells, cells, 1, cells + 1, 1, 10, next);  // @foreign_signal
}

void foreign_comparison() {
  rocshmem_int_wait_until(zeroed<int>(1), 6, 0);  // @foreign_comparison
}

void negative_count() {
  int* cell = zeroed<int>(1);
  rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, world, cell, cell, -1);  // @negative_count
}

void before_init() {
  find_place();
  const int early = me;
  start();
  EXPECT(me == early && pes == 3);
  rocshmem_finalize();
}

/// Even and odd ranks form two jobs, each numbered backwards.
template <class Init>
void in_two_jobs(const Init& init) {
  MPI_Init(nullptr, nullptr);
  int rank = 0, size = 0;
  MPI_Comm half;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  MPI_Comm_rank(half, &rank);
  MPI_Comm_size(half, &size);
  init(half, rank, size);
  find_place();
  EXPECT(me == rank && pes == size);
  for (int round = 0; round < pes; ++round) ring();
  rocshmem_finalize();
  MPI_Finalize();
}

void on_communicator() {
  in_two_jobs([](MPI_Comm half, int, int) { rocshmem_init(half); });
}

void by_attributes() {
  in_two_jobs([](MPI_Comm half, int, int) {
    rocshmem_init_attr_t attributes{};
    attributes.mpi_comm = &half;
    EXPECT(rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attributes) == ROCSHMEM_SUCCESS);
  });
}

void by_unique_id() {
  in_two_jobs([](MPI_Comm half, int rank, int size) {
    rocshmem_uniqueid_t id;
    rocshmem_init_attr_t attributes;
    if (rank == 0) EXPECT(rocshmem_get_uniqueid(&id) == ROCSHMEM_SUCCESS);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, half);
    EXPECT(rocshmem_set_attr_uniqueid_args(rank, size, &id, &attributes) == ROCSHMEM_SUCCESS);
    EXPECT(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attributes) == ROCSHMEM_SUCCESS);
  });
}

}  // namespace

int main(int argc, char** argv) {
  JOB(transfers);
  JOB(collectives);
  JOB(team_barrier);
  JOB(return_values);
  JOB(empty_requests);
  JOB(limits);
  JOB(unportable);
  JOB(refused_context);
  JOB(foreign_signal);
  JOB(foreign_comparison);
  JOB(negative_count);
  SCENARIO(old_spelling);
  SCENARIO(before_init);
  SCENARIO(on_communicator);
  SCENARIO(by_attributes);
  SCENARIO(by_unique_id);
  return no_scenario(argc, argv);
}
