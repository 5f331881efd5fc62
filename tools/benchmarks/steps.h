/* Times small programs a step at a time, and prints each name with its median microseconds. */
#pragma once

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "samples.h"

enum { most_programs = 32, most_repeats = 99 };

static int me;
static int pes;
static int left;
static int right;
static char* from;
static char* to;
/* Each has cache lines of its own. */
static long* flag;
static uint64_t* signal_word;
static long* counter;

struct Program {
  const char* name;
  void (*step)(long);
  long steps;
};

static double time_a_step(const struct Program* program) {
  *flag = *counter = 0;
  *signal_word = 0;
  shmem_barrier_all();
  const long warm_up = 1 + (program->steps / 10);
  double start = 0;
  for (long step = 1; step <= warm_up + program->steps; ++step) {
    program->step(step);
    if (step == warm_up) start = microseconds_now();
  }
  const double taken = microseconds_now() - start;
  shmem_barrier_all();
  return taken / (double)program->steps;
}

/* A whole main(). `from` and `to` get `bytes` each. */
static int time_programs(int argc, char** argv, const struct Program* programs, int program_count,
                         size_t bytes) {
  const int repeats = argc > 1 ? atoi(argv[1]) : 15;
  if (repeats < 1 || repeats > most_repeats || program_count > most_programs) return 2;
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  left = (me + pes - 1) % pes;
  right = (me + 1) % pes;
  from = memset(shmem_align(4096, bytes), 0, bytes);
  to = memset(shmem_align(4096, bytes), 0, bytes);
  flag = shmem_align(256, sizeof *flag);
  signal_word = shmem_align(256, sizeof *signal_word);
  counter = shmem_align(256, sizeof *counter);
  shmem_barrier_all();

  static double times[most_programs][most_repeats];
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (int i = 0; i < program_count; ++i) times[i][repeat] = time_a_step(&programs[i]);
  }
  for (int i = 0; i < program_count && me == 0; ++i) {
    printf("%s %.4f\n", programs[i].name, median_of(times[i], repeats));
  }
  shmem_finalize();
  return 0;
}
