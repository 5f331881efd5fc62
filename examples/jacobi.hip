// Heat spreads through a plate whose top edge is hot. The PEs form a 2-D grid of teams, each with
// one tile, and their kernels exchange the tiles' edges. Each PE checks its tile against a serial
// run.
//
//   shmemlab-hipcc -O2 jacobi.hip -o jacobi && shmemlab run -n 8 ./jacobi
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <rocshmem/rocshmem.hpp>
#include <utility>
#include <vector>

using namespace rocshmem;

constexpr int side = 16;
constexpr int steps = 100;
constexpr double hot = 100;

// Opposite directions differ in their lowest bit.
enum Direction { north, south, west, east, directions };

struct Tile {
  double at[side][side];
};

struct Halos {
  double outgoing[directions][side];
  // A neighbour can be one step ahead, so steps take turns in two buffers.
  double incoming[2][directions][side];
  uint64_t steps_arrived[directions];
};

struct Neighbours {
  int pe[directions];  // -1 at the plate's edge.
};

struct State {
  Tile tiles[2];
  Halos halos;
  int wrong_here;
  int wrong_anywhere;
};

// One block for each direction.
__global__ void exchange(const Tile* tile, Halos* halos, Neighbours neighbours, int step) {
  const unsigned way = blockIdx.x;
  const unsigned i = threadIdx.x;
  if (neighbours.pe[way] < 0) {
    halos->incoming[step % 2][way][i] = way == north ? hot : 0;
    return;
  }
  const int edge = way == north || way == west ? 0 : side - 1;
  halos->outgoing[way][i] = way == north || way == south ? tile->at[edge][i] : tile->at[i][edge];
  __syncthreads();  // A `_wg` put does not wait for the block to fill its source.

  const unsigned opposite = way ^ 1U;
  rocshmem_double_put_signal_wg(halos->incoming[step % 2][opposite], halos->outgoing[way], side,
                                &halos->steps_arrived[opposite], 1, ROCSHMEM_SIGNAL_ADD,
                                neighbours.pe[way]);
  if (i != 0) return;
  rocshmem_quiet();  // A kernel's end completes nothing, and the next signal could overtake this
                     // put.
  rocshmem_uint64_wait_until(&halos->steps_arrived[way], ROCSHMEM_CMP_GT, step);
}

__host__ __device__ double average(double up, double down, double left, double right) {
  return (up + down + left + right) / 4;
}

__global__ void relax(const Tile* old, Tile* next, const Halos* halos, int step) {
  const auto& halo = halos->incoming[step % 2];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  next->at[y][x] = average(
      y > 0 ? old->at[y - 1][x] : halo[north][x], y < side - 1 ? old->at[y + 1][x] : halo[south][x],
      x > 0 ? old->at[y][x - 1] : halo[west][y], x < side - 1 ? old->at[y][x + 1] : halo[east][y]);
}

// The whole plate, with a border of one cell.
std::vector<std::vector<double>> solve_serially(int height, int width) {
  std::vector<std::vector<double>> old(height + 2, std::vector<double>(width + 2));
  old[0].assign(width + 2, hot);
  auto next = old;
  for (int step = 0; step < steps; ++step, std::swap(old, next)) {
    for (int y = 1; y <= height; ++y) {
      for (int x = 1; x <= width; ++x)
        next[y][x] = average(old[y - 1][x], old[y + 1][x], old[y][x - 1], old[y][x + 1]);
    }
  }
  return old;
}

int neighbour(rocshmem_team_t line, int distance) {
  const int rank = rocshmem_team_my_pe(line) + distance;
  if (rank < 0 || rank >= rocshmem_team_n_pes(line)) return -1;
  return rocshmem_team_translate_pe(line, rank, ROCSHMEM_TEAM_WORLD);
}

int main() {
  rocshmem_init();
  const int pes = rocshmem_n_pes();
  int columns = static_cast<int>(std::sqrt(pes));
  while (pes % columns != 0) --columns;
  rocshmem_team_t row{};
  rocshmem_team_t column{};
  if (rocshmem_team_split_2d(ROCSHMEM_TEAM_WORLD, columns, nullptr, 0, &row, nullptr, 0, &column) !=
      0)
    return 1;
  const Neighbours neighbours{
      {neighbour(column, -1), neighbour(column, 1), neighbour(row, -1), neighbour(row, 1)}};

  auto* state = static_cast<State*>(rocshmem_calloc(1, sizeof(State)));
  for (int step = 0; step < steps; ++step) {
    const Tile* old = &state->tiles[step % 2];
    exchange<<<directions, side>>>(old, &state->halos, neighbours, step);
    relax<<<1, dim3(side, side)>>>(old, &state->tiles[(step + 1) % 2], &state->halos, step);
  }
  if (hipDeviceSynchronize() != hipSuccess) return 1;

  // On Instinct cards the host can read the symmetric heap.
  const auto plate = solve_serially(pes / columns * side, columns * side);
  const int top = 1 + (rocshmem_team_my_pe(column) * side);
  const int left = 1 + (rocshmem_team_my_pe(row) * side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x)
      state->wrong_here += state->tiles[steps % 2].at[y][x] != plate[top + y][left + x];
  }
  rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, &state->wrong_anywhere,
                              &state->wrong_here, 1);
  const int wrong = state->wrong_anywhere;
  if (rocshmem_my_pe() == 0) {
    std::printf("Jacobi on %d x %d PEs, %d steps: %d of %d cells differ from a serial run\n",
                pes / columns, columns, steps, wrong, pes * side * side);
  }

  rocshmem_free(state);
  rocshmem_team_destroy(row);
  rocshmem_team_destroy(column);
  rocshmem_finalize();
  return wrong == 0 ? 0 : 1;
}
