#include "sim/observe/copies.hpp"

#include <boost/container/small_vector.hpp>

#include "sim/observe/session.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim::observe {
namespace {

using Addresses = boost::icl::interval<check::Address>;

constexpr check::Address unknown_distance = check::Address{1} << 63U;

check::Span span_in(const Elements& elements) { return elements.span(address_of(elements.first)); }

void on_variables_end(const void* first, const void* end) {
  if (!session->listens()) return;
  session->inside([&] {
    session->accesses.copies.end_variables(
        address_of(first != nullptr ? first : running_task->fiber.stack().bottom), address_of(end));
  });
}

}  // namespace

bool is_zero(const void* memory, check::Hole part) {
  return std::ranges::all_of(std::span(byte_at(memory, part.offset), part.bytes),
                             [](std::byte each) { return each == std::byte{0}; });
}

bool sees_all_writes() { return this_job().image.hooks_all_accesses(); }

check::Holes Copies::holes_in(const check::Span& source) {
  if (!sees_all_writes()) return {};
  accesses_.end_sweeps();
  return detector_.holes_in(source);
}

check::Holes Copies::holes_at(const Object& object, const void* pointer, std::size_t bytes) {
  const check::Address first = object.address_of(pointer);
  if (!may_be_unwritten(object) || !object.holds(pointer, 1) ||
      detector_.first_unwritten(first, first + bytes) == first + bytes)
    return {};
  check::Holes holes = holes_in({first, bytes});
  std::erase_if(holes, [&](check::Hole hole) { return !is_zero(pointer, hole); });
  return holes;
}

std::optional<check::Address> Copies::original_of(check::Address address) const {
  const auto found = originals_.find(address);
  if (found == originals_.end()) return address;
  return found->second != unknown_distance ? std::optional(address + found->second) : std::nullopt;
}

void Copies::note_originals(const check::Span& dest, const check::Span& source) {
  const auto whole = Addresses::right_open(dest.first, dest.first + dest.extent());
  if (!dest.dense() || !source.dense() || source.bytes() != dest.bytes())
    return void(originals_.set({whole, unknown_distance}));
  const check::Address distance = source.first - dest.first;
  const auto copied = Addresses::right_open(source.first, source.first + source.bytes());
  const auto [first, end] = originals_.equal_range(copied);
  const boost::container::small_vector<decltype(originals_)::segment_type, 2> earlier(first, end);
  originals_.set({whole, distance});
  for (const auto& [filled, further] : earlier) {
    const auto part = filled & copied;
    originals_.set({Addresses::right_open(part.lower() - distance, part.upper() - distance),
                    further != unknown_distance ? distance + further : further});
  }
}

void Copies::fill(const check::Span& dest, const check::Holes& holes, const check::Span& source) {
  if (holes.empty() || dest.bytes() == 0) return;
  accesses_.end_sweeps();
  // The addresses of stacks and of shared memory are the detector's own.
  const auto* pointer = reinterpret_cast<const void*>(dest.first);
  if (session->is_unshared(pointer)) return;
  note_originals(dest, source);
  // AddressSanitizer does not tell where the local variables of another task are.
  if (scheduler().is_stack(pointer) || has_address_sanitizer()) {
    on_stacks_ += Addresses::right_open(dest.first, dest.first + dest.extent());
    shmemlab_check_hooks.variables_end = on_variables_end;
  }
  if (const gpu::Wave* wave = running_task->wave) {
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
  std::vector<std::tuple<check::Span, check::Holes, check::Span>> parts;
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
      parts.emplace_back(dest, holes_in(source), source);
      return;
    }
    for (std::size_t index = to.stride == 0 ? to.count - 1 : 0; index < to.count; ++index) {
      const check::Span one{address_of(from.at(index)), from.bytes};
      parts.emplace_back(check::Span{address_of(to.at(index)), to.bytes}, holes_in(one), one);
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
  for (const auto& [dest, holes, source] : parts) fill(dest, holes, source);
}

// Writes to a later variable at these addresses may be unseen, such as a library's.
void Copies::end_variables(check::Address first, check::Address end) {
  const auto ended = Addresses::right_open(first, end);
  for (const auto& part : on_stacks_& ended)
    detector_.on(check::event::SetUnwritten{{part.lower(), part.upper() - part.lower()}, false});
  on_stacks_ -= ended;
  if (on_stacks_.empty()) shmemlab_check_hooks.variables_end = nullptr;
}

}  // namespace shmemlab::sim::observe
