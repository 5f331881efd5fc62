#include "sim/image/image.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "sim/engine/events.hpp"
#include "sim/image/loader.hpp"
#include "sim/system/sanitizer.hpp"

// See sim/abi/abi.hpp.
extern "C" {
[[gnu::visibility("default")]] std::size_t shmemlab_pe_index = 0;
[[gnu::visibility("default")]] std::size_t shmemlab_thread_index = 0;
}

namespace shmemlab::sim {

Image::Image(std::size_t pes, std::size_t max_threads)
    : per_pe_(pes), per_thread_(pes + max_threads) {}

std::size_t Image::load(const void* handle) {
  if (std::vector<Module> modules = take_new_modules(); !modules.empty()) {
    for (Module& module : modules) {
      module.was_loaded_late = !batches_.empty();
      for (const abi::Unit* unit : module.units)
        hooks_all_accesses_ = hooks_all_accesses_.value_or(true) && unit->hooks_accesses != 0;
    }
    Loader(*this, batches_.emplace_back(Batch{handle, std::move(modules)})).run();
  }
  const auto batch = std::ranges::find(batches_, handle, &Batch::handle);
  return batch == batches_.end() ? 0 : static_cast<std::size_t>(batch - batches_.begin()) + 1;
}

void Image::swap_too(Bytes memory) {
  per_pe_.swapped.add(memory);
  batches_.front().per_pe.last_range = per_pe_.swapped.ranges();
}

bool Image::may_use(const void* variable) const {
  const auto has_foreign_data = [](const Module& module) { return !module.data.empty(); };
  return placements_.contains(static_cast<const std::byte*>(variable)) ||
         std::ranges::any_of(batches_.front().modules, has_foreign_data);
}

void Image::initialize(const Block& block, const Scope& scope, std::size_t owner) {
  std::byte* copy = block.copies.base() + (block.stride * owner);
  block.initial.restore(copy, copy_unchecked);
  scope.swapped.initialize(block.first_range, block.last_range);
  for (const Fixup& fixup : block.fixups) {
    const std::byte* address = running_copy(*fixup.target) + fixup.addend;
    copy_unchecked(running_copy(*fixup.holder) + fixup.offset,
                   reinterpret_cast<const std::byte*>(&address), sizeof address);
  }
  for (const Bytes zone : block.red_zones) {
    forbid_access(zone.data() + (block.stride * owner), zone.size());
  }
}

void Image::construct(Task& self, std::size_t batches, int argc) {
  Process& process = *self.process;
  while (process.loaded_batches < batches) {
    const Batch& batch = batches_[process.loaded_batches++];
    initialize(batch.per_pe, per_pe_, process.index());
    enter(self);
    for (const Module& module : batch.modules) {
      for (const Constructor constructor : module.constructors) {
        constructor(argc, process.arguments, environ);
      }
    }
  }
}

void Image::destruct(Process& process) const {
  while (process.loaded_batches > 0) {
    const Batch& batch = batches_[--process.loaded_batches];
    for (const Module& module : std::views::reverse(batch.modules)) {
      for (const Constructor destructor : module.destructors) destructor(0, nullptr, nullptr);
    }
  }
}

Image::View Image::view() { return {shmemlab_pe_index, shmemlab_thread_index}; }

void Image::show(View view) {
  shmemlab_pe_index = view.pe;
  shmemlab_thread_index = view.thread_slot;
  per_pe_.swapped.switch_to(view.pe);
  per_thread_.swapped.switch_to(view.thread_slot);
}

void Image::enter(Task& task) {
  show({task.process->index(), task.slot});
  while (task.loaded_batches < task.process->loaded_batches) {
    const Block& block = batches_[task.loaded_batches++].per_thread;
    // An earlier thread may have had the slot.
    if (task.number != 0 && block.stride != 0) {
      std::byte* copy = block.copies.base() + (block.stride * task.slot);
      zero_sparsely(copy, block.stride);
      publish(events::MemoryReused{copy, block.stride});
    }
    initialize(block, per_thread_, task.slot);
  }
}

bool Image::is_thread_local(const void* address) const {
  return per_thread_.swapped.covers(address) ||
         std::ranges::any_of(batches_, [&](const Batch& batch) {
           return overlap(batch.per_thread.copies.base(), batch.per_thread.copies.bytes(), address,
                          1);
         });
}

std::optional<Image::Location> Image::find(const void* address) const {
  std::uintptr_t first_copy = address_of(address);
  std::size_t room = 0;
  int owner = no_pe;
  for (const Batch& batch : batches_) {
    const Block& block = batch.per_pe;
    const std::size_t distance = first_copy - address_of(block.copies.base());
    if (distance >= block.stride * per_pe_.owners) continue;
    owner = static_cast<int>(distance / block.stride);
    first_copy = address_of(block.copies.base()) + (distance % block.stride);
    room = block.stride - (distance % block.stride);
    break;
  }
  const auto after = segment_at_.upper_bound(first_copy);
  if (after == segment_at_.begin()) return std::nullopt;
  const auto [start, id] = *std::prev(after);
  const StaticSegment& found = segment(id);
  const std::size_t offset = first_copy - start;
  // The padding after a placed variable counts as its own, so that an overrun names it.
  if (owner == no_pe && offset >= found.bytes) return std::nullopt;
  const std::size_t slack = owner == no_pe ? 0 : offset + room - found.bytes;
  return Location{{{id, offset}, found.bytes, slack, found.writable}, owner};
}

Segment Image::add_variables(std::span<const Extra> variables) {
  // Each has a gap after it, and is aligned for any type.
  const auto room_for = [](const Extra& variable) {
    constexpr std::size_t line = 64;
    return saturating_multiply((variable.bytes / line) + 2, line);
  };
  const Segment first = next_segment();
  Block& block = batches_.emplace_back().per_pe;
  for (const Extra& variable : variables)
    block.stride = saturating_add(block.stride, room_for(variable));
  if (variables.empty()) return first;
  block.copies =
      Region::reserve(saturating_multiply(block.stride, per_pe_.owners), "the trace's variables");
  for (std::byte* base = block.copies.base(); const Extra& variable : variables) {
    add_segment({base, block.stride, variable.bytes, variable.name});
    base += room_for(variable);
  }
  return first;
}

Segment Image::next_segment() const {
  return static_cast<Segment>(static_cast<std::size_t>(Segment::first_static) + segments_.size());
}

void Image::add_segment(const StaticSegment& segment) {
  segment_at_[address_of(segment.base)] = next_segment();
  segments_.push_back(segment);
}

}  // namespace shmemlab::sim
