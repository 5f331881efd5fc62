#include "sim/observe/copies.hpp"

#include "sim/observe/session.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim::observe {
namespace {

check::Span span_in(const Elements& elements) { return elements.span(address_of(elements.first)); }

void on_variables_end(const void* first, const void* end) {
  if (!session->listens()) return;
  session->inside([&] {
    session->accesses.copies.end_variables(
        address_of(first != nullptr ? first : running_task->fiber.stack().bottom), address_of(end));
  });
}

}  // namespace

bool sees_all_writes() { return this_job().image.hooks_all_accesses(); }

check::Holes Copies::holes_in(const check::Span& source) {
  if (!sees_all_writes()) return {};
  accesses_.end_sweeps();
  return detector_.holes_in(source);
}

void Copies::fill(const check::Span& dest, const check::Holes& holes) {
  if (holes.empty() || dest.bytes() == 0) return;
  accesses_.end_sweeps();
  // The addresses of stacks and of shared memory are the detector's own.
  const auto* pointer = reinterpret_cast<const void*>(dest.first);
  const gpu::Wave* wave = running_task->wave;
  if (is_on_fake_stack(pointer)) return;
  if (scheduler().is_stack(pointer)) {
    if (wave != nullptr) return;
    const check::Span whole{dest.first, dest.extent()};
    if (on_stacks_.empty() || on_stacks_.back().first != whole.first ||
        on_stacks_.back().block_bytes != whole.block_bytes)
      on_stacks_.push_back(whole);
    shmemlab_check_hooks.variables_end = on_variables_end;
  } else if (wave != nullptr) {
    if (SharedLists::Variable* variable = accesses_.shared.variable_at(*wave->group, pointer, 1)) {
      accesses_.shared.note_write(*variable);
      variable->written_bytes = 0;
      variable->unwritten.clear();
    }
  }
  ++fills_;
  const std::size_t block = dest.dense() ? dest.bytes() : dest.block_bytes;
  for (const check::Hole& hole : holes) {
    const std::size_t end = std::min(hole.offset + hole.bytes, dest.bytes());
    for (std::size_t offset = hole.offset, bytes = 0; offset < end; offset += bytes) {
      bytes = std::min(end - offset, block - (offset % block));
      detector_.on(check::event::SetUnwritten{{dest.first + dest.offset_of(offset), bytes}});
    }
  }
}

void Copies::note_source(const abi::AccessSite& site, const Elements& loaded, unsigned lane) {
  site_ = &site;
  lanes_ |= loaded.lane_mask(lane);
  if (!loaded.by_lanes) sources_[lane] = loaded;
  for (unsigned index = 0; loaded.by_lanes && index < loaded.count; ++index)
    sources_[lane + index] = {loaded.at(index), loaded.bytes};
}

void Copies::store(const Elements& stored, unsigned lane, FunctionRef<void()> write) {
  std::vector<std::pair<check::Span, check::Holes>> parts;
  const auto add = [&](const Elements& from, const Elements& to) {
    const check::Span source = span_in(from);
    const check::Span dest = span_in(to);
    // A loop that copies within one array may read what it has written.
    if (from.count != 1 && source.first < dest.first + dest.extent() &&
        dest.first < source.first + source.extent())
      return;
    const auto is_orderly = [](const Elements& each) {
      return each.count == 1 || each.stride >= static_cast<std::int64_t>(each.bytes);
    };
    if (is_orderly(from) && is_orderly(to)) {
      parts.emplace_back(dest, holes_in(source));
      return;
    }
    for (std::size_t index = to.stride == 0 ? to.count - 1 : 0; index < to.count; ++index) {
      parts.emplace_back(check::Span{address_of(to.at(index)), to.bytes},
                         holes_in({address_of(from.at(index)), from.bytes}));
    }
  };
  const abi::Lanes lanes = lanes_ & stored.lane_mask(lane);
  lanes_ &= ~lanes;
  const auto has = [&](std::size_t each) {
    return each < abi::most_lanes && ((lanes >> each) & 1U) != 0 &&
           sources_[each].bytes == stored.bytes;
  };
  if (!stored.by_lanes && has(lane) && sources_[lane].count == stored.count)
    add(sources_[lane], stored);
  // Neighbouring lanes mostly copy neighbouring elements.
  for (std::size_t index = 0; stored.by_lanes && index < stored.count; ++index) {
    if (!has(lane + index)) continue;
    Elements from = sources_[lane + index];
    from.stride = static_cast<std::int64_t>(from.bytes);
    const std::byte* to = stored.at(index);
    for (; has(lane + index + 1) && sources_[lane + index + 1].first == from.at(from.count);
         ++index)
      ++from.count;
    add(from, {to, stored.bytes, from.count, stored.stride});
  }
  write();
  for (const auto& [dest, holes] : parts) fill(dest, holes);
}

// Writes to a later variable at these addresses may be unseen, such as a library's.
void Copies::end_variables(check::Address first, check::Address end) {
  std::erase_if(on_stacks_, [&](const check::Span& span) {
    if (span.first < first || span.first >= end) return false;
    detector_.on(check::event::SetUnwritten{span, false});
    return true;
  });
  if (on_stacks_.empty()) shmemlab_check_hooks.variables_end = nullptr;
}

}  // namespace shmemlab::sim::observe
