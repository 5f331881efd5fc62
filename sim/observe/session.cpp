#include "sim/observe/session.hpp"

#include "sim/gpu/thread.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/checking.hpp"
#include "sim/runtime/hooks.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::observe {

namespace event = check::event;

void start() {
  observer = session = new Session(this_job().options);
  hook_program();
  hook_allocator();
}

bool found_race() { return session != nullptr && session->reporter.found_race(); }

void withhold_races(bool wanted) {
  if (session != nullptr) session->reporter.withholds = wanted;
}

std::uint64_t withheld_races() { return session != nullptr ? session->reporter.withheld : 0; }

bool conclude() { return session == nullptr || session->reporter.conclude(); }

Session::Session(const Options& options)
    : detector({options.pes, options.delivery, options.checking == Checking::strict},
               [this](const check::Race& race) { reporter.add(race); }) {}

std::uint32_t Session::new_actor() {
  const std::uint32_t number = actors_.take();
  if (number == notes_.size()) notes_.emplace_back();
  return number;
}

void Session::begin(Task& task, const HappensBeforeToken& after, std::string_view name,
                    bool is_stream) {
  if (task.observed_as != 0) forget(task.fiber.stack().bottom, task.fiber.stack().bytes);
  if (task.observed_as == 0) task.observed_as = new_actor();
  notes_[task.observed_as] = {};
  send(event::Start{check::Actor{task.observed_as}, task.process->rank,
                    check::Point{after.number()}, std::string(name), is_stream});
}

void Session::end() { send(event::Finish{actor()}); }

void Session::forget_unused_stack() {
  const std::byte* bottom = running_task->fiber.stack().bottom;
  forget(bottom, address_of(__builtin_frame_address(0)) - address_of(bottom));
}

void Session::begin_nested(const HappensBeforeToken& after, Nested kind) {
  Task& task = *running_task;
  TaskNotes nested{.interrupted = task.observed_as, .before_it = HappensBeforeToken::from_here()};
  task.observed_as = new_actor();
  notes() = std::move(nested);
  forget_unused_stack();
  const bool is_request = kind == Nested::request;
  send(event::Start{actor(), task.process->rank, check::Point{after.number()},
                    is_request ? "an MPI request" : fmt::format("a task on thread {}", task.number),
                    false, is_request});
}

void Session::tie_to_thread() {
  if (!listens()) return;
  for (TaskNotes* each = &notes(); each->interrupted != 0 && !std::exchange(each->tied, true);
       each = &notes_[each->interrupted])
    each->before_it.acquire();
}

void Session::end_nested() {
  const TaskNotes nested = std::exchange(notes(), {});
  const HappensBeforeToken done =
      nested.tied ? HappensBeforeToken::from_here() : HappensBeforeToken();
  end();
  actors_.give_back(std::exchange(running_task->observed_as, nested.interrupted));
  done.acquire();
  forget_unused_stack();
}

void Session::release(std::uint32_t& token) {
  if (!listens()) return;
  if (token == 0) token = points.take();
  send(event::Release{actor(), check::Point{token}});
}

void Session::acquire(std::uint32_t token) {
  if (listens()) send(event::Acquire{actor(), check::Point{token}});
}

void Session::merge(std::uint32_t& into, std::uint32_t from) {
  if (into == 0) into = points.take();
  send(event::Merge{check::Point{into}, check::Point{from}});
}

void Session::discard(std::uint32_t token) {
  send(event::Discard{check::Point{token}});
  points.give_back(token);
}

void Session::unlock(const void* object) {
  if (listens()) send(event::Unlock{actor(), own_address(object)});
}

void Session::lock(const void* object) {
  if (listens()) send(event::Lock{actor(), own_address(object)});
}

void Session::fence() {
  if (listens()) send(event::MemoryFence{actor(), {.acquires = true, .releases = true}});
}

void Session::copy(const Call& call, const Stripes& memory, bool writes) {
  send(event::Access{actor(),
                     site_of(call),
                     {own_address(memory.first), memory.bytes, memory.rows, memory.pitch},
                     writes,
                     check::Role::copy});
}

void Session::read(const Call& call, const Stripes& memory) { copy(call, memory, false); }
void Session::write(const Call& call, const Stripes& memory) { copy(call, memory, true); }

void Session::saw(const Call& call, const void* word, std::size_t bytes) {
  const Scalar type = bytes == sizeof(std::uint32_t) ? Scalar::uint32 : Scalar::uint64;
  send(event::Sighting{actor(), site_of(call), own_address(word), type, peek(word, bytes)});
}

void Session::free(const Call& call, const void* memory, std::size_t bytes) {
  if (!listens()) return forget(memory, bytes);
  send(event::Access{
      actor(), site_of(call), {address_of(memory), bytes}, true, check::Role::release});
}

void Session::forget(const void* memory, std::size_t bytes) {
  send(event::Forget{address_of(memory), bytes});
}

void Session::launch(const gpu::Grid& grid) {
  const gpu::Launch& launch = grid.launch;
  send(event::Launch{actor(), function_name(launch.kernel->symbol), launch.grid, launch.block,
                     gpu::host_view.wave_size});
}

void Session::end_kernel() { send(event::KernelEnd{actor()}); }

void Session::begin_group(gpu::Group& group) {
  group.crew = groups_.take();
  send(event::GroupStart{check::Crew{group.crew}, check::Actor{group.grid->stream.observed_as},
                         group.number});
}

void Session::end_group(const gpu::Group& group) {
  send(event::GroupEnd{check::Crew{group.crew}});
  groups_.give_back(group.crew);
  for (const gpu::SharedMemory& shared : group.shared) forget(shared.memory.get(), shared.bytes);
}

void Session::begin_lane() {
  const gpu::Thread& thread = *running_task->kernel_thread;
  if (running_task->observed_as == 0) running_task->observed_as = new_actor();
  send(event::LaneStart{actor(), check::Crew{thread.group->crew}, thread.number});
}

void Session::end_lane() {
  stop_lane();
  const Stack& stack = running_task->fiber.stack();
  if (std::exchange(notes().lent_stack, false)) forget(stack.bottom, stack.bytes);
}

void Session::stop_lane() { send(event::LaneStop{actor()}); }
void Session::resume_lane() { send(event::LaneResume{actor()}); }

void Session::meet_wave(const gpu::Thread& lane) {
  send(event::Meeting{check::Crew{lane.group->crew}, lane.number / lane.wave_size});
}

void Session::meet_group(const gpu::Group& group) { send(event::Meeting{check::Crew{group.crew}}); }

void Session::group_call(Stage stage) {
  send(event::GroupCall{actor(), static_cast<event::GroupCall::Stage>(stage)});
}

}  // namespace shmemlab::sim::observe
