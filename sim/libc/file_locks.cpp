#include "sim/libc/file_locks.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <ranges>

#include "sim/libc/identity.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/libc/parking.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

using RangeLock = struct flock;

struct LockedFile {
  HappensBeforeToken released;
  /// The open file through which each PE holds its locks of a process, by rank.
  std::map<int, int> holders;
};

std::map<FileId, LockedFile>& locked_files() {
  static constinit std::map<FileId, LockedFile>* files = nullptr;
  if (files == nullptr) files = new std::map<FileId, LockedFile>;
  return *files;
}

int control(int descriptor, int command, RangeLock* lock) {
  return SHMEMLAB_SYSTEM(fcntl)(descriptor, command, lock);
}

/// Another PE that holds a lock of a process on the file, or null.
const Process* other_holder(const LockedFile& file) {
  for (const int rank : std::views::keys(file.holders))
    if (rank != this_process().rank) return &this_job().process(rank);
  return nullptr;
}

/// Repeats `attempt`, which does not block, until it fails for another reason than a holder.
int acquire(const char* call, int descriptor, bool waits, FunctionRef<int()> attempt,
            FunctionRef<const Process*()> holder) {
  int error = 0;
  const auto is_over = [&] {
    error = attempt() == 0 ? 0 : errno;
    return error != EAGAIN && error != EACCES;
  };
  const auto what = [&] {
    return fmt::format(
        "waiting for a lock on {}, which {} holds", describe_descriptor(descriptor),
        holder() != nullptr ? fmt::format("PE {}", holder()->rank) : "another process");
  };
  const auto peer = [&] {
    if (holder() == nullptr) return Peer::outside;
    return peer_of_anyone() == Peer::outside ? Peer::outside : Peer::job;
  };
  if (wait_for_system({.call = call,
                       .what = what,
                       .is_over = is_over,
                       .peer = peer,
                       .timeout = waits ? never : Time::zero(),
                       .restarts = true}) == SystemWaitEnd::interrupted)
    error = EINTR;
  return error == 0 ? 0 : fail_with(error);
}

/// Any change may let a waiter in: a lock that becomes shared does.
void note_change(LockedFile& file) {
  file.released.acquire();
  file.released.release();
  recheck_system_waits();
}

int open_for_locks(int descriptor) {
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  const int mode = SHMEMLAB_SYSTEM(fcntl)(descriptor, F_GETFL) & O_ACCMODE;
  int own = SHMEMLAB_SYSTEM(open)(path.c_str(), O_RDWR | O_CLOEXEC);
  if (own < 0) own = SHMEMLAB_SYSTEM(open)(path.c_str(), mode | O_CLOEXEC);
  if (own < 0 && errno == EMFILE) refuse_scarce("lock a file");
  return own < 0 ? SHMEMLAB_SYSTEM(fcntl)(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : own;
}

// A child may have a copy of the descriptor, so closing it is not enough.
void release(LockedFile& file) {
  const auto own = file.holders.extract(this_process().rank);
  if (!own) return;
  RangeLock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  control(own.mapped(), F_OFD_SETLK, &all);
  SHMEMLAB_SYSTEM(close)(own.mapped());
  note_change(file);
}

int control_lock_of_process(const char* call, int descriptor, int command, RangeLock& given,
                            LockedFile& file) {
  RangeLock lock = given;
  lock.l_pid = 0;
  if (std::exchange(lock.l_whence, SEEK_SET) == SEEK_CUR)
    lock.l_start += lseek(descriptor, 0, SEEK_CUR);
  if (given.l_whence == SEEK_END) lock.l_whence = SEEK_END;
  const auto held = [&] {
    const auto found = file.holders.find(this_process().rank);
    return found != file.holders.end() ? found->second : -1;
  };
  if (command == F_GETLK) {
    if (control(held() >= 0 ? held() : descriptor, F_OFD_GETLK, &lock) != 0) return -1;
    if (lock.l_pid < 0 && other_holder(file) != nullptr) lock.l_pid = id_of(*other_holder(file));
    given = lock.l_type == F_UNLCK ? RangeLock{F_UNLCK, given.l_whence, given.l_start, given.l_len}
                                   : lock;
    return 0;
  }
  if (lock.l_type == F_UNLCK &&
      (held() < 0 || (lock.l_whence == SEEK_SET && lock.l_start == 0 && lock.l_len == 0))) {
    release(file);
    return 0;
  }
  // A PE that only waits keeps no descriptor, and so is nobody's holder.
  const auto attempt = [&] {
    const int own = held() >= 0 ? held() : open_for_locks(descriptor);
    const int result = control(own, F_OFD_SETLK, &lock);
    const int error = errno;
    if (result == 0) file.holders[this_process().rank] = own;
    if (held() < 0) SHMEMLAB_SYSTEM(close)(own);
    errno = error;
    return result;
  };
  const int result =
      acquire(call, descriptor, command == F_SETLKW, attempt, [&] { return other_holder(file); });
  if (result == 0) note_change(file);
  return result;
}

/// For a lock that belongs to the open file.
int lock_open_file(const char* call, int descriptor, bool waits, bool unlocks,
                   FunctionRef<int()> attempt) {
  const std::optional<FileId> id = file_at(descriptor);
  if (!id) return -1;
  if (is_parkable(descriptor)) refuse_scarce("lock a file");
  if (acquire(call, descriptor, waits, attempt, [&] { return locker_of(*id); }) != 0) return -1;
  own_descriptor(descriptor,
                 unlocks ? OwnDescriptor::Kind::file : OwnDescriptor::Kind::locked_file);
  note_change(locked_files()[*id]);
  return 0;
}

}  // namespace

bool is_lock_command(int command) {
  return command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
         command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

int control_lock(const char* call, int descriptor, int command, RangeLock* lock) {
  if (command == F_OFD_SETLK || command == F_OFD_SETLKW) {
    if (find_own(descriptor) == nullptr) return control(descriptor, command, lock);
    return lock_open_file(call, descriptor, command == F_OFD_SETLKW,
                          lock->l_type == F_UNLCK && lock->l_len == 0,
                          [&] { return control(descriptor, F_OFD_SETLK, lock); });
  }
  const std::optional<FileId> id = file_at(descriptor);
  return id ? control_lock_of_process(call, descriptor, command, *lock, locked_files()[*id]) : -1;
}

void release_locks_before_closing(int descriptor) {
  if (running_task == nullptr || locked_files().empty()) return;
  const int error = errno;
  const auto file = locked_files().find(file_at(descriptor).value_or(FileId{}));
  if (file != locked_files().end()) {
    file->second.released.release();
    release(file->second);
  }
  errno = error;
}

void release_all_locks() {
  for (LockedFile& file : std::views::values(locked_files())) release(file);
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int flock(int descriptor, int operation) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(flock)(descriptor, operation);
  return lock_open_file(__func__, descriptor, (operation & LOCK_NB) == 0,
                        (operation & LOCK_UN) != 0,
                        [&] { return SHMEMLAB_SYSTEM(flock)(descriptor, operation | LOCK_NB); });
}

SHMEMLAB_EXPORT int lockf(int descriptor, int operation, off_t bytes) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(lockf)(descriptor, operation, bytes);
  RangeLock lock{.l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = bytes};
  switch (operation) {
    case F_ULOCK: lock.l_type = F_UNLCK; [[fallthrough]];
    case F_TLOCK: return control_lock(__func__, descriptor, F_SETLK, &lock);
    case F_LOCK: return control_lock(__func__, descriptor, F_SETLKW, &lock);
    case F_TEST:
      if (control_lock(__func__, descriptor, F_GETLK, &lock) != 0) return -1;
      return lock.l_type == F_UNLCK ? 0 : fail_with(EACCES);
    default: return fail_with(EINVAL);
  }
}

SHMEMLAB_EXPORT [[gnu::alias("lockf")]] int lockf64(int descriptor, int operation, off_t bytes);
