#include "hw/process/lifeline.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <random>

#include "hw/process/endings.hpp"
#include "hw/process/threads.hpp"
#include "src/settings/launcher.hpp"

namespace shmemlab::hw {
namespace {

/// A firewall may drop packets silently. This leaves time to send a lost one again.
constexpr int connection_timeout_ms = 3000;

constinit std::atomic<Lifeline*> current_lifeline = nullptr;

/// Where a PE listens.
struct Endpoint {
  int pe = 0;
  std::array<char, HOST_NAME_MAX + 1> host{};
  std::uint16_t port = 0;
  /// It sends this first, so that the end of another program's connection is not taken for a death.
  std::uint64_t greeting = 0;
};

/// Listens on all of the host's addresses, since only the other node knows which one it will use.
Descriptor listen_for_watcher(Endpoint& endpoint) {
  for (const int family : {AF_INET6, AF_INET}) {
    Descriptor listener(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int only_ipv6 = 0;
    setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &only_ipv6, sizeof only_ipv6);
    sockaddr_in6 address{};  // An IPv4 address has its port in the same place.
    socklen_t bytes = sizeof address;
    // Without a bind, the system picks the port.
    if (listen(listener.get(), SOMAXCONN) != 0 ||
        getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &bytes) != 0)
      continue;
    gethostname(endpoint.host.data(), endpoint.host.size() - 1);
    endpoint.port = ntohs(address.sin6_port);
    std::random_device entropy;
    endpoint.greeting = std::uniform_int_distribution<std::uint64_t>()(entropy);
    return listener;
  }
  return {};
}

bool becomes_ready(const Descriptor& socket, short events, int timeout_ms) {
  pollfd wanted{.fd = socket.get(), .events = events};
  return TEMP_FAILURE_RETRY(poll(&wanted, 1, timeout_ms)) == 1 && wanted.revents == events;
}

Descriptor connect_to(const Endpoint& endpoint) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(endpoint.host.data(), std::to_string(endpoint.port).c_str(), &hints, &first) != 0)
    return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, freeaddrinfo);
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    Descriptor line(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if ((connect(line.get(), address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
        becomes_ready(line, POLLOUT, connection_timeout_ms))
      return line;
  }
  return {};
}

/// False if the connection ends or the time runs out first. A negative time never does.
template <class Value>
bool receives(const Descriptor& line, const Value& expected, int timeout_ms) {
  static_cast<void>(becomes_ready(line, POLLIN, timeout_ms));
  Value value{};
  return recv(line.get(), &value, sizeof value, 0) == sizeof value && value == expected;
}

template <class Value>
void send_value(const Descriptor& line, const Value& value) {
  send(line.get(), &value, sizeof value, MSG_NOSIGNAL);
}

constexpr char farewell = 1;

}  // namespace

Lifeline::Lifeline(const Communicator& job, const Node& node) {
  if (node.members().size() == job.size() || job.least(is_started_by_srun() ? 1 : 0) == 0) return;
  const bool is_first = node.members().rank() == 0;
  const Communicator nodes = job.split(is_first ? 0 : 1);
  if (!is_first) return;

  Endpoint own{.pe = job.rank()};
  const Descriptor listener = listen_for_watcher(own);
  const auto next_node = static_cast<std::size_t>((nodes.rank() + 1) % nodes.size());
  const auto previous_node =
      static_cast<std::size_t>((nodes.rank() + nodes.size() - 1) % nodes.size());
  const Endpoint next = nodes.gather(own)[next_node];
  if (next.port != 0) to_next_ = connect_to(next);
  const bool is_watched = nodes.gather(to_next_ ? 1 : 0)[previous_node] != 0;
  // The last packet of the handshake may still be on its way.
  for (int timeout_ms = is_watched ? connection_timeout_ms : 0;
       becomes_ready(listener, POLLIN, timeout_ms); timeout_ms = 0) {
    Descriptor line(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!line) break;
    send_value(line, own.greeting);
    accepted_.push_back(std::move(line));
  }
  close_in_children();

  const bool watches = to_next_ && receives(to_next_, next.greeting, connection_timeout_ms);
  const auto own_rank = static_cast<std::uint64_t>(nodes.rank());
  if (nodes.least(watches ? UINT64_MAX : own_rank) == own_rank) {
    print_message(text_of(
        {Finding::Kind::warning,
         fmt::format(
             "PE {} has no TCP connection to '{}', so it would not notice if all PEs there were "
             "killed; srun's --kill-on-bad-exit then ends the job\n",
             own.pe, next.host.data())}));
  }
  if (!watches) return;
  watcher_ = start_thread("shmemlab-line", [this, &node, pe = next.pe] {
    if (!receives(to_next_, farewell, -1) && !leaving_) report_death(&node, pe);
  });
}

Lifeline::~Lifeline() {
  current_lifeline = nullptr;
  for (const Descriptor& line : accepted_) send_value(line, farewell);
  if (!watcher_.joinable()) return;
  leaving_ = true;
  shutdown(to_next_.get(), SHUT_RD);
  watcher_.join();
}

// A forked child, such as a data loader's worker, would keep a dead PE's connection open.
void Lifeline::close_in_children() {
  current_lifeline = this;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    if (Lifeline* lifeline = current_lifeline; lifeline != nullptr) lifeline->accepted_.clear();
  });
}

}  // namespace shmemlab::hw
