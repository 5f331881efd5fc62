// A host thread's many accesses at one site reach the detector together, as a bitmap of their
// object. It costs time by the object's size, so it is begun only when single spans have cost as
// much.

#include "sim/observe/accesses.hpp"

namespace shmemlab::sim::observe {

// Returns false if the detector is to get the elements now.
bool Accesses::collect(Sweep& sweep, const Elements& elements) {
  constexpr std::size_t far = 256;
  // Costs, in bytes of an object that a bitmap covers.
  constexpr std::size_t span_cost = 16 * kib;
  constexpr std::size_t block_cost = 2 * kib;
  constexpr std::size_t bitmap_cost = 8 * span_cost;

  const Object& object = sweep.object;
  const check::Span span = elements.span(address_of(elements.first));
  if (sweep.collected != object.first || sweep.collected_at != sweep.where) {
    send_collected(sweep);
    sweep.collected = object.first;
    sweep.collected_at = sweep.where;
  }
  if ((span.stride < far && span.extent() >= long_span) ||
      !object.holds(elements.lowest(), span.extent()))
    return false;
  if (sweep.touched == nullptr) {
    list(sweep);
    const bool is_first = sweep.effort == 0;
    sweep.effort += span_cost + (span.blocks * block_cost);
    if (is_first ||
        sweep.effort < bitmap_cost + (object.bytes <= sweep.paid_off_bytes ? 0 : object.bytes) ||
        !TouchedBytes::can_cover(object))
      return false;
    if (spare_bitmaps_.empty()) spare_bitmaps_.push_back(&bitmaps_.emplace_back());
    sweep.touched = spare_bitmaps_.back();
    spare_bitmaps_.pop_back();
    sweep.touched->cover(object, abi::AccessSite::mask_shift(sweep.site->bytes));
    sweep.collects_coarse_grained = object.is_coarse_grained;
  }
  if (!sweep.touched->is_aligned(span.first | span.stride)) return false;
  sweep.touched->add(span);
  return true;
}

// The window is the part of the object that has been written, if the site needs that.
void Accesses::open_window(Sweep& sweep, const std::byte* element) {
  abi::AccessSite& site = *sweep.site;
  const Object& object = sweep.object;
  if (sweep.touched == nullptr || copies.awaits_store() || takes_callers_line(site)) return;
  site.window_base = sweep.base;
  if (site.window_elements != 0) return;
  std::uintptr_t first = object.first;
  std::uintptr_t end = first + object.bytes;
  if (needs_written(sweep)) {
    const auto written_from = [&](std::uintptr_t from) {
      const check::Address start = object.address + (from - object.first);
      return from + (detector_.first_unwritten(start, object.address + object.bytes) - start);
    };
    end = written_from(first);
    if (end <= address_of(element)) end = written_from(first = address_of(element));
  }
  // An aligned element of up to 16 bytes has all its bits in one mask.
  if (std::has_single_bit(site.bytes)) first = align_up(first, std::uintptr_t{site.bytes});
  site.window_first = first;
  site.window_elements = end > first ? (end - first) / site.bytes : 0;
  site.masks = sweep.touched->masks_from_zero();
}

void Accesses::send_collected(Sweep& sweep) {
  sweep.effort = 0;
  TouchedBytes* touched = std::exchange(sweep.touched, nullptr);
  if (touched == nullptr) return;
  sweep.site->window_elements = 0;
  const check::Bitmap bitmap = touched->bitmap();
  detector_.on(check::event::ScatteredAccesses{sweep.actor, sweep.collected_at, bitmap,
                                               (sweep.site->flags & abi::writes_bytes) != 0,
                                               sweep.collects_coarse_grained});
  sweep.paid_off_bytes = touched->clear() ? bitmap.masks.size() << 6U << bitmap.shift : 0;
  spare_bitmaps_.push_back(touched);
}

}  // namespace shmemlab::sim::observe
