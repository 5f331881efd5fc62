#include "src/core/lock.hpp"

#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/queue_lock.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

using Lock = algorithms::QueueLock;

template <class Action>
auto with_lock(const Call& call, trace::Kind kind, const long* lock, const Action& action) {
  Pe& pe = initialized_pe(call);
  const Symmetric at = locate(pe, call, {"lock", lock, sizeof(long), alignof(long), true});
  emit(pe, call, {Operation::lock, ContextHandle::invalid, {pe.job.me, at}, sizeof(long)});
  const HostTransport transport = pe.own_transport(call);
  Recording recording(pe, call,
                      [&] { return trace::Entry{{.kind = kind, .dest = trace::spot_of(at)}}; });
  return action(pe, at, Lock(transport, at, pe.job.me), recording);
}

void note_lock(const Pe& pe, const Call& call, Symmetric at, Stage stage) {
  note(pe, call, {.operation = Operation::lock, .target = {pe.job.me, at}, .stage = stage});
}

/// A replay imposes the recorded answer, and waits for the lock if the recorded call took it.
bool try_acquire(const Lock& queue, const trace::Result* imposed) {
  if (imposed == nullptr) return queue.try_acquire();
  if (imposed->outcome.result != 0) return false;
  queue.acquire();
  return true;
}

std::string already_claimed(const Pe& pe, Symmetric at) {
  return fmt::format("this PE already holds or awaits the lock in {}, or it did not start as zero",
                     describe(pe, at));
}

}  // namespace

void set_lock(const Call& call, long* lock) {
  with_lock(call, trace::Kind::set_lock, lock,
            [&](Pe& pe, Symmetric at, const Lock& queue, Recording&) {
              if (queue.claimed())
                backend::report_fatal(call, Rule::lock_order, already_claimed(pe, at));
              queue.acquire();
              note_lock(pe, call, at, Stage::taken);
            });
}

int test_lock(const Call& call, long* lock) {
  return with_lock(call, trace::Kind::test_lock, lock,
                   [&](Pe& pe, Symmetric at, const Lock& queue, Recording& recording) {
                     if (queue.claimed())
                       backend::report_survivable(call, Rule::lock_order, already_claimed(pe, at));
                     if (!try_acquire(queue, recording.imposed())) return recording.returning(1);
                     note_lock(pe, call, at, Stage::taken);
                     return 0;
                   });
}

void clear_lock(const Call& call, long* lock) {
  with_lock(call, trace::Kind::clear_lock, lock,
            [&](Pe& pe, Symmetric at, const Lock& queue, Recording&) {
              if (!queue.claimed()) {
                return misuse(call, Rule::lock_order, "this PE does not hold the lock in {}",
                              describe(pe, at));
              }
              complete(pe, call, ContextHandle::predefined);
              note_lock(pe, call, at, Stage::giving);
              queue.release();
            });
}

}  // namespace shmemlab
