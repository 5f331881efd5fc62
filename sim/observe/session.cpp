#include "sim/observe/session.hpp"

#include "sim/observe/checking.hpp"

namespace shmemlab::sim::observe {

void start() {
  session = new Session(this_job().options);
  observe_threads();
  observe_kernels();
  observe_operations();
  observe_collectives();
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
