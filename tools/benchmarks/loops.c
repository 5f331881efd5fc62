// Loops over arrays, of the kind that the argument names. It is built with and without OpenSHMEM,
// so that `check` and ThreadSanitizer see the same loops.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITHOUT_SHMEM
static void shmem_init(void) {}
static void shmem_barrier_all(void) {}
static void shmem_finalize(void) {}
#else
#include <shmem.h>
#endif

enum { side = 512, cells = side * side, sweeps = 200 };

struct Particle {
  double place[3];
  double speed[3];
};

static void smooth(const double* now, double* next) {
  for (int i = 1; i < cells - 1; ++i) next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3;
}

static void relax(const double* now, double* next) {
  for (int y = 1; y < side - 1; ++y) {
    for (int x = 1; x < side - 1; ++x) {
      const double* cell = &now[(y * side) + x];
      next[(y * side) + x] = (cell[-1] + cell[1] + cell[-side] + cell[side]) / 4;
    }
  }
}

static void move(const double* now, double* next) {
  const struct Particle* from = (const struct Particle*)now;
  struct Particle* to = (struct Particle*)next;
  for (size_t i = 0; i < cells * sizeof(double) / sizeof *to; ++i) {
    for (int axis = 0; axis < 3; ++axis)
      to[i].place[axis] = from[i].place[axis] + from[i].speed[axis];
  }
}

static void transpose(const double* now, double* next) {
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) next[(x * side) + y] = now[(y * side) + x];
  }
}

static void gather(const double* now, double* next) {
  for (unsigned i = 0; i < cells; ++i) next[i] = now[(i * i * 2654435761U) >> 14U];
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*step)(const double*, double*);
  } kinds[] = {{"smooth", smooth},
               {"relax", relax},
               {"move", move},
               {"transpose", transpose},
               {"gather", gather}};
  size_t kind = 0;
  while (kind != sizeof kinds / sizeof *kinds && argc > 1 && strcmp(argv[1], kinds[kind].name) != 0)
    ++kind;
  if (kind == sizeof kinds / sizeof *kinds) return 2;
  shmem_init();
  double* now = calloc(cells, sizeof *now);
  double* next = calloc(cells, sizeof *next);
  now[cells / 2] = 1;
  for (int sweep = 0; sweep < sweeps; sweep += 2) {
    kinds[kind].step(now, next);
    shmem_barrier_all();
    kinds[kind].step(next, now);
    shmem_barrier_all();
  }
  printf("%g\n", now[cells / 2]);
  free(now);
  free(next);
  shmem_finalize();
  return 0;
}
