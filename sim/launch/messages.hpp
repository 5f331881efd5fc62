// Messages between the processes of a job that scripts start. They carry words and open files.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/support/posix.hpp"

namespace shmemlab::sim {

/// The launcher runs the script once for each PE. Each program that a script starts says `hello` to
/// the launcher. When all have, PE 0's process runs the job, and the others lend it what their
/// scripts gave them.
struct Message {
  enum class Kind : std::uint8_t {
    hello,     ///< The rank, and the executable's path.
    lead,      ///< To PE 0: the launcher's command. A `peer` follows for each other PE.
    peer,      ///< The launcher's end of that PE's connection.
    follow,    ///< To each other PE, which answers with `start`.
    go_alone,  ///< To a Python that only some scripts have started, and that is no PE.
    give_up,   ///< The launcher has said why.
    start,     ///< What the PE inherits from its script.
    end,       ///< From PE 0's process: the PE's exit status.
  };

  Kind kind;
  std::vector<std::string> words;
  std::vector<Descriptor> files;
};

/// In a script's environment: its rank, a colon, and the name of the launcher's socket.
inline constexpr const char* launcher_socket_variable = "_SHMEMLAB_SCRIPT";

/// A message to a process that has gone is dropped.
void send_message(const Descriptor& socket, Message::Kind kind,
                  const std::vector<std::string>& words = {}, std::span<const int> files = {});
/// Empty once the other process has gone.
std::optional<Message> receive_message(const Descriptor& socket);

/// A listening socket that has no file. Throws std::system_error.
Descriptor listen_for_programs(std::string& name);
/// Empty if the system refuses.
Descriptor connect_to_launcher(std::string_view name);

}  // namespace shmemlab::sim
