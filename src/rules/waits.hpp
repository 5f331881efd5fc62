// The rules of waits and tests.
#pragma once

#include "src/rules/recording.hpp"
#include "src/rules/scan.hpp"

namespace shmemlab::rules {

using trace::Quantifier;

struct Search {
  Operation operation;  ///< A wait or a test.
  Quantifier quantifier;
  std::size_t* indices = nullptr;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool waits() const { return operation == Operation::wait; }
};

/// A search for any element begins at `start`.
template <class Transport>
SHMEMLAB_COMMON_PATH std::uint64_t scan(const Transport& transport, Search search,
                                        const Condition& condition, std::size_t start) {
  const Scan scan(transport, condition);
  switch (search.quantifier) {
    case Quantifier::all: return search.waits() ? (scan.wait_all(), 1) : scan.test_all() ? 1 : 0;
    case Quantifier::any: return search.waits() ? scan.wait_any(start) : scan.test_any(start);
    case Quantifier::some:
      return search.waits() ? scan.wait_some(search.indices) : scan.test_some(search.indices);
    case Quantifier::value: return scan.wait_for_value();
    case Quantifier::fetch: break;
  }
  transport.tested(condition);
  return transport.load(condition.variables, sizeof(std::uint64_t));
}

/// Tells the observers of each element that a scan looks at. For a trace it
/// keeps the bits of a lone element, or else the index and bits of each that is met.
template <class AnySide>
class ObservedTransport {
 public:
  SHMEMLAB_HOST_DEVICE ObservedTransport(const AnySide& side, Search search,
                                         const Condition& condition, TicketOf<AnySide> ticket)
      : found(side.new_result(ticket)),
        side_(side),
        transport_(side.wait_transport()),
        quantifier_(search.quantifier),
        is_test_(!search.waits()),
        condition_(condition) {}

  SHMEMLAB_RARE_PATH std::uint64_t load(const void* element, std::size_t bytes) const {
    const std::uint64_t bits = transport_.load(element, bytes);
    if (condition_.count == 1) found.outcome.digest = bits;
    if (condition_.count == 1 && !side_.notes_stages()) return bits;
    const bool fetches = quantifier_ == Quantifier::fetch;
    const std::size_t index =
        (address_of(element) - address_of(condition_.variables)) >> (bytes == 8 ? 3 : bytes / 2);
    const bool is_met = fetches || condition_.met_by(index, bits);
    side_.note({.operation = Operation::wait,
                .bytes = quantifier_ >= Quantifier::value ? sizeof(std::uint64_t) : 0,
                .stage = is_met ? Stage::taken : Stage::refused,
                .condition = fetches ? nullptr : &condition_,
                .element = element,
                .is_final = is_test_});
    if (is_met && side_.is_traced() && condition_.count > 1 &&
        found.list.size() < trace::max_list_words) {
      found.list.push_back(index);
      found.list.push_back(bits);
    }
    return bits;
  }
  SHMEMLAB_RARE_PATH void await_change(const Awaited& awaited) const {
    transport_.await_change(awaited);
  }
  SHMEMLAB_HOST_DEVICE void wait_ended() const { transport_.wait_ended(); }
  SHMEMLAB_HOST_DEVICE void tested(const Condition& condition) const {
    transport_.tested(condition);
  }

  mutable typename AnySide::Result found;

 private:
  const AnySide& side_;
  typename AnySide::WaitTransport transport_;
  Quantifier quantifier_;
  bool is_test_;
  const Condition& condition_;
};

template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_search_record(const AnySide& side, Search search,
                                                         const Condition& condition, Symmetric at) {
  return begin_record(side, Scope::thread, {}, [&](auto& list) {
    trace::Request request = trace::condition_request(
        search.waits() ? trace::Kind::wait : trace::Kind::test, search.quantifier, at, condition,
        [&](std::uint64_t word) { list.push_back(word); });
    // If the wait never ends, this is what a report says that the variable holds.
    if (search.waits() && condition.count == 1)
      request.expected = AnySide::WaitTransport::load(condition.variables, request.bytes);
    return request;
  });
}

/// Gives a search the result that a replay imposes. The elements that the recorded call found are
/// read again, for the order that they give.
template <class Transport, class Result>
SHMEMLAB_HOST_DEVICE std::uint64_t repeat_search(const Transport& transport, Search search,
                                                 const Condition& condition,
                                                 const Result& recorded) {
  const std::uint64_t result = recorded.outcome.result;
  if (condition.count == 1 && condition.includes(0) &&
      (search.quantifier == Quantifier::fetch || condition.met_by(0, recorded.outcome.digest))) {
    static_cast<void>(condition.met_at(transport, 0));
    if (search.indices != nullptr) search.indices[0] = 0;
  }
  for (std::size_t pair = 0; pair < recorded.list.size() / 2; ++pair) {
    static_cast<void>(condition.met_at(transport, recorded.list[2 * pair]));
    if (search.indices != nullptr && pair < result) search.indices[pair] = recorded.list[2 * pair];
  }
  return result;
}

/// `value` is the one to compare with, unless each element has its own.
template <class AnySide>
SHMEMLAB_RARE_PATH std::uint64_t scan_observed(AnySide side, Search search, Condition condition,
                                               std::uint64_t value, Symmetric at,
                                               std::size_t start) {
  alignas(std::uint64_t) std::byte bytes[sizeof value];
  __builtin_memcpy(bytes, &value, sizeof value);
  if (!condition.value_each) condition.values = bytes;
  TicketOf<AnySide> ticket{};
  if (side.is_traced()) ticket = begin_search_record(side, search, condition, at);
  const ObservedTransport<AnySide> transport(side, search, condition, ticket);
  if constexpr (AnySide::can_be_replayed) {
    if (ticket.imposed != nullptr) {
      const std::uint64_t result = repeat_search(transport, search, condition, *ticket.imposed);
      side.end_with_list(ticket, *ticket.imposed);
      return result;
    }
  }
  const std::uint64_t result = transport.found.outcome.result =
      scan(transport, search, condition, start);
  if (side.is_traced()) side.end_with_list(ticket, transport.found);
  return result;
}

template <class AnyCall>
SHMEMLAB_COMMON_PATH std::uint64_t search(const AnyCall& call, Search search,
                                          const Condition& condition) {
  const bool is_empty = condition.count == 0;
  if (search.quantifier == Quantifier::some && !is_empty) output(call, search.indices, "indices");
  const Side<AnyCall> side(call);
  Symmetric at;
  if (!is_empty) {
    at = side.locate_awaited(
        {"ivar"sv, condition.variables, condition.bytes(), size_of(condition.type)});
    if (condition.values == nullptr) fatal_misuse(call, Rule::null_pointer, "cmp_values is null");
  }
  side.emit({search.operation, ContextHandle::invalid, {side.me(), at}, condition.bytes()});

  const bool wants_any = search.quantifier == Quantifier::any;
  const std::size_t start = wants_any ? side.search_start(condition.variables) : 0;
  std::uint64_t result = 0;
  if (side.is_traced() || side.notes_stages()) {
    // The lone value goes by copy, so that it can otherwise stay in a register.
    Condition copy = condition;
    if (!condition.value_each) copy.values = nullptr;
    const std::uint64_t value = condition.value_each || is_empty ? 0 : condition.wanted(0);
    result = scan_observed(side, search, copy, value, at, start);
  } else {
    result = scan(side.wait_transport(), search, condition, start);
  }
  if (wants_any && result != SIZE_MAX) side.resume_search_at(result + 1);
  return result;
}

}  // namespace shmemlab::rules

namespace shmemlab {

SHMEMLAB_RULE void wait_all(const AnyCall& call, const Condition& condition) {
  rules::search(call, {Operation::wait, trace::Quantifier::all}, condition);
}

SHMEMLAB_RULE bool test_all(const AnyCall& call, const Condition& condition) {
  return rules::search(call, {Operation::test, trace::Quantifier::all}, condition) != 0;
}

SHMEMLAB_RULE std::size_t wait_any(const AnyCall& call, const Condition& condition) {
  return rules::search(call, {Operation::wait, trace::Quantifier::any}, condition);
}

SHMEMLAB_RULE std::size_t test_any(const AnyCall& call, const Condition& condition) {
  return rules::search(call, {Operation::test, trace::Quantifier::any}, condition);
}

SHMEMLAB_RULE std::size_t wait_some(const AnyCall& call, const Condition& condition,
                                    std::size_t* indices) {
  return rules::search(call, {Operation::wait, trace::Quantifier::some, indices}, condition);
}

SHMEMLAB_RULE std::size_t test_some(const AnyCall& call, const Condition& condition,
                                    std::size_t* indices) {
  return rules::search(call, {Operation::test, trace::Quantifier::some, indices}, condition);
}

SHMEMLAB_RULE std::uint64_t signal_wait(const AnyCall& call, const Condition& condition) {
  return rules::search(call, {Operation::wait, trace::Quantifier::value}, condition);
}

SHMEMLAB_RULE std::uint64_t signal_fetch(const AnyCall& call, const std::uint64_t* signal) {
  const std::uint64_t unused = 0;
  return rules::search(call, {Operation::test, trace::Quantifier::fetch},
                       {.variables = signal, .values = &unused});
}

}  // namespace shmemlab
