/* See python.h. This does for an interpreter what program.c does for a program of the drivers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

#include "sim/startup/module.h"

typedef int Main(int, char**, char**);
typedef int StartMain(Main*, int, char**, void*, void*, void*, void*);

static Main* interpreter_main;

/* The library is linked with `-z initfirst`, so this comes before every other constructor. */
__attribute__((constructor)) static void before_constructors(void) { shmemlab_claim_modules(); }

static int run_job(int argc, char** argv, char** environment) {
  (void)environment;
  return shmemlab_run_job(interpreter_main, argc, argv);
}

#pragma GCC visibility push(default)
int __libc_start_main(Main* program_main, int argc, char** argv, void* init, void* fini,
                      void* loader_fini, void* stack_end) {
  StartMain* start = NULL;
  *(void**)&start = dlsym(RTLD_NEXT, "__libc_start_main");
  interpreter_main = program_main;
  return start(run_job, argc, argv, init, fini, loader_fini, stack_end);
}

int shmemlab_clock_gettime(clockid_t, struct timespec*);
int clock_gettime(clockid_t clock, struct timespec* now) {
  return shmemlab_clock_gettime(clock, now);
}
#pragma GCC visibility pop
