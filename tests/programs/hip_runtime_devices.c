/* Devices and errors, from C. */
#include <pthread.h>

#include "tests/programs/hip_runtime.h"

static int attribute(hipDeviceAttribute_t which) {
  int value = -1;
  OK(hipDeviceGetAttribute(&value, which, 0));
  return value;
}

static void describe(void) {
  hipDeviceProp_t card;
  OK(hipGetDeviceProperties(&card, 0));
  EXPECT(attribute(hipDeviceAttributeWarpSize) == card.warpSize);
  EXPECT(attribute(hipDeviceAttributeMultiprocessorCount) == card.multiProcessorCount);
  EXPECT(attribute(hipDeviceAttributeMaxThreadsPerBlock) == 1024);
  EXPECT(attribute(hipDeviceAttributeImageSupport) == 0);
  printf("%s %d.%d wave %d, %d units, %zu GiB\n", card.gcnArchName, card.major, card.minor,
         card.warpSize, card.multiProcessorCount, card.totalGlobalMem >> 30);
}

static void choosing(void) {
  const char* local_rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  EXPECT(local_rank != NULL);
  const int rank = atoi(local_rank);
  int count = 0;
  int device = -1;
  OK(hipGetDeviceCount(&count));
  EXPECT(count >= 8 && count > rank);
  OK(hipSetDevice(rank));
  FAILS(hipErrorInvalidDevice, hipSetDevice(count));
  FAILS(hipErrorInvalidDevice, hipSetDevice(-1));
  OK(hipGetDevice(&device));
  EXPECT(device == rank);

  char id[16];
  OK(hipDeviceGetPCIBusId(id, sizeof id, count - 1));
  OK(hipDeviceGetByPCIBusId(&device, id));
  EXPECT(device == count - 1);
  OK(hipDeviceGetName(id, 4, 0));
  EXPECT(strcmp(id, "AMD") == 0);

  const int peer = (rank + 1) % count;
  FAILS(hipErrorPeerAccessNotEnabled, hipDeviceDisablePeerAccess(peer));
  OK(hipDeviceEnablePeerAccess(peer, 0));
  FAILS(hipErrorPeerAccessAlreadyEnabled, hipDeviceEnablePeerAccess(peer, 0));

  unsigned* flush = NULL;
  OK(hipDeviceGetAttribute((int*)&flush, hipDeviceAttributeHdpMemFlushCntl, rank));
  *(volatile unsigned*)flush = 1;
  FAILS(hipErrorInvalidValue,
        hipDeviceGetAttribute(&count, hipDeviceAttributeCudaCompatibleEnd, 0));
}

static void* other_thread(void* unused) {
  int device = -1;
  OK(hipPeekAtLastError());
  OK(hipGetDevice(&device));
  EXPECT(device == 0);
  return unused;
}

static void errors(void) {
  OK(hipGetLastError());
  EXPECT(hipGetDeviceCount(NULL) == hipErrorInvalidValue);
  OK(hipSetDevice(3));
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, other_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
  EXPECT(hipPeekAtLastError() == hipErrorInvalidValue);
  EXPECT(hipGetLastError() == hipErrorInvalidValue);
  OK(hipGetLastError());
  EXPECT(strcmp(hipGetErrorName(hipErrorMemoryAllocation), "hipErrorOutOfMemory") == 0);
  EXPECT(strcmp(hipGetErrorString(hipErrorInvalidValue), "invalid argument") == 0);
  /* NOLINTNEXTLINE(*CastOutOfRange) */
  EXPECT(strcmp(hipGetErrorName((hipError_t)77), "hipErrorUnknown") == 0);
}

static void reset(void) {
  size_t room = 0;
  size_t total = 0;
  int* memory = device_ints(1000);
  hipStream_t stream = new_stream(hipStreamNonBlocking);
  OK(hipMemsetAsync(memory, 1, 4000, stream));
  OK(hipSetDevice(1));
  int* elsewhere = device_ints(1);
  OK(hipSetDevice(0));
  OK(hipDeviceReset());
  OK(hipMemGetInfo(&room, &total));
  EXPECT(room == total);
  FAILS(hipErrorInvalidValue, hipFree(memory));
  OK(hipFree(elsewhere));
}

static void texture(void) {
  hipDestroyTextureObject(NULL); /* @texture */
  puts("went on");
}

int main(int argc, char** argv) {
  SCENARIO(describe);
  SCENARIO(choosing);
  SCENARIO(errors);
  SCENARIO(reset);
  SCENARIO(texture);
  return no_scenario(argc, argv);
}
