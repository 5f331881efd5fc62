#include "tools/trace/classify.hpp"

#include "src/settings/settings.hpp"
#include "tools/trace/option_values.hpp"

namespace shmemlab::trace::inspect {

Category category_of(Kind kind) {
  switch (kind) {
    case Kind::put: return Category::put;
    case Kind::get: return Category::get;
    case Kind::atomic: return Category::atomic;
    case Kind::wait:
    case Kind::test: return Category::wait;
    case Kind::set_lock:
    case Kind::test_lock:
    case Kind::clear_lock: return Category::lock;
    case Kind::fence:
    case Kind::quiet: return Category::ordering;
    case Kind::sync:
    case Kind::barrier: return Category::barrier;
    case Kind::kernel: return Category::kernel;
    default: return kind >= Kind::sync ? Category::collective : Category::setup;
  }
}

bool is_waiting(const Event& event) {
  switch (event.kind()) {
    case Kind::get: return !event.has(Flags::nbi);
    case Kind::atomic: return event.has(Flags::fetches) && !event.has(Flags::nbi);
    case Kind::fence:
    case Kind::quiet:
    case Kind::wait:
    case Kind::test:
    case Kind::set_lock:
    case Kind::test_lock:
    case Kind::wait_collective:
    case Kind::test_collective: return true;
    default: return event.meets_team() && !event.has(Flags::nbi);
  }
}

bool is_idle_poll(const Event& event) {
  if (event.kind() == Kind::test_collective) return event.ended && event.outcome.result == 0;
  const Quantifier quantifier = event.request.quantifier;
  return event.kind() == Kind::test && event.ended && quantifier < Quantifier::value &&
         event.outcome.result == (quantifier == Quantifier::any ? UINT64_MAX : 0);
}

std::optional<Moment> arrival_of(const Event& event, const Description& run) {
  if (!event.is_one_sided()) return std::nullopt;
  if (event.delivered) return event.delivered;
  return !run.emulated() || is_waiting(event) ? event.ended : std::nullopt;
}

Clock clock_option(const std::optional<std::string>& option, const Description& run) {
  if (!option) return run.timed() ? Clock::time : Clock::order;
  constexpr std::array<std::string_view, 2> names{"time", "order"};
  return static_cast<Clock>(choice_option("--clock", *option, names));
}

}  // namespace shmemlab::trace::inspect
