/* Two libraries for libc_isolation.cpp: with OPENER, the one that opens the other. */
#include <dlfcn.h>
#include <stdlib.h>

#ifdef OPENER
int count_through_plugin(void) {
  int (*count)(void) = NULL;
  *(void**)&count = dlsym(dlopen("libplugin.so", RTLD_NOW), "count");
  return count();
}
#else
static int* calls;
static _Thread_local int calls_of_thread;

__attribute__((constructor)) static void construct(void) {
  calls = calloc(1, sizeof *calls);
  setenv("PLUGIN_WAS_CONSTRUCTED", "yes", 1);
}

__attribute__((destructor)) static void destruct(void) { free(calls); }

int count(void) { return 100 + (10 * ++*calls) + ++calls_of_thread; }
#endif
