#include "sim/libc/parking.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim::libc {
namespace {

/// The kernel's table is as long as the highest number in use.
constexpr rlim_t most_descriptors = 1U << 20U;

struct ParkedFile {
  std::string path;
  std::optional<std::string> contents;  ///< Of a file that has no name any more.
  ino_t inode = 0;
  off_t offset = 0;
  int flags = 0;
  bool close_on_exec = false;
};

/// One PE's use of a shared number.
struct Claim {
  bool open = false;
  ParkedFile parked;
};
using Claims = std::vector<Claim>;

struct SharedNumbers {
  int limit = 0;
  /// A descriptor that fills a number while no file is at it, so that the kernel does not hand the
  /// number out.
  int filler = -1;
  std::vector<const Process*> occupants;  ///< From the highest number down.
  bool has_reported_loss = false;

  [[nodiscard]] int number(std::size_t slot) const { return limit - 1 - static_cast<int>(slot); }
  [[nodiscard]] std::optional<std::size_t> slot(int descriptor) const {
    const auto slot = static_cast<std::size_t>(std::int64_t{limit} - 1 - descriptor);
    return slot < occupants.size() ? std::optional(slot) : std::nullopt;
  }
};
constinit SharedNumbers* shared = nullptr;

/// Regular files, and the devices that have no state: /dev/null, /dev/zero and /dev/urandom.
bool can_be_reopened(int descriptor) {
  constexpr unsigned memory_devices = 1;
  struct stat file{};
  return fstat(descriptor, &file) == 0 &&
         (S_ISREG(file.st_mode) ||
          (S_ISCHR(file.st_mode) && major(file.st_rdev) == memory_devices));
}

std::optional<std::string> read_whole(const std::string& path, off_t bytes) {
  const int descriptor = SHMEMLAB_SYSTEM(open)(path.c_str(), O_RDONLY);
  if (descriptor < 0) return std::nullopt;
  std::string contents(static_cast<std::size_t>(bytes), '\0');
  const bool whole = pread(descriptor, contents.data(), contents.size(), 0) == bytes;
  SHMEMLAB_SYSTEM(close)(descriptor);
  return whole ? std::optional(std::move(contents)) : std::nullopt;
}

ParkedFile describe(int descriptor) {
  struct stat file{};
  fstat(descriptor, &file);
  const std::string link = fmt::format("/proc/self/fd/{}", descriptor);
  std::error_code unreadable;
  return {.path = std::filesystem::read_symlink(link, unreadable),
          .contents = file.st_nlink == 0 ? read_whole(link, file.st_size) : std::nullopt,
          .inode = file.st_ino,
          .offset = lseek(descriptor, 0, SEEK_CUR),
          .flags = fcntl(descriptor, F_GETFL),
          .close_on_exec = (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0};
}

int reopen(const ParkedFile& file) {
  const int descriptor = file.contents
                             ? memfd_create("parked", 0)
                             : SHMEMLAB_SYSTEM(open)(file.path.c_str(), file.flags & ~(O_TMPFILE));
  if (descriptor < 0) return -1;
  struct stat now{};
  const bool intact = file.contents
                          ? pwrite(descriptor, file.contents->data(), file.contents->size(), 0) ==
                                    std::ssize(*file.contents) &&
                                fcntl(descriptor, F_SETFL, file.flags & O_APPEND) == 0
                          : fstat(descriptor, &now) == 0 && now.st_ino == file.inode;
  if (!intact) {
    SHMEMLAB_SYSTEM(close)(descriptor);
    return fail_with(ESTALE);
  }
  lseek(descriptor, file.offset, SEEK_SET);
  return descriptor;
}

void vacate(std::size_t slot) {
  SHMEMLAB_SYSTEM(dup3)(shared->filler, shared->number(slot), O_CLOEXEC);
  shared->occupants[slot] = nullptr;
}

void park_occupant(std::size_t slot) {
  if (const Process* occupant = shared->occupants[slot]) {
    PerProcess<Claims>::of(*occupant)[slot].parked = describe(shared->number(slot));
  }
}

void occupy(std::size_t slot, const Process& process, int descriptor, bool close_on_exec) {
  SHMEMLAB_SYSTEM(dup3)(descriptor, shared->number(slot), close_on_exec ? O_CLOEXEC : 0);
  SHMEMLAB_SYSTEM(close)(descriptor);
  shared->occupants[slot] = &process;
}

/// Some numbers must stay free, for pipes and for files on their way to a shared number.
bool add_shared_number() {
  const int number = shared->number(shared->occupants.size());
  if (number < shared->limit / 8 * 5) return false;
  if (shared->filler < 0) shared->filler = SHMEMLAB_SYSTEM(open)("/dev/null", O_PATH | O_CLOEXEC);
  const int got = SHMEMLAB_SYSTEM(fcntl)(shared->filler, F_DUPFD_CLOEXEC, number);
  if (got == number) {
    shared->occupants.push_back(nullptr);
  } else if (got >= 0) {
    SHMEMLAB_SYSTEM(close)(got);
  }
  return got == number;
}

std::string describe_scarcity() {
  return fmt::format(
      "the PEs hold too many files for the limit of {} (ulimit -Hn), so each PE's are closed while "
      "others run; raise the limit, or use fewer PEs",
      shared->limit);
}

// The job's end opens parked files again, and so may come here a second time.
void report_loss(const Process& process, const ParkedFile& file) {
  if (std::exchange(shared->has_reported_loss, true)) return;
  backend::reject_usage(
      fmt::format("PE {} has lost its open file {}, which another has renamed or removed: {}",
                  process.rank, file.path, describe_scarcity()));
}

}  // namespace

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, most_descriptors));
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) getrlimit(RLIMIT_NOFILE, &limit);
  shared = new SharedNumbers{static_cast<int>(std::min(limit.rlim_cur, most_descriptors))};
}

bool is_scarce(int descriptor) { return descriptor >= shared->limit / 2; }

int make_parkable(int descriptor) {
  if (!is_scarce(descriptor) || !can_be_reopened(descriptor)) return descriptor;
  Process& process = this_process();
  Claims& claims = PerProcess<Claims>::of(process);
  const auto slot =
      static_cast<std::size_t>(std::ranges::find(claims, false, &Claim::open) - claims.begin());
  if (slot == shared->occupants.size() && !add_shared_number()) return descriptor;
  if (slot == claims.size()) claims.emplace_back();
  claims[slot].open = true;
  process.libc.swaps_files = true;
  park_occupant(slot);
  occupy(slot, process, descriptor, (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0);
  return shared->number(slot);
}

bool is_parkable(int descriptor) { return shared->slot(descriptor).has_value(); }

void refuse_scarce(const char* action) {
  backend::reject_usage(
      fmt::format("PE {} cannot {}: {}", this_process().rank, action, describe_scarcity()));
}

int close_own_descriptor(int descriptor) {
  const std::optional<std::size_t> slot = shared->slot(descriptor);
  if (!slot) return SHMEMLAB_SYSTEM(close)(descriptor);
  const Claims& claims = PerProcess<Claims>::current();
  if (*slot >= claims.size() || !claims[*slot].open) return fail_with(EBADF);
  note_closed(descriptor);
  return 0;
}

void note_closed(int descriptor) {
  const std::optional<std::size_t> slot = shared->slot(descriptor);
  if (!slot) return;
  Claims& claims = PerProcess<Claims>::current();
  if (*slot < claims.size()) claims[*slot] = {};
  vacate(*slot);
}

void unpark_descriptors(const Process& process) {
  Claims* claims = PerProcess<Claims>::if_used(process);
  for (std::size_t slot = 0; claims != nullptr && slot < claims->size(); ++slot) {
    Claim& claim = (*claims)[slot];
    if (!claim.open || shared->occupants[slot] == &process) continue;
    park_occupant(slot);
    if (const int descriptor = reopen(claim.parked); descriptor >= 0) {
      occupy(slot, process, descriptor, claim.parked.close_on_exec);
      claim.parked = {};
    } else {
      report_loss(process, claim.parked);
      vacate(slot);
    }
  }
}

void close_parked_descriptors(const Process& process) {
  Claims* claims = PerProcess<Claims>::if_used(process);
  if (claims == nullptr) return;
  for (std::size_t slot = 0; slot < claims->size(); ++slot) {
    if (shared->occupants[slot] == &process) vacate(slot);
  }
  *claims = {};
}

}  // namespace shmemlab::sim::libc
