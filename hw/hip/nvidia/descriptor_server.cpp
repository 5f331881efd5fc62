#include "hw/hip/nvidia/descriptor_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "hw/process/threads.hpp"

namespace shmemlab::hw::vendor {
namespace {

/// The system picks a name of this length, outside the file system, for a socket bound to none.
constexpr socklen_t name_bytes = sizeof(sa_family_t) + 6;

/// A message of one byte, with room for a descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
  msghdr header{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

int local_socket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

}  // namespace

// A failure in here shows when a peer cannot connect.
DescriptorServer::DescriptorServer(int descriptor)
    : descriptor_(descriptor), listener_(local_socket()) {
  const sockaddr unnamed{.sa_family = AF_UNIX};
  socklen_t length = name_bytes;
  if (bind(listener_.get(), &unnamed, sizeof unnamed.sa_family) == 0 &&
      listen(listener_.get(), SOMAXCONN) == 0)
    getsockname(listener_.get(), reinterpret_cast<sockaddr*>(ticket_.data()), &length);
  thread_ = start_thread("shmemlab-share", [this] { serve(); });
}

DescriptorServer::~DescriptorServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void DescriptorServer::serve() const {
  for (int peer = 0; (peer = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
       close(peer)) {
    ucred who{};
    socklen_t length = sizeof who;
    if (getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &who, &length) != 0 || who.uid != geteuid())
      continue;
    DescriptorMessage message;
    cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    *rights = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int number = descriptor_.get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof(int));
    sendmsg(peer, &message.header, MSG_NOSIGNAL);
  }
}

Descriptor DescriptorServer::fetch(const Shareable::Ticket& ticket) {
  const Descriptor server(local_socket());
  DescriptorMessage message;
  errno = EACCES;
  const bool received =
      connect(server.get(), reinterpret_cast<const sockaddr*>(ticket.data()), name_bytes) == 0 &&
      TEMP_FAILURE_RETRY(recvmsg(server.get(), &message.header, MSG_CMSG_CLOEXEC)) == 1 &&
      CMSG_FIRSTHDR(&message.header) != nullptr;
  if (!received)
    throw Unreachable(fmt::format("cannot fetch a peer's heap: {}", std::strerror(errno)));
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof descriptor);
  return Descriptor(descriptor);
}

}  // namespace shmemlab::hw::vendor
