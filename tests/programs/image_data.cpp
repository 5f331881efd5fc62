// Static data of every kind belongs to one PE.
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "host_world.h"

int initialized = 7;
int zeroed[100];
alignas(4096) char page_aligned;
inline int inline_variable = 1;
template <class T>
T variable_template = 2;
struct Holder {
  static inline long member = 3;
};
__attribute__((section("own_section"))) int in_section = 4;
extern "C" int __start_own_section[];
__attribute__((weak)) int weak_variable = 5;
extern int alias_of_initialized __attribute__((alias("initialized")));

namespace {

/// Each PE adds its number; all of them must then still see their own sum.
template <class T>
void check_private(T& variable, T start) {
  EXPECT(variable == start);
  variable += static_cast<T>(me);
  shmem_barrier_all();
  EXPECT(variable == start + static_cast<T>(me));
}

template <class T>
void check_symmetric(T& variable, T start) {
  check_private(variable, start);
  EXPECT(shmem_g(&variable, next) == start + static_cast<T>(next));
  shmem_barrier_all();
  *static_cast<T*>(shmem_ptr(&variable, next)) = start;
  shmem_barrier_all();
  EXPECT(variable == start);
}

int& function_static() {
  static int value = 100 + initialized++;
  return value;
}

void globals() {
  check_symmetric(initialized, 7);
  check_symmetric(alias_of_initialized, 7);
  EXPECT(&alias_of_initialized + zeroed[0] == &initialized);
  check_symmetric(zeroed[99], 0);
  check_symmetric(page_aligned, '\0');
  check_symmetric(inline_variable, 1);
  check_symmetric(variable_template<double>, 2.0);
  check_symmetric(Holder::member, 3L);
  check_symmetric(weak_variable, 5);
  check_private(in_section, 4);
  EXPECT(shmem_g(&in_section, next) == 4 + next && __start_own_section[0] == 4 + me);
  check_symmetric(function_static(), 107);
  char* volatile address = &page_aligned;
  EXPECT(reinterpret_cast<uintptr_t>(address) % 4096 == 0);
  static const int constants[] = {1, 2, 3};
  EXPECT(shmem_g(&constants[2], next) == 3);
}

struct Node {
  Node* link;
  int* value;
};
Node self_linked{&self_linked, &zeroed[3]};
int* const constant_table[] = {&initialized, zeroed + 100};
int& reference = zeroed[5];
uintptr_t as_number = reinterpret_cast<uintptr_t>(&zeroed[6]);

void pointers() {
  EXPECT(self_linked.link == &self_linked && self_linked.value == &zeroed[3]);
  const volatile int last = 1;
  EXPECT(constant_table[last] == zeroed + 100 && constant_table[last - 1] == &initialized);
  int* on_stack[] = {&zeroed[0], &zeroed[1], &zeroed[2], &zeroed[3], &zeroed[4], &zeroed[5]};
  EXPECT(on_stack[last] == &zeroed[1] && &reference == &zeroed[5]);
  EXPECT(as_number == reinterpret_cast<uintptr_t>(&zeroed[6]));
  check_symmetric(*self_linked.link->value, 0);
}

std::string history;
std::map<int, std::vector<int>> containers{{1, {2, 3}}};

struct Recorder {
  explicit Recorder(char letter) : letter(letter) { history += letter; }
  ~Recorder() {
    history += static_cast<char>(letter - 'a' + 'A');
    if (letter == 'a' && containers.size() > 1) printf("%d %s\n", me, history.c_str());
  }
  char letter;
};
Recorder first('a');
Recorder second('b');

int early_calls;
__attribute__((constructor(101))) void early() { ++early_calls; }

void constructors() {
  static Recorder late('c');
  thread_local Recorder per_thread('d');
  containers[2 + me].push_back(me);
  shmem_barrier_all();
  EXPECT(early_calls == 1 && containers.size() == 2 && containers[1][1] == 3);
}

thread_local int thread_value = 9;
thread_local int* thread_pointer = &initialized;
thread_local std::unique_ptr<int> thread_owned = std::make_unique<int>(11);

void thread_locals() {
  check_private(thread_value, 9);
  check_private(*thread_owned, 11);
  std::thread([] {
    EXPECT(thread_pointer == &initialized);
    check_private(thread_value, 9);
    check_private(*thread_owned, 11);
  }).join();
  EXPECT(thread_value == 9 + me);
}

char huge[600 << 20];

void large_array() {
  for (int round = 0; round < 50; ++round) check_symmetric(huge[sizeof huge - 1 - round], '\0');
  check_symmetric(huge[0], '\0');
}

}  // namespace

int main(int argc, char** argv) {
  JOB(globals);
  JOB(pointers);
  JOB(constructors);
  JOB(thread_locals);
  JOB(large_array);
  return no_scenario(argc, argv);
}
