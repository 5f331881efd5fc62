// The implementations that only turn types into bytes. `AnyCall` is the core's Call or the device
// library's.
#pragma once

#include <type_traits>

#include "src/backend/checks.hpp"
#include "src/rules/calls.hpp"

// How a row whose name has no suffix passes its call.
#define SHMEMLAB_CALL call

namespace shmemlab {

inline constexpr Completion blocking = Completion::blocking;
inline constexpr Completion nbi = Completion::nbi;
inline constexpr ContextHandle default_context = ContextHandle::predefined;

template <class T>
using Value = std::type_identity_t<T>;

template <class Pointer, class Handle>
SHMEMLAB_HOST_DEVICE Pointer public_handle(Handle handle) {
  return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(handle));
}

template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE void put_one(const AnyCall& call, ContextHandle context, T* dest, T value,
                                  int pe) {
  static_assert(sizeof value <= 16);
  move_value(call, context, Direction::put, dest, &value, sizeof value, pe);
}

template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE T get_one(const AnyCall& call, ContextHandle context, const T* source,
                               int pe) {
  T value{};
  move_value(call, context, Direction::get, source, &value, sizeof value, pe);
  return value;
}

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
SHMEMLAB_HOST_DEVICE Atomic atomic_of(AtomicOp op, T operand, T expected) {
  return {op, sizeof(T), __builtin_bit_cast(WordOf<T>, operand),
          __builtin_bit_cast(WordOf<T>, expected), scalar_of<T>()};
}

template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE void update(const AnyCall& call, ContextHandle context, AtomicOp op, T* dest,
                                 Value<T> value, int pe) {
  update_word(call, context, dest, atomic_of<T>(op, value, {}), pe);
}

template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE T exchange(const AnyCall& call, ContextHandle context, AtomicOp op,
                                const T* dest, Value<T> value, int pe, Value<T> expected = {}) {
  const std::uint64_t old = exchange_word(call, context, dest, atomic_of(op, value, expected), pe);
  return __builtin_bit_cast(T, static_cast<WordOf<T>>(old));
}

template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE Condition condition(const AnyCall& call, const T* variables, std::size_t count,
                                         const int* excluded, int comparison, const T* values) {
  return {variables, count, excluded, scalar_of<T>(), comparison_from(call, comparison),
          values,    true};
}

/// `value` is the exported function's parameter, so it outlives the wait.
template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE Condition condition(const AnyCall& call, const T* variables, std::size_t count,
                                         const int* excluded, int comparison, const T& value) {
  Condition result = condition(call, variables, count, excluded, comparison, &value);
  result.value_each = false;
  return result;
}

template <class T>
SHMEMLAB_HOST_DEVICE Operands operands(T* dest, const T* source, std::size_t count) {
  return {dest, source, scalar_of<T>(), count};
}

}  // namespace shmemlab
