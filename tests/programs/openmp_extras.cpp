// OpenMP's rarer constructs, its settings, and programs that get stuck.
#include <omp.h>
#include <unistd.h>

#include <cstdint>
#include <thread>

#include "tests/programs/scenario.h"

namespace {

constexpr int size = 9;
int live = 0;

struct Counted {
  Counted() { ++live; }
  Counted(const Counted& other) : value(other.value) { ++live; }
  Counted& operator=(const Counted&) = default;
  ~Counted() { --live; }
  long value = 0;
};
#pragma omp declare reduction(add:Counted : omp_out.value += omp_in.value)

void doacross() {
  long paths[size][size] = {};
#pragma omp parallel for ordered(2) schedule(dynamic)
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1) depend(sink : i - 1, j + 1)
      usleep(size - i);
      paths[i][j] = i == 0 || j == 0 ? 1 : paths[i - 1][j] + paths[i][j - 1];
#pragma omp ordered depend(source)
    }
  }
  EXPECT(paths[size - 1][size - 1] == 12870);
}

void reductions() {
  Counted sum;
  long product = 1;
  long double wide = 0;
#pragma omp parallel reduction(task, + : wide)
#pragma omp single
  {
#pragma omp taskgroup task_reduction(add : sum)
    for (int i = 1; i <= size; ++i) {
#pragma omp task in_reduction(add : sum) in_reduction(+ : wide)
      {
        sum.value += i;
        wide += 0.5;
#pragma omp task in_reduction(add : sum)
        sum.value += 100;
      }
    }
#pragma omp taskloop reduction(* : product) firstprivate(sum)
    for (int i = 1; i <= size; ++i) product *= sum.value == 945 ? i : 0;
  }
  EXPECT(sum.value == 945 && product == 362880 && wide == 4.5 && live == 1);
}

void events() {
  int stage = 0;
  omp_event_handle_t event{};
  omp_depend_t after_stage = nullptr;
#pragma omp depobj(after_stage) depend(in : stage)
#pragma omp parallel
#pragma omp single
  {
#pragma omp task detach(event) depend(out : stage)
    EXPECT(omp_in_explicit_task());
#pragma omp task depend(depobj : after_stage)
    EXPECT(stage++ == 1);
#pragma omp task depend(inout : omp_all_memory)
    EXPECT(stage++ == 2);
    usleep(100);
    stage = 1;
    omp_fulfill_event(event);
  }
#pragma omp depobj(after_stage) destroy
  EXPECT(stage == 3);
}

void host_device() {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(2)
  for (int i = 1; i <= size; ++i) sum += i * omp_is_initial_device();
#pragma omp target nowait map(tofrom : sum)
  ++sum;
#pragma omp taskwait
  EXPECT(sum == 46 && omp_get_num_devices() == 0);

  const omp_alloctrait_t trait{omp_atk_alignment, 4096};
  const omp_allocator_handle_t paged = omp_init_allocator(omp_default_mem_space, 1, &trait);
#pragma omp parallel private(sum) allocate(paged : sum)
  EXPECT(reinterpret_cast<std::uintptr_t>(&sum) % 4096 == 0);
}

void many_variables() {
  int a = 1, b = 1, c = 1, d = 1, e = 1, f = 1, g = 1, h = 1, i = 1, j = 1;
  int k = 1, l = 1, m = 1, n = 1, o = 1, p = 1, q = 1, r = 1, s = 1, t = 2;
#pragma omp parallel
  EXPECT(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s + t == 21);
}

void flushing() {
  int turn = 0;
  const double before = omp_get_wtime();
#pragma omp parallel
  {
    while (turn != 3 - omp_get_thread_num()) {
#pragma omp flush
    }
    sleep(1);
    ++turn;
  }
  EXPECT(static_cast<int>(omp_get_wtime() - before) == 4);
}

// Run with room for only one thread and its team.
void inside_threads() {
  for (int round = 0; round < 3; ++round) {
    std::thread([] {
#pragma omp parallel
      thread_local const Counted own;
      EXPECT(live == 4);
    }).join();
    usleep(1);
    EXPECT(live == 0);
  }
}

void settings() {
  omp_sched_t kind{};
  int chunk = 0;
  omp_get_schedule(&kind, &chunk);
#pragma omp parallel
#pragma omp master
#pragma omp parallel
#pragma omp master
  printf("%d %d %x %d\n", omp_get_team_size(1), omp_get_team_size(2), kind, chunk);
}

void assignment() {
#pragma omp parallel for schedule(dynamic) ordered
  for (int i = 0; i < size; ++i) {
#pragma omp ordered
    printf("%d", omp_get_thread_num());
  }
}

void skipped_barrier() {
#pragma omp parallel
  if (omp_get_thread_num() != 2) {
#pragma omp barrier  // @barrier
  }
}

void stuck_task() {
  omp_lock_t held;
  omp_init_lock(&held);
  omp_set_lock(&held);
#pragma omp parallel num_threads(2)
#pragma omp master
  {
#pragma omp task
    omp_set_lock(&held);  // @lock
    sleep(1);
#pragma omp taskwait  // @taskwait
  }
}

void unsupported() { omp_display_affinity(nullptr); }

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(doacross);
  SCENARIO(reductions);
  SCENARIO(events);
  SCENARIO(host_device);
  SCENARIO(many_variables);
  SCENARIO(flushing);
  SCENARIO(inside_threads);
  SCENARIO(settings);
  SCENARIO(assignment);
  SCENARIO(skipped_barrier);
  SCENARIO(stuck_task);
  SCENARIO(unsupported);
  return no_scenario(argc, argv);
}
