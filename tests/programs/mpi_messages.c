/* Correct programs that send and receive. */
#include "mpi_world.h"

enum { large = 50000 };

static int count_in(const MPI_Status* status, MPI_Datatype type) {
  int count = -1;
  MPI_Get_count(status, type, &count);
  return count;
}

static void ring(void) {
  static int out[large];
  static int in[large + 1];
  for (int count = 1; count <= large; count += large - 1) {
    MPI_Status status;
    out[count - 1] = me + count;
    MPI_Sendrecv(out, count, MPI_INT, next_pe(), 7, in, large + 1, MPI_INT, previous_pe(),
                 MPI_ANY_TAG, WORLD, &status);
    EXPECT(in[count - 1] == previous_pe() + count && in[count] == 0);
    EXPECT(status.MPI_SOURCE == previous_pe() && status.MPI_TAG == 7);
    EXPECT(count_in(&status, MPI_INT) == count);
    EXPECT(count_in(&status, MPI_DOUBLE) == (count == 1 ? MPI_UNDEFINED : large / 2));
    MPI_Sendrecv_replace(out, count, MPI_INT, previous_pe(), 0, next_pe(), 0, WORLD, &status);
    EXPECT(out[count - 1] == next_pe() + count);
  }
}

static void send_modes(void) {
  static char room[4 * (sizeof(int) + MPI_BSEND_OVERHEAD)];
  int got[8];
  MPI_Request requests[12];
  MPI_Buffer_attach(room, sizeof room);
  for (int i = 0; i < 8; ++i) MPI_Irecv(&got[i], 1, MPI_INT, previous_pe(), i, WORLD, &requests[i]);
  MPI_Barrier(WORLD);
  MPI_Send(&me, 1, MPI_INT, next_pe(), 7, WORLD);
  MPI_Ssend(&me, 1, MPI_INT, next_pe(), 6, WORLD);
  MPI_Bsend(&me, 1, MPI_INT, next_pe(), 5, WORLD);
  MPI_Rsend(&me, 1, MPI_INT, next_pe(), 4, WORLD);
  MPI_Isend(&me, 1, MPI_INT, next_pe(), 3, WORLD, &requests[8]);
  MPI_Issend(&me, 1, MPI_INT, next_pe(), 2, WORLD, &requests[9]);
  MPI_Ibsend(&me, 1, MPI_INT, next_pe(), 1, WORLD, &requests[10]);
  MPI_Irsend(&me, 1, MPI_INT, next_pe(), 0, WORLD, &requests[11]);
  MPI_Status statuses[12];
  MPI_Waitall(12, requests, statuses);
  for (int i = 0; i < 8; ++i) EXPECT(got[i] == previous_pe() && statuses[i].MPI_TAG == i);
  for (int i = 0; i < 12; ++i) EXPECT(requests[i] == MPI_REQUEST_NULL);
  void* address = NULL;
  int bytes = 0;
  MPI_Buffer_detach(&address, &bytes);
  EXPECT(address == room && bytes == sizeof room);
}

static void no_overtaking(void) {
  enum { each = 20 };
  if (me != 0) {
    for (int i = 0; i < each; ++i) MPI_Send(&i, 1, MPI_INT, 0, i % 3, WORLD);
    return;
  }
  int seen[max_pes] = {0};
  for (int i = 0; i < each * (pes - 1); ++i) {
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    EXPECT(value == seen[status.MPI_SOURCE]++ && status.MPI_TAG == value % 3);
  }
}

static void receives_match_in_order(void) {
  int got[3];
  MPI_Request requests[3];
  MPI_Irecv(&got[0], 1, MPI_INT, previous_pe(), MPI_ANY_TAG, WORLD, &requests[0]);
  MPI_Irecv(&got[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
  MPI_Irecv(&got[2], 1, MPI_INT, previous_pe(), 0, WORLD, &requests[2]);
  for (int i = 0; i < 3; ++i) MPI_Send(&i, 1, MPI_INT, next_pe(), 0, WORLD);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  EXPECT(got[0] == 0 && got[1] == 1 && got[2] == 2);
}

static void tags_and_communicators_separate(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Send("a", 1, MPI_CHAR, next_pe(), 1, WORLD);
  MPI_Send("b", 1, MPI_CHAR, next_pe(), 2, WORLD);
  MPI_Send("c", 1, MPI_CHAR, next_pe(), 1, copy);
  char got[4] = "";
  MPI_Recv(&got[0], 1, MPI_CHAR, previous_pe(), 1, copy, MPI_STATUS_IGNORE);
  MPI_Recv(&got[1], 1, MPI_CHAR, previous_pe(), 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(&got[2], 1, MPI_CHAR, previous_pe(), 1, WORLD, MPI_STATUS_IGNORE);
  EXPECT(strcmp(got, "cba") == 0);
  MPI_Comm_free(&copy);
}

/* All messages are there before the first receive, so only the choice orders them. */
static void any_source(void) {
  if (me != 0) MPI_Send(&me, 1, MPI_INT, 0, 0, WORLD);
  MPI_Barrier(WORLD);
  if (me != 0) return;
  for (int i = 1; i < pes; ++i) {
    int sender = 0;
    MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    printf("%d", sender);
  }
  puts("");
}

static void probes(void) {
  char text[max_pes] = "";
  if (me != 0) MPI_Send(text, me, MPI_CHAR, 0, me, WORLD);
  for (int i = 1; me == 0 && i < pes; ++i) {
    MPI_Status probed;
    MPI_Status received;
    int found = 0;
    if (i % 2 == 0) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &probed);
    while (i % 2 != 0 && !found) MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &probed);
    EXPECT(count_in(&probed, MPI_CHAR) == probed.MPI_SOURCE);
    MPI_Recv(text, max_pes, MPI_CHAR, MPI_ANY_SOURCE, probed.MPI_TAG, WORLD, &received);
    EXPECT(received.MPI_SOURCE == probed.MPI_SOURCE);
  }
}

/* Each returns how many requests it completed, or MPI_UNDEFINED if none is active. */
static int complete_by(int method, MPI_Request* requests, int* indices, MPI_Status* statuses) {
  int count = 1;
  if (method == 0) MPI_Waitany(pes, requests, indices, statuses);
  if (method == 1) MPI_Testany(pes, requests, indices, &count, statuses);
  if (method == 2) MPI_Waitsome(pes, requests, &count, indices, statuses);
  if (method == 3) MPI_Testsome(pes, requests, &count, indices, statuses);
  return method < 2 && count == 1 && indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : count;
}

static void any_and_some(void) {
  for (int method = 0; method < 4; ++method) {
    int got[max_pes];
    int indices[max_pes];
    MPI_Request requests[max_pes];
    MPI_Status statuses[max_pes];
    for (int pe = 0; pe < pes; ++pe) MPI_Irecv(&got[pe], 1, MPI_INT, pe, 0, WORLD, &requests[pe]);
    for (int pe = 0; pe < pes; ++pe) MPI_Send(&me, 1, MPI_INT, pe, 0, WORLD);
    int total = 0;
    for (int count = 0; count != MPI_UNDEFINED;) {
      for (int i = 0; i < count; ++i, ++total) {
        EXPECT(got[indices[i]] == indices[i] && statuses[i].MPI_SOURCE == indices[i]);
      }
      count = complete_by(method, requests, indices, statuses);
    }
    EXPECT(total == pes);
  }
}

static void tests(void) {
  int got = -1;
  int done = 1;
  MPI_Request requests[2];
  MPI_Issend(&me, 1, MPI_INT, next_pe(), 0, WORLD, &requests[0]);
  MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
  EXPECT(!done);
  MPI_Barrier(WORLD);
  MPI_Irecv(&got, 1, MPI_INT, previous_pe(), 0, WORLD, &requests[1]);
  while (!done) MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE);
  EXPECT(got == previous_pe() && requests[1] != MPI_REQUEST_NULL);
  for (done = 0; !done;) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
  EXPECT(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
}

static void persistent(void) {
  int out = 0;
  int in = 0;
  MPI_Request requests[2];
  MPI_Recv_init(&in, 1, MPI_INT, previous_pe(), 0, WORLD, &requests[0]);
  MPI_Ssend_init(&out, 1, MPI_INT, next_pe(), 0, WORLD, &requests[1]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  for (int round = 0; round < 3; ++round) {
    out = me + round;
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(in == previous_pe() + round);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void cancelled_and_freed(void) {
  int got = -1;
  int cancelled = 0;
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled && got == -1);
  MPI_Irecv(&got, 1, MPI_INT, previous_pe(), 0, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Barrier(WORLD);
  MPI_Isend(&me, 1, MPI_INT, next_pe(), 0, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Sendrecv(NULL, 0, MPI_INT, next_pe(), 1, NULL, 0, MPI_INT, previous_pe(), 1, WORLD, &status);
  EXPECT(got == previous_pe());
}

static void no_peer(void) {
  int value = 5;
  MPI_Status status;
  MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  EXPECT(value == 5 && status.MPI_SOURCE == MPI_PROC_NULL && count_in(&status, MPI_INT) == 0);
}

static void fan_in(void) {
  if (me != 0) MPI_Ssend(&me, 1, MPI_INT, 0, 0, WORLD);
  long sum = 0;
  for (int pe = 1; me == 0 && pe < pes; ++pe) {
    int value = 0;
    MPI_Recv(&value, 1, MPI_INT, pe < pes / 2 ? pe : MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    sum += value;
  }
  EXPECT(me != 0 || sum == (long)pes * (pes - 1) / 2);
}

int main(int argc, char** argv) {
  MPI_SCENARIO(ring);
  MPI_SCENARIO(send_modes);
  MPI_SCENARIO(no_overtaking);
  MPI_SCENARIO(receives_match_in_order);
  MPI_SCENARIO(tags_and_communicators_separate);
  MPI_SCENARIO(any_source);
  MPI_SCENARIO(probes);
  MPI_SCENARIO(any_and_some);
  MPI_SCENARIO(tests);
  MPI_SCENARIO(persistent);
  MPI_SCENARIO(cancelled_and_freed);
  MPI_SCENARIO(no_peer);
  MPI_SCENARIO(fan_in);
  return no_scenario(argc, argv);
}
