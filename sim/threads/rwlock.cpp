// Read-write locks. As by the C library's default, a reader never waits for a writer that waits.

#include <fmt/core.h>
#include <pthread.h>

#include <cerrno>

#include "sim/hooks/polling.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/lock.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

enum class Access : std::uint8_t { read, write };

/// Both fields are zero in a free lock, whatever the C library has done with it.
class ReadWriteLock {
 public:
  explicit ReadWriteLock(pthread_rwlock_t* lock)
      : lock_(lock),
        writer_(lock->__data.__cur_writer),
        readers_(reinterpret_cast<int&>(lock->__data.__pad3)) {}

  int acquire(const char* call, Access access, std::optional<Time> deadline) {
    if (!deadline) return EINVAL;
    if (writer_ == this_thread().id) return EDEADLK;
    count_use(call);
    const auto what = [&] { return describe_wait(access); };
    while (!take(access)) {
      const WaitOptions options{.deadline = *deadline, .waking_is_progress = false};
      if (wait_at(lock_, {call, what}, options) == WakeReason::timed_out) return ETIMEDOUT;
    }
    return 0;
  }

  int try_acquire(const char* call, Access access) {
    count_use(call);
    if (take(access)) return 0;
    const auto what = [&] { return describe_wait(access); };
    after_failed_try(lock_, {call, what});
    return EBUSY;
  }

  int release() {
    if (writer_ == 0 && readers_ == 0) return EPERM;
    publish(events::Unlocked{writer_ != 0 ? &writer_ : &readers_});
    if (std::exchange(writer_, 0) == 0) --readers_;
    if (readers_ == 0 && wake(lock_) != 0) maybe_yield_to_waiter();
    return 0;
  }

 private:
  bool take(Access access) {
    if (writer_ != 0 || (access == Access::write && readers_ != 0)) return false;
    if (access == Access::write) {
      writer_ = this_thread().id;
    } else {
      ++readers_;
    }
    publish(events::Locked{&writer_});
    if (access == Access::write) publish(events::Locked{&readers_});
    return true;
  }

  [[nodiscard]] std::string describe_wait(Access access) const {
    const std::string holders =
        writer_ != 0
            ? describe_thread(writer_) + " holds for writing"
            : fmt::format("{} {}", readers_, readers_ == 1 ? "reader holds" : "readers hold");
    return fmt::format("waiting to {} under the lock {}, which {}",
                       access == Access::read ? "read" : "write", name_object(lock_), holders);
  }

  const pthread_rwlock_t* lock_;
  Id& writer_;
  int& readers_;
};

}  // namespace

#define DEFINE_ACCESS(name, access) \
  SHMEMLAB_EXPORT int pthread_rwlock_##name(pthread_rwlock_t* lock) noexcept { \
    if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_rwlock_##name)(lock); \
    return ReadWriteLock(lock).acquire(__func__, access, never); \
  } \
  SHMEMLAB_EXPORT int pthread_rwlock_try##name(pthread_rwlock_t* lock) noexcept { \
    if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_rwlock_try##name)(lock); \
    return ReadWriteLock(lock).try_acquire(__func__, access); \
  } \
  SHMEMLAB_EXPORT int pthread_rwlock_timed##name(pthread_rwlock_t* lock, \
                                                 const timespec* time) noexcept { \
    if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_rwlock_timed##name)(lock, time); \
    return ReadWriteLock(lock).acquire(__func__, access, deadline_of(CLOCK_REALTIME, time)); \
  } \
  SHMEMLAB_EXPORT int pthread_rwlock_clock##name(pthread_rwlock_t* lock, clockid_t clock, \
                                                 const timespec* time) noexcept { \
    if (running_task == nullptr) { \
      return SHMEMLAB_SYSTEM(pthread_rwlock_clock##name)(lock, clock, time); \
    } \
    return ReadWriteLock(lock).acquire(__func__, access, deadline_of(clock, time)); \
  }

DEFINE_ACCESS(rdlock, Access::read)
DEFINE_ACCESS(wrlock, Access::write)

SHMEMLAB_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_rwlock_unlock)(lock);
  return ReadWriteLock(lock).release();
}
