// One program in two halves that share inline variables. The half with FOREIGN is built by g++.
#include "host_world.h"

inline int shared_inline = 1;
inline int& shared_static() {
  static int value = shared_inline + 1;
  return value;
}
int foreign_sum();

#ifdef FOREIGN
static struct Owner {
  int* value = new int(4);
  ~Owner() { delete value; }
} owner;

int foreign_sum() { return shared_inline + shared_static() + (*owner.value)++; }
#else
int main() {
  start();
  shared_static() += me;
  shared_inline += me;
  shmem_barrier_all();
  EXPECT(foreign_sum() == 7 + (2 * me));
  shmem_finalize();
}
#endif
