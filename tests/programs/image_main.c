/* Uses image_part.c: linked in if LINKED is defined, or else loaded from the path in argv[1]. */
#include <dlfcn.h>

#include "host_world.h"

int main_counter = 20;

#ifdef COMMON
int tentative;
int read_tentative(void);
#endif

static void check_part(int (*call)(void), int* counter, int* array) {
  for (int round = 1; round <= me + 1; ++round) EXPECT(call() == round);
  shmem_barrier_all();
  EXPECT(*counter == 11 + me && array[999] == 1 + me);
  EXPECT(shmem_int_g(counter, next) == 11 + next);
  shmem_int_p(&array[5], me, next);
  shmem_barrier_all();
  EXPECT(array[5] == previous && call() == me + 2);
}

#ifdef LINKED
extern int part_counter, part_array[];
int part_call(void);
int read_main_counter(void);

static void use_part(const char* unused) {
  shmem_int_atomic_add(&main_counter, next, next);
  check_part(part_call, &part_counter, part_array);
  EXPECT(main_counter == 20 + me && read_main_counter() == 20 + me);
}
#else
static void use_part(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  EXPECT(library != NULL);
  check_part((int (*)(void))dlsym(library, "part_call"), dlsym(library, "part_counter"),
             dlsym(library, "part_array"));
  EXPECT(dlclose(library) == 0);
}
#endif

int main(int argc, char** argv) {
  start();
#ifdef COMMON
  tentative = me;
  shmem_barrier_all();
  EXPECT(read_tentative() == me && shmem_int_g(&tentative, next) == next);
#endif
  use_part(argv[argc - 1]);
  shmem_finalize();
  return 0;
}
