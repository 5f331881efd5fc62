#include "tools/calibrate/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

using namespace sim::timing;
using sim::FineTime;
using Series = Readings::Series;

/// The number of threads in each of the probe's blocks.
constexpr int block_threads = 256;
constexpr int many_blocks = 256;
/// Stands for no limit at one size of a table.
constexpr double unbounded_gb_per_s = 1e6;

/// The time of a smaller transfer says more about calls than about links.
constexpr std::size_t least_telling_bytes = 16384;
/// A smaller ratio of two times may be noise.
constexpr double clearly_slower = 1.15;

/// Four digits are more than can be measured.
double rounded(double value) { return std::stod(fmt::format("{:.4g}", value)); }

FineTime time_of(double nanoseconds) { return FineTime(rounded(std::max(nanoseconds, 0.0))); }

Rate::Point point_of(std::size_t bytes, double nanoseconds) {
  const auto size = static_cast<double>(std::max<std::size_t>(bytes, 1));
  const double speed = nanoseconds > 0 ? size / nanoseconds : unbounded_gb_per_s;
  return {size, rounded(std::clamp(speed, 1 / unbounded_gb_per_s, unbounded_gb_per_s))};
}

/// Each time, less `fixed`, is for that many `copies` of its size.
Rate rate_of(const Series& times, double fixed, double copies = 1) {
  Rate rate;
  for (const auto& [bytes, time] : times) {
    if (bytes != 0) rate.points.push_back(point_of(bytes, (time - fixed) / copies));
  }
  return rate;
}

Rate rate_of_largest(const Series& times, double fixed, double copies = 1) {
  return Rate(point_of(times.rbegin()->first, (times.rbegin()->second - fixed) / copies).gb_per_s);
}

double time_at(const Readings& readings, const std::string& name, std::size_t bytes) {
  const Series& times = readings.series(name);
  const auto found = times.lower_bound(bytes);
  return (found != times.end() ? found : std::prev(found))->second;
}

/// What that many `senders` reach together, at the sizes where they hold each other up.
Rate shared_rate(const Readings& readings, const std::string& route, const char* experiment,
                 double senders) {
  Series times = readings.series(route + experiment);
  times.erase(times.begin(), times.lower_bound(least_telling_bytes));
  const auto holds_up = [&](const Series::value_type& point) {
    return point.second >= clearly_slower * time_at(readings, route + ".put", point.first);
  };
  if (std::ranges::none_of(times, holds_up)) return {};
  // Where the calls are too slow to reach the limit of the largest size, that one may hold too.
  const auto [most_bytes, longest] = *times.rbegin();
  const double least_for_a_byte =
      holds_up(*times.rbegin()) ? longest / static_cast<double>(most_bytes) : 0;
  for (auto& point : times) {
    const double at_limit = least_for_a_byte * static_cast<double>(point.first);
    if (!holds_up(point)) point.second = point.second > at_limit ? at_limit : 0;
  }
  return rate_of(times, 0, senders);
}

/// Whether a non-blocking call takes about as long as its whole transfer.
bool caller_copies(const Readings& readings, const std::string& name) {
  const auto& [bytes, issue] = *readings.series(name + "_issue").begin();
  return issue > time_at(readings, name, bytes) / 2;
}

void fit_caller(const Readings& readings, const std::string& side, CallerCosts& costs) {
  costs.call = time_of(readings[side + ".wait"]);
  costs.fence = time_of(readings[side + ".fence"]);
  costs.quiet = time_of(readings[side + ".quiet"]);
}

/// A round trip is two calls, two deliveries and two waits. A quiet's own cost overlaps its wait.
RouteCosts fit_words(const Readings& readings, const std::string& route) {
  const double wait = readings[route.substr(0, route.find('.')) + ".wait"];
  const auto delivery = [&](const char* trip, double call) {
    return time_of((readings[route + trip] / 2) - call - wait);
  };
  const double put = readings[route + ".put_word"];
  const double add = readings[route + ".add"];
  const double get = readings[route + ".get_word"];
  const double get_call =
      std::min(get, readings.has(route + ".get_nbi") ? readings[route + ".get_nbi"] : put);
  return {.put = {.call = time_of(put),
                  .delivery = delivery(".put_trip", put),
                  .completion = time_of(readings[route + ".put_word_quiet"] - put)},
          .get = {.call = time_of(get_call), .completion = time_of(get - get_call)},
          .atomic = {.call = time_of(add),
                     .delivery = delivery(".atomic_trip", add),
                     .completion = time_of(readings[route + ".fetch_add"] - add)}};
}

/// Each member of a pair sends one word and waits for the other's. A short reduction sends it with
/// `eager`'s costs, and has none if it cannot go eagerly.
void fit_teams(const Readings& readings, const std::string& route, double call,
               const OperationCost* eager, RouteCosts& costs) {
  const auto exchange = [&](const OperationCost& cost) {
    return call + (cost.call + cost.block + cost.delivery.value_or(FineTime{})).count();
  };
  costs.sync = time_of(readings[route + ".sync"] - exchange(costs.atomic));
  if (eager != nullptr) costs.collective = time_of(readings[route + ".reduce"] - exchange(*eager));
}

void fit_strides(const Readings& readings, const std::string& route, RouteCosts& costs) {
  for (const auto& [name, cost] : {std::pair{".put", &costs.put}, {".get", &costs.get}}) {
    const auto [words, time] = *readings.series(route + name + "_strided").begin();
    const double contiguous = time_at(readings, route + name, words * sizeof(long));
    cost->block =
        time_of((time - contiguous) / static_cast<double>(std::max<std::size_t>(words, 1)));
  }
}

/// Returns the rate of what goes on without the caller, which is unlimited if nothing does.
Rate fit_host_route(const Readings& readings, const std::string& route, RouteCosts& costs) {
  costs = fit_words(readings, route);
  fit_strides(readings, route, costs);
  const Series& puts = readings.series(route + ".put");
  const Rate get_rate = rate_of(readings.series(route + ".get"), readings[route + ".get_word"]);
  Rate link;
  if (caller_copies(readings, route + ".get")) {
    costs.get.copy = get_rate;
  } else {
    link = get_rate;
  }
  if (caller_copies(readings, route + ".put")) {
    costs.put.copy = rate_of(puts, costs.put.call.count());
    costs.get.copy = get_rate;
    return {};
  }
  // Calls overlap with earlier transfers, so a size shows the link only if it takes longer.
  Series link_times = puts;
  std::erase_if(link_times,
                [&](const auto& point) { return point.second < 1.2 * costs.put.call.count(); });
  return link_times.empty() ? link : rate_of(link_times, 0);
}

void fit_local(const Readings& readings, Cluster& cluster) {
  fit_caller(readings, "host", cluster.host);
  fit_caller(readings, "kernel", cluster.kernel);
  // A wait that takes about as long as a launch has copied its variable from the GPU.
  const bool waits_copy = readings["host.wait"] > readings["gpu.launch"] / 2;
  cluster.host_read = time_of(waits_copy ? readings["host.wait"] - readings["host.quiet"] : 0);
  if (waits_copy) cluster.host.call = cluster.host.quiet;
  cluster.host.clock = time_of(readings["host.clock"]);
  cluster.host.local = rate_of(readings.series("host.local"), readings["host.local"], 2);

  Cluster::Gpu& gpu = cluster.gpu;
  const double call = cluster.host.call.count();
  gpu.launch = time_of(readings["gpu.launch"] - call - readings["host.clock"]);
  gpu.kernel = time_of(readings["gpu.next_kernel"] - call - readings["host.quiet"]);
  gpu.start = time_of(readings["gpu.one_kernel"] - readings["gpu.next_kernel"]);
  const auto& [threads, time] = *readings.series("gpu.threads").begin();
  gpu.thread =
      time_of((time - gpu.kernel.count()) / static_cast<double>(std::max<std::size_t>(threads, 1)));
  gpu.copy = time_of(readings["gpu.copy"]);
  gpu.memory = rate_of_largest(readings.series("gpu.copy"), gpu.copy.count(), 2);
  gpu.host_link = rate_of_largest(readings.series("gpu.host_copy"), gpu.copy.count());
}

double peak_of(const Rate& rate) {
  double peak = 0;
  for (const Rate::Point& point : rate.points) {
    if (point.bytes >= least_telling_bytes) peak = std::max(peak, point.gb_per_s);
  }
  return peak;
}

/// Beside a round trip and two transfers, a round of `write_same` has two writes that find the
/// other PE's data. One of `write_and_read` has one such write and one such read.
void fit_caches(const Readings& readings, Cluster::Node& node) {
  const double trip = readings["host.near.put_trip"] + (2 * readings["host.fence"]);
  Series writes;
  Series reads;
  bool matters = false;
  for (const auto& entry : readings.series("host.near.write_same")) {
    const auto time = [&](const char* name) {
      return time_at(readings, std::string("host.near.") + name, entry.first);
    };
    const auto excess = [&](const char* experiment, const char* other_transfer) {
      const double uncached = trip + time("put") + time(other_transfer);
      return time(experiment) < clearly_slower * uncached ? 0 : time(experiment) - uncached;
    };
    const double write = excess("write_same", "put") / 2;
    const double both = excess("write_and_read", "get");
    writes[entry.first] = write;
    reads[entry.first] = std::max(both - write, 0.0);
    matters = matters || write + both != 0;
  }
  if (!matters) return;
  node.cache_write = rate_of(writes, 0);
  node.cache_read = rate_of(reads, 0);
}

/// A whole block makes the reduction.
void fit_kernels_teams(const Readings& readings, const std::string& route, const Cluster& cluster,
                       RouteCosts& costs) {
  OperationCost eager = costs.put;
  eager.call += cluster.joint * block_threads;
  fit_teams(readings, route, cluster.kernel.call.count(), &eager, costs);
}

/// A pair's short reduction folds two inputs into a result. In a long one, each member fetches half
/// of the other's data, folds it and puts it back, between two syncs.
Rate rate_of_kernels_folds(const Readings& readings, const RouteCosts& route) {
  constexpr std::size_t longest_eager = 8192;
  const Series& reductions = readings.series("kernel.near.reduce");
  Series folds;
  for (const auto& [bytes, time] : reductions) {
    if (bytes == reductions.begin()->first) continue;
    const bool is_eager = bytes <= longest_eager;
    // An eager one sends four bytes in each word.
    const FineTime moves =
        is_eager ? route.put.copy.time_for(2 * bytes)
                 : route.get.copy.time_for(bytes / 2) + route.put.copy.time_for(bytes / 2) +
                       route.get.call + route.get.completion.value_or(FineTime{}) + route.put.call +
                       route.put.completion.value_or(FineTime{}) + route.atomic.call +
                       route.atomic.delivery.value_or(FineTime{});
    folds[is_eager ? 3 * bytes : 3 * bytes / 2] = time - reductions.begin()->second - moves.count();
  }
  return rate_of(folds, 0);
}

void fit_near(const Readings& readings, Cluster& cluster) {
  Cluster::Node& node = cluster.node = {};
  node.link = fit_host_route(readings, "host.near", cluster.host.near);
  node.latency = *cluster.host.near.put.delivery;
  const bool has_heap_on_gpu = cluster.has_heap_on_gpu();
  fit_teams(readings, "host.near", cluster.host.call.count(),
            has_heap_on_gpu ? nullptr : &cluster.host.near.put, cluster.host.near);
  // The host's way between two GPUs is far slower than their link, so only kernels show that.
  if (has_heap_on_gpu) {
    const auto [words, time] = *readings.series("kernel.near.adds").begin();
    node.atomic = time_of(time / static_cast<double>(std::max<std::size_t>(words, 1)));
  } else {
    fit_caches(readings, node);
    node.total = shared_rate(readings, "host.near", ".crowd", readings["node_pes"]);
    node.cache_line =
        time_of(readings["host.near.fetch_add_same"] - readings["host.near.fetch_add"]);
  }

  RouteCosts& kernel = cluster.kernel.near = fit_words(readings, "kernel.near");
  const double block_call = readings["kernel.near.put"];
  cluster.joint = time_of((block_call - kernel.put.call.count()) / block_threads);
  kernel.put.copy = rate_of(readings.series("kernel.near.put"), block_call);
  kernel.get.copy = rate_of(readings.series("kernel.near.get"), readings["kernel.near.get"]);
  cluster.kernel.local = rate_of_kernels_folds(readings, kernel);
  fit_kernels_teams(readings, "kernel.near", cluster, kernel);
  const Rate alone =
      rate_of_largest(readings.series("kernel.near.put_alone"), kernel.put.call.count());
  const Rate block = rate_of_largest(readings.series("kernel.near.put"), block_call);
  cluster.copy_threads = static_cast<int>(std::clamp<double>(
      std::round(block.points[0].gb_per_s / alone.points[0].gb_per_s), 1, block_threads));

  // Callers that make their own copies do not show the link, unless there are many.
  if (!node.link.unlimited()) return;
  const Rate blocks = rate_of_largest(readings.series("kernel.near.put_blocks"), 0);
  node.link = Rate(std::max({blocks.points[0].gb_per_s, peak_of(cluster.host.near.put.copy),
                             peak_of(cluster.host.near.get.copy)}));
}

void fit_messages(const Readings& readings, Cluster& cluster) {
  Cluster::Network& network = cluster.network;
  const OperationCost& message = cluster.far.atomic;
  // After a fence, only a transfer through a window must wait for the message before it.
  const double held =
      readings["host.far.add_fence_put"] - readings["host.far.add_put"] - readings["host.fence"];
  network.has_windows =
      !cluster.has_heap_on_gpu() && held > message.completion.value_or(FineTime{}).count() / 4;
  network.serve =
      std::min(time_of(readings["host.far.crowd_add"] - message.call.count()), message.call);
  network.barrier_round =
      time_of(readings["host.far.sync_all"] / std::max(std::ceil(std::log2(readings["pes"])), 1.0));
  const OperationCost* eager = cluster.has_heap_on_gpu() ? nullptr
                               : network.has_windows     ? &message
                                                         : &cluster.far.put;
  fit_teams(readings, "host.far", cluster.host.call.count(), eager, cluster.far);
}

// The route's times count from when the proxy has handled the command.
void fit_proxy(const Readings& readings, Cluster& cluster) {
  Cluster::Proxy& proxy = cluster.proxy;
  RouteCosts& route = cluster.kernel_far = fit_words(readings, "kernel.far");
  proxy.command = time_of(readings["kernel.far.adds"] / block_threads);
  proxy.rate = rate_of_largest(readings.series("kernel.far.put_blocks"),
                               many_blocks * proxy.command.count());
  route.put.copy = rate_of(readings.series("kernel.far.put"), readings["kernel.far.put"]);
  route.get.copy = rate_of(readings.series("kernel.far.get"), readings["kernel.far.get"]);
  fit_kernels_teams(readings, "kernel.far", cluster, route);
  for (OperationCost* cost : {&route.put, &route.get, &route.atomic}) {
    for (std::optional<FineTime>* time : {&cost->delivery, &cost->completion}) {
      if (*time) *time = time_of((**time - proxy.command).count());
    }
  }
}

void fit_far(const Readings& readings, Cluster& cluster) {
  Cluster::Network& network = cluster.network = {};
  network.card = fit_host_route(readings, "host.far", cluster.far);
  network.latency = *cluster.far.put.delivery;
  const double senders = std::min(readings["node_pes"], readings["pes"] - readings["node_pes"]);
  network.cards_per_node = static_cast<int>(settings::pes.max);
  if (senders > 1) {
    const Series& together = readings.series("host.far.one_way");
    const auto& [bytes, time] = *together.rbegin();
    const double cards = senders * time_at(readings, "host.far.put", bytes) / time;
    network.cards_per_node = static_cast<int>(std::clamp(std::round(cards), 1.0, senders));
    if (network.card.unlimited() && network.cards_per_node < senders)
      network.card = rate_of(together, 0, senders / network.cards_per_node);
  }
  // Pretend nodes share one host's memory and cores.
  if (readings["host_pes"] == readings["pes"])
    network.total = shared_rate(readings, "host.far", ".crowd", readings["pes"]);

  fit_messages(readings, cluster);
  fit_proxy(readings, cluster);
}

}  // namespace

bool has_near_peer(const Readings& readings) { return readings["node_pes"] > 1; }
bool has_far_peer(const Readings& readings) { return readings["node_pes"] < readings["pes"]; }

Cluster fit_machine(std::span<const Readings> runs, const Cluster& base) {
  Cluster cluster = base;
  const Readings& first = runs.front();
  fit_local(first, cluster);
  if (!first.has("sim")) cluster.gpu.holds_heap = first.has("hip");
  cluster.unpredicted = {Unpredicted::pointers};
  if (first.has("mpi")) cluster.unpredicted.push_back(Unpredicted::kernels);
  if (std::ranges::none_of(runs, has_near_peer)) cluster.unpredicted.push_back(Unpredicted::near);
  if (std::ranges::none_of(runs, has_far_peer)) cluster.unpredicted.push_back(Unpredicted::far);
  if (const auto near = std::ranges::find_if(runs, has_near_peer); near != runs.end())
    fit_near(*near, cluster);
  if (const auto far = std::ranges::find_if(runs, has_far_peer); far != runs.end())
    fit_far(*far, cluster);
  // A job on one node does not tell how many more PEs would fit there.
  const double most = settings::pes.max;
  cluster.pes_per_node =
      static_cast<int>(has_far_peer(first) ? std::clamp(first["node_pes"], 1.0, most) : most);
  return cluster;
}

}  // namespace shmemlab::tools
