// Tells the race detector of threads, of their synchronisation, and of the memory that the
// emulator's libraries use for them.

#include "sim/hooks/polling.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/session.hpp"

namespace shmemlab::sim::observe {
namespace {

using check::SyncObject;

void forget_unused_stack() {
  const std::byte* bottom = running_task->fiber.stack().bottom;
  session->forget(bottom, address_of(__builtin_frame_address(0)) - address_of(bottom));
}

void on_thread_started(const events::ThreadStarted& started) {
  Task& task = started.task;
  if (task.observed_as != 0) session->forget(task.fiber.stack().bottom, task.fiber.stack().bytes);
  if (task.observed_as == 0) task.observed_as = session->new_actor();
  session->notes_of(task.observed_as) = {};
  session->send(check::event::Start{check::Actor{task.observed_as}, task.process->rank,
                                    SyncObject{started.after.number()}, started.name(),
                                    started.is_stream});
}

void on_thread_ended(const events::ThreadEnded& /*ended*/) {
  session->send(check::event::Finish{Session::actor()});
}

void on_nested_started(const events::NestedWorkStarted& started) {
  Task& task = *running_task;
  TaskNotes nested{.interrupted = task.observed_as, .before_it = HappensBeforeToken::from_here()};
  task.observed_as = session->new_actor();
  session->notes() = std::move(nested);
  forget_unused_stack();
  session->send(check::event::Start{
      Session::actor(), task.process->rank, SyncObject{started.after.number()},
      started.is_request ? "an MPI request" : fmt::format("a task on thread {}", task.number),
      false, started.is_request});
}

void on_tied(const events::TiedToThread& /*tied*/) { session->tie_to_thread(); }

void on_nested_ended(const events::NestedWorkEnded& /*ended*/) {
  const TaskNotes nested = std::exchange(session->notes(), {});
  const auto done = nested.tied ? HappensBeforeToken::from_here() : HappensBeforeToken();
  on_thread_ended({});
  session->actors.give_back(std::exchange(running_task->observed_as, nested.interrupted));
  done.acquire();
  forget_unused_stack();
}

void on_released(const events::TokenReleased& token) {
  if (!session->listens()) return;
  if (token.number == 0) token.number = session->points.take();
  session->send(check::event::Release{Session::actor(), SyncObject{token.number}});
}

void on_acquired(const events::TokenAcquired& token) {
  if (session->listens())
    session->send(check::event::Acquire{Session::actor(), SyncObject{token.number}});
}

void on_merged(const events::TokenMerged& tokens) {
  if (tokens.into == 0) tokens.into = session->points.take();
  session->send(check::event::Merge{SyncObject{tokens.into}, SyncObject{tokens.from}});
}

void on_discarded(const events::TokenDiscarded& token) {
  session->send(check::event::Discard{SyncObject{token.number}});
  session->points.give_back(token.number);
}

void on_unlocked(const events::Unlocked& lock) {
  if (session->listens())
    session->send(check::event::Unlock{Session::actor(), address_in(this_process(), lock.object)});
}

void on_locked(const events::Locked& lock) {
  if (session->listens())
    session->send(check::event::Lock{Session::actor(), address_in(this_process(), lock.object)});
}

void on_memory_fenced(const events::MemoryFenced& /*fenced*/) {
  if (session->listens())
    session->send(
        check::event::MemoryFence{Session::actor(), {.acquires = true, .releases = true}});
}

void on_buffer_accessed(const events::BufferAccessed& access) {
  const auto& [first, block_bytes, blocks, stride] = access.memory;
  if (access.memory.bytes() != 0 && static_cast<std::ptrdiff_t>(stride) >= 0)
    session->inside([&] {
      session->objects.checked(site_of(access.call), access.memory.first, access.memory.extent(),
                               {});
    });
  session->send(check::event::Access{Session::actor(),
                                     site_of(access.call),
                                     {own_address(first), block_bytes, blocks, stride},
                                     access.writes,
                                     check::Role::copy,
                                     false,
                                     std::nullopt,
                                     session->objects.at(first).is_coarse_grained});
}

void on_buffer_copied(const events::BufferCopied& copy) {
  if (!session->listens()) return;
  session->inside([&] {
    // Mappings that lie side by side are not neighbours to the detector.
    const auto span_of = [](const StridedRange& range) {
      const Object& object = session->objects.at(range.first);
      const bool is_even = object.kind != Object::Kind::unknown || object.owner == no_pe ||
                           object.holds(range.first, range.extent());
      return is_even ? check::Span{object.address_of(range.first), range.block_bytes, range.blocks,
                                   range.stride}
                     : check::Span{};
    };
    Copies& copies = session->accesses.copies;
    const check::Holes holes = copies.holes_in(span_of(copy.from));
    if (!holes.empty()) copies.fill(span_of(copy.to), holes, span_of(copy.from));
  });
}

void on_wait_satisfied(const events::WaitSatisfied& wait) {
  const Scalar type = wait.bytes == sizeof(std::uint32_t) ? Scalar::uint32 : Scalar::uint64;
  session->send(check::event::WaitSatisfied{Session::actor(), site_of(wait.call),
                                            own_address(wait.word), type,
                                            peek(wait.word, wait.bytes)});
}

void on_allocated(const events::MemoryAllocated& block) {
  session->inside([&] { session->objects.note_allocation(block.call, block.memory); });
  if (block.is_unwritten && sees_all_writes())
    session->send(check::event::Allocate{address_of(block.memory), block.bytes});
}

void on_freed(const events::MemoryFreed& freed) {
  session->free(freed.call, freed.memory, freed.bytes);
}

void on_reused(const events::MemoryReused& reused) { session->forget(reused.memory, reused.bytes); }

}  // namespace

void observe_threads() {
  subscribe(on_thread_started, on_thread_ended, on_nested_started, on_tied, on_nested_ended,
            on_released, on_acquired, on_merged, on_discarded, on_unlocked, on_locked,
            on_memory_fenced, on_buffer_accessed, on_buffer_copied, on_wait_satisfied, on_allocated,
            on_freed, on_reused);
}

}  // namespace shmemlab::sim::observe
