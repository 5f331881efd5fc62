#include "src/core/wait.hpp"

#include "src/core/misuse.hpp"
#include "src/core/symmetric.hpp"

namespace shmemlab {
namespace {

constexpr std::size_t none = SIZE_MAX;

/// A checked condition, and the scans of it.
class WaitSet {
 public:
  WaitSet(const Call& call, const Condition& condition, Operation operation)
      : pe_(initialized_pe(call)), transport_(pe_.own_transport(call)), condition_(condition) {
    Symmetric at;
    if (condition.count != 0) {
      const Access access{"ivar", condition.variables, condition.bytes(), size_of(condition.type)};
      at = locate_if_symmetric(pe_, call, access);
      if (at.segment == Segment::none) {
        misuse(call, Rule::private_buffer, "the variable is not symmetric: {} is {}",
               condition.variables, backend::describe_private(condition.variables));
      }
      if (condition.values == nullptr) fatal_misuse(call, Rule::null_pointer, "cmp_values is null");
    }
    emit(pe_, call, {operation, ContextHandle::invalid, {pe_.job.me, at}, condition.bytes()});
  }

  /// The first element from `index` on that is included and not satisfied, or none.
  [[nodiscard]] std::size_t first_unmet(std::size_t index) const {
    for (; index < condition_.count; ++index) {
      if (condition_.includes(index) && !condition_.met_at(index)) return index;
    }
    return none;
  }

  /// Repeated calls must come to every satisfied element. So the search resumes after the last
  /// answer, or at a scrambled place if another array was searched in between.
  [[nodiscard]] std::size_t any_met() const {
    if (pe_.last_wait_set != condition_.variables) {
      pe_.wait_cursor = pe_.last_wait_set == nullptr ? 0 : scramble(++pe_.wait_set_changes) >> 1U;
      pe_.last_wait_set = condition_.variables;
    }
    for (std::size_t step = 0; step < condition_.count; ++step) {
      const std::size_t index = (pe_.wait_cursor + step) % condition_.count;
      if (!condition_.includes(index) || !condition_.met_at(index)) continue;
      pe_.wait_cursor = index + 1;
      return index;
    }
    return none;
  }

  std::size_t list_met(std::size_t* indices) const {
    std::size_t found = 0;
    for (std::size_t index = 0; index < condition_.count; ++index) {
      if (condition_.includes(index) && condition_.met_at(index)) indices[found++] = index;
    }
    return found;
  }

  [[nodiscard]] bool empty() const {
    for (std::size_t index = 0; index < condition_.count; ++index) {
      if (condition_.includes(index)) return false;
    }
    return true;
  }

  void await(Awaited::Purpose purpose) const { transport_.await_change({condition_, purpose}); }
  void tested() const { transport_.tested(condition_); }
  /// A wait on an empty set returns at once, so a loop of them is polling.
  void waited(bool found) const { found ? HostTransport::wait_ended() : tested(); }

 private:
  Pe& pe_;
  HostTransport transport_;
  const Condition& condition_;
};

void check_indices(const Call& call, const Condition& condition, const std::size_t* indices) {
  if (condition.count != 0 && indices == nullptr) {
    fatal_misuse(call, Rule::null_pointer, "indices is null");
  }
}

}  // namespace

Comparison comparison_from(const Call& call, int constant) {
  const int equal = call.rocshmem() ? 0 : 1;
  const int last = equal + static_cast<int>(Comparison::le);
  if (constant < equal || constant > last) {
    fatal_misuse(call, Rule::bad_operator,
                 "cmp is {}, which is no comparison: CMP_EQ to CMP_LE are {} to {}", constant,
                 equal, last);
  }
  return static_cast<Comparison>(constant - equal);
}

void wait_all(const Call& call, const Condition& condition) {
  const WaitSet set(call, condition, Operation::wait);
  for (std::size_t index = set.first_unmet(0); index != none; index = set.first_unmet(index)) {
    set.await(Awaited::Purpose::all);
  }
  set.waited(true);
}

bool test_all(const Call& call, const Condition& condition) {
  const WaitSet set(call, condition, Operation::test);
  const bool met = set.first_unmet(0) == none;
  set.tested();
  return met;
}

std::size_t wait_any(const Call& call, const Condition& condition) {
  const WaitSet set(call, condition, Operation::wait);
  std::size_t index = set.any_met();
  for (; index == none && !set.empty(); index = set.any_met()) set.await(Awaited::Purpose::any);
  set.waited(index != none);
  return index;
}

std::size_t test_any(const Call& call, const Condition& condition) {
  const WaitSet set(call, condition, Operation::test);
  const std::size_t index = set.any_met();
  set.tested();
  return index;
}

std::size_t wait_some(const Call& call, const Condition& condition, std::size_t* indices) {
  const WaitSet set(call, condition, Operation::wait);
  check_indices(call, condition, indices);
  std::size_t found = set.list_met(indices);
  for (; found == 0 && !set.empty(); found = set.list_met(indices)) {
    set.await(Awaited::Purpose::any);
  }
  set.waited(found != 0);
  return found;
}

std::size_t test_some(const Call& call, const Condition& condition, std::size_t* indices) {
  const WaitSet set(call, condition, Operation::test);
  check_indices(call, condition, indices);
  const std::size_t found = set.list_met(indices);
  set.tested();
  return found;
}

std::uint64_t signal_wait(const Call& call, const Condition& condition) {
  const WaitSet set(call, condition, Operation::wait);
  std::uint64_t seen = 0;
  while (!condition.met_at(0, &seen)) set.await(Awaited::Purpose::all);
  set.waited(true);
  return seen;
}

std::uint64_t signal_fetch(const Call& call, const std::uint64_t* signal) {
  std::uint64_t seen = 0;
  const Condition condition{.variables = signal, .values = &seen};
  WaitSet(call, condition, Operation::test).tested();
  condition.met_at(0, &seen);
  return seen;
}

}  // namespace shmemlab
