/* The opening markers of a module, and its description. See module.h. */
#include "sim/startup/module.h"

extern struct shmemlab_marker shmemlab_last_data, shmemlab_last_bss;
extern const struct shmemlab_span shmemlab_common_span;
extern _Thread_local struct shmemlab_marker shmemlab_last_thread_data, shmemlab_last_thread_bss;
extern void (*shmemlab_last_constructor)(void);
extern void (*shmemlab_last_destructor)(void);

static struct shmemlab_marker data = {{1}};
static struct shmemlab_marker bss;
__attribute__((common)) struct shmemlab_marker shmemlab_first_common;
static _Thread_local struct shmemlab_marker thread_data = {{1}};
static _Thread_local struct shmemlab_marker thread_bss;

static void nothing(void) {}

/* 101 is the first priority that programs may use. */
__attribute__((section(".init_array.00101"),
               used)) static void (*constructor)(void) = shmemlab_module_loaded;
__attribute__((section(".fini_array.00101"), used)) static void (*destructor)(void) = nothing;

static void find_thread_spans(struct shmemlab_span* initialized, struct shmemlab_span* zeroed) {
  *initialized = (struct shmemlab_span){&thread_data, &shmemlab_last_thread_data};
  *zeroed = (struct shmemlab_span){&thread_bss, &shmemlab_last_thread_bss};
}

const struct shmemlab_module shmemlab_this_module = {
    .abi_version = shmemlab_abi_version,
    .data = {&data, &shmemlab_last_data},
    .bss = {&bss, &shmemlab_last_bss},
    .common = &shmemlab_common_span,
    .find_thread_spans = find_thread_spans,
    .first_constructor = (void*)&constructor,
    .last_constructor = (void*)&shmemlab_last_constructor,
    .first_destructor = (void*)&destructor,
    .last_destructor = (void*)&shmemlab_last_destructor,
};

/* The note of type 2 in sim/abi/abi.hpp. */
__asm__(
    ".pushsection .note.shmemlab, \"a\", %note\n"
    ".balign 4\n"
    ".long 9, 4, 2\n"
    ".asciz \"shmemlab\"\n"
    ".balign 4\n"
    ".long shmemlab_this_module - .\n"
    ".popsection");
