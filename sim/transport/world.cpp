#include "sim/transport/world.hpp"

#include <bit>
#include <map>
#include <span>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {
namespace {

Heap::Layout layout_for(std::size_t quota, const Options& options) {
  constexpr std::size_t smallest_span = 4 * kib;
  // A checked run keeps the addresses of freed blocks, so that it can name an old pointer. A memory
  // checker's own tables could not cover so many.
  const std::size_t share =
      has_memory_checker() ? 0 : std::bit_floor(8192 * gib / static_cast<std::size_t>(options.pes));
  const std::size_t freed = options.checking != Checking::off
                                ? std::max(saturating_multiply(16, quota), share) - (4 * quota)
                                : 0;
  // Red zones may double a block, and realloc needs room for a new one wherever the old one lies.
  return {.quota = quota,
          .span = std::max((4 * quota) + freed, smallest_span),
          .max_red_zone = kib,
          .quarantine = 8,
          .quarantine_bytes = freed};
}

/// A team must be a triplet. Where a node's members make none, as after an odd split of a
/// communicator, each run of neighbours counts as a node.
std::vector<Triplet> nodes_of(const std::vector<Process*>& members, const Options& options) {
  if (options.pes_per_node() == options.pes) return {};
  std::map<int, std::vector<int>> by_node;
  for (int pe = 0; const Process* member : members) by_node[node_of(*member).start].push_back(pe++);
  std::vector<Triplet> nodes(members.size());
  for (const auto& [first, all] : by_node) {
    const auto run_length = [](std::span<const int> pes, int stride) {
      const auto gap =
          std::ranges::adjacent_find(pes, [&](int a, int b) { return b - a != stride; });
      return gap == pes.end() ? pes.size() : static_cast<std::size_t>(gap - pes.begin()) + 1;
    };
    int stride = all.size() > 1 ? all[1] - all[0] : 1;
    if (run_length(all, stride) != all.size()) stride = 1;
    for (std::span<const int> rest = all; !rest.empty();) {
      const std::size_t size = run_length(rest, stride);
      for (const int pe : rest.first(size))
        nodes[static_cast<std::size_t>(pe)] = {rest.front(), stride, static_cast<int>(size)};
      rest = rest.subspan(size);
    }
  }
  return nodes;
}

}  // namespace

World::World(EmulatedJob& job, std::vector<Process*> members, std::size_t heap_bytes,
             std::size_t scratch_bytes)
    : heap(layout_for(heap_bytes, job.options)),
      heap_memory(heap, members.size(), job.options),
      collectives(job.scheduler, job.network),
      image_(job.image),
      members_(std::move(members)),
      nodes_(nodes_of(members_, job.options)),
      scratch_bytes_(scratch_bytes) {
  if (!job.options.portable_collectives) return;
  scratch_ = Region::reserve(saturating_multiply(2 * scratch_bytes, members_.size()),
                             "the teams' flags (SHMEMLAB_MAX_TEAMS)");
}

Triplet World::node(WorldPe pe) const {
  return nodes_.empty() ? Triplet{0, 1, size()} : nodes_[static_cast<std::size_t>(pe)];
}

Memory World::memory(Remote remote) const {
  Process& owner = member(remote.pe);
  const auto [segment, offset] = remote.at;
  if (segment == Segment::heap) return {&owner, heap_memory.address(remote.pe, offset)};
  if (segment == Segment::none) return {&owner, reinterpret_cast<std::byte*>(offset)};
  if (segment == Segment::scratch || segment == Segment::device_scratch) {
    const std::size_t part =
        (2 * static_cast<std::size_t>(remote.pe)) + (segment == Segment::scratch ? 0 : 1);
    return {&owner, scratch_.base() + (scratch_bytes_ * part) + offset};
  }
  const Image::StaticSegment& data = image_.segment(segment);
  return {&owner, data.base + (data.stride * owner.index()) + offset};
}

}  // namespace shmemlab::sim
