/* The drivers link first.c before the user's objects and last.c after them. Linkers keep that order
 * within each section, so the markers enclose exactly the user's data and constructors, and leave
 * out those of the start-up files and of sanitizer and coverage run-times. */
#ifndef SHMEMLAB_STARTUP_MODULE_H
#define SHMEMLAB_STARTUP_MODULE_H

/* Markers fill their alignment, so that two with nothing between them touch. */
struct shmemlab_marker {
  char bytes[16];
} __attribute__((aligned(16)));

struct shmemlab_span {
  struct shmemlab_marker* first;
  struct shmemlab_marker* last;
};

/* Rises with each change to this file or to sim/abi/abi.hpp that old programs cannot survive. */
enum { shmemlab_abi_version = 2 };

struct shmemlab_module {
  unsigned long abi_version;
  struct shmemlab_span data;
  struct shmemlab_span bss;
  const struct shmemlab_span* common;
  void (*find_thread_spans)(struct shmemlab_span* data, struct shmemlab_span* bss);
  void* first_constructor;
  void* last_constructor;
  void* first_destructor;
  void* last_destructor;
};

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/* Before any constructor of the process: holds back those of the program's modules. */
void shmemlab_claim_modules(void);
/* Before a module's constructors: holds them back, if a PE's dlopen has loaded it. */
void shmemlab_module_loaded(void);
int shmemlab_run_job(int (*program_main)(int, char**, char**), int argc, char** argv);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
