#include "src/replay/memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "src/replay/payload.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::replay {
namespace {

using trace::Event;
using trace::Flags;
using trace::Kind;
using trace::Request;

}  // namespace

void Layout::put(std::uint32_t object, Symmetric start, std::size_t bytes) {
  if (objects_.size() <= object) objects_.resize(object + 1);
  objects_[object] = {start, bytes};
}

Symmetric Layout::find(trace::Place place) const {
  return place.object < objects_.size() ? objects_[place.object].first + place.offset : Symmetric{};
}

bool Layout::holds(trace::Place place, std::size_t bytes) const {
  return has(place) && saturating_add(place.offset, bytes) <= objects_[place.object].second;
}

std::size_t spare_bytes(const trace::Catalog& catalog, const Event& event) {
  const Request& request = event.request;
  const Shape shape = request.shape();
  if (event.kind() == Kind::put) return event.source ? 0 : shape.source_extent();
  if (event.kind() == Kind::get) return event.dest ? 0 : shape.dest_extent();
  if (event.kind() == Kind::atomic) return event.has(Flags::nbi) ? trace::word_bytes : 0;
  if (event.is_condition()) return event.dest ? 0 : shape.bytes();
  if (event.kind() <= Kind::barrier || event.kind() >= Kind::tile || (event.dest && event.source))
    return 0;
  const int members = catalog.teams[event.team].members.size;
  std::size_t elements = saturating_multiply(request.blocks, static_cast<std::size_t>(members));
  if (const std::optional<BlockArrays> blocks = blocks_of(catalog, event)) {
    elements = std::max(blocks->dest.end(members), blocks->source.end(members));
  } else if (event.kind() == Kind::broadcast || event.kind() == Kind::reduce) {
    elements = request.blocks;
  }
  return saturating_multiply(saturating_multiply(elements, request.bytes),
                             std::max(request.dest_stride, request.source_stride));
}

void ask_for_heap(std::size_t bytes) {
  for (const Setting* setting : {&settings::symmetric_size, &settings::rocshmem_heap_size})
    setenv(setting->name, std::to_string(bytes).c_str(), 1);
}

}  // namespace shmemlab::replay
