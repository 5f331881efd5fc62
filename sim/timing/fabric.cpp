#include "sim/timing/fabric.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/backend/limits.hpp"

namespace shmemlab::sim::timing {
namespace {

/// The most that one thread of a kernel loads or stores at once.
constexpr std::size_t widest_access = 16;
/// A stream leaves a near transfer of this length to a whole grid, or to a copy engine.
constexpr std::size_t least_for_grid = 256 * kib;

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

/// Fewer threads take as long as more would for more bytes, but need no more room in a cache. One
/// thread moves a single word at full speed.
FineTime copy_time(const Rate& rate, std::size_t bytes, double strength) {
  if (strength == 1 || bytes <= sizeof(std::uint64_t)) return rate.time_for(bytes);
  const double as_if = static_cast<double>(bytes) / strength;
  const std::size_t cached = std::min(static_cast<std::size_t>(as_if), std::max(bytes, mib));
  return rate.time_for(cached) * (as_if / static_cast<double>(cached));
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
  /// It goes at the rate of `message_bytes`, which may hold other operations too.
  Traversal(const Request& request, FineTime its_start, double jitter, std::size_t message_bytes)
      : start(its_start),
        end(its_start),
        bytes_(request.bytes),
        message_bytes_(message_bytes),
        jitter_(jitter) {}

  void pass(Queue& queue, const Rate& rate, double slowness = 1, FineTime least = {}) {
    FineTime duration = rate.time_for(message_bytes_);
    if (message_bytes_ != bytes_)
      duration *= static_cast<double>(bytes_) / static_cast<double>(message_bytes_);
    duration = std::max(duration, least) * jitter_;
    if (duration == FineTime{}) return;
    alone = std::max(alone, duration);
    end = std::max(end, queue.serve(start, duration * slowness, bytes_ <= short_message_bytes));
  }

  FineTime start;
  FineTime end;
  FineTime alone{};  ///< How long it would take without other traffic.

 private:
  std::size_t bytes_;
  std::size_t message_bytes_;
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
      caches_(cluster),
      proxies_(cluster),
      guards_atomics_(spans_nodes()),
      nodes_kernels_(nodes_.size()) {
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
         (cost.block * static_cast<double>(std::max<std::size_t>(request.details.blocks, 1) - 1));
}

FineTime Fabric::begin(Request& request, FineTime now) {
  if (request.details.is_on_flags && route_of(request).flag.delivery)
    return begin_on_flags(request, now);
  request.details.is_on_flags = false;
  if (request.on_device) {
    if (!is_near(request)) queues_of(request.caller).has_commands = true;
    // A load needs no fence, and no lock.
    if (request.details.only_reads && is_near(request) && cluster_.guard != FineTime{})
      request.kind = Request::Kind::get;
    return call_cost(request) + (is_guarded(request) ? cluster_.guard / 2 : FineTime{});
  }
  if (request.kind == Request::Kind::atomic) guards_atomics_ = true;
  if (is_near(request))
    return call_cost(request) +
           (request.kind == Request::Kind::atomic ? cache_cost(request) : FineTime{});
  return begin_far(request, now, {});
}

bool Fabric::is_guarded(const Request& request) const {
  return guards_atomics_ && request.on_device && request.kind == Request::Kind::atomic &&
         !request.details.is_on_flags && is_near(request);
}

// From here on it is one word. The threads of a group send to all their peers after one fence, and
// each sends a word of a short message.
FineTime Fabric::begin_on_flags(Request& request, FineTime now) {
  constexpr std::size_t flagged_word_bytes = 16;
  const std::size_t words = request.details.blocks > 1 ? request.bytes / flagged_word_bytes : 0;
  request.bytes = sizeof(std::uint64_t);
  request.details.blocks = 1;
  if (request.caller == request.target) return {};
  FlagRun& run = queues_of(request.caller).flags;
  const std::size_t threads = !request.on_device     ? 1
                              : request.threads != 0 ? request.threads
                                                     : gpu::max_group_threads;
  const bool follows = threads > 1 && run.end == now;
  const std::size_t sent = follows && run.target == request.target ? run.words : 0;
  const auto rounds = [&](std::size_t count) { return (std::max(count, threads) - 1) / threads; };
  FineTime cost =
      route_of(request).flagged_word * static_cast<double>(rounds(sent + words) - rounds(sent));
  if (!request.on_device && !is_near(request)) return begin_far(request, now, cost);
  if (!follows) cost += call_cost(request);
  run = {now + cost, request.target, sent + words};
  return cost;
}

// A message waits for the transfers through the window. One of those waits for the messages only
// after a fence.
FineTime Fabric::begin_far(Request& request, FineTime now, FineTime cost) {
  PeQueues& own = queues_of(request.caller);
  request.is_message = request.is_message || !cluster_.network.has_windows ||
                       request.kind == Request::Kind::atomic || request.details.blocks != 1 ||
                       request.details.is_on_flags ||
                       (request.bytes <= limits::longest_to_gather && own.messages_done > now);
  const FineTime awaited = request.is_message                    ? own.window_done
                           : std::exchange(own.is_fenced, false) ? own.messages_done
                                                                 : now;
  const FineTime start = std::max(awaited, now);
  cost += call_cost(request);
  if (request.kind == Request::Kind::put && is_copied_to_messages(request))
    cost += cost_of(request).copy.time_for(request.bytes);
  if (!request.is_message || cluster_.network.serve == FineTime{}) return (start - now) + cost;
  own.sent = own.messages.serve(start, cost, false);
  return own.sent - now;
}

// The lanes of a wave start together. Their neighbouring words go as one command if the lanes are
// neighbours too, and so do their atomics on one word.
bool Fabric::joins_last_command(const Request& request, FineTime start) {
  Command& last = queues_of(request.caller).last_command;
  const std::size_t step = request.kind == Request::Kind::atomic ? 0 : request.bytes;
  const bool can_join = step == 0 || !request.details.has_gaps || is_near(request);
  const bool joins = can_join && last.start == start &&
                     last.lanes < cluster_.gpu.model->wave_size && request.is_word() &&
                     request.kind == last.request.kind && request.target == last.request.target &&
                     request.details.place == last.request.details.place + step;
  last = {request, start, joins ? last.lanes + 1 : 1};
  return joins;
}

// For a machine that only has figures for the parts of the way. Returns when the data has left.
// Commands that wait for the proxy share a message, so the host's call delays each of them, but
// does not hold up the next.
FineTime Fabric::pass_proxy(const Request& request, const Traversal& traversal, FineTime start,
                            double jitter) {
  const OperationCost& cost = cost_of(request);
  const double slowness = noise_.slowness(request.caller);
  const FineTime copy = cost.copy.time_for(request.bytes) * jitter;
  const FineTime command = joins_last_command(request, start) ? FineTime{} : cluster_.proxy.command;
  const FineTime work = ((command * jitter) + copy) * slowness;
  const FineTime done = queues_of(request.caller).proxy.serve(traversal.start, work, false);
  const FineTime rest =
      std::max(traversal.alone - copy, FineTime{}) + (cost.call * jitter * slowness);
  return std::max(traversal.end, noise_.after_pauses(request.caller, done - work, work) + rest);
}

// The links and the two proxies only bound its rate here, since it shares long messages.
Passage Fabric::book_command(const Request& request, FineTime start, double jitter) {
  Traversal traversal(request, start, jitter, std::max(request.bytes, least_for_grid));
  traverse(request, start, traversal);
  const double slowness = noise_.slowness(request.caller);
  traversal.pass(queues_of(request.caller).proxy, cluster_.proxy.rate, slowness);
  traversal.pass(queues_of(request.target).service, cluster_.proxy.rate,
                 noise_.slowness(request.target));
  const Passage passage =
      proxies_.book(request, cost_of(request), noise_.after_pauses(request.caller, start, {}),
                    joins_last_command(request, start), traversal.end, jitter * slowness);
  for (const int pe : {request.caller, request.target})
    queues_of(pe).proxy_sleeps = passage.completed + limits::busy_time;
  return passage;
}

bool Fabric::is_copied_to_messages(const Request& request) const {
  return request.is_message && !cluster_.network.has_windows && !cost_of(request).copy.unlimited();
}

// The host that has the data copies it into messages, and the other copies it out at the same time.
// A put's caller has done its part by `start`. Returns when both are done.
FineTime Fabric::copy_messages(const Request& request, FineTime start, double jitter) {
  const OperationCost& cost = cost_of(request);
  const auto work = [&](int pe, FineTime from, FineTime time) {
    if (time < FineTime(1)) return from;
    return queues_of(pe).messages.serve(from, time * jitter * noise_.slowness(pe), false);
  };
  caches_.note_messages(request);
  const FineTime copy = cost.copy.time_for(request.bytes);
  const FineTime receiving = cost.crossing.time_for(request.bytes);
  if (request.kind == Request::Kind::put)
    return std::max(start, work(request.target, start - copy, receiving));
  const FineTime sent = work(request.target, start, copy);
  return std::max(sent, work(request.caller, start, receiving));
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
  // A target that is sending too gets to it later. A caller that waits for an answer helps its own.
  const bool is_posted = request.kind == Request::Kind::put ||
                         (request.kind == Request::Kind::atomic && !request.is_blocking);
  if (is_posted && queues_of(request.target).sent > start - cost_of(request).call) {
    passage.delivered += cluster_.network.serve;
    passage.completed = std::max(passage.completed, passage.delivered);
  }
  own.messages_done = std::max(own.messages_done, passage.completed);
  own.proxy_sleeps = queues_of(request.target).proxy_sleeps = passage.completed + limits::busy_time;
  if (cluster_.network.serve != FineTime{})
    queues_of(request.target).messages.serve(start, cluster_.network.serve, false);
}

FineTime Fabric::cache_cost(const Request& request) {
  return is_near(request) ? caches_.cost_of(request) : FineTime{};
}

FineTime Fabric::kernels_fold_cost(std::uint32_t threads, std::size_t bytes) const {
  return cluster_.kernel.local.time_for(bytes) / strength_of({.threads = threads});
}

// The part of its copy rate that a caller reaches. A kernel's threads need both sides aligned alike
// for their widest accesses.
double Fabric::strength_of(const Request& request) const {
  if (request.threads == 0) return 1;
  double threads = request.threads;
  if (!cluster_.unit_copy.unlimited()) {
    const std::uintptr_t bits = (request.details.place ^ request.details.local) | widest_access;
    threads *= static_cast<double>(bits & (~bits + 1)) / widest_access;
  }
  return std::min(1.0, threads / cluster_.copy_threads);
}

// Neighbouring lanes' words are one access, and so are the lanes' parts of a copy that they share.
void Fabric::pass_gpu(const Request& request, Traversal& traversal) {
  PeQueues& own = queues_of(request.caller);
  if (request.bytes > short_message_bytes) {
    const Rate& rate = cluster_.node.kernels;
    traversal.pass(nodes_kernels_[static_cast<std::size_t>(own.node)], {}, 1,
                   rate.time_for(request.bytes) +
                       rate.slowed_by(request.bytes, caches_.working_set_of(request.caller)));
  }
  if (request.threads == 0 || cluster_.unit_copy.unlimited()) return;
  if (request.kind != Request::Kind::atomic && joins_last_command(request, traversal.start)) return;
  const auto count = static_cast<unsigned>(
      cluster_.gpu.compute_units.value_or(static_cast<int>(cluster_.gpu.model->compute_units)));
  std::vector<Queue>& units = own.compute_units;
  const std::size_t unit = request.details.group % count;
  if (units.size() <= unit) units.resize(unit + 1);
  const bool is_atomic = request.kind == Request::Kind::atomic;
  const std::size_t accesses = is_atomic ? 2
                               : request.threads == 1
                                   ? align_up(request.bytes, widest_access) / widest_access
                                   : 1;
  const FineTime work = std::max(cluster_.unit_copy.time_for(request.bytes),
                                 cluster_.unit_access * static_cast<double>(accesses));
  // While one wave makes its call or waits for a load, the unit serves the others.
  const OperationCost& cost = cost_of(request);
  FineTime overlap = is_atomic ? FineTime{} : cost.call;
  if (request.kind == Request::Kind::get) overlap += cost.completion.value_or(FineTime{});
  const FineTime from = traversal.start - overlap;
  const FineTime at_target = cluster_.node.access * static_cast<double>(accesses);
  traversal.end = std::max({traversal.end, units[unit].serve(from, work, false),
                            queues_of(request.target).accesses.serve(from, at_target, false)});
}

Passage Fabric::book(const Request& request, FineTime start) {
  if (request.details.is_on_flags && request.caller == request.target)
    return {start, start, start, start};
  const OperationCost& cost = cost_of(request);
  const bool near = is_near(request);
  const bool gets = request.kind == Request::Kind::get;
  const double jitter = noise_.jitter();
  const bool is_command = request.on_device && !near;
  if (is_command && cluster_.knows_kernels_far_route()) return book_command(request, start, jitter);
  const double slowness = noise_.slowness(request.caller);
  const FineTime to_proxy = is_command ? cluster_.proxy.latency * jitter : FineTime{};

  Traversal traversal(request, start + to_proxy, jitter, request.bytes);
  traverse(request, traversal.start, traversal);
  if (request.on_device && near) pass_gpu(request, traversal);

  Passage passage{.released = start};
  const bool is_copied = !cost.copy.unlimited();
  const bool is_grids = request.on_device && request.threads == 0 &&
                        request.bytes >= least_for_grid && !cluster_.unit_copy.unlimited();
  if (is_command) {
    passage.left = pass_proxy(request, traversal, start, jitter);
  } else if (!is_copied || is_grids) {
    passage.left = traversal.end;
  } else if (is_copied_to_messages(request)) {
    passage.left = std::max(traversal.end, copy_messages(request, start, jitter));
  } else {
    const FineTime copy = copy_time(cost.copy, request.bytes, strength_of(request));
    const FineTime work = std::max(traversal.alone, copy * jitter) * slowness;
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
  if (gets && is_copied && !is_command && !is_copied_to_messages(request))
    passage.released = passage.completed;
  // A kernel's near atomic holds its thread, whether or not that wants the result.
  if (request.on_device && near && !cluster_.unit_copy.unlimited() &&
      request.kind == Request::Kind::atomic)
    passage.released = passage.left;
  if (is_guarded(request)) {
    passage.released += cluster_.guard / 2;
    passage.completed += cluster_.guard / 2;
  }
  if (is_command && is_copied_to_queue(request)) passage.left = start;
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

FineTime Fabric::barrier_time(int pe, int members, FineTime now) const {
  const std::optional<FineTime> round = cluster_.network.barrier_round;
  return (round ? levels_of(members) * *round : tree_time(members, 0)) +
         (now < queues_of(pe).proxy_sleeps ? cluster_.network.busy_barrier : FineTime{});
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

const RouteCosts& Fabric::route_of(const Request& request) const {
  if (is_near(request)) return request.on_device ? cluster_.kernel.near : cluster_.host.near;
  if (request.on_device && cluster_.knows_kernels_far_route()) return cluster_.kernel_far;
  return request.is_message ? far_messages_ : cluster_.far;
}

const OperationCost& Fabric::cost_of(const Request& request) const {
  const RouteCosts& route = route_of(request);
  if (request.details.is_on_flags && route.flag.delivery) return route.flag;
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
