#include "sim/timing/proxies.hpp"

#include <algorithm>
#include <utility>

#include "src/backend/limits.hpp"

namespace shmemlab::sim::timing {
namespace {

/// No transfer with a payload takes less time than one of this size.
constexpr std::size_t least_payload = 64;

/// The proxy sums additions to one word that follow each other.
bool adds_to_same_word(const Request& first, const Request& second) {
  return first.kind == Request::Kind::atomic && second.kind == first.kind && !first.is_blocking &&
         !second.is_blocking && first.target == second.target &&
         first.details.place == second.details.place;
}

}  // namespace

bool is_copied_to_queue(const Request& request) {
  return request.kind == Request::Kind::put && request.bytes <= limits::longest_copy &&
         (request.threads == 0 || request.bytes <= request.threads * kib);
}

void Proxies::Proxy::pass_time(FineTime now) {
  for (; !commands.empty() && commands.front().lands <= now; commands.pop_front()) {
    bytes -= commands.front().bytes;
    if (commands.front().bytes != 0) expected_crossing = 0;
    work -= commands.front().work;
  }
}

// Of two PEs that send to each other at once, the first to be booked cannot see the other's data.
// So the start of a burst is taken to meet as much as the last one did.
std::size_t Proxies::note_crossing(Proxy& own, Proxy& target, std::size_t bytes) {
  if (bytes == 0) return 0;
  if (own.bytes == 0) own.expected_crossing = std::exchange(own.crossing, 0);
  own.crossing = std::max(own.crossing, target.bytes);
  if (target.bytes != 0) target.crossing = std::max(target.crossing, own.bytes + bytes);
  return std::max(target.bytes, own.expected_crossing);
}

// Returns what the operation takes on top if the target's service kernel has left.
FineTime Proxies::use_service(const Request& request, Proxy& target, FineTime arrives,
                              FineTime lands) const {
  if (request.bytes >= limits::least_for_engine) return {};
  const FineTime patience = std::clamp<FineTime>(target.service_ended - target.service_began,
                                                 limits::least_idleness, limits::most_idleness);
  const bool has_left = arrives > target.service_ended + patience;
  const FineTime delay =
      has_left && request.kind == Request::Kind::atomic ? cluster_.proxy.idle_atomic : FineTime{};
  if (has_left || arrives > target.service_began + limits::longest_stay)
    target.service_began = lands + delay;
  target.service_ended = std::max(target.service_ended, lands + delay);
  return delay;
}

Passage Proxies::book(const Request& request, const OperationCost& cost, FineTime start, bool joins,
                      FineTime links_done, double slowness) {
  Proxy& own = proxies_[request.caller];
  Proxy& target = proxies_[request.target];
  own.pass_time(start);
  target.pass_time(start);
  const bool puts = request.kind == Request::Kind::put;
  const bool is_answered = request.is_blocking && !puts;
  const bool is_alone = own.commands.empty();
  // A word or a flag travels in its command, unless the proxy must write it to the heap.
  const bool fills_heap = request.kind == Request::Kind::get && !request.is_blocking;
  const bool has_payload = request.kind != Request::Kind::atomic && !request.details.is_on_flags &&
                           (joins || fills_heap || !request.is_word());
  const std::size_t bytes =
      has_payload ? std::max(request.bytes, fills_heap ? least_payload : 0) : 0;
  const Cluster::Proxy& figures = cluster_.proxy;
  const bool is_free =
      (joins && !fills_heap) || (!is_alone && adds_to_same_word(own.last, request));
  const FineTime work = is_free                     ? FineTime{}
                        : is_answered || fills_heap ? figures.answer.value_or(figures.command)
                                                    : figures.command;

  const std::size_t crossing = note_crossing(own, target, bytes);
  const auto transfer_time = [&](std::size_t all) {
    return (cost.copy.time_for(all) + cost.crossing.time_for(std::min(all, crossing))) * slowness;
  };
  const FineTime trip = cost.completion.value_or(2 * cluster_.network.latency) * slowness;
  const FineTime together = transfer_time(own.bytes + bytes);
  // A caller that waits for its answer finds a batch that has only begun, and any other joins one.
  FineTime completed = start + trip + transfer_time(bytes);
  if (is_answered) {
    completed = std::max(start + trip + together + (own.work * slowness), own.completed);
  } else if (!is_alone) {
    const FineTime more = std::max(together - transfer_time(own.bytes), FineTime{});
    completed = std::max(completed, own.completed + more + (work * slowness));
  }
  completed = std::max(completed, links_done + trip);
  const FineTime arrives = std::max(start + (trip / 2), own.completed - (trip / 2));
  completed += use_service(request, target, arrives, completed - (trip / 2));

  // The receipt's way back takes as long as a word's way there.
  const FineTime way = cluster_.kernel_far.put.delivery.value_or(cluster_.network.latency);
  Passage passage{.released = start, .completed = completed};
  if (request.kind == Request::Kind::get) {
    passage.delivered = completed - (trip / 2);
  } else if (is_alone && !has_payload) {
    passage.delivered = completed - trip + (cost.delivery.value_or(way) * slowness);
  } else {
    passage.delivered = completed - std::min(way, trip);
  }
  if (has_payload && is_copied_to_queue(request)) passage.released += figures.payload * slowness;
  // The proxy has read a long put's source about halfway.
  passage.left = is_copied_to_queue(request) ? passage.released
                                             : start + (cost.copy.time_for(bytes) * slowness / 2);

  const FineTime lands =
      puts || !is_answered ? std::max(passage.delivered, completed - (trip / 2)) : completed;
  own.commands.push_back({lands, bytes, work});
  own.bytes += bytes;
  own.work += work;
  own.completed = completed;
  own.last = request;
  return passage;
}

}  // namespace shmemlab::sim::timing
