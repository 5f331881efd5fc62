/* Programs that break MPI's rules, or never end. */
#include "mpi_world.h"

static int data[40000];
static int result[max_pes];

static void before_init(void) { MPI_Barrier(WORLD); /* @before_init */ }

static void after_finalize(void) {
  start_mpi();
  MPI_Finalize();     /* @finalize */
  MPI_Barrier(WORLD); /* @after_finalize */
}

static void second_init(void) { MPI_Init(NULL, NULL); /* @second_init */ }

static void bad_dest(void) { MPI_Send(data, 1, MPI_INT, pes, 0, WORLD); /* @bad_dest */ }

static void bad_root(void) { MPI_Bcast(data, 1, MPI_INT, -1, WORLD); /* @bad_root */ }

static void bad_count(void) { MPI_Send(data, -3, MPI_INT, 0, 0, WORLD); /* @bad_count */ }

static void bad_tag(void) { MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD); /* @bad_tag */ }

static void null_buffer(void) {
  MPI_Allreduce(data, NULL, 1, MPI_INT, MPI_SUM, WORLD); /* @null_buffer */
}

static void misplaced_in_place(void) {
  MPI_Reduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, 0, WORLD); /* @misplaced_in_place */
}

static void null_communicator(void) { MPI_Barrier(MPI_COMM_NULL); /* @null_communicator */ }

static void wild_communicator(void) { MPI_Barrier((MPI_Comm)data); /* @wild_communicator */ }

static void freed_communicator(void) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm copy = comm;
  MPI_Comm_free(&comm); /* @free */
  MPI_Barrier(copy);    /* @freed_communicator */
}

static void freed_world(void) {
  MPI_Comm comm = WORLD;
  MPI_Comm_free(&comm); /* @freed_world */
}

static void request_twice(void) {
  MPI_Request requests[2];
  MPI_Ibarrier(WORLD, &requests[0]);
  requests[1] = requests[0];
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* @request_twice */
}

static void uncommitted_type(void) {
  MPI_Datatype type;
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Bcast(data, 1, type, 0, WORLD); /* @uncommitted_type */
}

static void huge_type(void) {
  MPI_Datatype type = MPI_DOUBLE;
  for (;;) MPI_Type_contiguous(2000000000, type, &type); /* @huge_type */
}

static void wrong_operator(void) {
  MPI_Allreduce(data, result, 1, MPI_FLOAT, MPI_BAND, WORLD); /* @wrong_operator */
}

static void unattached_buffer(void) {
  MPI_Bsend(data, 2, MPI_INT, 0, 0, WORLD); /* @unattached_buffer */
}

static void total_as_count(void) {
  MPI_Allgather(data, 1, MPI_INT, result, pes, MPI_INT, WORLD); /* @total_as_count */
}

static void unsupported(void) {
  MPI_Win window;
  MPI_Win_create(data, 4, 1, MPI_INFO_NULL, WORLD, &window); /* @unsupported */
}

static void truncation(void) {
  if (me == 0) MPI_Send(data, 3, MPI_INT, 1, 0, WORLD);                      /* @long_send */
  if (me == 1) MPI_Recv(result, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* @truncation */
}

static void other_kind(void) {
  if (me == 0) MPI_Barrier(WORLD);                    /* @other_kind */
  if (me != 0) MPI_Bcast(data, 1, MPI_INT, 1, WORLD); /* @broadcast */
}

static void other_root(void) { MPI_Bcast(data, 1, MPI_INT, me, WORLD); /* @other_root */ }

static void other_size(void) { MPI_Bcast(data, 1 + me, MPI_INT, 0, WORLD); /* @other_size */ }

static void other_operator(void) {
  MPI_Reduce(data, result, 1, MPI_INT, me ? MPI_MIN : MPI_MAX, 0, WORLD); /* @other_operator */
}

static void other_type(void) {
  MPI_Scan(data, result, 1, me ? MPI_INT : MPI_FLOAT, MPI_SUM, WORLD); /* @other_type */
}

static void other_piece(void) {
  const int counts[] = {1, 2};
  MPI_Gatherv(data, 1, MPI_INT, result, counts, counts, MPI_INT, 0, WORLD); /* @other_piece */
}

static void other_group(void) {
  MPI_Group group;
  MPI_Comm comm;
  MPI_Comm_group(WORLD, &group);
  MPI_Comm_create(WORLD, me == 0 ? group : MPI_GROUP_EMPTY, &comm); /* @other_group */
}

static void skipped_collective(void) {
  if (me == 1) MPI_Reduce(data, NULL, 1, MPI_INT, MPI_SUM, 0, WORLD); /* @skipped_collective */
}

static void wrong_tag(void) {
  if (me == 0) MPI_Send(data, 1, MPI_INT, 1, 4, WORLD);
  if (me == 1) MPI_Recv(data, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE); /* @wrong_tag */
}

static void head_to_head(void) {
  MPI_Send(data, 40000, MPI_INT, next_pe(), 0, WORLD); /* @head_to_head */
  MPI_Recv(data, 40000, MPI_INT, previous_pe(), 0, WORLD, MPI_STATUS_IGNORE);
}

static void flood(void) {
  while (me == 0) MPI_Send(data, 10000, MPI_INT, 1, 0, WORLD); /* @flood */
}

static void absent_member(void) {
  if (me == 2) exit(0);
  MPI_Barrier(WORLD); /* @absent_member */
}

static void endless_test(void) {
  MPI_Request request;
  MPI_Irecv(data, 1, MPI_INT, 0, 9, WORLD, &request);                      /* @unmatched_receive */
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* @endless_test */
}

static void endless_probe(void) {
  for (int found = 0; !found;) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE); /* @endless_probe */
  }
}

static void early_ready_send(void) {
  MPI_Rsend(data, 1, MPI_INT, me, 0, WORLD); /* @early_ready_send */
  MPI_Recv(data, 1, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
}

static void aborts(void) {
  if (me == 1) MPI_Abort(WORLD, 17);
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  SCENARIO(before_init);
  SCENARIO(after_finalize);
  MPI_SCENARIO(second_init);
  MPI_SCENARIO(bad_dest);
  MPI_SCENARIO(bad_root);
  MPI_SCENARIO(bad_count);
  MPI_SCENARIO(bad_tag);
  MPI_SCENARIO(null_buffer);
  MPI_SCENARIO(misplaced_in_place);
  MPI_SCENARIO(null_communicator);
  MPI_SCENARIO(wild_communicator);
  MPI_SCENARIO(freed_communicator);
  MPI_SCENARIO(freed_world);
  MPI_SCENARIO(request_twice);
  MPI_SCENARIO(uncommitted_type);
  MPI_SCENARIO(huge_type);
  MPI_SCENARIO(wrong_operator);
  MPI_SCENARIO(unattached_buffer);
  MPI_SCENARIO(total_as_count);
  MPI_SCENARIO(unsupported);
  MPI_SCENARIO(truncation);
  MPI_SCENARIO(other_kind);
  MPI_SCENARIO(other_root);
  MPI_SCENARIO(other_size);
  MPI_SCENARIO(other_operator);
  MPI_SCENARIO(other_type);
  MPI_SCENARIO(other_piece);
  MPI_SCENARIO(other_group);
  MPI_SCENARIO(skipped_collective);
  MPI_SCENARIO(wrong_tag);
  MPI_SCENARIO(head_to_head);
  MPI_SCENARIO(flood);
  MPI_SCENARIO(absent_member);
  MPI_SCENARIO(endless_test);
  MPI_SCENARIO(endless_probe);
  MPI_SCENARIO(early_ready_send);
  MPI_SCENARIO(aborts);
  return no_scenario(argc, argv);
}
