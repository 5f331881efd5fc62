#include "sim/launch/messages.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

namespace shmemlab::sim {
namespace {

constexpr std::size_t most_files = 4;
/// An abstract socket's name follows a zero byte.
constexpr socklen_t name_offset = offsetof(sockaddr_un, sun_path) + 1;

struct MessageHeader {
  Message::Kind kind;
  std::size_t text_bytes;  ///< The words follow, each ended by a zero byte.
};

/// The header as sendmsg and recvmsg take it, with room for the files.
struct Envelope {
  MessageHeader header{};
  iovec part{&header, sizeof header};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_files * sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

Descriptor new_socket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

}  // namespace

void send_message(const Descriptor& socket, Message::Kind kind,
                  const std::vector<std::string>& words, std::span<const int> files) {
  std::string text;
  for (const std::string& word : words) text += word + '\0';
  Envelope envelope{{kind, text.size()}};
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  *rights = {CMSG_LEN(files.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
  std::ranges::copy(std::as_bytes(files), reinterpret_cast<std::byte*>(CMSG_DATA(rights)));
  envelope.message.msg_controllen = files.empty() ? 0 : CMSG_SPACE(files.size_bytes());
  if (sendmsg(socket.get(), &envelope.message, MSG_NOSIGNAL) > 0 && !text.empty())
    send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::optional<Message> receive_message(const Descriptor& socket) {
  Envelope envelope;
  if (recvmsg(socket.get(), &envelope.message, MSG_WAITALL | MSG_CMSG_CLOEXEC) !=
      sizeof envelope.header)
    return std::nullopt;
  Message message{envelope.header.kind};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message)) {
    std::vector<int> numbers((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(rights), numbers.size() * sizeof(int));
    for (const int number : numbers) message.files.emplace_back(number);
  }
  std::string text(envelope.header.text_bytes, '\0');
  if (!text.empty() &&
      recv(socket.get(), text.data(), text.size(), MSG_WAITALL) != std::ssize(text))
    return std::nullopt;
  for (std::size_t at = 0; at < text.size(); at += message.words.back().size() + 1)
    message.words.emplace_back(text.c_str() + at);
  return message;
}

Descriptor listen_for_programs(std::string& name) {
  Descriptor listener = new_socket();
  sockaddr_un address{AF_UNIX};
  socklen_t bytes = sizeof address;
  // An address of only its family asks the system to choose a name.
  if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address.sun_family) != 0 ||
      getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &bytes) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0)
    throw_errno("cannot make a socket for the scripts");
  name.assign(&address.sun_path[1], bytes - name_offset);
  return listener;
}

Descriptor connect_to_launcher(std::string_view name) {
  Descriptor connection = new_socket();
  sockaddr_un address{AF_UNIX};
  const auto bytes =
      static_cast<socklen_t>(name.copy(&address.sun_path[1], sizeof address.sun_path - 1));
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), name_offset + bytes) != 0)
    return Descriptor();
  return connection;
}

}  // namespace shmemlab::sim
