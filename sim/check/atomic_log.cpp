#include "sim/check/atomic_log.hpp"

#include <algorithm>
#include <bit>

namespace shmemlab::sim::check {

void AtomicLog::append(Page& page, const Entry& entry) {
  constexpr std::size_t shortest_piece = 2;
  constexpr std::size_t longest_piece = 128;
  std::vector<Piece>& pieces = page.pieces;
  if (pieces.empty() || pieces.back().size() == pieces.back().capacity()) {
    pieces.emplace_back().reserve(
        std::clamp<std::size_t>(2 * std::size_t{page.issues}, shortest_piece, longest_piece));
  }
  pieces.back().push_back(entry);
  bytes_ += sizeof entry;
}

void AtomicLog::add(const Issue& issue, const AccessKind& kind) {
  Page& page = pages_[page_of(issue.address)];
  const auto offset = static_cast<std::uint16_t>(issue.address % page_bytes);
  const auto id = static_cast<std::uint32_t>(issue.id);
  if (page.issues == 0) ++listed_pages_;
  page.kind = kind;
  page.low = std::min(page.low, offset);
  page.high = std::max<std::uint16_t>(page.high, offset + issue.bytes);
  const Maker maker{issue.model.index, issue.target};
  append(page, {issue.tick, std::bit_cast<std::uint64_t>(maker), id, offset, issue.bytes});
  if (id >= in_flight_.size()) in_flight_.resize(2 * std::size_t{id});
  in_flight_[id] = {&page, page.issues++};
}

bool AtomicLog::deliver(const event::AmoDelivered& delivered) {
  const auto id = static_cast<std::size_t>(delivered.id);
  if (id >= in_flight_.size() || in_flight_[id].page == nullptr) return false;
  const auto [page, issue] = std::exchange(in_flight_[id], {});
  append(*page, {delivered.before, delivered.after, issue});
  return true;
}

void AtomicLog::replay(Address start, Page& page, Replayer& replayer) {
  constexpr std::uint32_t fewest_of_use = 64;
  const Page listed = std::exchange(page, {.is_refused = page.issues < fewest_of_use});
  std::vector<std::pair<Issue, AccessTable::Owned>> issues;
  issues.reserve(listed.issues);
  for (const Piece& piece : listed.pieces) {
    for (const auto& [first, second, number, offset, bytes] : piece) {
      if (bytes == 0) {
        replayer.deliver(issues[number].first, std::move(issues[number].second), first, second);
        continue;
      }
      const auto [model, target] = std::bit_cast<Maker>(second);
      const Issue issue{{model}, first, target, start + offset, bytes, AmoId{number}};
      issues.emplace_back(issue, replayer.record(issue));
    }
  }
  for (auto& [issue, record] : issues) {
    if (!AccessRef(record)) continue;
    in_flight_[static_cast<std::size_t>(issue.id)] = {};
    replayer.leave_in_flight(issue, std::move(record));
  }
  if (--listed_pages_ != 0) return;
  models_.clear();
  bytes_ = 0;
}

void AtomicLog::replay(Address first, Address end, Replayer& replayer) {
  pages_.for_each(page_of(first), end, [&](Address start, Page& page) {
    if (page.issues != 0 && first < start + page.high && start + page.low < end)
      replay(start, page, replayer);
  });
}

void AtomicLog::clear() {
  pages_.erase(0, UINT64_MAX);
  models_.clear();
  listed_pages_ = bytes_ = 0;
}

}  // namespace shmemlab::sim::check
