// The functions that the rows of the API tables name, where the core has none of that shape. They
// only turn types into bytes and handles into numbers.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

#include "src/core/allocation.hpp"
#include "src/core/collectives.hpp"
#include "src/core/context.hpp"
#include "src/core/lifetime.hpp"
#include "src/core/lock.hpp"
#include "src/core/misuse.hpp"
#include "src/core/one_sided.hpp"
#include "src/core/symmetric.hpp"
#include "src/core/team.hpp"
#include "src/core/wait.hpp"

// How a row whose name has no suffix passes its call.
#define SHMEMLAB_CALL call

namespace shmemlab {

inline constexpr Completion blocking = Completion::blocking;
inline constexpr Completion nbi = Completion::nbi;
inline constexpr ContextHandle default_context = ContextHandle::predefined;

template <class T>
using Value = std::type_identity_t<T>;

template <class Pointer, class Handle>
Pointer public_handle(Handle handle) {
  return std::bit_cast<Pointer>(handle);
}

template <class T>
void put_one(const Call& call, ContextHandle context, T* dest, T value, int pe) {
  put(call, context, dest, &value, {sizeof(T), 1}, pe, blocking);
}

template <class T>
T get_one(const Call& call, ContextHandle context, const T* source, int pe) {
  T value{};
  get(call, context, &value, source, {sizeof(T), 1}, pe, blocking);
  return value;
}

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
Atomic atomic_of(AtomicOp op, T operand, T expected) {
  return {op, sizeof(T), std::bit_cast<WordOf<T>>(operand), std::bit_cast<WordOf<T>>(expected)};
}

template <class T>
void update(const Call& call, ContextHandle context, AtomicOp op, T* dest, Value<T> value, int pe) {
  update_word(call, context, dest, atomic_of<T>(op, value, {}), pe);
}

template <class T>
T exchange(const Call& call, ContextHandle context, AtomicOp op, const T* dest, Value<T> value,
           int pe, Value<T> expected = {}) {
  const std::uint64_t old = exchange_word(call, context, dest, atomic_of(op, value, expected), pe);
  return std::bit_cast<T>(static_cast<WordOf<T>>(old));
}

template <class T>
void exchange_nbi(const Call& call, ContextHandle context, AtomicOp op, T* fetched, const T* dest,
                  Value<T> value, int pe, Value<T> expected = {}) {
  exchange_word_nbi(call, context, fetched, dest, atomic_of(op, value, expected), pe);
}

template <class T>
Condition condition(const Call& call, const T* variables, std::size_t count, const int* excluded,
                    int comparison, const T* values) {
  return {variables, count, excluded, scalar_of<T>(), comparison_from(call, comparison),
          values,    true};
}

/// `value` is the exported function's parameter, so it outlives the wait.
template <class T>
Condition condition(const Call& call, const T* variables, std::size_t count, const int* excluded,
                    int comparison, const T& value) {
  Condition result = condition(call, variables, count, excluded, comparison, &value);
  result.value_each = false;
  return result;
}

template <class T>
Operands operands(T* dest, const T* source, std::size_t count) {
  return {dest, source, scalar_of<T>(), count};
}

[[gnu::noinline]] inline std::size_t counted(const Call& call, int count) {
  if (count < 0) fatal_misuse(call, Rule::bad_argument, "the count of elements is {}", count);
  return static_cast<std::size_t>(count);
}

/// Both APIs use bit 0 of the mask for the one field that there is.
template <class Config>
int reserved_contexts(const Call& call, const Config* config, long mask) {
  if ((mask & 1) == 0 || (config == nullptr && call.rocshmem())) return 0;
  return output(call, config, "config, which the mask selects from,").num_contexts;
}

template <class PublicTeam, class Config>
int split_strided(const Call& call, PublicTeam parent, Triplet members, const Config* config,
                  long mask, PublicTeam* team) {
  PublicTeam& result = output(call, team, "new_team");
  const SplitResult split = split_strided(call, std::bit_cast<TeamHandle>(parent), members,
                                          reserved_contexts(call, config, mask));
  result = public_handle<PublicTeam>(split.first);
  return split.status;
}

template <class PublicTeam, class Config>
int split_2d(const Call& call, PublicTeam parent, int xrange, const Config* row_config,
             long row_mask, PublicTeam* row, const Config* column_config, long column_mask,
             PublicTeam* column) {
  PublicTeam& row_result = output(call, row, "xaxis_team");
  PublicTeam& column_result = output(call, column, "yaxis_team");
  const SplitResult split = split_2d(call, std::bit_cast<TeamHandle>(parent), xrange,
                                     reserved_contexts(call, row_config, row_mask),
                                     reserved_contexts(call, column_config, column_mask));
  row_result = public_handle<PublicTeam>(split.first);
  column_result = public_handle<PublicTeam>(split.second);
  return split.status;
}

inline void copy_name(const Call& call, char* name, std::string_view text) {
  std::memcpy(&output(call, name, "name"), text.data(), text.size());
  name[text.size()] = '\0';
}

}  // namespace shmemlab
