/* Streams and events. A gate holds a stream until the host opens it. */
#include <shmem.h>
#include <unistd.h>

#include "tests/programs/hip_runtime.h"

static int* add_gate(hipStream_t stream) {
  int* gate = pinned_ints(1);                                                  /* @gate_word */
  OK(hipStreamWaitValue32(stream, gate, 1, hipStreamWaitValueEq, UINT32_MAX)); /* @gate */
  return gate;
}

static void open_gate(void* gate) { *(volatile int*)gate = 1; }

static int* add_mark(hipStream_t stream) {
  int* mark = pinned_ints(1);
  OK(hipStreamWriteValue32(stream, mark, 1, 0));
  return mark;
}

/* Gives all streams the time to do what they can. */
static int settled(const int* word) {
  usleep(1000);
  return *word;
}

static void null_stream(void) {
  hipStream_t blocking = new_stream(hipStreamDefault);
  hipStream_t apart = new_stream(hipStreamNonBlocking);
  int* gate = add_gate(blocking);
  const int* sibling = add_mark(new_stream(hipStreamDefault));
  const int* in_null = add_mark(NULL);
  const int* in_thread = add_mark(hipStreamPerThread);
  const int* in_apart = add_mark(apart);
  EXPECT(settled(sibling) && *in_apart && !*in_null && !*in_thread);
  EXPECT(hipStreamQuery(NULL) == hipErrorNotReady && hipGetLastError() == hipSuccess);
  open_gate(gate);
  OK(hipStreamSynchronize(hipStreamPerThread));
  EXPECT(*in_null && *in_thread);

  gate = add_gate(apart);
  OK(hipStreamSynchronize(NULL));
  int copy = 0;
  OK(hipMemcpy(&copy, in_null, sizeof copy, hipMemcpyDefault));
  const int* last = add_mark(apart);
  OK(hipStreamDestroy(apart));
  FAILS(hipErrorInvalidHandle, hipStreamDestroy(NULL));
  open_gate(gate);
  OK(hipDeviceSynchronize());
  EXPECT(copy && *last);
}

static void default_stream(void) {
  add_gate(new_stream(hipStreamDefault));
  puts(settled(add_mark(NULL)) ? "ran" : "held");
}

static void waiting_calls(void) {
  hipStream_t apart = new_stream(hipStreamNonBlocking);
  int* block = device_ints(2);
  int* other = device_ints(2);
  int host = 5;

  int* gate = add_gate(NULL);
  OK(hipMemset(block, 1, 8));
  OK(hipMemcpy(other, block, 4, hipMemcpyDeviceToDevice));
  OK(hipMemcpyAsync(other + 1, &host, 4, hipMemcpyHostToDevice, NULL));
  host = 6;
  EXPECT(settled(block) == 0);
  open_gate(gate);
  OK(hipMemcpyAsync(&host, other + 1, 4, hipMemcpyDeviceToHost, NULL));
  EXPECT(host == 5 && other[0] == 0x01010101);

  const int* mark = add_mark(NULL);
  OK(hipMemset(block + 1, 0, 4));
  EXPECT(*mark);
  mark = add_mark(apart);
  OK(hipFree(block));
  EXPECT(*mark);
}

static void late_copy(void) {
  int* source = pinned_ints(1);
  int* block = device_ints(1);
  OK(hipMemcpyAsync(block, source, 4, hipMemcpyHostToDevice, NULL));
  *source = 2;
  OK(hipDeviceSynchronize());
  EXPECT(*block == 2);
}

static void say(void* word) { fputs(word, stdout); }

static void report(hipStream_t stream, hipError_t status, void* expected) {
  EXPECT(stream == expected && status == hipSuccess);
  say("c");
}

static void callbacks(void) {
  hipStream_t first = new_stream(hipStreamDefault);
  OK(hipLaunchHostFunc(first, say, "a"));
  OK(hipLaunchHostFunc(new_stream(hipStreamDefault), say, "b"));
  OK(hipStreamAddCallback(first, report, first, 0));
  OK(hipDeviceSynchronize());
}

static void sleep_a_second(void* unused) {
  (void)unused;
  sleep(1);
}

static void events(void) {
  hipStream_t first = new_stream(hipStreamNonBlocking);
  hipStream_t second = new_stream(hipStreamNonBlocking);
  hipEvent_t start = NULL;
  hipEvent_t stop = NULL;
  float elapsed = 0;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventSynchronize(start));
  FAILS(hipErrorInvalidHandle, hipEventElapsedTime(&elapsed, start, stop));

  int* gate = add_gate(first);
  OK(hipEventRecord(start, first));
  OK(hipLaunchHostFunc(first, sleep_a_second, NULL));
  OK(hipEventRecord(stop, first));
  OK(hipStreamWaitEvent(second, start, 0));
  const int* mark = add_mark(second);
  EXPECT(!settled(mark) && hipEventElapsedTime(&elapsed, start, stop) == hipErrorNotReady);
  open_gate(gate);
  while (hipEventQuery(stop) == hipErrorNotReady) {
  }
  OK(hipEventElapsedTime(&elapsed, start, stop));
  EXPECT(*mark && elapsed >= 1000 && elapsed < 1010);

  OK(hipEventRecord(start, first));
  OK(hipEventRecord(stop, first));
  OK(hipEventSynchronize(stop));
  OK(hipEventElapsedTime(&elapsed, start, stop));
  EXPECT(elapsed > 0);

  /* A wait is for the record before it, whatever becomes of the event. */
  gate = add_gate(first);
  OK(hipEventRecord(start, first));
  OK(hipStreamWaitEvent(second, start, 0));
  OK(hipEventRecord(start, NULL));
  OK(hipEventDestroy(start));
  mark = add_mark(second);
  EXPECT(!settled(mark));
  open_gate(gate);
  EXPECT(settled(mark));
  FAILS(hipErrorInvalidHandle, hipEventQuery(start));
}

static void long_queue(void) {
  int* word = device_ints(1);
  int* gate = add_gate(NULL);
  hipStream_t opener = new_stream(hipStreamNonBlocking);
  OK(hipLaunchHostFunc(opener, sleep_a_second, NULL));
  OK(hipLaunchHostFunc(opener, open_gate, gate));
  for (int i = 1; i <= 20000; ++i) OK(hipStreamWriteValue32(NULL, word, i, 0));
  EXPECT(*gate);
  OK(hipDeviceSynchronize());
  EXPECT(*word == 20000);
}

static void put_to_peer(void* signal) { shmem_int_p(signal, 1, 1 - shmem_my_pe()); }

static void crossed_waits(void) {
  shmem_init();
  int* signal = shmem_calloc(1, sizeof(int));
  OK(hipStreamWaitValue32(new_stream(0), signal, 1, hipStreamWaitValueGte, UINT32_MAX));
  OK(hipLaunchHostFunc(new_stream(0), put_to_peer, signal));
  OK(hipDeviceSynchronize()); /* @crossed_waits */
  shmem_finalize();
}

static void exit_while_busy(void) { add_gate(NULL); }

static void stuck_free(void) {
  add_gate(new_stream(hipStreamNonBlocking));
  OK(hipFree(device_ints(1))); /* @stuck_free */
}

static void stuck_query(void) {
  add_gate(NULL);
  while (hipStreamQuery(NULL) != hipSuccess) { /* @stuck_query */
  }
}

static void stuck_copy(void) {
  const int* flag = device_ints(1);
  int seen = 0;
  while (!seen) OK(hipMemcpy(&seen, flag, 4, hipMemcpyDeviceToHost)); /* @stuck_copy */
}

int main(int argc, char** argv) {
  SCENARIO(null_stream);
  SCENARIO(default_stream);
  SCENARIO(waiting_calls);
  SCENARIO(late_copy);
  SCENARIO(callbacks);
  SCENARIO(events);
  SCENARIO(long_queue);
  SCENARIO(crossed_waits);
  SCENARIO(exit_while_busy);
  SCENARIO(stuck_free);
  SCENARIO(stuck_query);
  SCENARIO(stuck_copy);
  return no_scenario(argc, argv);
}
