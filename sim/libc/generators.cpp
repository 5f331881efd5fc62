// The C library's generators. Their re-entrant forms give each PE the sequences of a process.

#include <array>
#include <cstdint>
#include <cstdlib>

#include "sim/engine/process.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

struct Random {
  Random() { initstate_r(1, table, sizeof first_table, &data); }

  std::array<std::int32_t, 32> first_table{};
  char* table = reinterpret_cast<char*>(first_table.data());
  random_data data{};
};

drand48_data* rand48() { return &PerProcess<drand48_data>::current(); }

template <class Value, class Function, class... State>
Value draw48(Function function, State... state) {
  Value value{};
  function(state..., rand48(), &value);
  return value;
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT long random() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(random)();
  std::int32_t value = 0;
  random_r(&PerProcess<Random>::current().data, &value);
  return value;
}

SHMEMLAB_EXPORT void srandom(unsigned seed) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(srandom)(seed);
  srandom_r(seed, &PerProcess<Random>::current().data);
}

SHMEMLAB_EXPORT int rand() noexcept { return static_cast<int>(random()); }
SHMEMLAB_EXPORT void srand(unsigned seed) noexcept { srandom(seed); }

SHMEMLAB_EXPORT char* initstate(unsigned seed, char* table, std::size_t bytes) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(initstate)(seed, table, bytes);
  Random& own = PerProcess<Random>::current();
  return initstate_r(seed, table, bytes, &own.data) == 0 ? std::exchange(own.table, table)
                                                         : nullptr;
}

SHMEMLAB_EXPORT char* setstate(char* table) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(setstate)(table);
  Random& own = PerProcess<Random>::current();
  return setstate_r(table, &own.data) == 0 ? std::exchange(own.table, table) : nullptr;
}

SHMEMLAB_EXPORT double drand48() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(drand48)() : draw48<double>(drand48_r);
}

SHMEMLAB_EXPORT long lrand48() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(lrand48)() : draw48<long>(lrand48_r);
}

SHMEMLAB_EXPORT long mrand48() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(mrand48)() : draw48<long>(mrand48_r);
}

// These three bring their own state, but share the multiplier that lcong48 sets.
SHMEMLAB_EXPORT double erand48(unsigned short state[3]) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(erand48)(state);
  return draw48<double>(erand48_r, state);
}

SHMEMLAB_EXPORT long nrand48(unsigned short state[3]) noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(nrand48)(state) : draw48<long>(nrand48_r, state);
}

SHMEMLAB_EXPORT long jrand48(unsigned short state[3]) noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(jrand48)(state) : draw48<long>(jrand48_r, state);
}

SHMEMLAB_EXPORT void srand48(long seed) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(srand48)(seed);
  srand48_r(seed, rand48());
}

SHMEMLAB_EXPORT unsigned short* seed48(unsigned short seed[3]) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(seed48)(seed);
  seed48_r(seed, rand48());
  return rand48()->__old_x;
}

SHMEMLAB_EXPORT void lcong48(unsigned short parameters[7]) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(lcong48)(parameters);
  lcong48_r(parameters, rand48());
}
