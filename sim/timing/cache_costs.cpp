#include "sim/timing/cache_costs.hpp"

#include <algorithm>
#include <utility>

#include "src/support/bits.hpp"

namespace shmemlab::sim::timing {
namespace {

constexpr std::size_t line_bytes = 64;
/// A processor's own caches hold two buffers of this size.
constexpr std::size_t surely_cached_bytes = 128 * kib;
/// A processor fetches ahead only within a page.
constexpr std::size_t longest_unfetched = 4 * kib;

}  // namespace

// What a host pays for the bytes that another PE has touched last.
FineTime CacheCosts::sharing_cost(int pe, std::uintptr_t start, std::size_t bytes, bool writes) {
  const Cluster::Node& node = cluster_.node;
  const auto foreign = [&](std::uintptr_t first, std::size_t length) {
    const auto* address = reinterpret_cast<const void*>(first);
    return writes ? caches_.write(pe, address, length) : caches_.read(pe, address, length);
  };
  if (bytes > short_message_bytes) {
    const Rate& rate = writes ? node.cache_write : node.cache_read;
    const bool matters = !node.cache_read.unlimited() || !node.cache_write.unlimited();
    return matters ? rate.time_for(foreign(start, bytes)) : FineTime{};
  }
  // A few lines travel side by side.
  const std::uintptr_t first = align_down(start, line_bytes);
  const bool waits = node.cache_line != FineTime{} &&
                     foreign(first, align_up(start + bytes, line_bytes) - first) != 0;
  return waits ? node.cache_line : FineTime{};
}

// The rate of the copy or the fold is for going through `measured_bytes` again and again.
CacheCosts::Side CacheCosts::side_of(int pe, std::uintptr_t start, std::size_t bytes, bool writes,
                                     std::size_t measured_bytes) {
  const FineTime sharing = sharing_cost(pe, start, bytes, writes);
  const Rate& copy = cluster_.host.near.put.copy;
  if (copy.points.size() <= 1) return {sharing};
  // A copy goes through two buffers.
  const std::size_t usual = touch(pe, start / line_bytes, std::max(bytes, line_bytes)) / 2;
  const FineTime streaming =
      copy.slowed_by(bytes, usual) - copy.slowed_by(bytes, std::min(usual, measured_bytes));
  // A processor fetches ahead for a transfer that starts where the last one ended.
  if (std::exchange(ends_[pe].at(writes ? 1 : 0), start + bytes) == start)
    return {sharing, streaming};
  // Otherwise the first line's latency comes on top, the more often the nearer the rate is to the
  // memory's.
  const FineTime slowest =
      copy.slowed_by(surely_cached_bytes, static_cast<std::size_t>(copy.points.back().bytes));
  const FineTime slower = std::min(copy.slowed_by(surely_cached_bytes, usual), slowest);
  const double misses = slowest > FineTime{} ? slower / slowest : 0;
  return {sharing, streaming + (misses * cluster_.node.cache_line), misses};
}

FineTime CacheCosts::cost_of(const Request& request) {
  const Request::Details& details = request.details;
  if (details.place == 0 || details.blocks != 1 || details.is_on_flags) return {};
  const int pe = request.caller;
  const bool gets = request.kind == Request::Kind::get;
  const std::uintptr_t source = gets ? details.place : details.local;
  const std::uintptr_t dest = gets ? details.local : details.place;
  if (request.on_device) {
    const Rate& copy = cluster_.kernel.near.put.copy;
    if (copy.points.size() <= 1 || request.bytes <= short_message_bytes) return {};
    const std::size_t read = touch(pe, source, request.bytes) / 2;
    const std::size_t written = touch(pe, dest, request.bytes) / 2;
    latest_working_sets_[pe] = std::max(read, written);
    return (copy.slowed_by(request.bytes, read) + copy.slowed_by(request.bytes, written)) / 2;
  }
  // A put of a word only goes into the processor's store buffer, and its caller does not wait for
  // the line. The misses of other words overlap in part.
  if (request.is_word()) {
    const Side word = side_of(pe, details.place, request.bytes, !gets, 0);
    return request.kind != Request::Kind::put ? std::max(word.sharing, word.missing / 2)
                                              : FineTime{};
  }
  const Side read = side_of(pe, source, request.bytes, false, 0);
  const Side written = side_of(pe, dest, request.bytes, true, 0);
  // Each side has half of a cache's time. But the two sides' waits overlap if they are for memory,
  // or if the copy is too short for the processor to fetch ahead.
  const auto waits = [&](const Side& side) {
    return side.missing * (request.bytes <= longest_unfetched ? 1 : side.misses);
  };
  return std::max({read.sharing + written.sharing, (read.missing + written.missing) / 2,
                   waits(read), waits(written)});
}

// The misses of its three sides overlap with each other, and by half with the arithmetic.
FineTime CacheCosts::fold_cost(int pe, const void* start, std::size_t bytes, bool writes) {
  const Side costs = side_of(pe, address_of(start), bytes, writes, 2 * bytes);
  return std::max(costs.sharing, costs.missing / 6);
}

void CacheCosts::note_messages(const Request& request) {
  if (request.bytes <= longest_unfetched || cluster_.host.near.put.copy.points.size() <= 1) return;
  for (const auto& [pe, place] : {std::pair{request.caller, request.details.local},
                                  {request.target, request.details.place}}) {
    touch(pe, place / line_bytes, request.bytes);
    touch(pe, ~place, request.bytes);  // It stands for the messages' buffers.
  }
}

std::size_t CacheCosts::touch(int pe, std::uintptr_t start, std::size_t bytes) {
  constexpr std::size_t most_buffers = std::size_t{1} << 20U;
  if (buffers_ > most_buffers) {
    working_sets_.clear();
    buffers_ = 0;
  }
  const std::size_t since = working_sets_[pe].touch(start, bytes);
  if (since == 0) ++buffers_;
  return since;
}

std::size_t CacheCosts::working_set_of(int pe) const {
  const auto found = latest_working_sets_.find(pe);
  return found != latest_working_sets_.end() ? found->second : 0;
}

}  // namespace shmemlab::sim::timing
