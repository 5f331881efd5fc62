// What real programs' hosts do while a kernel waits for another PE. None of it may hold that PE up.

#include <dlfcn.h>
#include <unistd.h>

#include <string>
#include <thread>

#include "gpu.hpp"

constexpr size_t long_bytes = 600000;

/// A token goes once round the ring of PEs, and each kernel waits until it has come by. On the way
/// it uses each kind of operation, so each needs its own PE's proxy and the next one's.
struct Relay {
  uint64_t* token = zeros<uint64_t>();
  long* counter = zeros<long>();
  unsigned char* inbox = zeros<unsigned char>(long_bytes);
  unsigned char* outbox = nullptr;
  long* result = nullptr;
};

__global__ void __launch_bounds__(group_size) pass_token(Relay relay) {
  const bool leads = threadIdx.x == 0;
  for (size_t i = threadIdx.x; i < long_bytes; i += group_size)
    relay.outbox[i] = pattern(my_pe(), i);
  if (leads && my_pe() != 0) rocshmem_signal_wait_until(relay.token, ROCSHMEM_CMP_EQ, 1);
  if (leads) rocshmem_long_atomic_fetch_add(relay.counter, 7, neighbour(1));
  if (leads) *relay.result = rocshmem_long_g(relay.counter, neighbour(1));
  __syncthreads();
  rocshmem_putmem_signal_wg(relay.inbox, relay.outbox, long_bytes, relay.token, 1,
                            ROCSHMEM_SIGNAL_ADD, neighbour(1));
  if (leads) rocshmem_signal_wait_until(relay.token, ROCSHMEM_CMP_EQ, 1);
  if (leads) rocshmem_quiet();
}

/// PE 0 starts late, so the others' hosts are inside `idiom` before any kernel can end.
template <class Idiom>
void behind_waiting_kernel(Idiom idiom) {
  Relay relay;
  HIP(hipMalloc(&relay.outbox, long_bytes));
  HIP(hipMalloc(&relay.result, sizeof(long)));
  rocshmem_barrier_all();
  if (me == 0) usleep(30000);
  pass_token<<<1, group_size>>>(relay);
  idiom(relay);
  wait_for_kernels();
  RESULT(download(relay.result, 1)[0], 7);
  const std::vector<unsigned char> arrived = download(relay.inbox, long_bytes);
  EACH(i, long_bytes) RESULT(arrived[i], pattern(previous, i));
  HIP(hipFree(relay.outbox));
  HIP(hipFree(relay.result));
}

static void blocking_copies() {
  behind_waiting_kernel([](const Relay& relay) { RESULT(download(relay.result, 1)[0], 7); });
  behind_waiting_kernel([](const Relay& relay) { RESULT(download(relay.token, 1)[0], 1); });
  const std::vector<char> pageable(3 << 20, 5);
  char* heap = zeros<char>(pageable.size());
  behind_waiting_kernel([&](const Relay& /*relay*/) { upload(heap, pageable); });
  RESULT(download(heap + pageable.size() - 1, 1)[0], 5);
}

static void asynchronous_copies_and_sets() {
  unsigned char* pinned = nullptr;
  HIP(hipHostMalloc(&pinned, long_bytes));
  behind_waiting_kernel([&](const Relay& relay) {
    HIP(hipMemcpyAsync(pinned, relay.inbox, long_bytes, hipMemcpyDeviceToHost, nullptr));
    HIP(hipMemsetAsync(relay.outbox, 0, long_bytes, nullptr));
    HIP(hipMemcpyAsync(relay.outbox, pinned, long_bytes, hipMemcpyHostToDevice, nullptr));
    HIP(hipMemset(relay.outbox, 3, 100));
    HIP(hipStreamSynchronize(nullptr));
    RESULT(pinned[long_bytes - 1], pattern(previous, long_bytes - 1));
  });
  HIP(hipHostFree(pinned));
}

static void frees() {
  void* device = nullptr;
  void* pinned = nullptr;
  HIP(hipMalloc(&device, 4 << 20));
  HIP(hipHostMalloc(&pinned, 4 << 20));
  behind_waiting_kernel([&](const Relay& /*relay*/) { HIP(hipFree(device)); });
  behind_waiting_kernel([&](const Relay& /*relay*/) { HIP(hipHostFree(pinned)); });
}

/// There are more streams than hardware queues, and half of them have the highest priority.
static void events_and_stream_waits() {
  constexpr int count = 20;
  int lowest = 0;
  int highest = 0;
  hipStream_t streams[count];
  hipEvent_t ended = nullptr;
  long* pinned = nullptr;
  HIP(hipDeviceGetStreamPriorityRange(&lowest, &highest));
  EACH(i, count)
  HIP(hipStreamCreateWithPriority(&streams[i], hipStreamNonBlocking, i % 2 ? highest : lowest));
  HIP(hipEventCreate(&ended));
  HIP(hipHostMalloc(&pinned, count * sizeof(long)));
  behind_waiting_kernel([&](const Relay& relay) {
    HIP(hipEventRecord(ended, nullptr));
    EACH(i, count) {
      HIP(hipStreamWaitEvent(streams[i], ended, 0));
      HIP(hipMemcpyAsync(pinned + i, relay.result, sizeof(long), hipMemcpyDefault, streams[i]));
    }
    HIP(hipEventSynchronize(ended));
  });
  EACH(i, count) RESULT(pinned[i], 7);
  for (hipStream_t stream : streams) HIP(hipStreamDestroy(stream));
  HIP(hipEventDestroy(ended));
  HIP(hipHostFree(pinned));
}

/// One thread is stuck in a copy until another has signalled the next PE's kernel.
static void several_threads() {
  int device = 0;
  HIP(hipGetDevice(&device));
  auto* signal = zeros<uint64_t>();
  long* words = zeros<long>(2);
  launch(1, 1, [=] __device__() {
    rocshmem_signal_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
    words[1] = words[0] + 1;
  });
  std::thread sender([=] {
    HIP(hipSetDevice(device));
    usleep(30000);
    const long value = 100 + me;
    rocshmem_long_put_signal(words, &value, 1, signal, 1, ROCSHMEM_SIGNAL_ADD, next);
    rocshmem_quiet();
  });
  RESULT(download(words + 1, 1)[0], 101 + previous);
  sender.join();
}

static void graph_capture() {
  long* word = zeros<long>();
  hipStream_t stream = nullptr;
  HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  const auto add = [=] __device__() {
    rocshmem_long_atomic_add(word, 5, neighbour(1));
    rocshmem_quiet();
  };
  hipGraph_t graph = nullptr;
  hipGraphExec_t runnable = nullptr;
  behind_waiting_kernel([&](const Relay& relay) {
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    kernel_of<<<1, 1, 0, stream>>>(add);
    rocshmem_signal_wait_until(relay.token, ROCSHMEM_CMP_EQ, 1);
    usleep(250000);
    HIP(hipStreamEndCapture(stream, &graph));
  });
  HIP(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  HIP(hipGraphLaunch(runnable, stream));
  HIP(hipStreamSynchronize(stream));
  HIP(hipGraphExecDestroy(runnable));
  HIP(hipGraphDestroy(graph));
  rocshmem_barrier_all();
  RESULT(rocshmem_long_g(word, me), 5);
  HIP(hipStreamDestroy(stream));
}

/// It makes no call, so the library has no thread on the GPU that could help.
__global__ void __launch_bounds__(1024) occupy(const volatile uint64_t* released, int* started) {
  if (threadIdx.x == 0) {
    if (blockIdx.x == 0) *static_cast<volatile int*>(started) = 1;
    __threadfence_system();
    while (*released == 0) continue;
  }
  __syncthreads();
}

static int blocks_that_overfill_the_gpu() {
#ifdef SHMEMLAB_BACKEND_HIP
  int device = 0;
  int units = 0;
  HIP(hipGetDevice(&device));
  HIP(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, device));
  return 3 * units;
#else
  return 2;
#endif
}

/// PE 0's kernel leaves no room for another until all hosts have made their calls. PEs may share
/// one GPU, so only that one launches.
static void full_gpu() {
  auto* released = zeros<uint64_t>();
  auto* signals = zeros<uint64_t>();
  long* counter = zeros<long>();
  auto* source = filled<unsigned char>(long_bytes, [](size_t i) { return pattern(me, i); });
  int* started = nullptr;
  HIP(hipHostMalloc(&started, sizeof(int)));
  *started = 0;
  if (me == 0) {
    occupy<<<blocks_that_overfill_the_gpu(), 1024>>>(released, started);
    while (*static_cast<volatile int*>(started) == 0) usleep(100);
  }
  rocshmem_sync_all();

  const rocshmem_team_t team = split(0, 1, pes);
  auto* inboxes = zeros<unsigned char>(3 * long_bytes);
  rocshmem_putmem_signal(inboxes, source, long_bytes, signals, 1, ROCSHMEM_SIGNAL_ADD, next);
  rocshmem_getmem(inboxes + long_bytes, source, long_bytes, next);
  rocshmem_putmem(inboxes + (2 * long_bytes), source, long_bytes, me);
  rocshmem_long_atomic_fetch_add(counter, me + 1, 0);
  rocshmem_signal_wait_until(signals, ROCSHMEM_CMP_EQ, 1);
  rocshmem_barrier_all();
  RESULT(rocshmem_long_g(counter, 0), pes * (pes + 1) / 2);
  if (me == pes - 1) rocshmem_signal_add(released, 1, 0);
  rocshmem_barrier_all();

  wait_for_kernels();
  const std::vector<unsigned char> arrived = download(inboxes, 3 * long_bytes);
  const int senders[] = {previous, next, me};
  EACH(i, arrived.size()) RESULT(arrived[i], pattern(senders[i / long_bytes], i % long_bytes));
  rocshmem_team_destroy(team);
  HIP(hipHostFree(started));
}

/// The kernels go on adding for as long as the hosts do, and no addition may be lost.
static void atomics_of_hosts_and_kernels() {
  constexpr int by_each_host = 300;
  long* counter = zeros<long>();
  long* made = zeros<long>();
  int* hosts_done = zeros<int>();
  launch(2, 2, [=] __device__() {
    unsigned long long count = 0;
    for (; count < 20000 && !rocshmem_int_test(hosts_done, ROCSHMEM_CMP_NE, 0); ++count)
      rocshmem_long_atomic_fetch_inc(counter, 0);
    atomicAdd(reinterpret_cast<unsigned long long*>(made), count);
  });
  EACH(i, by_each_host) rocshmem_long_atomic_fetch_inc(counter, 0);
  rocshmem_sync_all();
  rocshmem_int_atomic_set(hosts_done, 1, me);
  rocshmem_quiet();
  wait_for_kernels();
  rocshmem_barrier_all();
  long by_kernels = 0;
  EACH(pe, pes) by_kernels += rocshmem_long_g(made, pe);
  RESULT(rocshmem_long_g(counter, 0) - by_kernels, pes * by_each_host);
}

static std::string plugin_path;

static void dlopen_after_init() {
  void* plugin = dlopen(plugin_path.c_str(), RTLD_NOW);
  if (plugin == nullptr) fprintf(stderr, "%s\n", dlerror());
  EXPECT(plugin != nullptr);
  auto* add_to_next = reinterpret_cast<void (*)(long*, long)>(dlsym(plugin, "add_to_next"));
  long* word = zeros<long>();
  add_to_next(word, 10 + me);
  rocshmem_barrier_all();
  RESULT(rocshmem_long_g(word, me), 2 * (10 + previous));
}

/// The first argument is the path of the library that plugin.hip builds.
int main(int argc, char** argv) {
  const scenario all[] = {NAMED(blocking_copies),
                          NAMED(asynchronous_copies_and_sets),
                          NAMED(frees),
                          NAMED(events_and_stream_waits),
                          NAMED(several_threads),
                          NAMED(graph_capture),
                          NAMED(full_gpu),
                          NAMED(atomics_of_hosts_and_kernels),
                          NAMED(dlopen_after_init)};
  EXPECT(argc > 1);
  plugin_path = argv[1];
  rocshmem_init();
  take_place(rocshmem_my_pe(), rocshmem_n_pes());
  run_scenarios(all, sizeof all / sizeof *all, argc - 1, argv + 1, tidy_up);
  rocshmem_finalize();
}
