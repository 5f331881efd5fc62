#include "hw/device/meanings.hpp"
#include "hw/device/recording.hpp"

namespace shmemlab::device {
namespace {

SHMEMLAB_KERNEL_CODE WorldPe target_of(const Call& call, ContextHandle context, int target) {
  return world_pe(call, team_of(call, context).members, target);
}

SHMEMLAB_KERNEL_CODE Remote word_at(const Call& call, ContextHandle context, const void* word,
                                    const Atomic& atomic, int target) {
  if ((address_of(word) & (atomic.bytes - 1U)) != 0) {
    fatal_misuse(call, Rule::misaligned, "the word is at {}, not a multiple of {}", word,
                 atomic.bytes);
  }
  const WorldPe pe = target_of(call, context, target);
  return {pe, locate(call, "dest", word, atomic.bytes, atomic.op != AtomicOp::fetch, is_me(pe))};
}

SHMEMLAB_KERNEL_CODE bool is_empty_for_nobody(const Call& call, ContextHandle context,
                                              Elements elements, int target) {
  return elements.count == 0 && !names_member(call, team_of(call, context).members, target);
}

SHMEMLAB_KERNEL_CODE Shape shape_of(Elements elements) {
  return {.block_bytes = saturating_multiply(elements.bytes_each, elements.count),
          .element_bytes = elements.bytes_each};
}

[[gnu::always_inline]] SHMEMLAB_KERNEL_CODE inline void transfer(const Call& call,
                                                                 const Transfer& t,
                                                                 const Signal& signal = {}) {
  const auto number = is_traced() ? recording::begin(call, t, signal) : recording::CallNumber{};
  t.carry_out(call, signal);
  if (is_traced()) recording::end(number, t);
}

}  // namespace

// A trace takes a copy of the value, which can otherwise stay in a register.
SHMEMLAB_KERNEL_CODE void move_value(const Call& call, ContextHandle context, Direction direction,
                                     const void* remote, void* value, std::size_t bytes,
                                     int target) {
  const bool puts = direction == Direction::put;
  const WorldPe pe = target_of(call, context, target);
  const auto with = [&](void* own) -> Transfer {
    return {Scope::thread,
            direction,
            Completion::blocking,
            context,
            pe,
            puts ? const_cast<void*>(remote) : own,
            puts ? own : remote,
            shape_of({bytes, 1})};
  };
  platform::Wide copy;
  const auto with_copy = [&](bool holds_value) {
    if (holds_value) __builtin_memcpy(&copy, value, bytes);
    return with(&copy);
  };
  const auto number =
      is_traced() ? recording::begin(call, with_copy(puts), {}) : recording::CallNumber{};
  with(value).carry_out(call, {});
  if (is_traced()) recording::end(number, with_copy(!puts));
}

SHMEMLAB_KERNEL_CODE void put(const Call& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion) {
  if (is_empty_for_nobody(call, context, elements, target)) return;
  transfer(call, {scope, Direction::put, completion, context, target_of(call, context, target),
                  dest, source, shape_of(elements)});
}

SHMEMLAB_KERNEL_CODE void put_signal(const Call& call, Scope scope, ContextHandle context,
                                     void* dest, const void* source, Elements elements,
                                     const SignalArguments& signal, int target,
                                     Completion completion) {
  const Atomic update = signal_update(call, signal.op, signal.value);
  const Remote word = word_at(call, context, signal.address, update, target);
  transfer(call,
           {scope, Direction::put, completion, context, word.pe, dest, source, shape_of(elements)},
           {word.at, update});
}

SHMEMLAB_KERNEL_CODE void get(const Call& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion) {
  if (is_empty_for_nobody(call, context, elements, target)) return;
  transfer(call, {scope, Direction::get, completion, context, target_of(call, context, target),
                  dest, source, shape_of(elements)});
}

SHMEMLAB_KERNEL_CODE void put(const Call& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion) {
  put(call, Scope::thread, context, dest, source, elements, target, completion);
}

SHMEMLAB_KERNEL_CODE void put_signal(const Call& call, ContextHandle context, void* dest,
                                     const void* source, Elements elements,
                                     const SignalArguments& signal, int target,
                                     Completion completion) {
  put_signal(call, Scope::thread, context, dest, source, elements, signal, target, completion);
}

SHMEMLAB_KERNEL_CODE void get(const Call& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion) {
  get(call, Scope::thread, context, dest, source, elements, target, completion);
}

SHMEMLAB_KERNEL_CODE std::uint64_t exchange_word(const Call& call, ContextHandle context,
                                                 const void* word, const Atomic& atomic,
                                                 int target) {
  const Remote at = word_at(call, context, word, atomic, target);
  if (is_traced() && !is_private(at.at)) return recording::atomic(call, context, at, atomic, true);
  return Transport::exchange(at, atomic);
}

SHMEMLAB_KERNEL_CODE void update_word(const Call& call, ContextHandle context, const void* word,
                                      const Atomic& atomic, int target) {
  const Remote at = word_at(call, context, word, atomic, target);
  if (!is_traced() || is_private(at.at)) return Transport::post(at, atomic);
  recording::atomic(call, context, at, atomic, false);
}

SHMEMLAB_KERNEL_CODE void* direct_pointer(const Call& call, TeamHandle team, const void* address,
                                          int target) {
  const Triplet members = live_team(call, team).members;
  if (!names_member(call, members, target)) return nullptr;
  const Remote at{WorldPe{members.member(target)}, locate(call, "dest", address, 0, false, true)};
  if (is_private(at.at)) return is_me(at.pe) ? const_cast<void*>(address) : nullptr;
  std::byte* pointer = Transport::direct_pointer(at);
  if (is_traced()) recording::note_pointer(call, at, pointer != nullptr);
  return pointer;
}

SHMEMLAB_KERNEL_CODE int tile_transfer(const Call& call, Scope scope, ContextHandle context,
                                       const erased_tile& erased, int target, Direction direction) {
  const Crew crew(scope);
  const WorldPe pe = target_of(call, context, target);
  for_each_shape(roc::checked_tile(call, erased), [&](void* dest, const void* source,
                                                      const Shape& shape) {
    const Transfer part{scope, direction, Completion::blocking, context, pe, dest, source, shape};
    is_traced() ? transfer(call, part) : part.move(call, crew);
  });
  crew.converge();
  return 0;
}

}  // namespace shmemlab::device
