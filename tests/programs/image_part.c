/* A part of a program that is built separately: by a driver or by gcc, as an object or a library.
 */
int part_counter = 10;
int part_array[1000];
int* part_pointer = &part_counter;
static int calls;
static int constructed;
static _Thread_local int thread_calls = 5;

#ifdef LINKED
extern int main_counter;
int read_main_counter(void) { return main_counter; }
#endif

#ifdef COMMON
int tentative;
int read_tentative(void) { return tentative; }
#endif

__attribute__((constructor)) static void construct(void) { ++constructed; }

/* Returns how often it has been called, if all the ways of counting agree. */
int part_call(void) {
  ++*part_pointer;
  ++part_array[999];
  ++calls;
  return constructed == 1 && ++thread_calls == calls + 5 ? calls : -1;
}
