// The atomic* functions. They are overloads for exactly HIP's types, since programs add their own
// for the other types.
#ifndef SHMEMLAB_HIP_ATOMICS_HPP
#define SHMEMLAB_HIP_ATOMICS_HPP

#include <hip/hip_common.h>
#include <stdint.h>

#include <shmemlab/hip/bits.hpp>
#include <shmemlab/hip/scopes.hpp>
#include <type_traits>

namespace shmemlab_hip {

/// Compares bits, not values. Returns what was there.
template <class Value>
SHMEMLAB_ON_DEVICE Value compare_and_swap(Value* address, Value expected, Value desired,
                                          int scope) {
  __hip_atomic_compare_exchange_strong(address, &expected, desired, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, scope);
  return expected;
}

/// Replaces the value by `change(value)` in one step, and returns the old one.
template <class Value, class Change>
SHMEMLAB_ON_DEVICE Value atomic_update(Value* address, Change change, int order = __ATOMIC_RELAXED,
                                       int scope = __HIP_MEMORY_SCOPE_AGENT) {
  using Word = std::conditional_t<sizeof(Value) == 2, uint16_t,
                                  std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>>;
  auto* word = reinterpret_cast<Word*>(address);
  Word seen = *word;
  Word changed = 0;
  do {
    changed = shmemlab_hip::bit_cast<Word>(change(shmemlab_hip::bit_cast<Value>(seen)));
  } while (
      !__hip_atomic_compare_exchange_strong(word, &seen, changed, order, __ATOMIC_RELAXED, scope));
  return shmemlab_hip::bit_cast<Value>(seen);
}

/// These two count from zero to `last`, and wrap.
template <class Word>
SHMEMLAB_ON_DEVICE Word incremented(Word old, Word last) {
  return old >= last ? 0 : old + 1;
}
template <class Word>
SHMEMLAB_ON_DEVICE Word decremented(Word old, Word last) {
  return old == 0 || old > last ? last : old - 1;
}

template <class Word>
SHMEMLAB_ON_DEVICE Word count_atomically(bool up, volatile Word* address, Word last, int order,
                                         const char* scope) {
  const auto next = [=](Word old) { return up ? incremented(old, last) : decremented(old, last); };
  return atomic_update(const_cast<Word*>(address), next, order, SHMEMLAB_NAMED_SCOPE(scope));
}

}  // namespace shmemlab_hip

#define __builtin_amdgcn_atomic_inc32(...) \
  shmemlab_hip::count_atomically<uint32_t>(true, __VA_ARGS__)
#define __builtin_amdgcn_atomic_dec32(...) \
  shmemlab_hip::count_atomically<uint32_t>(false, __VA_ARGS__)
#define __builtin_amdgcn_atomic_inc64(...) \
  shmemlab_hip::count_atomically<uint64_t>(true, __VA_ARGS__)
#define __builtin_amdgcn_atomic_dec64(...) \
  shmemlab_hip::count_atomically<uint64_t>(false, __VA_ARGS__)

#define SHMEMLAB_ATOMIC(name, operation, scope, Value) \
  SHMEMLAB_ON_DEVICE Value name(Value* address, Value value) { \
    return __hip_atomic_##operation(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope); \
  }
#define SHMEMLAB_ATOMIC_SCOPES(name, operation, Value) \
  SHMEMLAB_ATOMIC(atomic##name, operation, AGENT, Value) \
  SHMEMLAB_ATOMIC(atomic##name##_system, operation, SYSTEM, Value)
#define SHMEMLAB_ATOMIC_CAS(name, scope, Value) \
  SHMEMLAB_ON_DEVICE Value name(Value* address, Value expected, Value desired) { \
    return shmemlab_hip::compare_and_swap(address, expected, desired, __HIP_MEMORY_SCOPE_##scope); \
  }
#define SHMEMLAB_ORDER_ATOMICS(Value) \
  SHMEMLAB_ATOMIC_SCOPES(Min, fetch_min, Value) \
  SHMEMLAB_ATOMIC_SCOPES(Max, fetch_max, Value)
#define SHMEMLAB_NUMBER_ATOMICS(Value) \
  SHMEMLAB_ORDER_ATOMICS(Value) \
  SHMEMLAB_ATOMIC_SCOPES(Add, fetch_add, Value) \
  SHMEMLAB_ATOMIC_SCOPES(Sub, fetch_sub, Value) \
  SHMEMLAB_ATOMIC_SCOPES(Exch, exchange, Value) \
  SHMEMLAB_ATOMIC_CAS(atomicCAS, AGENT, Value) \
  SHMEMLAB_ATOMIC_CAS(atomicCAS_system, SYSTEM, Value)
#define SHMEMLAB_INTEGER_ATOMICS(Value) \
  SHMEMLAB_NUMBER_ATOMICS(Value) \
  SHMEMLAB_ATOMIC_SCOPES(And, fetch_and, Value) \
  SHMEMLAB_ATOMIC_SCOPES(Or, fetch_or, Value) \
  SHMEMLAB_ATOMIC_SCOPES(Xor, fetch_xor, Value)
#define SHMEMLAB_FLOAT_ATOMIC(name, operation, Value) \
  SHMEMLAB_ATOMIC(safeAtomic##name, operation, AGENT, Value) \
  SHMEMLAB_ATOMIC(unsafeAtomic##name, operation, AGENT, Value)
#define SHMEMLAB_FLOAT_ATOMICS(Value) \
  SHMEMLAB_NUMBER_ATOMICS(Value) \
  SHMEMLAB_FLOAT_ATOMIC(Add, fetch_add, Value) \
  SHMEMLAB_FLOAT_ATOMIC(Min, fetch_min, Value) \
  SHMEMLAB_FLOAT_ATOMIC(Max, fetch_max, Value)

SHMEMLAB_INTEGER_ATOMICS(int)
SHMEMLAB_INTEGER_ATOMICS(unsigned)
SHMEMLAB_INTEGER_ATOMICS(unsigned long)
SHMEMLAB_INTEGER_ATOMICS(unsigned long long)
SHMEMLAB_ORDER_ATOMICS(long long)
SHMEMLAB_FLOAT_ATOMICS(float)
SHMEMLAB_FLOAT_ATOMICS(double)

SHMEMLAB_FALLBACK SHMEMLAB_ATOMIC_CAS(atomicCAS, AGENT, unsigned short);
SHMEMLAB_FALLBACK SHMEMLAB_ATOMIC_CAS(atomicCAS_system, SYSTEM, unsigned short);

SHMEMLAB_ON_DEVICE void atomicAddNoRet(float* address, float value) { atomicAdd(address, value); }

SHMEMLAB_ON_DEVICE unsigned atomicInc(unsigned* address, unsigned last) {
  return shmemlab_hip::atomic_update(
      address, [last](unsigned old) { return shmemlab_hip::incremented(old, last); });
}
SHMEMLAB_ON_DEVICE unsigned atomicDec(unsigned* address, unsigned last) {
  return shmemlab_hip::atomic_update(
      address, [last](unsigned old) { return shmemlab_hip::decremented(old, last); });
}

#endif
