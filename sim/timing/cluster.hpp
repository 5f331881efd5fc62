// A machine that `--machine` describes: its nodes, its links, and what calls cost there.
// docs/machines.md explains each figure under its key in a machine file.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/timing/gpu_model.hpp"
#include "sim/timing/time.hpp"

namespace shmemlab::sim::timing {

/// How fast bytes move, which may depend on how many move at once.
struct Rate {
  struct Point {
    double bytes = 1;
    double gb_per_s = 1;  ///< Which is bytes a nanosecond.
    friend bool operator==(const Point&, const Point&) = default;
  };

  Rate() = default;
  explicit Rate(double gb_per_s) : points{{1, gb_per_s}} {}

  /// Between two points the time is linear, and beyond the ends the rate stays.
  [[nodiscard]] FineTime time_for(std::size_t bytes) const {
    if (unlimited()) return {};
    const auto size = static_cast<double>(bytes);
    return points.size() == 1 ? FineTime(size / points.front().gb_per_s) : interpolated(size);
  }
  /// What `bytes` take on top of their own time, if they only go at the rate of `usual_bytes`.
  [[nodiscard]] FineTime slowed_by(std::size_t bytes, std::size_t usual_bytes) const;
  [[nodiscard]] bool unlimited() const { return points.empty(); }

  std::vector<Point> points;  ///< By size.
  friend bool operator==(const Rate&, const Rate&) = default;

 private:
  [[nodiscard]] FineTime interpolated(double size) const;
};

struct OperationCost {
  FineTime call{};
  /// The rate at which the caller moves the data itself, in a non-blocking call too. It is
  /// unlimited if the caller does not.
  Rate copy;
  // Both count from when the data has left. Without them, the link's latency decides.
  std::optional<FineTime> delivery;    ///< The time until the target sees it.
  std::optional<FineTime> completion;  ///< The time until the caller knows that.
  FineTime block{};                    ///< For each block of a strided transfer, after the first.
  /// Between nodes, what a transfer takes on top when as many bytes go the other way.
  Rate crossing{};
  friend bool operator==(const OperationCost&, const OperationCost&) = default;
};

struct RouteCosts {
  OperationCost put;
  OperationCost get;
  OperationCost atomic;
  // What a team's call costs on top of its algorithm's operations.
  FineTime sync{};
  FineTime collective{};
  /// An operation on a team's flags or inbox. Without a delivery, it costs what any other does.
  OperationCost flag{};
  FineTime flagged_word{};     ///< For each further word that a thread sends to an inbox.
  FineTime long_collective{};  ///< On top, for a broadcast or a reduction that uses no inbox.
  friend bool operator==(const RouteCosts&, const RouteCosts&) = default;
};

/// What calls cost the host's threads, or a kernel's.
struct CallerCosts {
  FineTime call{};
  FineTime clock{};
  FineTime fence{};
  FineTime quiet{};
  Rate local;  ///< The rate at which a collective reads and writes in its own PE.
  RouteCosts near;
  friend bool operator==(const CallerCosts&, const CallerCosts&) = default;
};

/// A part of a run for which a machine has no figures that can be trusted.
enum class Unpredicted : std::uint8_t { near, far, kernels, pointers, host_on_gpu };
/// As a machine file spells them.
inline constexpr std::array<std::string_view, 5> unpredicted_names{"near", "far", "kernels",
                                                                   "pointers", "host_on_gpu"};

/// The work-group for which a machine gives the costs of a kernel's calls.
inline constexpr unsigned usual_group_threads = 256;

struct Cluster {
  struct Gpu {
    const gpu::Model* model = nullptr;
    Rate memory;
    Rate host_link;
    FineTime launch{};
    FineTime start{};
    FineTime kernel{};
    FineTime thread{};
    FineTime copy{};
    std::optional<bool> holds_heap;         ///< See Cluster::has_heap_on_gpu().
    std::optional<int> compute_units{};     ///< If they are not the model's.
    std::optional<FineTime> queued_copy{};  ///< In place of `copy`, for one in a stream, or a fill.
    friend bool operator==(const Gpu&, const Gpu&) = default;
  };

  /// Between two places of every node, in place of Node::link.
  struct Link {
    int from = 0;
    int to = 0;
    Rate rate;
    friend bool operator==(const Link&, const Link&) = default;
  };

  struct Node {
    FineTime latency{};
    Rate link;
    std::vector<Link> links;
    Rate pe;
    Rate total;
    FineTime atomic{};
    // What a host's transfer pays on top for bytes that another PE's cache holds.
    Rate cache_read;
    Rate cache_write;
    FineTime cache_line{};
    /// Of all its kernels' copies together, by the bytes that each PE copies before it repeats.
    Rate kernels{};
    FineTime access{};  ///< The least time between two accesses of kernels to one PE.
    friend bool operator==(const Node&, const Node&) = default;
  };

  struct Network {
    FineTime latency{};
    Rate card;
    int cards_per_node = 1;
    FineTime message{};
    Rate total;
    /// The host's contiguous transfers go through MPI's windows, and all else as messages.
    bool has_windows = false;
    FineTime serve{};  ///< How long a message keeps its target from sending.
    std::optional<FineTime> barrier_round;
    FineTime busy_barrier{};  ///< What MPI's barrier takes on top while the proxy is awake.
    friend bool operator==(const Network&, const Network&) = default;
  };

  struct Proxy {
    FineTime post{};
    FineTime latency{};
    FineTime command{};
    Rate rate;                         ///< Of all its kernels' transfers together.
    std::optional<FineTime> answer{};  ///< In place of `command`, for one whose thread waits.
    FineTime payload{};                ///< What posting takes on top for a put with data.
    FineTime idle_atomic{};            ///< What an atomic takes on top without the service kernel.
    friend bool operator==(const Proxy&, const Proxy&) = default;
  };

  [[nodiscard]] int node_of(int pe) const { return pe / pes_per_node; }
  [[nodiscard]] int place_of(int pe) const { return pe % pes_per_node; }
  /// Unless the machine says so, it is there if the host does not make its own copies.
  [[nodiscard]] bool has_heap_on_gpu() const {
    return gpu.holds_heap.value_or(host.near.get.copy.unlimited());
  }
  /// Otherwise a kernel's far operation costs what the proxy and the host's do together.
  [[nodiscard]] bool knows_kernels_far_route() const {
    return kernel_far.put.completion.has_value();
  }

  std::string name;
  std::string notes;
  int pes_per_node = 1;
  Gpu gpu;
  Node node;
  Network network;
  Proxy proxy;
  CallerCosts host;
  /// What reading a flag costs on top of the call: it may be in a GPU's memory.
  FineTime host_read{};
  RouteCosts far;  ///< Between nodes, for the host, and so for the proxy too.
  CallerCosts kernel;
  RouteCosts kernel_far;
  FineTime joint{};      ///< For each thread that makes a wave's or a group's call.
  int copy_threads = 1;  ///< That many threads of a kernel together reach its copy rates.
  FineTime guard{};      ///< What a kernel's near atomic takes on top if the heap has its lock.
  /// For each thread of a collective beyond those of a usual work-group.
  FineTime collective_thread{};
  /// What a kernel's fold takes on top, unless it adds numbers of 4 or 8 bytes.
  Rate other_folds{};
  // What all the waves on one compute unit can do together.
  Rate unit_copy{};
  FineTime unit_access{};
  std::vector<Unpredicted> unpredicted;

  friend bool operator==(const Cluster&, const Cluster&) = default;
};

/// The built-in machines. The first gives a machine file its defaults.
std::span<const Cluster> presets();
/// Null if there is none of that name.
const Cluster* find_preset(std::string_view name);
/// Such as "mi300x, mi250x".
std::string preset_names();

}  // namespace shmemlab::sim::timing
