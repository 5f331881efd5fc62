#include "sim/timing/fabric.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace shmemlab::sim::timing {
namespace {

constexpr std::size_t inline_bytes = 128;
constexpr std::size_t line_bytes = 64;
/// A transfer up to this size follows earlier messages as one, so that they keep their order.
constexpr std::size_t longest_to_gather = 4096;

int levels_of(int count) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(count - 1)));
}

/// Where there are windows, only an atomic shows what a message costs.
RouteCosts as_messages(const Cluster& cluster) {
  RouteCosts route = cluster.far;
  for (OperationCost* cost : {&route.put, &route.get}) {
    if (cluster.network.has_windows)
      *cost = {route.atomic.call, cost->copy, route.atomic.delivery, route.atomic.completion,
               cost->block};
  }
  return route;
}

/// What `bytes` take on top of their own time, if they only go at the rate of `usual_bytes`.
FineTime slowed_by(const Rate& rate, std::size_t bytes, std::size_t usual_bytes) {
  if (usual_bytes <= bytes) return {};
  const double part = static_cast<double>(bytes) / static_cast<double>(usual_bytes);
  return std::max((rate.time_for(usual_bytes) * part) - rate.time_for(bytes), FineTime{});
}

/// Calls `action(queue, duration)` for each queue that a poller's attempts pass.
template <class Action>
struct PollerVisitor {
  PollerVisitor(std::size_t its_bytes, Action its_action) : bytes(its_bytes), action(its_action) {}

  template <class Queue>
  void pass(Queue& queue, const Rate& rate, double slowness = 1, FineTime least = {}) {
    action(queue, std::max(rate.time_for(bytes), least) * slowness);
  }

  std::size_t bytes;
  Action action;
};

}  // namespace

/// One operation's way through the queues.
class Fabric::Traversal {
 public:
  Traversal(const Request& request, FineTime its_start, double jitter)
      : start(its_start), end(its_start), bytes_(request.bytes), jitter_(jitter) {}

  void pass(Queue& queue, const Rate& rate, double slowness = 1, FineTime least = {}) {
    const FineTime duration = std::max(rate.time_for(bytes_), least) * jitter_;
    if (duration == FineTime{}) return;
    alone = std::max(alone, duration);
    end = std::max(end, queue.serve(start, duration * slowness, bytes_ <= short_message_bytes));
  }

  FineTime start;
  FineTime end;
  FineTime alone{};  ///< How long it would take without other traffic.

 private:
  std::size_t bytes_;
  double jitter_;
};

FineTime Fabric::Queue::serve(FineTime now, FineTime duration, bool is_short) {
  now += polling_delay_;
  all_done_ = std::max(all_done_, now) + duration;
  return is_short ? short_done_ = std::max(short_done_, now) + duration : all_done_;
}

// Each poller has one message on its way. If they overload the queue, their round trips grow until
// it serves each once in that time.
void Fabric::Queue::change_pollers(int change, FineTime duration, FineTime round_trip) {
  pollers_ += change;
  polling_work_ = pollers_ == 0 ? FineTime{} : polling_work_ + (change * duration);
  polling_load_ = pollers_ == 0 ? 0 : polling_load_ + (change * (duration / round_trip));
  polling_delay_ = polling_load_ > 1 ? polling_work_ * (1 - (1 / polling_load_)) : FineTime{};
}

Fabric::Fabric(const Cluster& cluster, Noise& noise, int pes)
    : cluster_(cluster),
      far_messages_(as_messages(cluster)),
      noise_(noise),
      pes_(static_cast<std::size_t>(pes)),
      cards_(pes_.size()),
      nodes_(static_cast<std::size_t>(cluster.node_of(pes - 1)) + 1),
      working_sets_(pes) {
  // Neighbours share a card if there are fewer cards than PEs.
  const std::int64_t places = cluster.pes_per_node;
  const std::int64_t cards = std::min<std::int64_t>(cluster.network.cards_per_node, places);
  for (int pe = 0; pe < pes; ++pe) {
    PeQueues& own = queues_of(pe);
    own.node = cluster.node_of(pe);
    own.place = cluster.place_of(pe);
    own.card = pe - own.place + static_cast<int>(own.place * cards / places);
  }
}

FineTime Fabric::call_cost(const Request& request) const {
  if (request.on_device && !is_near(request) && !cluster_.knows_kernels_far_route())
    return cluster_.proxy.post;
  const OperationCost& cost = cost_of(request);
  return cost.call +
         (cost.block * static_cast<double>(std::max<std::size_t>(request.blocks, 1) - 1));
}

// A message waits for the transfers through the window. One of those waits for the messages only
// after a fence.
FineTime Fabric::begin(Request& request, FineTime now) {
  if (request.on_device) return call_cost(request);
  if (is_near(request)) return call_cost(request) + cache_line_cost(request);
  PeQueues& own = queues_of(request.caller);
  request.is_message = request.is_message || !cluster_.network.has_windows ||
                       request.kind == Request::Kind::atomic || request.blocks != 1 ||
                       (request.bytes <= longest_to_gather && own.messages_done > now);
  const FineTime awaited = request.is_message                    ? own.window_done
                           : std::exchange(own.is_fenced, false) ? own.messages_done
                                                                 : now;
  const FineTime start = std::max(awaited, now);
  if (!request.is_message || cluster_.network.serve == FineTime{})
    return (start - now) + call_cost(request);
  return own.messages.serve(start, call_cost(request), false) - now;
}

// A short put only goes into the processor's store buffer, so its caller does not wait for the
// line.
FineTime Fabric::cache_line_cost(const Request& request) {
  if (cluster_.node.cache_line == FineTime{} || request.bytes > line_bytes || request.place == 0)
    return {};
  const auto* line = reinterpret_cast<const void*>(request.place / line_bytes * line_bytes);
  const std::size_t foreign = request.kind == Request::Kind::get
                                  ? caches_.read(request.caller, line, line_bytes)
                                  : caches_.write(request.caller, line, line_bytes);
  return foreign != 0 && request.kind != Request::Kind::put ? cluster_.node.cache_line : FineTime{};
}

// The lanes of a wave start together. Their neighbouring words go as one command, and so do their
// atomics on one word.
bool Fabric::joins_last_command(const Request& request, FineTime start) {
  Command& last = queues_of(request.caller).last_command;
  const std::size_t step = request.kind == Request::Kind::atomic ? 0 : request.bytes;
  const bool joins = last.start == start && last.lanes < cluster_.gpu.model->wave_size &&
                     request.bytes <= sizeof(std::uint64_t) && request.kind == last.request.kind &&
                     request.target == last.request.target &&
                     request.place == last.request.place + step;
  last = {request, start, joins ? last.lanes + 1 : 1};
  return joins;
}

// Returns when the data has left. Commands that wait for the proxy share a message, so the host's
// call delays each of them, but does not hold up the next.
FineTime Fabric::pass_proxy(const Request& request, const Traversal& traversal, FineTime start,
                            double jitter) {
  const OperationCost& cost = cost_of(request);
  const bool is_known = cluster_.knows_kernels_far_route();
  const double slowness = noise_.slowness(request.caller);
  const FineTime copy = cost.copy.time_for(request.bytes) * jitter;
  const FineTime shared = is_known ? cluster_.proxy.rate.time_for(request.bytes) * jitter : copy;
  const FineTime command = joins_last_command(request, start) ? FineTime{} : cluster_.proxy.command;
  const FineTime work = ((command * jitter) + shared) * slowness;
  const FineTime done = queues_of(request.caller).proxy.serve(traversal.start, work, false);
  const FineTime rest = std::max(std::max(traversal.alone, copy) - shared, FineTime{}) +
                        (is_known ? FineTime{} : cost.call * jitter * slowness);
  return std::max(traversal.end, noise_.after_pauses(request.caller, done - work, work) + rest);
}

void Fabric::note_far_passage(const Request& request, FineTime start, Passage& passage) {
  PeQueues& own = queues_of(request.caller);
  if (!request.is_message) {
    own.window_done = std::max(own.window_done, passage.completed);
    return;
  }
  // The target copies a message's data once more.
  if (cluster_.network.has_windows) {
    const FineTime copy = cost_of(request).copy.time_for(request.bytes);
    passage.delivered += copy;
    passage.completed += copy;
  }
  own.messages_done = std::max(own.messages_done, passage.completed);
  if (cluster_.network.serve != FineTime{})
    queues_of(request.target).messages.serve(start, cluster_.network.serve, false);
}

// A short transfer costs nothing here: its trip between caches is a part of the latency.
FineTime Fabric::cache_cost(int pe, const void* start, std::size_t bytes, bool writes) {
  if (bytes <= short_message_bytes) return {};
  FineTime cost{};
  // A copy's rate is for going through two buffers again and again, and this is one of its sides.
  if (const Rate& copy = cluster_.host.near.put.copy; copy.points.size() > 1)
    cost = slowed_by(copy, bytes, working_sets_.touch(pe, start, bytes) / 2) / 2;
  const Cluster::Node& node = cluster_.node;
  if (node.cache_read.unlimited() && node.cache_write.unlimited()) return cost;
  return cost + (writes ? node.cache_write.time_for(caches_.write(pe, start, bytes))
                        : node.cache_read.time_for(caches_.read(pe, start, bytes)));
}

FineTime Fabric::local_cost(int pe, std::size_t bytes) const {
  const Rate& rate = cluster_.host.local;
  return rate.time_for(bytes) + slowed_by(rate, bytes, working_sets_.latest(pe) / 2);
}

Passage Fabric::book(const Request& request, FineTime start) {
  const OperationCost& cost = cost_of(request);
  const bool near = is_near(request);
  const bool gets = request.kind == Request::Kind::get;
  const double jitter = noise_.jitter();
  const double slowness = noise_.slowness(request.caller);
  const FineTime to_proxy = request.on_device && !near && !cluster_.knows_kernels_far_route()
                                ? cluster_.proxy.latency * jitter
                                : FineTime{};

  Traversal traversal(request, start + to_proxy, jitter);
  traverse(request, traversal.start, traversal);

  Passage passage{.released = start};
  if (request.on_device && !near) {
    passage.left = pass_proxy(request, traversal, start, jitter);
  } else if (cost.copy.unlimited()) {
    passage.left = traversal.end;
  } else {
    // Fewer threads copy more slowly, in proportion. But one thread moves a single word at full
    // speed.
    const double strength = request.bytes <= sizeof(std::uint64_t) ? 1 : request.strength;
    const auto as_if = static_cast<std::size_t>(static_cast<double>(request.bytes) / strength);
    const FineTime work = std::max(traversal.alone, cost.copy.time_for(as_if) * jitter) * slowness;
    passage.released = passage.left =
        std::max(traversal.end, noise_.after_pauses(request.caller, start, work));
  }

  const bool leaves_pe = request.caller != request.target;
  const FineTime latency = near ? cluster_.node.latency : cluster_.network.latency;
  const double scale = leaves_pe ? jitter : 0;
  const FineTime completion = cost.completion.value_or(2 * latency) * scale;
  passage.delivered =
      passage.left + (gets ? completion / 2 : cost.delivery.value_or(latency) * scale);
  passage.completed = passage.left + completion + to_proxy;
  if (gets && !cost.copy.unlimited() && (near || !request.on_device))
    passage.released = passage.completed;
  // A command holds a few bytes itself.
  if (request.on_device && !near && request.bytes <= inline_bytes) passage.left = start;
  if (!request.on_device && !near) note_far_passage(request, start, passage);
  return passage;
}

FineTime Fabric::round_trip(const Request& request) const {
  const FineTime latency = is_near(request) ? cluster_.node.latency : cluster_.network.latency;
  const FineTime reply = request.caller != request.target
                             ? cost_of(request).completion.value_or(2 * latency)
                             : FineTime{};
  return std::max((call_cost(request) * noise_.slowness(request.caller)) + reply, FineTime(1));
}

void Fabric::change_pollers(const Request& request, int change) {
  PollerVisitor visitor{request.bytes, [&](Queue& queue, FineTime duration) {
                          queue.change_pollers(change, duration, round_trip(request));
                        }};
  traverse(request, {}, visitor);
}

FineTime Fabric::polling_period(const Request& request, FineTime now) {
  FineTime longest{};
  PollerVisitor visitor{request.bytes, [&](const Queue& queue, FineTime duration) {
                          longest = std::max(longest, queue.polling_delay() + duration);
                        }};
  traverse(request, now, visitor);
  return round_trip(request) + longest;
}

FineTime Fabric::barrier_time(int members) const {
  const std::optional<FineTime> round = cluster_.network.barrier_round;
  return round ? levels_of(members) * *round : tree_time(members, 0);
}

FineTime Fabric::tree_time(int members, std::size_t bytes) const {
  const int near_levels = levels_of(std::min(members, cluster_.pes_per_node));
  const auto hop = [&](const OperationCost& put, FineTime latency, const Rate& link) {
    return put.call + put.delivery.value_or(latency) + cluster_.host.call +
           std::max(put.copy.time_for(bytes), link.time_for(bytes));
  };
  return (near_levels * hop(cluster_.host.near.put, cluster_.node.latency, cluster_.node.link)) +
         ((levels_of(members) - near_levels) *
          hop(cluster_.far.put, cluster_.network.latency, cluster_.network.card));
}

bool Fabric::is_near(const Request& request) const {
  return queues_of(request.caller).node == queues_of(request.target).node;
}

const OperationCost& Fabric::cost_of(const Request& request) const {
  const CallerCosts& caller = request.on_device ? cluster_.kernel : cluster_.host;
  const RouteCosts& route = is_near(request) ? caller.near
                            : request.on_device && cluster_.knows_kernels_far_route()
                                ? cluster_.kernel_far
                            : request.is_message ? far_messages_
                                                 : cluster_.far;
  if (request.kind == Request::Kind::atomic) return route.atomic;
  return request.kind == Request::Kind::put ? route.put : route.get;
}

template <class Visitor>
void Fabric::traverse(const Request& request, FineTime now, Visitor& traversal) {
  const bool near = is_near(request);
  const bool gets = request.kind == Request::Kind::get;
  const int from = gets ? request.target : request.caller;
  const int to = gets ? request.caller : request.target;
  // A host that makes its own copies has a rate for each size, which knows of its caches.
  const bool is_own_copy = from == to && !request.on_device && !cost_of(request).copy.unlimited();
  if (!is_own_copy)
    near ? cross_node(traversal, from, to, now) : cross_network(traversal, from, to);
  if (near && request.kind == Request::Kind::atomic)
    traversal.pass(queues_of(to).atomics, {}, 1, cluster_.node.atomic);
}

template <class Visitor>
void Fabric::cross_node(Visitor& traversal, int from, int to, FineTime now) {
  if (from == to) {
    // A copy reads and writes.
    return traversal.pass(queues_of(from).memory, cluster_.gpu.memory, 2 * noise_.slowness(from));
  }
  const double slowest = std::max(noise_.slowness(from), noise_.slowness(to));
  if (const Rate& rate = link_rate(from, to); !rate.unlimited())
    traversal.pass(link_between(from, to, now), rate, slowest);
  traversal.pass(queues_of(from).links.out, cluster_.node.pe, noise_.slowness(from));
  traversal.pass(queues_of(to).links.in, cluster_.node.pe, noise_.slowness(to));
  traversal.pass(nodes_[static_cast<std::size_t>(queues_of(from).node)], cluster_.node.total);
}

template <class Visitor>
void Fabric::cross_network(Visitor& traversal, int from, int to) {
  const Cluster::Network& network = cluster_.network;
  traversal.pass(card_of(from).out, network.card, noise_.slowness(from), network.message);
  traversal.pass(card_of(to).in, network.card, noise_.slowness(to), network.message);
  traversal.pass(network_, network.total);
}

Fabric::Queue& Fabric::link_between(int from, int to, FineTime now) {
  if (links_.size() > links_at_next_sweep_) {
    std::erase_if(links_, [&](const auto& link) { return link.second.is_idle(now); });
    links_at_next_sweep_ = (2 * links_.size()) + (8 * pes_.size());
  }
  return links_[(static_cast<std::uint64_t>(from) << 32U) | static_cast<std::uint64_t>(to)];
}

const Rate& Fabric::link_rate(int from, int to) const {
  const std::pair<int, int> ends = std::minmax({queues_of(from).place, queues_of(to).place});
  for (const Cluster::Link& link : cluster_.node.links) {
    if (std::minmax({link.from, link.to}) == ends) return link.rate;
  }
  return cluster_.node.link;
}

}  // namespace shmemlab::sim::timing
