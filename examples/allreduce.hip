// An all-reduce among the GPUs of one node, with no library: each process opens its peers' buffers
// through IPC handles, and a graph repeats the steps. MPI only carries the handles.
//
//   shmemlab-hipcc -fsanitize=shmem allreduce.hip -o allreduce && shmemlab check -n 8 ./allreduce
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdio>

constexpr int most_ranks = 8;
constexpr int blocks = 2;
constexpr int threads = 128;
constexpr int length = 3000;
constexpr int rounds = 4;

/// What a rank shows its peers.
struct Shared {
  unsigned arrivals[blocks][most_ranks];  ///< How many meetings each peer's block has come to.
  int values[length];
};

struct Team {
  Shared* of[most_ranks];
  int rank;
  int size;
};

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(error));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/// A barrier of the blocks that have this number on all ranks. A graph's arguments are the same in
/// every launch, so the count of meetings lives in memory.
__device__ void meet(const Team& team) {
  unsigned* seen = team.of[team.rank]->arrivals[blockIdx.x];
  const unsigned meeting = seen[team.rank] + 1;
  __syncthreads();
  if (const int peer = static_cast<int>(threadIdx.x); peer < team.size) {
    __hip_atomic_store(&team.of[peer]->arrivals[blockIdx.x][team.rank], meeting, __ATOMIC_RELEASE,
                       __HIP_MEMORY_SCOPE_SYSTEM);
    while (__hip_atomic_load(&seen[peer], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) < meeting) {
    }
  }
  __syncthreads();
}

__global__ void all_reduce(Team team, int* sums) {
  meet(team);  // Every rank's values are in place.
  for (unsigned i = blockIdx.x * threads + threadIdx.x; i < length; i += blocks * threads) {
    int sum = 0;
    for (int peer = 0; peer < team.size; ++peer) sum += team.of[peer]->values[i];
    sums[i] = sum;
  }
  // Without this a rank's next round can overwrite values that a peer still reads. Try `check`.
  meet(team);
}

Team open_team(Shared* own) {
  Team team{};
  MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &team.size);
  hipIpcMemHandle_t handle;
  hipIpcMemHandle_t handles[most_ranks];
  check(team.size <= most_ranks ? hipIpcGetMemHandle(&handle, own) : hipErrorInvalidValue);
  MPI_Allgather(&handle, sizeof handle, MPI_BYTE, handles, sizeof handle, MPI_BYTE, MPI_COMM_WORLD);
  for (int peer = 0; peer < team.size; ++peer) {
    void* mapped = own;
    if (peer != team.rank)
      check(hipIpcOpenMemHandle(&mapped, handles[peer], hipIpcMemLazyEnablePeerAccess));
    team.of[peer] = static_cast<Shared*>(mapped);
  }
  return team;
}

void close_team(const Team& team) {
  for (int peer = 0; peer < team.size; ++peer) {
    if (peer != team.rank) check(hipIpcCloseMemHandle(team.of[peer]));
  }
  MPI_Barrier(MPI_COMM_WORLD);  // An owner may free its buffer only when no peer has it open.
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int devices = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  check(hipGetDeviceCount(&devices));
  check(hipSetDevice(rank % devices));

  Shared* own = nullptr;
  int* sums = nullptr;
  int* host = nullptr;
  constexpr size_t bytes = length * sizeof(int);
  // Peers' stores must be seen while a kernel runs, so the buffer is not cached.
  check(
      hipExtMallocWithFlags(reinterpret_cast<void**>(&own), sizeof *own, hipDeviceMallocUncached));
  check(hipMalloc(&sums, bytes));
  check(hipHostMalloc(&host, bytes));
  check(hipMemset(own, 0, sizeof *own));
  check(hipDeviceSynchronize());
  const Team team = open_team(own);

  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t round = nullptr;
  check(hipStreamCreate(&stream));
  check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  check(hipMemcpyAsync(own->values, host, bytes, hipMemcpyHostToDevice, stream));
  all_reduce<<<blocks, threads, 0, stream>>>(team, sums);
  check(hipMemcpyAsync(host, sums, bytes, hipMemcpyDeviceToHost, stream));
  check(hipStreamEndCapture(stream, &graph));
  check(hipGraphInstantiate(&round, graph, nullptr, nullptr, 0));

  bool right = true;
  for (int number = 1; number <= rounds; ++number) {
    for (int i = 0; i < length; ++i) host[i] = number * i + rank;
    check(hipGraphLaunch(round, stream));
    check(hipStreamSynchronize(stream));
    for (int i = 0; i < length; ++i)
      right = right && host[i] == team.size * number * i + team.size * (team.size - 1) / 2;
  }
  if (rank == 0 || !right)
    std::printf("all-reduce on %d ranks: the sums are %s\n", team.size, right ? "right" : "WRONG");

  check(hipGraphExecDestroy(round));
  check(hipGraphDestroy(graph));
  check(hipStreamDestroy(stream));
  close_team(team);
  check(hipFree(own));
  check(hipFree(sums));
  check(hipHostFree(host));
  MPI_Finalize();
  return right ? 0 : 1;
}
