/* The closing markers of a module. See module.h. */
#include "sim/startup/module.h"

struct shmemlab_marker shmemlab_last_data = {{1}};
struct shmemlab_marker shmemlab_last_bss;
__attribute__((common)) struct shmemlab_marker shmemlab_last_common;
_Thread_local struct shmemlab_marker shmemlab_last_thread_data = {{1}};
_Thread_local struct shmemlab_marker shmemlab_last_thread_bss;

/* lld places a common symbol where it is first mentioned, so first.c must not name the last one. */
extern struct shmemlab_marker shmemlab_first_common;
const struct shmemlab_span shmemlab_common_span = {&shmemlab_first_common, &shmemlab_last_common};

static void nothing(void) {}

__attribute__((section(".init_array"))) void (*shmemlab_last_constructor)(void) = nothing;
__attribute__((section(".fini_array"))) void (*shmemlab_last_destructor)(void) = nothing;
