/* Hands an executable over to the emulator. */
#include <pthread.h>

#include "sim/startup/module.h"

/* The loader calls this before any library's constructors. */
__attribute__((section(".preinit_array"),
               used)) static void (*before_constructors)(void) = shmemlab_claim_modules;

int __real_main(int argc, char** argv, char** envp);
int __wrap_main(int argc, char** argv) { return shmemlab_run_job(__real_main, argc, argv); }

/* A sanitizer's own versions of these take each thread for one of the system's. Its symbols are
 * weak, so these win, and go straight to the emulator. */
#pragma GCC visibility push(default)
int shmemlab_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
int shmemlab_pthread_join(pthread_t, void**);
int shmemlab_pthread_tryjoin_np(pthread_t, void**);
int shmemlab_pthread_timedjoin_np(pthread_t, void**, const struct timespec*);
int shmemlab_pthread_detach(pthread_t);
__attribute__((noreturn)) void shmemlab_pthread_exit(void*);

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) {
  return shmemlab_pthread_create(thread, attributes, start, argument);
}
int pthread_join(pthread_t thread, void** result) { return shmemlab_pthread_join(thread, result); }
int pthread_tryjoin_np(pthread_t thread, void** result) {
  return shmemlab_pthread_tryjoin_np(thread, result);
}
int pthread_timedjoin_np(pthread_t thread, void** result, const struct timespec* time) {
  return shmemlab_pthread_timedjoin_np(thread, result, time);
}
int pthread_detach(pthread_t thread) { return shmemlab_pthread_detach(thread); }
void pthread_exit(void* result) { shmemlab_pthread_exit(result); }

int shmemlab_clock_gettime(clockid_t, struct timespec*);
int clock_gettime(clockid_t clock, struct timespec* now) {
  return shmemlab_clock_gettime(clock, now);
}
#pragma GCC visibility pop
