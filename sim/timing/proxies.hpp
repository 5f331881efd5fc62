// When a kernel's operations between nodes end, on a machine that has been measured for them.
//
// The commands that wait for a proxy share messages, and land in batches. So those that are under
// way together take as long as one transfer of all their bytes, and a fixed time for each command.
#pragma once

#include <deque>
#include <unordered_map>

#include "sim/timing/cluster.hpp"
#include "sim/timing/request.hpp"

namespace shmemlab::sim::timing {

class Proxies {
 public:
  explicit Proxies(const Cluster& cluster) : cluster_(cluster) {}

  /// `joins` says that it is a further lane of the last command. The links let it leave no sooner
  /// than `links_done`, and noise stretches the proxy's work by `slowness`.
  Passage book(const Request& request, const OperationCost& cost, FineTime start, bool joins,
               FineTime links_done, double slowness);

 private:
  struct Command {
    FineTime lands{};
    std::size_t bytes = 0;
    FineTime work{};
  };

  struct Proxy {
    /// Forgets the commands that have landed.
    void pass_time(FineTime now);

    // Its own kernels' commands that are under way, and their sums.
    std::deque<Command> commands;
    std::size_t bytes = 0;
    FineTime work{};
    FineTime completed{};
    Request last{};
    std::size_t crossing = 0;  ///< The most bytes that have come the other way during this burst.
    std::size_t expected_crossing = 0;  ///< Those of the last burst, until some of this one lands.
    // Its service kernel has had work from one moment to the other.
    FineTime service_began{};
    FineTime service_ended{-never};
  };

  static std::size_t note_crossing(Proxy& own, Proxy& target, std::size_t bytes);
  [[nodiscard]] FineTime use_service(const Request& request, Proxy& target, FineTime arrives,
                                     FineTime lands) const;

  const Cluster& cluster_;
  std::unordered_map<int, Proxy> proxies_;  ///< Those of the PEs that have had a command.
};

/// Whether the calling threads copy a put's data into the queue, so that its source is free at
/// once.
bool is_copied_to_queue(const Request& request);

}  // namespace shmemlab::sim::timing
