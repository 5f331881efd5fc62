#include "sim/libc/directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <string>

#include "sim/libc/libc.hpp"
#include "sim/libc/parking.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// A working directory. A descriptor follows one that is renamed or removed; the path serves when
/// descriptors are scarce.
struct Directory {
  int descriptor = -1;
  std::string path;

  void become_current_directory() {
    if (descriptor >= 0) SHMEMLAB_SYSTEM(close)(descriptor);
    descriptor = SHMEMLAB_SYSTEM(open)(".", O_PATH | O_CLOEXEC);
    if (is_scarce(descriptor)) SHMEMLAB_SYSTEM(close)(std::exchange(descriptor, -1));
    std::error_code unnamed;
    if (descriptor < 0) path = std::filesystem::current_path(unnamed);
  }

  [[nodiscard]] bool enter() const {
    if (descriptor >= 0) return SHMEMLAB_SYSTEM(fchdir)(descriptor) == 0;
    return SHMEMLAB_SYSTEM(chdir)(path.c_str()) == 0;
  }
};

constinit Directory* job_directory = nullptr;
constinit const Directory* current = nullptr;

template <class Change>
int change_directory(const Change& change) {
  if (running_task == nullptr) return change();
  if (job_directory == nullptr) {
    current = job_directory = new Directory;
    job_directory->become_current_directory();
  }
  if (change() != 0) return -1;
  Directory& own = PerProcess<Directory>::current();
  own.become_current_directory();
  current = &own;
  this_process().libc.swaps_files = true;
  return 0;
}

}  // namespace

void enter_directory(const Process* process) {
  static bool has_reported_loss = false;
  const Directory* own = process != nullptr ? PerProcess<Directory>::if_used(*process) : nullptr;
  const Directory* wanted = own != nullptr ? own : job_directory;
  if (std::exchange(current, wanted) == wanted || wanted->enter()) return;
  if (own != nullptr && !std::exchange(has_reported_loss, true)) {
    write_message(fmt::format("shmemlab: warning: PE {} has lost its working directory {}: {}\n",
                              process->rank, own->path, std::strerror(errno)));
  }
  // Nothing can be created here, as in a directory that was removed.
  static_cast<void>(Directory{.path = "/proc/self/fdinfo"}.enter());
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int chdir(const char* path) noexcept {
  return change_directory([&] { return SHMEMLAB_SYSTEM(chdir)(path); });
}

SHMEMLAB_EXPORT int fchdir(int descriptor) noexcept {
  return change_directory([&] { return SHMEMLAB_SYSTEM(fchdir)(descriptor); });
}
