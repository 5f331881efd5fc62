#include "sim/libc/channels.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "sim/clocks/clocks.hpp"
#include "sim/engine/happens_before.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

using ChannelKind = OwnDescriptor::Kind;

/// Holds what the channel's writers have done. The two ends of a connection cannot be matched, so
/// all sockets share one.
HappensBeforeToken& token_of(const OwnDescriptor& channel) {
  static auto& tokens = *new std::map<FileId, HappensBeforeToken>;
  return tokens[channel.kind == ChannelKind::socket ? FileId{} : channel.channel];
}

int flags_of(int descriptor) { return SHMEMLAB_SYSTEM(fcntl)(descriptor, F_GETFL); }

/// How long a call on the descriptor may wait.
Time patience_of(int descriptor, short events, int message_flags) {
  if ((flags_of(descriptor) & O_NONBLOCK) != 0 || (message_flags & MSG_DONTWAIT) != 0) return {};
  timeval limit{};
  socklen_t bytes = sizeof limit;
  getsockopt(descriptor, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &bytes);
  return to_duration(limit) == Time::zero() ? never : to_duration(limit);
}

/// Returns false and sets errno unless a call that needs these events would now go on at once.
bool await_events(const char* call, int descriptor, short events, int message_flags = 0) {
  pollfd wanted{descriptor, events, 0};
  const auto is_ready = [&] { return descriptor < 0 || SHMEMLAB_SYSTEM(poll)(&wanted, 1, 0) > 0; };
  if (is_ready() || (flags_of(descriptor) & O_ACCMODE) == (events == POLLIN ? O_WRONLY : O_RDONLY))
    return true;
  const int error = errno;
  const auto what = [&] {
    return fmt::format("waiting for {} {}", events == POLLIN ? "input from" : "room in",
                       describe_descriptor(descriptor));
  };
  const SystemWaitEnd end =
      wait_for_system({.call = call,
                       .what = what,
                       .is_over = is_ready,
                       .peer = [&] { return peer_at(descriptor); },
                       .descriptors = {&wanted, 1},
                       .timeout = patience_of(descriptor, events, message_flags),
                       .restarts = true});
  errno = end == SystemWaitEnd::over ? error : end == SystemWaitEnd::timed_out ? EAGAIN : EINTR;
  return end == SystemWaitEnd::over;
}

ssize_t receive_when_ready(const char* call, int descriptor, int flags,
                           FunctionRef<ssize_t()> receive) {
  if ((flags & (MSG_OOB | MSG_ERRQUEUE)) == 0 && !await_events(call, descriptor, POLLIN, flags))
    return -1;
  const ssize_t result = receive();
  if (is_own_channel(descriptor)) {
    token_of(*find_own(descriptor)).acquire();
    recheck_system_waits();
  }
  return result;
}

/// Repeats `transfer`, which takes the parts that are left, until they are all done or it fails.
template <class Transfer>
ssize_t transfer_all(std::span<const iovec> given, const Transfer& transfer) {
  std::vector<iovec> parts(given.begin(), given.end());
  std::span left(parts);
  for (ssize_t total = 0;;) {
    const ssize_t done = transfer(left);
    if (done <= 0) return total != 0 ? total : done;
    total += done;
    auto bytes = static_cast<std::size_t>(done);
    for (; !left.empty() && left.front().iov_len <= bytes; left = left.subspan(1))
      bytes -= left.front().iov_len;
    if (left.empty()) return total;
    left.front() = {byte_at(left.front().iov_base, bytes), left.front().iov_len - bytes};
  }
}

/// `send` must not block once there is room. A descriptor that does not block gets one try.
ssize_t send_all(const char* call, int descriptor, std::span<const iovec> parts, int flags,
                 FunctionRef<ssize_t(std::span<iovec>)> send) {
  return transfer_all(parts, [&](std::span<iovec> left) -> ssize_t {
    if (!await_events(call, descriptor, POLLOUT, flags)) return -1;
    if (const OwnDescriptor* channel = find_own(descriptor)) token_of(*channel).release();
    recheck_system_waits();
    return send(left);
  });
}

ssize_t send_message(const char* call, int descriptor, msghdr message, int flags) {
  return send_all(
      call, descriptor, {message.msg_iov, message.msg_iovlen}, flags, [&](std::span<iovec> left) {
        message.msg_iov = left.data();
        message.msg_iovlen = left.size();
        const ssize_t sent = SHMEMLAB_SYSTEM(sendmsg)(descriptor, &message, flags | MSG_DONTWAIT);
        message.msg_controllen = 0;
        return sent;
      });
}

ssize_t receive_message(const char* call, int descriptor, msghdr& message, int flags) {
  const auto receive = [&](msghdr& part) {
    return receive_when_ready(call, descriptor, flags, [&] {
      return SHMEMLAB_SYSTEM(recvmsg)(descriptor, &part, (flags & ~MSG_WAITALL) | MSG_DONTWAIT);
    });
  };
  int type = 0;
  socklen_t bytes = sizeof type;
  if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL ||
      getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &bytes) != 0 || type != SOCK_STREAM)
    return receive(message);
  bool is_first = true;
  return transfer_all({message.msg_iov, message.msg_iovlen}, [&](std::span<iovec> left) {
    msghdr rest{.msg_iov = left.data(), .msg_iovlen = left.size()};
    return receive(std::exchange(is_first, false) ? message : rest);
  });
}

/// Whether a writer has the FIFO open, or has had it. `tee` looks without taking a byte.
bool has_had_writer(int reader) {
  pollfd state{reader, POLLIN, 0};
  std::array<int, 2> scratch{};
  if (SHMEMLAB_SYSTEM(poll)(&state, 1, 0) > 0 || SHMEMLAB_SYSTEM(pipe2)(scratch.data(), 0) != 0)
    return true;
  const bool has_writer = tee(reader, scratch[1], 1, SPLICE_F_NONBLOCK) != 0;
  for (const int end : scratch) SHMEMLAB_SYSTEM(close)(end);
  return has_writer;
}

int connect_pe(int descriptor, const sockaddr* address, socklen_t bytes) {
  const int flags = flags_of(descriptor);
  recheck_system_waits();
  if ((flags & O_NONBLOCK) != 0) return SHMEMLAB_SYSTEM(connect)(descriptor, address, bytes);
  int error = 0;
  const auto is_over = [&] {
    SHMEMLAB_SYSTEM(fcntl)(descriptor, F_SETFL, flags | O_NONBLOCK);
    error = SHMEMLAB_SYSTEM(connect)(descriptor, address, bytes) == 0 ? 0 : errno;
    SHMEMLAB_SYSTEM(fcntl)(descriptor, F_SETFL, flags);
    return error != EINPROGRESS && error != EALREADY && error != EAGAIN;
  };
  // A connection within the machine is made by the time of the second look.
  if (!is_over() &&
      wait_for_system(
          {.call = "connect",
           .what = [] { return std::string("waiting for a listener to take the connection"); },
           .is_over = is_over,
           .peer = [&] { return error == EAGAIN ? peer_of_anyone() : Peer::outside; },
           .restarts = true}) != SystemWaitEnd::over)
    error = EINTR;
  recheck_system_waits();
  return error == 0 ? 0 : fail_with(error);
}

}  // namespace

bool is_own_channel(int descriptor) {
  const OwnDescriptor* own = find_own(descriptor);
  return own != nullptr && own->is_channel();
}

ssize_t read_when_ready(const char* call, int descriptor, FunctionRef<ssize_t()> receive) {
  return receive_when_ready(call, descriptor, 0, receive);
}

ssize_t write_to_channel(const char* call, int descriptor, std::span<const iovec> parts) {
  const ChannelKind kind = find_own(descriptor)->kind;
  if (kind == ChannelKind::socket || kind == ChannelKind::socket_pair) {
    return send_message(call, descriptor,
                        {.msg_iov = const_cast<iovec*>(parts.data()), .msg_iovlen = parts.size()},
                        0);
  }
  // A pipe that has room takes this much at once.
  return send_all(call, descriptor, parts, 0, [&](std::span<iovec> left) {
    std::vector<iovec> start;
    for (std::size_t room = PIPE_BUF; const iovec& part : left) {
      room -= start.emplace_back(part.iov_base, std::min(part.iov_len, room)).iov_len;
    }
    return SHMEMLAB_SYSTEM(writev)(descriptor, start.data(), static_cast<int>(start.size()));
  });
}

bool is_fifo(int directory, const char* path) {
  const int error = errno;
  struct stat file{};
  const bool found = fstatat(directory, path, &file, 0) == 0 && S_ISFIFO(file.st_mode);
  errno = error;
  return found;
}

int open_fifo(int directory, const char* path, int flags) {
  const bool reads = (flags & O_ACCMODE) == O_RDONLY;
  int descriptor = -1;
  const auto is_over = [&] {
    if (descriptor < 0) {
      descriptor = own_descriptor(SHMEMLAB_SYSTEM(openat)(directory, path, flags | O_NONBLOCK, 0),
                                  ChannelKind::fifo);
    }
    if ((flags & O_NONBLOCK) != 0) return true;
    return descriptor < 0 ? errno != ENXIO : !reads || has_had_writer(descriptor);
  };
  const auto what = [&] {
    return fmt::format("waiting for a {} of the FIFO {}", reads ? "writer" : "reader", path);
  };
  if (wait_for_system({.call = "open",
                       .what = what,
                       .is_over = is_over,
                       .peer = [] { return peer_of_anyone(); },
                       .restarts = true}) != SystemWaitEnd::over) {
    close(descriptor);
    return fail_with(EINTR);
  }
  if (descriptor >= 0) SHMEMLAB_SYSTEM(fcntl)(descriptor, F_SETFL, flags);
  return descriptor;
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int pipe2(int ends[2], int flags) noexcept {
  const int result = SHMEMLAB_SYSTEM(pipe2)(ends, flags);
  if (result == 0) own_ends(ends[0], ends[1], ChannelKind::pipe);
  return result;
}

SHMEMLAB_EXPORT int pipe(int ends[2]) noexcept { return pipe2(ends, 0); }

SHMEMLAB_EXPORT int socketpair(int domain, int type, int protocol, int ends[2]) noexcept {
  const int result = SHMEMLAB_SYSTEM(socketpair)(domain, type, protocol, ends);
  if (result == 0) own_ends(ends[0], ends[1], ChannelKind::socket_pair);
  return result;
}

SHMEMLAB_EXPORT int eventfd(unsigned count, int flags) noexcept {
  return own_descriptor(SHMEMLAB_SYSTEM(eventfd)(count, flags), ChannelKind::counter);
}

SHMEMLAB_EXPORT int eventfd_read(int descriptor, eventfd_t* value) {
  return read(descriptor, value, sizeof *value) < 0 ? -1 : 0;
}

SHMEMLAB_EXPORT int eventfd_write(int descriptor, eventfd_t value) {
  return write(descriptor, &value, sizeof value) < 0 ? -1 : 0;
}

SHMEMLAB_EXPORT int socket(int domain, int type, int protocol) noexcept {
  return own_descriptor(SHMEMLAB_SYSTEM(socket)(domain, type, protocol), ChannelKind::socket);
}

SHMEMLAB_EXPORT int connect(int descriptor, const sockaddr* address, socklen_t bytes) {
  if (!is_own_channel(descriptor)) return SHMEMLAB_SYSTEM(connect)(descriptor, address, bytes);
  return connect_pe(descriptor, address, bytes);
}

SHMEMLAB_EXPORT int accept4(int listener, sockaddr* address, socklen_t* bytes, int flags) {
  if (running_task != nullptr && !await_events("accept", listener, POLLIN)) return -1;
  return own_descriptor(SHMEMLAB_SYSTEM(accept4)(listener, address, bytes, flags),
                        ChannelKind::socket);
}

SHMEMLAB_EXPORT int accept(int listener, sockaddr* address, socklen_t* bytes) {
  return accept4(listener, address, bytes, 0);
}

SHMEMLAB_EXPORT int shutdown(int descriptor, int how) noexcept {
  if (running_task != nullptr) recheck_system_waits();
  return SHMEMLAB_SYSTEM(shutdown)(descriptor, how);
}

SHMEMLAB_EXPORT ssize_t sendmsg(int descriptor, const msghdr* message, int flags) {
  if (!is_own_channel(descriptor)) return SHMEMLAB_SYSTEM(sendmsg)(descriptor, message, flags);
  return send_message("send", descriptor, *message, flags);
}

SHMEMLAB_EXPORT ssize_t sendto(int descriptor, const void* data, std::size_t bytes, int flags,
                               const sockaddr* address, socklen_t address_bytes) {
  iovec part{const_cast<void*>(data), bytes};
  const msghdr message{const_cast<sockaddr*>(address), address_bytes, &part, 1};
  return sendmsg(descriptor, &message, flags);
}

SHMEMLAB_EXPORT ssize_t send(int descriptor, const void* data, std::size_t bytes, int flags) {
  return sendto(descriptor, data, bytes, flags, nullptr, 0);
}

SHMEMLAB_EXPORT ssize_t recvmsg(int descriptor, msghdr* message, int flags) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(recvmsg)(descriptor, message, flags);
  return receive_message("recv", descriptor, *message, flags);
}

SHMEMLAB_EXPORT ssize_t recvfrom(int descriptor, void* buffer, std::size_t bytes, int flags,
                                 sockaddr* address, socklen_t* address_bytes) {
  iovec part{buffer, bytes};
  msghdr message{address, address != nullptr ? *address_bytes : 0, &part, 1};
  const ssize_t result = recvmsg(descriptor, &message, flags);
  if (result >= 0 && address != nullptr) *address_bytes = message.msg_namelen;
  return result;
}

SHMEMLAB_EXPORT ssize_t recv(int descriptor, void* buffer, std::size_t bytes, int flags) {
  return recvfrom(descriptor, buffer, bytes, flags, nullptr, nullptr);
}
