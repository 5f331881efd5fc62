#include "sim/libc/ownership.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <ranges>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

using OwnKind = OwnDescriptor::Kind;
using OwnDescriptors = std::map<int, OwnDescriptor>;

/// The PEs that have had more than plain files, in a job that may have a million others.
std::map<int, const Process*>& channel_owners() {
  static constinit std::map<int, const Process*>* owners = nullptr;
  if (owners == nullptr) owners = new std::map<int, const Process*>;
  return *owners;
}

/// Stops at the first for which `action(process, number, entry)` is true, and returns its PE.
template <class Action>
const Process* find_among_channels(const Action& action) {
  for (const Process* process : std::views::values(channel_owners())) {
    for (const auto& [number, entry] : PerProcess<OwnDescriptors>::of(*process))
      if (entry.kind != OwnKind::file && action(*process, number, entry)) return process;
  }
  return nullptr;
}

struct SocketName {
  sockaddr_storage address{};
  socklen_t bytes = sizeof address;

  bool read(int (*get)(int, sockaddr*, socklen_t*), int descriptor) {
    return get(descriptor, reinterpret_cast<sockaddr*>(&address), &bytes) == 0;
  }
  /// It has the same place in the addresses of IPv4 and IPv6.
  [[nodiscard]] in_port_t port() const {
    return reinterpret_cast<const sockaddr_in*>(&address)->sin_port;
  }
};

Peer peer_at_socket(int descriptor) {
  SocketName remote;
  if (!remote.read(getpeername, descriptor)) return peer_of_anyone();
  ucred other{};
  socklen_t bytes = sizeof other;
  const bool is_ours =
      remote.address.ss_family == AF_UNIX
          ? getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &other, &bytes) == 0 &&
                other.pid == SHMEMLAB_SYSTEM(getpid)()
          : find_among_channels([&](const Process&, int number, const OwnDescriptor& entry) {
              SocketName local;
              return entry.kind == OwnKind::socket && local.read(getsockname, number) &&
                     local.address.ss_family != AF_UNIX && local.port() == remote.port();
            }) != nullptr;
  return is_ours ? peer_of_anyone() : Peer::outside;
}

}  // namespace

std::optional<FileId> file_at(int descriptor) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return std::nullopt;
  return FileId{file.st_dev, file.st_ino};
}

std::string name_at(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), ignored);
}

int own_descriptor(int descriptor, OwnKind kind) {
  if (running_task == nullptr || descriptor < 0) return descriptor;
  OwnDescriptor& entry = PerProcess<OwnDescriptors>::current()[descriptor] = {kind};
  if (kind == OwnKind::file) return descriptor;
  channel_owners()[this_process().rank] = &this_process();
  entry.channel = entry.file = file_at(descriptor).value_or(FileId{});
  const int mode = SHMEMLAB_SYSTEM(fcntl)(descriptor, F_GETFL) & O_ACCMODE;
  entry.is_first_end = mode != O_WRONLY;
  entry.is_second_end = mode != O_RDONLY;
  recheck_system_waits();
  return descriptor;
}

void own_ends(int first, int second, OwnKind kind) {
  if (running_task == nullptr) return;
  OwnDescriptor& one = *find_own(own_descriptor(first, kind));
  OwnDescriptor& other = *find_own(own_descriptor(second, kind));
  other.channel = one.channel;
  one.is_second_end = other.is_first_end = false;
}

void own_copy_of(int source, int copy) {
  if (running_task == nullptr || copy < 0 || copy == source) return;
  const OwnDescriptor* original = find_own(source);
  const OwnDescriptor entry = original != nullptr ? *original : OwnDescriptor{};
  disown_descriptor(copy);
  PerProcess<OwnDescriptors>::current()[copy] = entry;
}

void disown_descriptor(int descriptor) {
  const OwnDescriptor* entry = find_own(descriptor);
  if (entry == nullptr) return;
  if (entry->kind != OwnKind::file) recheck_system_waits();
  PerProcess<OwnDescriptors>::current().erase(descriptor);
}

OwnDescriptor* find_own(int descriptor) {
  auto* own =
      running_task != nullptr ? PerProcess<OwnDescriptors>::if_used(this_process()) : nullptr;
  if (own == nullptr) return nullptr;
  const auto found = own->find(descriptor);
  return found != own->end() ? &found->second : nullptr;
}

bool has_owner(int descriptor) {
  return std::ranges::any_of(this_job().processes, [&](const Process& process) {
    const auto* own = PerProcess<OwnDescriptors>::if_used(process);
    return own != nullptr && own->contains(descriptor);
  });
}

void for_each_own_descriptor(FunctionRef<void(int)> action) {
  const OwnDescriptors copy = PerProcess<OwnDescriptors>::current();
  for (const auto& [number, entry] : copy)
    if (!entry.is_hidden) action(number);
}

Peer peer_at(int descriptor) {
  const OwnDescriptor* own = find_own(descriptor);
  if (own == nullptr || !own->is_channel()) return Peer::outside;
  if (own->kind == OwnKind::socket) return peer_at_socket(descriptor);
  const auto is_other_end = [&](const Process&, int, const OwnDescriptor& other) {
    return other.channel == own->channel && ((own->is_first_end && other.is_second_end) ||
                                             (own->is_second_end && other.is_first_end));
  };
  if (find_among_channels(is_other_end) == nullptr) return Peer::outside;
  return own->kind == OwnKind::fifo || own->reached_child ? peer_of_anyone() : Peer::job;
}

std::string describe_descriptor(int descriptor) {
  if (descriptor == STDIN_FILENO) return "its standard input";
  const OwnDescriptor* own = find_own(descriptor);
  const OwnKind kind = own != nullptr ? own->kind : OwnKind::file;
  if (kind == OwnKind::pipe) return "a pipe";
  if (kind == OwnKind::socket || kind == OwnKind::socket_pair) return "a socket";
  return fmt::format("{} {}", kind == OwnKind::fifo ? "the FIFO" : "the file", name_at(descriptor));
}

const Process* locker_of(FileId file) {
  const auto locks_it = [&](const Process&, int, const OwnDescriptor& entry) {
    return entry.kind == OwnKind::locked_file && entry.file == file;
  };
  return find_among_channels(locks_it);
}

void note_new_child() {
  if (auto* own = PerProcess<OwnDescriptors>::if_used(this_process()))
    for (OwnDescriptor& entry : std::views::values(*own)) entry.reached_child = true;
  recheck_system_waits();
}

// A number whose file has changed was closed by a call that we do not see.
void for_each_foreign_channel(FunctionRef<void(int)> action) {
  find_among_channels([&](const Process& process, int number, const OwnDescriptor& entry) {
    if (&process != &this_process() && number > STDERR_FILENO && find_own(number) == nullptr &&
        file_at(number) == entry.file)
      action(number);
    return false;
  });
}

void close_own_channels() {
  if (channel_owners().erase(this_process().rank) == 0) return;
  for (const auto& [number, entry] : OwnDescriptors(PerProcess<OwnDescriptors>::current()))
    if (entry.kind != OwnKind::file && file_at(number) == entry.file) close(number);
}

}  // namespace shmemlab::sim::libc
