#include "tools/explore/ranks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "src/settings/launcher.hpp"
#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"
#include "tools/explore/relay/messages.hpp"

namespace shmemlab::tools {
namespace {

/// Otherwise a pipe or a socket of ours could get the number of a standard stream.
void fill_closed_descriptors() {
  int spare = 0;
  while (spare >= 0 && spare <= STDERR_FILENO) spare = open("/dev/null", O_RDWR);
  close(spare);
}

/// Equal for ranks that are asked for the same search.
std::string search_identity() {
  std::set<std::string_view> own_settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("SHMEMLAB_")) own_settings.insert(*entry);
  }
  const std::string text =
      fmt::format("{}{}", read_rest(Descriptor(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC))),
                  fmt::join(own_settings, "\n"));
  return std::to_string(std::hash<std::string>{}(text));
}

}  // namespace

Ranks::Ranks(const std::filesystem::path& relay) {
  fill_closed_descriptors();
  cpu_set_t cores{};
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) own_cores_ = CPU_COUNT(&cores);
  const std::optional<LaunchSize> launch = expected_launch();
  // A shell from `srun --pty` has the launcher's variables, but no other rank runs its commands.
  if (!launch || isatty(STDIN_FILENO) != 0) return;
  if (!start_relay(relay, launch->processes)) {
    leave();
    say(fmt::format(
        "warning: the launcher has started {} processes ({}), but each one will try all "
        "schedules: {}",
        launch->processes, launch->variable,
        exists(relay) ? "MPI does not join them. Use this MPI's own mpirun, or srun with the right "
                        "--mpi, such as --mpi=pmix"
                      : "this shmemlab was built without MPI"));
    return;
  }
  try {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::string place =
        host.data() + std::string(reinterpret_cast<const char*>(&cores), sizeof cores);
    const auto rivals = static_cast<std::size_t>(std::ranges::count(gather(place), place));
    own_cores_ = std::max<std::size_t>(own_cores_ / rivals, 1);
    const std::string identity = search_identity();
    if (std::cmp_not_equal(std::ranges::count(gather(identity), identity), size_)) leave();
  } catch (const Ended&) {
    leave();
  }
}

bool Ranks::start_relay(const std::filesystem::path& relay, int expected) {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = {ends[0], "cannot reach the other ranks"};
  {
    const Descriptor theirs(ends[1]);
    if (fork() == 0) {
      dup2(theirs.get(), STDIN_FILENO);
      execl(relay.c_str(), relay.c_str(), nullptr);
      _exit(1);
    }
  }
  const auto receive_number = [&] {
    return parse_count(relay::receive_message(socket_.get()).value_or("")).value_or(0);
  };
  rank_ = receive_number();
  size_ = receive_number();
  // Some launchers tell only of the processes on this host.
  return std::cmp_greater_equal(size_, expected);
}

Words Ranks::gather(const std::string& message) const {
  if (!socket_) return {message};
  relay::send_message(socket_.get(), message);
  Words all;
  while (all.size() < size_) {
    std::optional<std::string> next = relay::receive_message(socket_.get());
    if (!next) throw Ended{};
    all.push_back(std::move(*next));
  }
  return all;
}

void Ranks::leave() {
  // A launcher takes it for a crash if a rank ends before its relay has finalised MPI.
  if (socket_ && shutdown(socket_.get(), SHUT_WR) == 0) read_rest(socket_);
  socket_ = Descriptor();
  rank_ = 0;
  size_ = 1;
}

}  // namespace shmemlab::tools
