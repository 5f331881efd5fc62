// Memory and events between processes and devices, and virtual memory. A scenario that has a
// mistake is fixed by a second argument.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <rocshmem/rocshmem.hpp>

#include "tests/programs/hip_runtime.h"

using namespace rocshmem;

namespace {

constexpr size_t page = 4096;
constexpr size_t large = 4 << 20;

bool fixed = false;
int rank = 0;

__global__ void store(int* to, int value) { *to = value; }       // @store
__global__ void load(int* to, const int* from) { *to = *from; }  // @load
__global__ void put(int* to, int value, int pe) {
  rocshmem_int_p(to, value, pe);  // @put
  rocshmem_quiet();
}

/// Zeros that a kernel can poll.
int* flag_memory(size_t count) {
  void* memory = nullptr;
  OK(hipExtMallocWithFlags(&memory, count * sizeof(int), hipDeviceMallocUncached));
  OK(hipMemset(memory, 0, count * sizeof(int)));
  OK(hipDeviceSynchronize());
  return static_cast<int*>(memory);
}

template <int scope>
__global__ void publish(int* words, int value) {
  words[0] = value;
  __hip_atomic_store(words + 1, 1, __ATOMIC_RELEASE, scope);
}

__global__ void consume(int* to, int* words) {
  while (__hip_atomic_load(words + 1, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) == 0) {  // @spin
  }
  *to = words[0];
}

int value_at(const int* address) {
  int value = 0;
  OK(hipMemcpy(&value, address, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

int loaded(const int* from) {
  int* result = pinned_ints(1);
  load<<<1, 1>>>(result, from);
  OK(hipDeviceSynchronize());
  return *result;
}

void meet() {
  OK(hipDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Gives the value to the other of two ranks, and returns theirs.
template <class T>
T swapped(T value) {
  MPI_Sendrecv_replace(&value, sizeof value, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  return value;
}

hipIpcMemHandle_t handle_of(void* memory) {
  hipIpcMemHandle_t handle;
  OK(hipIpcGetMemHandle(&handle, memory));
  return handle;
}

hipError_t open(void** memory, const hipIpcMemHandle_t& handle) {
  return hipIpcOpenMemHandle(memory, handle, hipIpcMemLazyEnablePeerAccess);  // @open
}

int* peer_of(int* own) {
  void* memory = nullptr;
  OK(open(&memory, swapped(handle_of(own))));
  return static_cast<int*>(memory);
}

void handles() {
  int* neighbour = device_ints(1);
  int* own = flag_memory(large / sizeof(int));
  store<<<1, 1>>>(neighbour, 5);
  store<<<1, 1>>>(own + 5000, 10 + rank);
  meet();
  const hipIpcMemHandle_t handle = swapped(handle_of(own));
  int* peer = peer_of(own);
  void* again = nullptr;
  EXPECT(peer != swapped(own) && loaded(peer + 5000) == 11 - rank && value_at(neighbour) == 5);
  OK(open(&again, swapped(handle_of(own + 100))));
  EXPECT(again == peer + 100);
  OK(hipIpcCloseMemHandle(again));

  void* base = nullptr;
  size_t bytes = 0;
  OK(hipMemGetAddressRange(&base, &bytes, peer + 1));
  EXPECT(base == peer && bytes == large);
  FAILS(hipErrorInvalidValue, hipMemset(peer + 1, 0, large));
  FAILS(hipErrorInvalidValue, hipFree(peer));
  FAILS(hipErrorInvalidValue, hipIpcCloseMemHandle(own));
  FAILS(hipErrorInvalidContext, open(&again, handle_of(own)));
  FAILS(hipErrorInvalidValue, open(&again, {}));
  FAILS(hipErrorInvalidValue, hipIpcOpenMemHandle(&again, handle, 0));
  hipIpcMemHandle_t unused;
  FAILS(hipErrorInvalidValue, hipIpcGetMemHandle(&unused, pinned_ints(1)));

  meet();
  OK(hipMemset(own, 0, large));
  meet();
  EXPECT(value_at(peer + 5000) == 0);
  int* result = pinned_ints(1);
  consume<<<1, 1, 0, new_stream(hipStreamNonBlocking)>>>(result, own);
  publish<__HIP_MEMORY_SCOPE_SYSTEM><<<1, 1>>>(peer, 20 + rank);
  OK(hipIpcCloseMemHandle(peer));
  EXPECT(*result == 21 - rank);
  FAILS(hipErrorInvalidValue, hipIpcCloseMemHandle(peer));
  meet();
  OK(hipFree(own));
  meet();
  FAILS(hipErrorInvalidDevicePointer, open(&again, handle));
}

void events() {
  hipEvent_t own = nullptr;
  hipEvent_t peers = nullptr;
  hipIpcEventHandle_t handle;
  OK(hipEventCreate(&own));
  FAILS(hipErrorInvalidConfiguration, hipIpcGetEventHandle(&handle, own));
  OK(hipEventCreateWithFlags(&own, hipEventInterprocess | hipEventDisableTiming));
  OK(hipIpcGetEventHandle(&handle, own));
  FAILS(hipErrorInvalidContext, hipIpcOpenEventHandle(&peers, handle));
  OK(hipIpcOpenEventHandle(&peers, handle = swapped(handle)));
  OK(hipEventQuery(peers));

  int* words = device_ints(3);
  int* theirs = peer_of(words);
  int* gate = pinned_ints(1);
  hipStream_t stream = new_stream(hipStreamNonBlocking);
  for (int round = 1; round <= 3; ++round) {
    OK(hipStreamWaitValue32(stream, gate, round, hipStreamWaitValueEq));
    store<<<1, 1, 0, stream>>>(theirs + round - 1, round);
    OK(hipEventRecord(own, stream));
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(hipEventQuery(peers) == hipErrorNotReady);
    if (round == 1) OK(hipStreamWaitEvent(nullptr, peers));
    MPI_Barrier(MPI_COMM_WORLD);
    __atomic_store_n(gate, round, __ATOMIC_RELEASE);
    if (round == 2) OK(hipEventSynchronize(peers));
    while (round == 3 && hipEventQuery(peers) == hipErrorNotReady) continue;
    EXPECT(value_at(words + round - 1) == round);
    meet();
  }
  OK(hipEventDestroy(own));
  meet();
  OK(hipEventSynchronize(peers));
  OK(hipEventDestroy(peers));
  FAILS(hipErrorInvalidValue, hipIpcOpenEventHandle(&peers, handle));
}

hipMemGenericAllocationHandle_t create(size_t bytes) {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location = {hipMemLocationTypeDevice, 0};
  properties.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
  size_t granularity = 0;
  OK(hipMemGetAllocationGranularity(&granularity, &properties, hipMemAllocationGranularityMinimum));
  hipMemGenericAllocationHandle_t handle = nullptr;
  FAILS(hipErrorInvalidValue, hipMemCreate(&handle, granularity + 1, &properties, 0));
  OK(hipMemCreate(&handle, bytes, &properties, 0));  // @create
  return handle;
}

int* reserved(size_t bytes) {
  void* base = nullptr;
  OK(hipMemAddressReserve(&base, bytes, 0, nullptr, 0));
  return static_cast<int*>(base);
}

void allow(int device, void* base, size_t bytes) {
  const hipMemAccessDesc access{{hipMemLocationTypeDevice, device}, hipMemAccessFlagsProtReadWrite};
  OK(hipMemSetAccess(base, bytes, &access, 1));
}

int* mapped(hipMemGenericAllocationHandle_t handle, size_t bytes) {
  int* base = reserved(bytes);
  OK(hipMemMap(base, bytes, 0, handle, 0));
  allow(0, base, bytes);
  return base;
}

size_t room() {
  size_t bytes = 0;
  size_t total = 0;
  OK(hipMemGetInfo(&bytes, &total));
  return bytes;
}

void virtual_memory() {
  constexpr size_t ints = page / sizeof(int);
  const size_t before = room();
  hipMemGenericAllocationHandle_t first = create(page);
  hipMemGenericAllocationHandle_t second = create(page);
  int* base = reserved(3 * page);
  EXPECT(room() == before - 2 * page);
  OK(hipMemMap(base, page, 0, second, 0));
  OK(hipMemMap(base + ints, page, 0, first, 0));
  FAILS(hipErrorInvalidValue, hipMemMap(base, page, 0, first, 0));
  FAILS(hipErrorInvalidValue, hipMemMap(base + 2 * ints, 2 * page, 0, first, 0));
  FAILS(hipErrorInvalidValue, hipMemset(base, 1, 1));
  allow(0, base, 2 * page);
  OK(hipMemsetD32(base, 7, 2 * ints));
  FAILS(hipErrorInvalidValue, hipMemsetD32(base, 7, 2 * ints + 1));
  unsigned long long flags = 1;
  const hipMemLocation other{hipMemLocationTypeDevice, 1};
  OK(hipMemGetAccess(&flags, &other, base));
  EXPECT(flags == hipMemAccessFlagsProtNone);

  int* alias = mapped(first, page);
  store<<<1, 1>>>(alias, 8);
  EXPECT(loaded(base + ints) == 8 && value_at(alias + 1) == 7 && value_at(base) == 7);
  OK(hipMemRelease(first));
  FAILS(hipErrorInvalidValue, hipMemRelease(first));
  hipMemGenericAllocationHandle_t retained = nullptr;
  OK(hipMemRetainAllocationHandle(&retained, alias + 3));
  EXPECT(retained == first);
  FAILS(hipErrorInvalidValue, hipMemAddressFree(base, 3 * page));
  OK(hipMemUnmap(base, 2 * page));
  OK(hipMemAddressFree(base, 3 * page));
  OK(hipMemUnmap(alias, page));
  EXPECT(room() == before - 2 * page);
  OK(hipMemRelease(retained));
  OK(hipMemRelease(second));
  EXPECT(room() == before);
}

/// Through a socket, as the system requires.
int swapped_descriptor(int descriptor) {
  const int own = socket(AF_UNIX, SOCK_DGRAM, 0);
  struct {
    sockaddr_un name{AF_UNIX, {}};
    socklen_t bytes = sizeof name;
  } address;
  auto* name = reinterpret_cast<sockaddr*>(&address.name);
  EXPECT(bind(own, name, sizeof(sa_family_t)) == 0 && getsockname(own, name, &address.bytes) == 0);
  address = swapped(address);
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{name, address.bytes, &data, 1, control, sizeof control, 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  EXPECT(sendmsg(own, &message, 0) == 1 && close(descriptor) == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT(recvmsg(own, &message, 0) == 1 && close(own) == 0);
  memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return descriptor;
}

void exported() {
  hipMemGenericAllocationHandle_t handle = create(page);
  int* own = mapped(handle, page);
  int descriptor = -1;
  OK(hipMemExportToShareableHandle(&descriptor, handle, hipMemHandleTypePosixFileDescriptor, 0));
  OK(hipMemRelease(handle));
  descriptor = swapped_descriptor(descriptor);
  void* as_pointer = reinterpret_cast<void*>(static_cast<intptr_t>(descriptor));
  OK(hipMemImportFromShareableHandle(&handle, rank == 0 ? &descriptor : as_pointer,
                                     hipMemHandleTypePosixFileDescriptor));
  close(descriptor);
  FAILS(hipErrorInvalidValue,
        hipMemImportFromShareableHandle(&handle, &descriptor, hipMemHandleTypePosixFileDescriptor));
  int* peer = mapped(handle, page);
  store<<<1, 1>>>(peer, 30 + rank);
  if (fixed) meet();
  EXPECT(loaded(own) == 31 - rank || !fixed);
  OK(hipMemUnmap(own, page));
  meet();
  EXPECT(loaded(peer) == 30 + rank);
}

void pooled() {
  const hipMemPoolProps properties{hipMemAllocationTypePinned,
                                   hipMemHandleTypePosixFileDescriptor,
                                   {hipMemLocationTypeDevice, 0}};
  hipMemPool_t pool = nullptr;
  hipMemPool_t imported = nullptr;
  int descriptor = -1;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  FAILS(hipErrorInvalidValue,
        hipMemPoolExportToShareableHandle(&descriptor, pool, properties.handleTypes, 0));
  OK(hipMemPoolCreate(&pool, &properties));
  OK(hipMemPoolExportToShareableHandle(&descriptor, pool, properties.handleTypes, 0));
  descriptor = swapped_descriptor(descriptor);
  OK(hipMemPoolImportFromShareableHandle(&imported, &descriptor, properties.handleTypes, 0));
  close(descriptor);

  int* own = nullptr;
  void* peer = nullptr;
  hipMemPoolPtrExportData data;
  OK(hipMallocFromPoolAsync(&own, sizeof(int), pool, nullptr));  // @pooled
  OK(hipMemPoolExportPointer(&data, own));
  OK(hipStreamSynchronize(nullptr));
  data = swapped(data);
  OK(hipMemPoolImportPointer(&peer, imported, &data));
  store<<<1, 1>>>(static_cast<int*>(peer), 60 + rank);
  if (fixed) meet();
  EXPECT(loaded(own) == 61 - rank || !fixed);
  OK(rank == 0 ? hipFreeAsync(peer, nullptr) : hipFree(peer));
  meet();
  OK(hipFreeAsync(own, nullptr));
  OK(hipMemPoolDestroy(pool));
  meet();
  FAILS(hipErrorInvalidDevicePointer, hipMemPoolImportPointer(&peer, imported, &data));
}

void registered() {
  rocshmem_init();
  int* own = mapped(create(large), large);
  store<<<1, 1>>>(own + 1, 40 + rank);
  meet();
  auto* symmetric = static_cast<int*>(rocshmem_buffer_register_symmetric(own, large));
  EXPECT(symmetric != nullptr && rocshmem_int_g(symmetric + 1, 1 - rank) == 41 - rank);
  put<<<1, 1>>>(symmetric, 50 + rank, 1 - rank);
  if (fixed) meet();
  EXPECT(loaded(own) == 51 - rank || !fixed);
  EXPECT(rocshmem_buffer_unregister_symmetric(own) == ROCSHMEM_ERROR);
  EXPECT(rocshmem_buffer_unregister_symmetric(symmetric) == ROCSHMEM_SUCCESS);

  auto* block = static_cast<int*>(rocshmem_malloc(large));
  OK(hipMemset(block, 1, large));
  OK(hipMemset(block, 0, large));
  EXPECT(value_at(block + 5000) == 0 && value_at(own) == 51 - rank);
  rocshmem_finalize();
}

void all() {
  fixed = true;
  for (auto* scenario : {handles, events, virtual_memory, exported, pooled, registered}) scenario();
}

void not_registered() {
  rocshmem_init();
  int* own = rank == 0 ? mapped(create(page), page) : device_ints(page);
  EXPECT(rocshmem_buffer_register_symmetric(own, page) == nullptr);
  rocshmem_finalize();
}

void other_node() {
  hipIpcMemHandle_t handle = handle_of(device_ints(1));
  MPI_Bcast(&handle, sizeof handle, MPI_BYTE, 0, MPI_COMM_WORLD);
  void* memory = nullptr;
  printf("%d %s\n", rank, hipGetErrorName(open(&memory, handle)));
  meet();
}

void race() {
  int* own = nullptr;
  OK(hipMalloc(&own, 64));  // @allocation
  int* peer = peer_of(own);
  if (rank == 1) store<<<1, 1>>>(peer + 2, 1);
  if (fixed) meet();
  if (rank == 0) loaded(own + 2);
  meet();
}

void stale_read() {
  int* own = device_ints(1);
  int* peer = peer_of(own);
  if (rank == 1) store<<<1, 1>>>(peer, 1);
  fixed ? meet() : static_cast<void>(MPI_Barrier(MPI_COMM_WORLD));
  EXPECT(rank == 1 || loaded(own) == 1);
  meet();
}

void narrow_scope() {
  int* own = flag_memory(2);
  int* peer = peer_of(own);
  if (rank == 0) consume<<<1, 1>>>(pinned_ints(1), own);
  if (rank == 1 && fixed) publish<__HIP_MEMORY_SCOPE_SYSTEM><<<1, 1>>>(peer, 1);
  if (rank == 1 && !fixed) publish<__HIP_MEMORY_SCOPE_AGENT><<<1, 1>>>(peer, 1);
  meet();
}

__global__ void take_flag(int* flag, bool from_system) {
  while ((from_system ? atomicCAS_system(flag, 1, 2) : atomicCAS(flag, 1, 2)) == 0) {
  }
}

void narrow_swap() {
  int* own = flag_memory(2);
  int* peer = peer_of(own);
  if (rank == 0) publish<__HIP_MEMORY_SCOPE_SYSTEM><<<1, 1>>>(peer, 1);
  if (rank == 1) take_flag<<<1, 1>>>(own + 1, fixed);
  meet();
}

void hang() {
  int* peer = peer_of(device_ints(2));
  if (rank == 0) consume<<<1, 1>>>(pinned_ints(1), peer);
  meet();
}

void raw_pointer() {
  int* own = device_ints(1);
  int* peer = peer_of(own);
  int* raw = swapped(own);
  if (rank == 0) loaded(fixed ? peer : raw);
  meet();
}

void raw_copy() {
  int* raw = swapped(device_ints(1));
  if (rank == 0) value_at(raw);
  meet();
}

void after_close() {
  int* peer = peer_of(device_ints(1));
  OK(hipIpcCloseMemHandle(peer));  // @close
  if (rank == 0) loaded(peer);
  meet();
}

void early_free() {
  int* own = device_ints(1);
  int* peer = peer_of(own);
  store<<<1, 1>>>(own, 6);
  meet();
  if (rank == 0) OK(hipFree(own));  // @early_free
  meet();
  EXPECT(value_at(peer) == 6);
}

void free_after_exit() {
  int* own = device_ints(1);
  peer_of(own);
  meet();
  MPI_Finalize();
  if (rank == 1) exit(0);
  sleep(1);
  OK(hipFree(own));
  exit(0);
}

void peer_access() {
  int* on_first = device_ints(1);
  int* virtual_on_first = mapped(create(page), page);
  OK(hipSetDevice(1));
  int* on_second = device_ints(1);
  OK(hipMemcpyPeer(on_second, 1, on_first, 0, sizeof(int)));
  if (rank == 0) {
    OK(hipDeviceEnablePeerAccess(0, 0));
    loaded(on_first);
    if (!fixed) OK(hipDeviceDisablePeerAccess(0));
    loaded(on_first);
  }
  allow(1, virtual_on_first, page);
  loaded(virtual_on_first);
}

void pool_access() {
  int* pooled = nullptr;
  hipMemPool_t pool = nullptr;
  OK(hipMallocAsync(&pooled, sizeof(int), nullptr));
  OK(hipDeviceGetMemPool(&pool, 0));
  OK(hipDeviceSynchronize());
  hipMemAccessDesc access{{hipMemLocationTypeDevice, fixed ? 1 : 2},
                          hipMemAccessFlagsProtReadWrite};
  OK(hipMemPoolSetAccess(pool, &access, 1));
  access.location.id = 1;
  OK(hipMemPoolGetAccess(&access.flags, pool, &access.location));
  EXPECT(access.flags == (fixed ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtNone));
  OK(hipSetDevice(1));
  loaded(pooled);
}

/// One graph has a kernel for each of two devices.
void graph_of_devices() {
  int* results = pinned_ints(2);
  int* words[2];
  hipStream_t streams[2];
  hipEvent_t events[2];
  for (const int device : {1, 0}) {
    OK(hipSetDevice(device));
    words[device] = flag_memory(1);
    streams[device] = new_stream(hipStreamNonBlocking);
    OK(hipEventCreate(&events[device]));
  }
  OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    load<<<1, 1, 0, streams[device]>>>(results + device, words[fixed ? device : 0]);
    OK(hipEventRecord(events[device], streams[device]));
    OK(hipStreamWaitEvent(streams[1 - device], events[device]));
  }
  hipGraph_t graph = nullptr;
  hipGraphExec_t exec = nullptr;
  OK(hipStreamEndCapture(streams[0], &graph));
  OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
  OK(hipGraphLaunch(exec, streams[0]));
  OK(hipStreamSynchronize(streams[0]));
}

void no_access() {
  int* on_first = mapped(create(page), page);
  if (fixed) allow(1, on_first, page);
  OK(hipSetDevice(1));
  loaded(on_first);
}

int run(int argc, char** argv) {
  SCENARIO(all);
  SCENARIO(exported);
  SCENARIO(pooled);
  SCENARIO(registered);
  SCENARIO(not_registered);
  SCENARIO(other_node);
  SCENARIO(race);
  SCENARIO(stale_read);
  SCENARIO(narrow_scope);
  SCENARIO(narrow_swap);
  SCENARIO(hang);
  SCENARIO(raw_pointer);
  SCENARIO(raw_copy);
  SCENARIO(after_close);
  SCENARIO(early_free);
  SCENARIO(free_after_exit);
  SCENARIO(peer_access);
  SCENARIO(pool_access);
  SCENARIO(graph_of_devices);
  SCENARIO(no_access);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fixed = argc > 2;
  const int status = run(argc, argv);
  MPI_Finalize();
  return status;
}
