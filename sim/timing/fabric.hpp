// When operations arrive on a Cluster, given all that were sent before.
//
// Each link, card and proxy serves what it is given in order. An operation has left when all that
// it passes have served it, so none carries more than its rate, and none idles for another's sake.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/timing/cache_costs.hpp"
#include "sim/timing/cluster.hpp"
#include "sim/timing/noise.hpp"
#include "sim/timing/proxies.hpp"
#include "sim/timing/request.hpp"

namespace shmemlab::sim::timing {

class Fabric {
 public:
  Fabric(const Cluster& cluster, Noise& noise, int pes);

  /// Chooses the request's way, and returns what the caller spends before the operation starts.
  FineTime begin(Request& request, FineTime now);
  void note_fence(int pe) { queues_of(pe).is_fenced = true; }
  [[nodiscard]] bool spans_nodes() const { return nodes_.size() > 1; }
  /// Returns whether the PE's kernels have given its proxy any work since the last such call.
  bool settle(int pe) { return std::exchange(queues_of(pe).has_commands, false); }
  /// What a near operation takes on top for data that is not in its caller's caches.
  FineTime cache_cost(const Request& request);
  /// The same for a host that folds those bytes of its node, or writes a fold's result there.
  FineTime fold_cost(int pe, const void* start, std::size_t bytes, bool writes) {
    return caches_.fold_cost(pe, start, bytes, writes);
  }
  /// What a collective's own reads and writes cost that many threads of a kernel.
  [[nodiscard]] FineTime kernels_fold_cost(std::uint32_t threads, std::size_t bytes) const;
  /// Queues the operation at each link, card and proxy that it passes, and returns its times.
  Passage book(const Request& request, FineTime start);
  /// A host makes the blocking request again and again, without booking it, until it is removed.
  void add_poller(const Request& request) { change_pollers(request, 1); }
  void remove_poller(const Request& request) { change_pollers(request, -1); }
  /// The time from one of such a poller's attempts to the next.
  FineTime polling_period(const Request& request, FineTime now);
  /// For MPI's barrier among that many PEs, on more than one node.
  [[nodiscard]] FineTime barrier_time(int pe, int members, FineTime now) const;
  /// For a collective that has no algorithm of ours: a tree over `members` of the job's PEs.
  [[nodiscard]] FineTime tree_time(int members, std::size_t bytes) const;

 private:
  class Queue {
   public:
    /// Returns when it has been served.
    FineTime serve(FineTime now, FineTime duration, bool is_short);
    [[nodiscard]] bool is_idle(FineTime now) const { return all_done_ <= now && pollers_ == 0; }
    /// Adds a poller, or with -1 removes it. On idle links it comes once in each `round_trip`.
    void change_pollers(int change, FineTime duration, FineTime round_trip);
    /// How long a message waits behind the pollers.
    [[nodiscard]] FineTime polling_delay() const { return polling_delay_; }

   private:
    FineTime short_done_{};
    FineTime all_done_{};
    FineTime polling_delay_{};
    FineTime polling_work_{};  ///< It takes this long to serve each poller once.
    double polling_load_ = 0;  ///< The part of its time that they would take if none had to wait.
    int pollers_ = 0;
  };

  struct Ports {
    Queue out;
    Queue in;
  };
  /// A kernel's command, which later lanes of the same call may join.
  struct Command {
    Request request;
    FineTime start{-1};
    std::size_t lanes = 0;
  };
  /// A collective's operations on flags that follow each other at once. Its threads share them out.
  struct FlagRun {
    FineTime end{-1};
    int target = 0;
    std::size_t words = 0;  ///< For that target's inbox.
  };
  struct PeQueues {
    Ports links;
    Queue memory;
    Queue atomics;
    Queue accesses;
    Queue proxy;
    Queue service;                     ///< Its proxy's work for other PEs' kernels.
    std::vector<Queue> compute_units;  ///< It grows as they are used.
    /// The host sends messages and serves those of others, but never both at once.
    Queue messages;
    // When the host's far operations are complete.
    FineTime messages_done{};
    FineTime window_done{};
    FineTime sent{-never};      ///< When the host's latest call for a message ends.
    bool is_fenced = false;     ///< Since its last transfer through a window.
    bool has_commands = false;  ///< See settle().
    FineTime proxy_sleeps{};    ///< Unless another message comes or goes.
    Command last_command;
    FlagRun flags;
    int node = 0;
    int place = 0;  ///< In its node.
    int card = 0;   ///< In `cards_`.
  };
  class Traversal;

  [[nodiscard]] bool is_near(const Request& request) const;
  [[nodiscard]] FineTime call_cost(const Request& request) const;
  FineTime begin_on_flags(Request& request, FineTime now);
  FineTime begin_far(Request& request, FineTime now, FineTime cost);
  [[nodiscard]] bool is_guarded(const Request& request) const;
  [[nodiscard]] double strength_of(const Request& request) const;
  void pass_gpu(const Request& request, Traversal& traversal);
  [[nodiscard]] bool is_copied_to_messages(const Request& request) const;
  FineTime copy_messages(const Request& request, FineTime start, double jitter);
  Passage book_command(const Request& request, FineTime start, double jitter);
  bool joins_last_command(const Request& request, FineTime start);
  FineTime pass_proxy(const Request& request, const Traversal& traversal, FineTime start,
                      double jitter);
  void note_far_passage(const Request& request, FineTime start, Passage& passage);
  [[nodiscard]] const RouteCosts& route_of(const Request& request) const;
  [[nodiscard]] const OperationCost& cost_of(const Request& request) const;
  /// Has `traversal` pass each queue on the request's way.
  template <class Visitor>
  void traverse(const Request& request, FineTime now, Visitor& traversal);
  template <class Visitor>
  void cross_node(Visitor& traversal, int from, int to, FineTime now);
  template <class Visitor>
  void cross_network(Visitor& traversal, int from, int to);
  [[nodiscard]] FineTime round_trip(const Request& request) const;
  void change_pollers(const Request& request, int change);
  Queue& link_between(int from, int to, FineTime now);
  [[nodiscard]] const Rate& link_rate(int from, int to) const;
  Ports& card_of(int pe) { return cards_[static_cast<std::size_t>(queues_of(pe).card)]; }
  [[nodiscard]] const PeQueues& queues_of(int pe) const {
    return pes_[static_cast<std::size_t>(pe)];
  }
  PeQueues& queues_of(int pe) { return pes_[static_cast<std::size_t>(pe)]; }

  const Cluster& cluster_;
  RouteCosts far_messages_;  ///< What the host's far operations cost as messages.
  Noise& noise_;
  std::vector<PeQueues> pes_;
  std::vector<Ports> cards_;  ///< Those of each node start at the number of its first PE.
  std::vector<Queue> nodes_;
  Queue network_;
  CacheCosts caches_;
  Proxies proxies_;
  /// The heaps have their lock if the job has far PEs, or once a host has made an atomic.
  bool guards_atomics_;
  std::vector<Queue> nodes_kernels_;
  std::unordered_map<std::uint64_t, Queue> links_;  ///< Only those that were used lately.
  std::size_t links_at_next_sweep_ = 0;
};

}  // namespace shmemlab::sim::timing
