#include "sim/observe/session.hpp"

#include <algorithm>

#include "sim/observe/checking.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim::observe {

void start() {
  session = new Session(this_job().options);
  observe_threads();
  observe_kernels();
  observe_operations();
  observe_collectives();
  observe_values();
  observe_library();
  hook_program();
  hook_allocator();
  subscribe(
      +[](const events::TaskLeaving&) { session->inside([] { session->accesses.end_sweeps(); }); });
  subscribe(+[](const events::ReportDue&) { session->reporter.print_held(); });
  subscribe(+[](const events::JobEnded& ended) {
    if (!session->reporter.conclude()) ended.outputs_complete = false;
  });
}

void withhold_races(bool wanted) {
  if (session != nullptr) session->reporter.withholds = wanted;
}

std::uint64_t withheld_races() { return session != nullptr ? session->reporter.withheld : 0; }

Session::Session(const Options& options)
    : detector({options.pes, options.delivery, options.checking == Checking::strict,
                &this_job().trace_steps},
               [this](const check::Race& race) { reporter.add(race); }) {}

std::uint32_t Session::new_actor() {
  const std::uint32_t number = actors.take();
  if (number == notes_.size()) notes_.emplace_back();
  return number;
}

void Session::tie_to_thread() {
  if (!listens()) return;
  for (TaskNotes* each = &notes(); each->interrupted != 0 && !std::exchange(each->tied, true);
       each = &notes_[each->interrupted])
    each->before_it.acquire();
}

void Session::watch(const void* buffer) {
  if (is_unshared(buffer)) notes().watches_stack = true;
  if (running_task->wave == nullptr || !is_on_fake_stack(buffer)) return;
  void* first = nullptr;
  void* end = nullptr;
  __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), const_cast<void*>(buffer), &first,
                               &end);
  TaskNotes& own = notes();
  if (own.watched_first == 0 || address_of(first) < own.watched_first)
    own.watched_first = address_of(first);
  own.watched_end = std::max(own.watched_end, address_of(end));
}

void Session::forget_watched() {
  if (!std::exchange(notes().watches_stack, false)) return;
  const Stack& stack = running_task->fiber.stack();
  forget(stack.bottom, stack.bytes);
  const std::uintptr_t first = std::exchange(notes().watched_first, 0);
  const std::uintptr_t end = std::exchange(notes().watched_end, 0);
  if (first != 0) forget(reinterpret_cast<const void*>(first), end - first);
}

void Session::free(const Call& call, const void* memory, std::size_t bytes) {
  if (!listens()) return forget(memory, bytes);
  send(check::event::Access{
      actor(), site_of(call), {address_of(memory), bytes}, true, check::Role::release});
}

void Session::forget(const void* memory, std::size_t bytes) {
  objects.note_change();
  send(check::event::Forget{address_of(memory), bytes});
}

}  // namespace shmemlab::sim::observe
