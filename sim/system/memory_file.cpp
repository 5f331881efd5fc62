#include "sim/system/memory_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "sim/system/address_space.hpp"
#include "sim/system/running_task.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim {
namespace {

// The emulator gives each PE a getpid() and an open() of its own.
std::int32_t system_process() { return static_cast<std::int32_t>(syscall(SYS_getpid)); }

int open_in_system(const char* path, int flags) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC));
}

/// The usual limit of 1,024 descriptors is meant for one process, not for all PEs of a job.
int with_room(FunctionRef<int()> open) {
  const int descriptor = open();
  const OutsideEmulation outside;
  rlimit limit{};
  if (descriptor >= 0 || errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return descriptor;
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? open() : -1;
}

struct stat status_of_file(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

/// Visits the pages that are in memory or swapped out, or all if the system will not say which.
void for_each_touched_page(const std::byte* at, std::size_t bytes,
                           FunctionRef<void(std::size_t)> visit) {
  constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62U;
  const Descriptor pagemap(open_in_system("/proc/self/pagemap", O_RDONLY));
  std::array<std::uint64_t, 512> entries{};
  for (std::size_t offset = 0; offset < bytes;) {
    const std::size_t page = (address_of(at) + offset) / page_size();
    if (pread(pagemap.get(), entries.data(), sizeof entries,
              static_cast<off_t>(page * sizeof entries[0])) != sizeof entries)
      entries.fill(present_or_swapped);
    for (const std::uint64_t entry : entries) {
      if (offset < bytes && (entry & present_or_swapped) != 0) visit(offset);
      offset += page_size();
    }
  }
}

}  // namespace

std::string MemoryFile::Location::path() const {
  return fmt::format("/proc/{}/fd/{}", process, descriptor);
}

MemoryFile MemoryFile::create(std::size_t bytes) {
  MemoryFile file(with_room([] { return memfd_create("shmemlab-gpu", MFD_CLOEXEC); }));
  if (file && ftruncate(file.descriptor(), static_cast<off_t>(bytes)) != 0) return {};
  return file;
}

MemoryFile MemoryFile::open(Location location) {
  const std::string path = location.path();
  // The number may lead to another file by now, which must not even be opened.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != location.inode ||
      !S_ISREG(status.st_mode) || status.st_nlink != 0)
    return {};
  return MemoryFile(with_room([&] { return open_in_system(path.c_str(), O_RDWR); }));
}

MemoryFile MemoryFile::open(int descriptor) {
  return open(Location{system_process(), descriptor, status_of_file(descriptor).st_ino});
}

MemoryFile::Location MemoryFile::location() const {
  return {system_process(), descriptor(), status_of_file(descriptor()).st_ino};
}

std::size_t MemoryFile::bytes() const {
  return static_cast<std::size_t>(status_of_file(descriptor()).st_size);
}

bool MemoryFile::map(std::byte* at, std::size_t bytes, int protection) const {
  return mmap(at, bytes, protection, MAP_SHARED | MAP_FIXED, descriptor(), 0) != MAP_FAILED;
}

bool MemoryFile::write(const std::byte* start, std::size_t bytes, std::size_t offset) const {
  for (const std::size_t end = offset + bytes; offset < end;) {
    const ssize_t done =
        pwrite(descriptor(), start + offset, end - offset, static_cast<off_t>(offset));
    if (done <= 0) return false;
    offset += static_cast<std::size_t>(done);
  }
  return true;
}

bool MemoryFile::take_over(std::byte* at, std::size_t bytes) const {
  bool copied = true;
  for_each_touched_page(at, bytes, [&](std::size_t offset) {
    copied = copied && write(at, std::min(page_size(), bytes - offset), offset);
  });
  return copied && map(at, bytes, PROT_READ | PROT_WRITE);
}

// A signature is a lock on the byte whose number is the user's.
void MemoryFile::sign(std::int32_t user) const {
  flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = user, .l_len = 1};
  fcntl(descriptor(), F_OFD_SETLK, &lock);
}

void MemoryFile::withdraw_signature() const {
  flock lock{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(descriptor(), F_OFD_SETLK, &lock);
}

std::optional<std::int32_t> MemoryFile::other_user() const {
  flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(descriptor(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return static_cast<std::int32_t>(lock.l_start);
}

void map_private(std::byte* at, std::size_t bytes, int protection) {
  // If the system has no mapping to spare, the old one stays.
  if (mmap(at, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    return;
  // As in a Region, with whose other pages these can then merge.
  madvise(at, bytes, MADV_NOHUGEPAGE);
  madvise(at, bytes, MADV_DONTDUMP);
}

}  // namespace shmemlab::sim
