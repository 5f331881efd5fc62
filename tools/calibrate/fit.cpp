#include "tools/calibrate/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/collectives/tuning.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

using namespace sim::timing;
using algorithms::Mover;
using sim::FineTime;
using Series = Readings::Series;

constexpr int block_threads = usual_group_threads;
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

/// What each size takes longer in one experiment than in the other, less `fixed`.
Series excess_of(const Readings& readings, const std::string& longer, const std::string& shorter,
                 double fixed = 0) {
  Series times = readings.series(longer);
  for (auto& [bytes, time] : times) time -= time_at(readings, shorter, bytes) + fixed;
  return times;
}

/// For an experiment whose size is its number of threads or words.
FineTime time_for_each(const Readings& readings, const std::string& name, double fixed = 0) {
  const auto [count, time] = *readings.series(name).begin();
  return time_of((time - fixed) / static_cast<double>(std::max<std::size_t>(count, 1)));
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

/// In a sync and in a reduction of one word, each member of a pair sends a word and waits for the
/// other's. Returns what the faster of them takes.
double time_of_exchange(const Readings& readings, const std::string& route) {
  return std::min(readings[route + ".sync"], readings[route + ".reduce"]);
}

/// `call` is what the collective's call costs in any case.
void fit_flags(const Readings& readings, const std::string& route, double call, RouteCosts& costs) {
  const double exchange = time_of_exchange(readings, route) - call;
  costs.sync = time_of(readings[route + ".sync"] - time_of_exchange(readings, route));
  const FineTime signal = std::min(costs.atomic.call, time_of(exchange));
  const FineTime delivery = time_of(exchange - signal.count());
  costs.flag = {.call = signal,
                .delivery = delivery,
                .completion = std::min(*costs.atomic.completion, 2 * delivery)};
}

/// A reduction of one word takes an `exchange` and a fixed cost. In a `longer` one that
/// still goes eagerly, each of the threads sends several words.
void fit_short_collectives(const Readings& readings, const std::string& route, double exchange,
                           std::size_t longer, int threads, RouteCosts& costs) {
  const double shortest = readings[route + ".reduce"];
  costs.collective = time_of(shortest - exchange);
  if (const auto words = static_cast<int>(longer / sizeof(long)) / threads; words > 1)
    costs.flagged_word =
        time_of((time_at(readings, route + ".reduce", longer) - shortest) / (words - 1));
}

algorithms::Tuning tuning_for(Mover mover) { return algorithms::Tuning{}.suited_to(mover); }

/// In a pair's long reduction, each member folds one half and puts it to the other, between two
/// syncs. Returns the time of the fold by the bytes of the half. `moves` gives that of its
/// transfers.
template <class Moves>
Series folds_of(const Readings& readings, const std::string& route, Mover mover,
                const RouteCosts& costs, const Moves& moves) {
  const double fixed =
      readings[route + ".reduce"] + (costs.flag.call + *costs.flag.delivery).count();
  Series folds;
  for (const auto& [bytes, time] : readings.series(route + ".reduce")) {
    if (bytes > tuning_for(mover).near_eager_bytes)
      folds[bytes / 2] = time - fixed - moves(bytes / 2).count();
  }
  return folds;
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
Rate fit_host_route(const Readings& readings, const std::string& route, bool hosts_copy,
                    RouteCosts& costs) {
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
  if (hosts_copy || caller_copies(readings, route + ".put")) {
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
  cluster.host.clock = time_of(readings["host.clock"]);
  if (readings["host.wait"] > readings["gpu.launch"] / 2) {
    cluster.host.call = std::min(cluster.host.quiet, cluster.host.clock);
    cluster.host_read = time_of(readings["host.wait"] - cluster.host.call.count());
  } else {
    cluster.host_read = {};
  }
  cluster.host.local = rate_of(readings.series("host.local"), readings["host.local"], 2);

  Cluster::Gpu& gpu = cluster.gpu;
  const double call = cluster.host.call.count();
  gpu.launch = time_of(readings["gpu.launch"] - call - readings["host.clock"]);
  gpu.kernel = time_of(readings["gpu.next_kernel"] - readings["gpu.work"]);
  gpu.start = time_of(readings["gpu.one_kernel"] - readings["gpu.next_kernel"]);
  gpu.thread = time_for_each(readings, "gpu.threads", gpu.kernel.count());
  gpu.compute_units = static_cast<int>(std::clamp(readings["compute_units"], 1.0, 1e4));
  // The lanes of a wave share commands, so the model must have waves of the same size.
  const auto models = sim::gpu::all_models();
  const auto alike = std::ranges::find(models, readings["wave_size"], &sim::gpu::Model::wave_size);
  if (alike != models.end() && alike->wave_size != gpu.model->wave_size) gpu.model = &*alike;
  gpu.copy = time_of(readings["gpu.host_copy"]);
  gpu.queued_copy = time_of(readings["gpu.fill_and_kernel"] - readings["gpu.next_kernel"]);
  gpu.memory = rate_of_largest(readings.series("gpu.copy"), readings["gpu.copy"], 2);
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

void fit_near_hosts(const Readings& readings, Cluster& cluster) {
  Cluster::Node& node = cluster.node;
  RouteCosts& route = cluster.host.near;
  node.link = fit_host_route(readings, "host.near", false, route);
  node.latency = *route.put.delivery;
  fit_flags(readings, "host.near", cluster.host.call.count(), route);
  if (cluster.has_heap_on_gpu()) return;
  fit_caches(readings, node);
  node.total = shared_rate(readings, "host.near", ".crowd", readings["node_pes"]);
  node.cache_line = time_of(readings["host.near.fetch_add_same"] - readings["host.near.fetch_add"]);
  fit_short_collectives(readings, "host.near", time_of_exchange(readings, "host.near"),
                        tuning_for(Mover::processor).near_eager_bytes, 1, route);
  // The fold reads the other's half where it lies, and passes three buffers.
  const auto put = [&](std::size_t half) {
    return route.put.call + (route.put.copy.time_for(2 * half) / 2) +
           std::max(cluster.host.quiet, *route.put.completion);
  };
  cluster.host.local = rate_of(folds_of(readings, "host.near", Mover::processor, route, put), 0, 3);
}

/// A whole block makes the calls.
void fit_kernels_teams(const Readings& readings, const std::string& route, std::size_t longest,
                       const Cluster& cluster, RouteCosts& costs) {
  fit_flags(readings, route, (cluster.kernel.call + (cluster.joint * block_threads)).count(),
            costs);
  fit_short_collectives(readings, route, time_of_exchange(readings, route), longest, block_threads,
                        costs);
}

/// The probe's host makes atomics, so its heap has the lock. Without that, an atomic is a fence and
/// a trip to memory.
void fit_guard(const Readings& readings, Cluster& cluster) {
  RouteCosts& route = cluster.kernel.near;
  const double fence = readings["kernel.released_put"] - route.put.call.count();
  const FineTime plain =
      std::min(time_of(fence + readings["kernel.near.get_word"]), route.atomic.call);
  cluster.guard = time_of((route.atomic.call - plain).count());
  route.atomic.call = plain;
  route.atomic.delivery = route.put.delivery;
}

void fit_near_kernels(const Readings& readings, Cluster& cluster) {
  RouteCosts& route = cluster.kernel.near = fit_words(readings, "kernel.near");
  const double block_get =
      std::min(readings["kernel.near.get"], time_at(readings, "kernel.near.get", 1024));
  const double joint = std::max(block_get - readings["kernel.near.get_word"], 0.0);
  cluster.joint = time_of(joint / block_threads);
  Series puts = readings.series("kernel.near.put");
  puts.begin()->second = 0;  // A thread has a word at hand, and must load all else.
  route.put.copy = rate_of(puts, readings["kernel.near.put_word_quiet"] + joint);
  route.get.copy = rate_of(readings.series("kernel.near.get"), block_get);
  const auto [bytes, time_by_64] = *readings.series("kernel.near.get_by_64").begin();
  const double slower = (time_by_64 - block_get) / route.get.copy.time_for(bytes).count();
  cluster.copy_threads = slower < 4 ? static_cast<int>(std::max(64 * slower, 1.0)) : block_threads;
  if (readings.has("hip")) {
    fit_guard(readings, cluster);
    cluster.node.atomic = time_for_each(readings, "kernel.near.released_puts");
    cluster.node.access = time_for_each(readings, "kernel.near.many_puts");
    cluster.unit_access = time_for_each(readings, "kernel.near.puts");
    cluster.unit_copy = Rate(std::max(peak_of(route.get.copy), 1 / unbounded_gb_per_s));
  }

  fit_kernels_teams(readings, "kernel.near", tuning_for(Mover::kernel).near_eager_bytes, cluster,
                    route);
  const double more = readings["kernel.near.reduce_by_1024"] - readings["kernel.near.reduce"];
  cluster.collective_thread = time_of((more / (1024 - block_threads)) - cluster.joint.count());
  // On the emulator, the threads fetch the other's half first.
  const auto get_and_put = [&](std::size_t half) {
    return route.get.call + *route.get.completion + route.get.copy.time_for(half) + route.put.call +
           route.put.copy.time_for(half);
  };
  Series folds;
  for (const auto& [half, time] :
       folds_of(readings, "kernel.near", Mover::kernel, route, get_and_put))
    folds[3 * half] = time;
  cluster.kernel.local = rate_of(folds, 0);
  cluster.other_folds =
      rate_of_largest(excess_of(readings, "kernel.near.max", "kernel.near.reduce"), 0, 0.5);
}

void fit_near(const Readings& readings, Cluster& cluster) {
  Cluster::Node& node = cluster.node = {};
  fit_near_hosts(readings, cluster);
  fit_near_kernels(readings, cluster);
  // Callers that make their own copies do not show the link, unless there are many.
  if (!node.link.unlimited()) return;
  const Rate blocks = rate_of_largest(readings.series("kernel.near.put_blocks"), 0);
  node.link = Rate(std::max({blocks.points[0].gb_per_s, peak_of(cluster.host.near.put.copy),
                             peak_of(cluster.host.near.get.copy)}));
  // PEs that share one GPU also share its memory.
  const Series& together = readings.series("kernel.near.crossing_blocks");
  if (readings.has("hip") && together.rbegin()->second > 1.5 * readings["kernel.near.put_blocks"])
    node.kernels = rate_of(together, 0, 2);
}

/// After a fence, only a transfer through a window must wait for the message before it.
bool has_windows(const Readings& readings) {
  const double held =
      readings["host.far.add_fence_put"] - readings["host.far.add_put"] - readings["host.fence"];
  return held > (readings["host.far.fetch_add"] - readings["host.far.add"]) / 2;
}

/// A host that takes data out of messages cannot send meanwhile. Streams in both directions show
/// all of that time, and single exchanges hide a part, so this is their mean.
Rate rate_of_receiving(const Readings& readings) {
  const auto excess = [&](const char* name) {
    return excess_of(readings, name, "host.far.put", readings[name] - readings["host.far.put"]);
  };
  Series times = excess("host.far.crowd");
  for (const auto& [bytes, time] : excess("host.far.exchange")) times[bytes] += time;
  return rate_of(times, 0, 2);
}

void fit_messages(const Readings& readings, Cluster& cluster) {
  Cluster::Network& network = cluster.network;
  RouteCosts& route = cluster.far;
  const OperationCost& message = route.atomic;
  const double serve = network.has_windows ? readings["host.far.crowd_add"] - message.call.count()
                                           : readings["host.far.crowd"] - readings["host.far.put"];
  network.serve = std::min(time_of(serve), message.call);
  network.barrier_round =
      time_of(readings["host.far.sync_all"] / std::max(std::ceil(std::log2(readings["pes"])), 1.0));
  network.busy_barrier = time_of(readings["host.far.put_barrier"] - readings["host.far.exchange"] -
                                 readings["host.far.sync_all"]);
  route.flag = message;
  // The host's flags are never on a GPU, so the way there takes no longer than the way back.
  if (cluster.has_heap_on_gpu()) {
    route.flag.delivery = std::min(*message.delivery, *message.completion / 2);
    return;
  }
  const FineTime calls = cluster.host.call + message.call + network.serve;
  route.flag.delivery =
      std::min(*message.delivery, time_of(readings["host.far.reduce"] - calls.count()));
  const FineTime exchange = calls + *route.flag.delivery;
  fit_short_collectives(readings, "host.far", exchange.count(),
                        tuning_for(Mover::processor).far_eager_bytes / 2, 1, route);
}

void fit_proxy(const Readings& readings, Cluster& cluster) {
  Cluster::Proxy& proxy = cluster.proxy;
  RouteCosts& route = cluster.kernel_far = fit_words(readings, "kernel.far");
  proxy.command = time_for_each(readings, "kernel.far.adds", readings["kernel.far.fetch_add"]);
  proxy.answer = time_for_each(readings, "kernel.far.fetch_adds", readings["kernel.far.fetch_add"]);
  proxy.payload = time_of(readings["kernel.far.post"] - route.put.call.count());
  proxy.idle_atomic =
      time_of(readings["kernel.far.idle_atomic"] - readings["kernel.far.busy_atomic"]);
  for (const auto& [kind, cost] : {std::pair{"put", &route.put}, {"get", &route.get}}) {
    const std::string alone = fmt::format("kernel.far.{}", kind);
    cost->copy = rate_of(readings.series(alone), readings[alone]);
    cost->crossing =
        rate_of(excess_of(readings, fmt::format("kernel.far.crossing_{}", kind), alone), 0);
  }
  proxy.rate = Rate(std::max(peak_of(route.put.copy), 1 / unbounded_gb_per_s));
  fit_kernels_teams(readings, "kernel.far", tuning_for(Mover::kernel).far_eager_bytes, cluster,
                    route);
  // A longer reduction has one more sync, and fetches and puts a half.
  constexpr std::size_t longer = 256;
  route.long_collective =
      time_of(time_at(readings, "kernel.far.reduce", longer) - readings["kernel.far.reduce"] -
              readings["kernel.far.sync"] - time_at(readings, "kernel.far.get", longer / 2) -
              time_at(readings, "kernel.far.put", longer / 2));
}

void fit_far(const Readings& readings, Cluster& cluster) {
  Cluster::Network& network = cluster.network = {};
  network.has_windows = !cluster.has_heap_on_gpu() && has_windows(readings);
  // A real backend's hosts copy their messages, whether or not the caller waits for that.
  const bool hosts_copy = !network.has_windows && !readings.has("sim");
  RouteCosts& route = cluster.far;
  network.card = fit_host_route(readings, "host.far", hosts_copy, route);
  if (hosts_copy) {
    route.put.crossing = route.get.crossing = rate_of_receiving(readings);
    route.get.call = route.put.call;
    route.get.completion = time_of(readings["host.far.get_word"] - route.get.call.count());
  }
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
  if (!hosts_copy && readings["host_pes"] == readings["pes"])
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
  if (first.has("hip")) cluster.unpredicted.push_back(Unpredicted::host_on_gpu);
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
