// The messages on the socket between `shmemlab explore` and its relay: a length, and that many
// bytes.
//
// The relay first sends its rank and the number of ranks, in decimal. From then on it answers each
// message with one from every rank, in order. It ends when any rank closes its socket.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shmemlab::tools::relay {

/// A failure shows when the answer is read.
inline void send_message(int socket, std::string_view message) {
  const std::uint64_t length = message.size();
  for (std::string_view rest : {{reinterpret_cast<const char*>(&length), sizeof length}, message}) {
    while (!rest.empty()) {
      const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
    }
  }
}

/// None once the other side has closed.
inline std::optional<std::string> receive_message(int socket) {
  const auto fill = [&](char* data, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t count = recv(socket, data + done, bytes - done, 0);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    return true;
  };
  std::uint64_t length = 0;
  if (!fill(reinterpret_cast<char*>(&length), sizeof length)) return std::nullopt;
  std::string message(length, '\0');
  return fill(message.data(), length) ? std::optional(message) : std::nullopt;
}

}  // namespace shmemlab::tools::relay
