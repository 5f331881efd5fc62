#include "hw/process/shared_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "src/backend/backend.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::hw {
namespace {

struct FileName {
  pid_t process;
  int descriptor;
  dev_t device;
  ino_t inode;
};

/// Null on failure, with errno set.
Shareable::Mapping map_aligned(int descriptor, std::size_t bytes, std::size_t alignment) {
  const std::size_t reserved = bytes + alignment;
  void* room =
      mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return nullptr;
  Shareable::Mapping mapping(
      byte_at(room, align_up(address_of(room), alignment) - address_of(room)),
      [=](std::byte*) { munmap(room, reserved); });
  if (mmap(mapping.get(), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) ==
      MAP_FAILED) {
    return nullptr;
  }
  return mapping;
}

}  // namespace

SharedFile::SharedFile(std::size_t bytes, std::size_t alignment, const char* purpose)
    : bytes_(align_up(bytes, page_size())),
      alignment_(std::max(alignment, page_size())),
      descriptor_(memfd_create("shmemlab", MFD_CLOEXEC)) {
  if (descriptor_ && ftruncate(descriptor(), static_cast<off_t>(bytes_)) == 0) {
    own_ = map_aligned(descriptor(), bytes_, alignment_);
  }
  if (own_) return;
  const char* cause = std::strerror(errno);
  backend::reject_usage(
      fmt::format("cannot map {} for {}: {}", format_size(bytes_), purpose, cause));
}

Shareable::Ticket SharedFile::ticket() const {
  struct stat status{};
  fstat(descriptor(), &status);
  const FileName name{getpid(), descriptor(), status.st_dev, status.st_ino};
  Ticket ticket{};
  std::memcpy(ticket.data(), &name, sizeof name);
  return ticket;
}

Descriptor SharedFile::open_descriptor(const Ticket& ticket) {
  FileName name{};
  std::memcpy(&name, ticket.data(), sizeof name);
  const std::string path = fmt::format("/proc/{}/fd/{}", name.process, name.descriptor);
  struct stat status{};
  // In another process namespace, the path may name an unrelated file.
  const bool found = stat(path.c_str(), &status) == 0;
  if (found && (status.st_dev != name.device || status.st_ino != name.inode)) {
    throw Unreachable("the PEs are in different process namespaces");
  }
  Descriptor file(found ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!file) throw Unreachable(fmt::format("cannot open {}: {}", path, std::strerror(errno)));
  return file;
}

Shareable::Mapping SharedFile::open(const Ticket& ticket) const {
  const Descriptor file = open_descriptor(ticket);
  Mapping mapping = map_aligned(file.get(), bytes_, alignment_);
  if (!mapping)
    throw Unreachable(fmt::format("cannot map a peer's memory: {}", std::strerror(errno)));
  return mapping;
}

}  // namespace shmemlab::hw
