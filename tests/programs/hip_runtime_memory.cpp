// Allocations, copies, sets and symbols.
#include <sys/resource.h>

#include <rocshmem/rocshmem.hpp>

#include "tests/programs/hip_runtime.h"

using namespace rocshmem;

// To the runtime, a `__device__` variable is a global like these.
int table[4];
int after_table = 5;

namespace {

constexpr size_t gib = size_t{1} << 30U;

size_t free_bytes() {
  size_t bytes = 0;
  OK(hipMemGetInfo(&bytes, nullptr));
  return bytes;
}

hipMemoryType type_of(const void* pointer) {
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void limit() {
  const size_t total = free_bytes();
  char* most = nullptr;
  char* more = nullptr;
  OK(hipMalloc(&most, total - gib));
  OK(hipMemset(most, 0, total - gib));
  most[total - gib - 1] = 1;
  EXPECT(free_bytes() == gib);
  FAILS(hipErrorOutOfMemory, hipMalloc(&more, gib + 1));
  FAILS(hipErrorOutOfMemory, hipMalloc(&more, SIZE_MAX));
  OK(hipMalloc(&more, gib));
  OK(hipMemcpy(most, more, gib / 8, hipMemcpyDeviceToDevice));
  rusage usage{};
  EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 200 * 1024);
  OK(hipFree(most));
  OK(hipFree(more));
  EXPECT(free_bytes() == total);
}

void many_blocks() {
  int* last = nullptr;
  for (int i = 0; i < 70'000; ++i) {
    last = device_ints(1 + (i % 100));
    EXPECT(reinterpret_cast<uintptr_t>(last) % 256 == 0);
  }
  printf("%p\n", static_cast<void*>(last));
}

void one_each() {
  int* word = device_ints(1);
  OK(hipMemsetD32Async(word, 7, 1));
  OK(hipDeviceSynchronize());
  EXPECT(*word == 7);
}

void mistakes() {
  unsigned flags = 0;
  void* reserved = nullptr;
  hipMemPool_t pool = nullptr;
  hipMemPoolProps properties{.allocType = hipMemAllocationTypePinned,
                             .location = {hipMemLocationTypeDevice, -1}};
  FAILS(hipErrorInvalidValue, hipMemPoolCreate(&pool, &properties));
  properties.location.id = 0;
  OK(hipMemPoolCreate(&pool, &properties));
  OK(hipMemPoolDestroy(pool));
  FAILS(hipErrorInvalidValue, hipMemPoolDestroy(pool));
  FAILS(hipErrorInvalidValue, hipHostRegister(table, sizeof table, 0x10));
  FAILS(hipErrorInvalidValue, hipHostRegister(&flags, size_t{1} << 50U, 0));
  FAILS(hipErrorInvalidValue, hipExtMallocWithFlags(&reserved, 16, hipMallocSignalMemory));
  FAILS(hipErrorInvalidValue,
        hipMemRangeGetAttribute(&flags, sizeof flags, hipMemRangeAttributeReadMostly,
                                pinned_ints(1), 1));
  FAILS(hipErrorInvalidValue, hipStreamGetFlags(nullptr, &flags));
  FAILS(hipErrorOutOfMemory, hipMemAddressReserve(&reserved, 100, 0, nullptr, 0));
  int host[8] = {};
  int* block = device_ints(4);
  FAILS(hipErrorInvalidValue, hipMemcpy(block, host, 17, hipMemcpyHostToDevice));
  FAILS(hipErrorInvalidValue, hipMemcpyAsync(host, block + 1, 16, hipMemcpyDeviceToHost));
  FAILS(hipErrorInvalidValue, hipMemcpy(host, block + 4, 4, hipMemcpyDefault));
  FAILS(hipErrorInvalidValue, hipMemcpy(nullptr, block, 4, hipMemcpyDefault));
  FAILS(hipErrorInvalidValue, hipMemcpy(host, host + 4, 4, hipMemcpyHostToDevice));
  FAILS(hipErrorInvalidValue, hipMemsetD32(block, 0, SIZE_MAX / 2));
  FAILS(hipErrorInvalidValue, hipMemset(host, 0, 4));
  FAILS(hipErrorInvalidPitchValue, hipMemcpy2D(block, 2, host, 4, 4, 2, hipMemcpyDefault));
  FAILS(hipErrorInvalidValue, hipMemcpy2D(block, 16, host, 4, 4, 2, hipMemcpyDefault));
  FAILS(hipErrorInvalidValue, hipFree(block + 1));
  FAILS(hipErrorInvalidValue, hipFree(host));
  FAILS(hipErrorInvalidValue, hipHostFree(block));
  OK(hipFree(block));
  int* next = device_ints(4);
  FAILS(hipErrorInvalidValue, hipFree(block));
  FAILS(hipErrorInvalidValue, hipMemcpy(block, next, 4, hipMemcpyDefault));
  OK(hipFree(nullptr));
  OK(hipMemcpy(nullptr, nullptr, 0, hipMemcpyDefault));
  OK(hipMalloc(&block, 0));
  EXPECT(block == nullptr);
}

void kinds() {
  int host[8] = {};
  int* managed = nullptr;
  OK(hipMallocManaged(&managed, 64));
  OK(hipMemPrefetchAsync(managed, 64, hipCpuDeviceId));
  FAILS(hipErrorInvalidValue, hipMemAdvise(managed, 65, hipMemAdviseSetReadMostly, 0));
  EXPECT(type_of(managed + 1) == hipMemoryTypeManaged);
  EXPECT(type_of(device_ints(2) + 1) == hipMemoryTypeDevice);
  EXPECT(type_of(pinned_ints(1)) == hipMemoryTypeHost);
  EXPECT(type_of(host) == hipMemoryTypeUnregistered);

  OK(hipHostRegister(host + 2, 16, hipHostRegisterMapped));
  FAILS(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(host, 12, 0));
  FAILS(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(host + 5, 8, 0));
  int* mapped = nullptr;
  OK(hipHostGetDevicePointer(&mapped, host + 3, 0));
  OK(hipMemsetD32Async(mapped, 9, 1));
  OK(hipHostUnregister(host + 2));
  EXPECT(host[3] == 9);
  FAILS(hipErrorHostMemoryNotRegistered, hipHostUnregister(host + 2));

  void* base = nullptr;
  size_t bytes = 0;
  OK(hipMemGetAddressRange(&base, &bytes, managed + 3));
  EXPECT(base == managed && bytes == 64);
}

void boxes() {
  char* plane = nullptr;
  size_t pitch = 0;
  OK(hipMallocPitch(&plane, &pitch, 3, 2));
  OK(hipMemcpy2D(plane, pitch, "abcdef", 3, 3, 2, hipMemcpyHostToDevice));
  OK(hipMemset2DAsync(plane + 1, pitch, '-', 1, 2));
  char text[] = "........";
  OK(hipMemcpy2D(text, 4, plane, pitch, 3, 2, hipMemcpyDeviceToHost));
  EXPECT(pitch == 256 && strcmp(text, "a-c.d-f.") == 0);

  hipMemcpy3DParms corner{};
  OK(hipMalloc3D(&corner.srcPtr, {4, 3, 2}));
  OK(hipMemset3D(corner.srcPtr, 'x', {4, 3, 2}));
  static_cast<char*>(corner.srcPtr.ptr)[(5 * corner.srcPtr.pitch) + 3] = 'y';
  corner.srcPos = {2, 1, 0};
  corner.dstPtr = make_hipPitchedPtr(text, 2, 2, 2);
  corner.extent = {2, 2, 2};
  corner.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&corner));
  EXPECT(strcmp(text, "xxxxxxxy") == 0);

  int* words = device_ints(6);
  OK(hipMemsetD32(words, -2, 5));
  OK(hipMemsetD16(words, 0x0102, 2));
  EXPECT(words[0] == 0x01020102 && words[1] == -2 && words[4] == -2 && words[5] == 0);
}

void symbols() {
  const int values[] = {1, 2, 3, 4, 5};
  int back = 0;
  OK(hipMemcpyToSymbol(table, values, 8, 8));
  OK(hipMemcpyFromSymbol(&back, table, 4, 12));
  EXPECT(back == 2 && table[2] == 1);
  FAILS(hipErrorInvalidValue, hipMemcpyToSymbol(table, values, sizeof values));
  FAILS(hipErrorInvalidValue, hipMemcpyFromSymbol(&back, table, 4, 13));
  FAILS(hipErrorInvalidSymbol, hipMemcpyToSymbol(back, values, 4));
  FAILS(hipErrorInvalidMemcpyDirection,
        hipMemcpyToSymbol(table, values, 4, 0, hipMemcpyDeviceToHost));
  EXPECT(after_table == 5);

  void* address = nullptr;
  size_t bytes = 0;
  OK(hipGetSymbolAddress(&address, table));
  OK(hipGetSymbolSize(&bytes, table));
  EXPECT(address == table && bytes == sizeof table && type_of(address) == hipMemoryTypeDevice);
}

void pools() {
  hipStream_t stream = new_stream(hipStreamNonBlocking);
  int* result = pinned_ints(3);
  const size_t most = free_bytes();
  for (int i = 0; i < 3; ++i) {
    int* block = nullptr;
    OK(hipMallocAsync(&block, most, stream));
    OK(hipMemsetD32Async(block, i + 1, 1, stream));
    OK(hipMemcpyAsync(result + i, block, 4, hipMemcpyDeviceToHost, stream));
    OK(hipFreeAsync(block, stream));
    FAILS(hipErrorInvalidValue, hipFreeAsync(block, stream));
  }
  OK(hipStreamSynchronize(stream));
  EXPECT(result[0] == 1 && result[1] == 2 && result[2] == 3);

  hipMemPool_t pool = nullptr;
  uint64_t high = 0;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemHigh, &high));
  EXPECT(high == most);
  FAILS(hipErrorInvalidValue, hipMemPoolDestroy(pool));
}

void pool_reuse() {
  hipStream_t stream = new_stream(hipStreamNonBlocking);
  hipMemPool_t pool = nullptr;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  const auto reserved = [&] {
    uint64_t bytes = 0;
    OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrReservedMemCurrent, &bytes));
    return bytes;
  };
  int* gate = pinned_ints(1);
  int* first = nullptr;
  int* elsewhere = nullptr;
  int* again = nullptr;
  OK(hipStreamWaitValue32(stream, gate, 1, hipStreamWaitValueEq));
  OK(hipMallocAsync(&first, 100, stream));
  OK(hipFreeAsync(first, stream));
  OK(hipMallocAsync(&elsewhere, 100, new_stream(hipStreamNonBlocking)));
  OK(hipMallocAsync(&again, 100, stream));
  EXPECT(elsewhere != first && reserved() == 200);
  puts(again == first ? "reused" : "fresh");
  OK(hipMemsetD32Async(again, 7, 1, stream));
  OK(hipStreamWriteValue32(nullptr, gate, 1, 0));
  OK(hipStreamSynchronize(stream));
  EXPECT(*again == 7);

  uint64_t threshold = 150;
  OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
  OK(hipFreeAsync(again, stream));
  OK(hipFreeAsync(elsewhere, stream));
  EXPECT(reserved() == 200);
  OK(hipStreamSynchronize(stream));
  EXPECT(reserved() == 100);
  OK(hipMemPoolTrimTo(pool, 0));
  EXPECT(reserved() == 0);
}

void attributes() {
  const auto id_of = [](void* pointer) {
    uint64_t id = 0;
    OK(hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, pointer));
    return id;
  };
  int* block = device_ints(2);
  EXPECT(id_of(block) == id_of(block + 1) && id_of(block) != id_of(device_ints(2)));

  bool answers[2] = {true, true};
  OK(hipPointerGetAttribute(answers, HIP_POINTER_ATTRIBUTE_IS_MANAGED, block));
  EXPECT(!answers[0] && answers[1]);
  unsigned numbers[3] = {9, 9, 9};
  hipPointer_attribute asked[] = {HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  HIP_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* places[] = {numbers, numbers + 1};
  OK(hipDrvPointerGetAttributes(2, asked, places, block));
  EXPECT(numbers[0] == hipMemoryTypeDevice && numbers[1] == 8 && numbers[2] == 9);
  OK(hipDrvPointerGetAttributes(2, asked, places, answers));
  EXPECT(numbers[0] == hipMemoryTypeUnregistered && numbers[1] == 0);
  FAILS(hipErrorInvalidValue, hipMemAdvise(block, 1, hipMemAdviseSetReadMostly, 0));

  // With this attribute, a set waits even where it could return early.
  const unsigned syncs = 1;
  OK(hipPointerSetAttribute(&syncs, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, block));
  OK(hipMemsetD32Async(block, 1, 2));
  OK(hipMemsetD32(block, 2, 1));
  EXPECT(block[0] == 2 && block[1] == 1);

  unsigned flags = 0;
  int active = 0;
  OK(hipDevicePrimaryCtxGetState(0, &flags, &active));
  EXPECT(active == 1);
  OK(hipDevicePrimaryCtxGetState(1, &flags, &active));
  EXPECT(active == 0);
}

void symmetric() {
  const size_t before = free_bytes();
  rocshmem_init();
  EXPECT(free_bytes() == before - gib);
  auto* block = static_cast<int*>(rocshmem_malloc(8));
  EXPECT(type_of(block + 1) == hipMemoryTypeDevice);
  FAILS(hipErrorInvalidValue, hipFree(block));
  OK(hipMemset(block, 0, 8));
  rocshmem_barrier_all();
  const int one = 1;
  OK(hipMemcpy(rocshmem_ptr(block, 1 - rocshmem_my_pe()), &one, 4, hipMemcpyHostToDevice));
  rocshmem_int_wait_until(block, ROCSHMEM_CMP_EQ, 1);
  rocshmem_finalize();
}

void symmetric_overrun() {
  rocshmem_init();
  OK(hipMemset(rocshmem_malloc(8), 0, 12));  // @symmetric_overrun
}

void advice() {
  constexpr size_t page = 4096;
  char* managed = nullptr;
  OK(hipMallocManaged(&managed, 3 * page));
  const auto attribute = [&](hipMemRangeAttribute which, size_t first, size_t bytes) {
    int value = 99;
    OK(hipMemRangeGetAttribute(&value, sizeof value, which, managed + first, bytes));
    return value;
  };
  OK(hipMemAdvise(managed + 1, page, hipMemAdviseSetReadMostly, 0));
  OK(hipMemAdvise(managed + page, 2 * page, hipMemAdviseSetPreferredLocation, 3));
  OK(hipMemPrefetchAsync(managed + (2 * page), 1, hipCpuDeviceId));
  EXPECT(attribute(hipMemRangeAttributeReadMostly, 0, 2 * page) == 1);
  EXPECT(attribute(hipMemRangeAttributeReadMostly, 0, (2 * page) + 1) == 0);
  EXPECT(attribute(hipMemRangeAttributePreferredLocation, page, 2 * page) == 3);
  EXPECT(attribute(hipMemRangeAttributePreferredLocation, page - 1, 2) == hipInvalidDeviceId);
  EXPECT(attribute(hipMemRangeAttributeLastPrefetchLocation, (3 * page) - 1, 1) == hipCpuDeviceId);

  OK(hipMemAdvise(managed, 3 * page, hipMemAdviseSetAccessedBy, 1));
  OK(hipMemAdvise(managed, 3 * page, hipMemAdviseSetAccessedBy, 2));
  OK(hipMemAdvise(managed + 10, 1, hipMemAdviseUnsetAccessedBy, 1));
  int devices[2] = {};
  OK(hipMemRangeGetAttribute(devices, sizeof devices, hipMemRangeAttributeAccessedBy, managed,
                             3 * page));
  EXPECT(devices[0] == 2 && devices[1] == hipInvalidDeviceId);
  FAILS(hipErrorInvalidValue, hipMemRangeGetAttribute(devices, sizeof devices,
                                                      hipMemRangeAttributeReadMostly, managed, 1));

  OK(hipHostRegister(table, sizeof table, 0));
  OK(hipMemAdvise(table, sizeof table, hipMemAdviseSetReadMostly, 0));
  OK(hipHostUnregister(table));
  OK(hipHostRegister(table, sizeof table, 0));
  OK(hipMemRangeGetAttribute(devices, sizeof(int), hipMemRangeAttributeReadMostly, table, 1));
  EXPECT(devices[0] == 0);
}

void driver_copies() {
  const int rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
  int* device = device_ints(8);
  const hip_Memcpy2D in{.srcXInBytes = sizeof(int),
                        .srcMemoryType = hipMemoryTypeHost,
                        .srcHost = rows,
                        .srcPitch = sizeof rows[0],
                        .dstY = 1,
                        .dstMemoryType = hipMemoryTypeDevice,
                        .dstDevice = device,
                        .WidthInBytes = 2 * sizeof(int),
                        .Height = 2};
  decltype(&hipMemcpyParam2D) copy = nullptr;
  OK(hipGetProcAddress("hipMemcpyParam2D", reinterpret_cast<void**>(&copy), HIP_VERSION, 0));
  OK(copy(&in));
  FAILS(hipErrorInvalidValue,
        hipGetProcAddress("malloc", reinterpret_cast<void**>(&copy), HIP_VERSION, 0));

  int planes[2][2] = {};
  HIP_MEMCPY3D out{.srcZ = 1,
                   .srcMemoryType = hipMemoryTypeDevice,
                   .srcDevice = device,
                   .dstMemoryType = hipMemoryTypeHost,
                   .dstHost = planes,
                   .WidthInBytes = sizeof planes[0],
                   .Height = 1,
                   .Depth = 2};
  hipGraph_t graph = nullptr;
  hipGraphNode_t node = nullptr;
  OK(hipGraphCreate(&graph, 0));
  OK(hipDrvGraphAddMemcpyNode(&node, graph, nullptr, 0, &out, nullptr));
  out = {};
  OK(hipDrvGraphMemcpyNodeGetParams(node, &out));
  OK(hipDrvMemcpy3D(&out));
  EXPECT(planes[0][0] == 2 && planes[0][1] == 3 && planes[1][0] == 5 && planes[1][1] == 6);
}

void unregistered_source() {
  rocshmem_init();
  rocshmem_putmem(rocshmem_malloc(4), device_ints(1), 4, 0);
  rocshmem_finalize();
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(limit);
  SCENARIO(many_blocks);
  SCENARIO(one_each);
  SCENARIO(mistakes);
  SCENARIO(kinds);
  SCENARIO(boxes);
  SCENARIO(advice);
  SCENARIO(driver_copies);
  SCENARIO(symbols);
  SCENARIO(pools);
  SCENARIO(pool_reuse);
  SCENARIO(attributes);
  SCENARIO(symmetric);
  SCENARIO(symmetric_overrun);
  SCENARIO(unregistered_source);
  return no_scenario(argc, argv);
}
