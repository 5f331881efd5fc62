#include "src/core/wait.hpp"

#include <functional>

#include "src/backend/misuse.hpp"
#include "src/core/scan.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

/// Notes each element that a scan finds as the condition wants it.
class NotingTransport : public HostTransport {
 public:
  NotingTransport(const Pe& pe, const Call& call, const Condition& condition, bool returns_value)
      : HostTransport(pe.own_transport(call)),
        pe_(pe),
        made_(call),
        condition_(condition),
        returns_value_(returns_value) {}

  [[nodiscard]] std::uint64_t load(const void* element, std::size_t bytes) const {
    const std::uint64_t bits = HostTransport::load(element, bytes);
    if (!pe_.notes_stages && !pe_.traced) return bits;
    seen.outcome.digest = bits;
    const std::size_t index = (address_of(element) - address_of(condition_.variables)) / bytes;
    if (!condition_.met_by(index, bits)) return bits;
    note_seen(element, &condition_);
    if (pe_.traced && condition_.count > 1 && seen.list.size() < trace::max_list_words)
      seen.list.insert(seen.list.end(), {index, bits});
    return bits;
  }

  void note_seen(const void* element, const Condition* condition) const {
    note(pe_, made_,
         {.operation = Operation::wait,
          .bytes = returns_value_ ? sizeof(std::uint64_t) : 0,
          .stage = Stage::taken,
          .condition = condition,
          .element = element});
  }

  /// For a trace: the bits of a lone element, or else the index and bits of each that is met.
  mutable trace::Result seen;

 private:
  const Pe& pe_;
  const Call& made_;
  const Condition& condition_;
  bool returns_value_;
};

using HostScan = Scan<NotingTransport>;

using trace::Quantifier;

/// One wait or test: it checks the arguments, emits and records the call, and runs its scan.
class WaitSet {
 public:
  WaitSet(const Call& call, const Condition& condition, Operation operation, Quantifier quantifier)
      : pe_(initialized_pe(call)),
        transport_(pe_, call, condition, quantifier >= Quantifier::value),
        condition_(condition),
        at_(checked_place(call, operation)),
        recording_(pe_, call, [&] { return entry(operation, quantifier); }) {}

  /// Returns what `search` does, or else what a trace says that it did.
  template <class Search>
  std::uint64_t run(const Search& search, std::size_t* indices = nullptr) {
    if (const trace::Result* imposed = recording_.imposed()) return repeat(*imposed, indices);
    const std::uint64_t result = search(HostScan(transport_, condition_));
    if (recording_) {
      if (condition_.count != 1) transport_.seen.outcome.digest = 0;
      transport_.seen.outcome.result = result;
      recording_.end(transport_.seen);
    }
    return result;
  }

  /// The search resumes after the last answer, or at a scrambled place if another array was
  /// searched in between.
  template <class Search>
  [[nodiscard]] std::size_t any(Search search) {
    const void* last = pe_.last_wait_set.exchange(condition_.variables, relaxed);
    if (last != condition_.variables) {
      pe_.wait_cursor.store(last == nullptr ? 0 : scramble(++pe_.wait_set_changes) >> 1U, relaxed);
    }
    const std::size_t index =
        run([&](const HostScan& scan) { return (scan.*search)(pe_.wait_cursor.load(relaxed)); });
    if (index != HostScan::none) pe_.wait_cursor.store(index + 1, relaxed);
    return index;
  }

  [[nodiscard]] std::uint64_t fetch() {
    if (recording_.imposed() != nullptr) transport_.note_seen(condition_.variables, nullptr);
    return run([&](const HostScan& /*scan*/) {
      transport_.tested(condition_);
      transport_.note_seen(condition_.variables, nullptr);
      return transport_.seen.outcome.digest =
                 HostTransport::load(condition_.variables, sizeof(std::uint64_t));
    });
  }

 private:
  [[nodiscard]] Symmetric checked_place(const Call& call, Operation operation) const {
    Symmetric at;
    if (condition_.count != 0) {
      const Access access{"ivar", condition_.variables, condition_.bytes(),
                          size_of(condition_.type)};
      at = locate_if_symmetric(pe_, call, access);
      if (at.segment == Segment::none) {
        misuse(call, Rule::private_buffer, "the variable is not symmetric: {} is {}",
               condition_.variables, backend::describe_private(condition_.variables));
      }
      if (condition_.values == nullptr)
        fatal_misuse(call, Rule::null_pointer, "cmp_values is null");
    }
    emit(pe_, call, {operation, ContextHandle::invalid, {pe_.job.me, at}, condition_.bytes()});
    return at;
  }

  [[nodiscard]] trace::Entry entry(Operation operation, Quantifier quantifier) const {
    const bool waits = operation == Operation::wait;
    trace::Entry made;
    made.request = trace::condition_request(waits ? trace::Kind::wait : trace::Kind::test,
                                            quantifier, at_, condition_,
                                            [&](std::uint64_t word) { made.list.push_back(word); });
    // If it never ends, this is what a report says that the variable holds.
    if (waits && condition_.count == 1)
      made.request.expected = HostTransport::load(condition_.variables, made.request.bytes);
    return made;
  }

  /// The elements that the recorded call found are read again, for the order that they give.
  std::uint64_t repeat(const trace::Result& recorded, std::size_t* indices) {
    const std::uint64_t result = recorded.outcome.result;
    if (condition_.count == 1 && condition_.includes(0) &&
        condition_.met_by(0, recorded.outcome.digest)) {
      static_cast<void>(condition_.met_at(transport_, 0));
      if (indices != nullptr) indices[0] = 0;
    }
    for (std::size_t pair = 0; pair < recorded.list.size() / 2; ++pair) {
      static_cast<void>(condition_.met_at(transport_, recorded.list[2 * pair]));
      if (indices != nullptr && pair < result) indices[pair] = recorded.list[2 * pair];
    }
    recording_.end(recorded);
    return result;
  }

  Pe& pe_;
  NotingTransport transport_;
  const Condition& condition_;
  Symmetric at_;
  Recording recording_;
};

void check_indices(const Call& call, const Condition& condition, const std::size_t* indices) {
  if (condition.count != 0 && indices == nullptr) {
    fatal_misuse(call, Rule::null_pointer, "indices is null");
  }
}

}  // namespace

void wait_all(const Call& call, const Condition& condition) {
  WaitSet(call, condition, Operation::wait, Quantifier::all).run([](const HostScan& scan) {
    scan.wait_all();
    return true;
  });
}

bool test_all(const Call& call, const Condition& condition) {
  return WaitSet(call, condition, Operation::test, Quantifier::all)
             .run(std::mem_fn(&HostScan::test_all)) != 0;
}

std::size_t wait_any(const Call& call, const Condition& condition) {
  return WaitSet(call, condition, Operation::wait, Quantifier::any).any(&HostScan::wait_any);
}

std::size_t test_any(const Call& call, const Condition& condition) {
  return WaitSet(call, condition, Operation::test, Quantifier::any).any(&HostScan::test_any);
}

std::size_t wait_some(const Call& call, const Condition& condition, std::size_t* indices) {
  check_indices(call, condition, indices);
  return WaitSet(call, condition, Operation::wait, Quantifier::some)
      .run([&](const HostScan& scan) { return scan.wait_some(indices); }, indices);
}

std::size_t test_some(const Call& call, const Condition& condition, std::size_t* indices) {
  check_indices(call, condition, indices);
  return WaitSet(call, condition, Operation::test, Quantifier::some)
      .run([&](const HostScan& scan) { return scan.test_some(indices); }, indices);
}

std::uint64_t signal_wait(const Call& call, const Condition& condition) {
  return WaitSet(call, condition, Operation::wait, Quantifier::value)
      .run(std::mem_fn(&HostScan::wait_for_value));
}

std::uint64_t signal_fetch(const Call& call, const std::uint64_t* signal) {
  const std::uint64_t unused = 0;
  const Condition condition{.variables = signal, .values = &unused};
  return WaitSet(call, condition, Operation::test, Quantifier::fetch).fetch();
}

}  // namespace shmemlab
