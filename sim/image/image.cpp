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
namespace {

/// The libraries from dlopen that a PE has constructed, oldest first.
using OpenLibraries = std::vector<const Module*>;

void run_constructors(const Module& module, const Process& process) {
  for (const Constructor constructor : module.constructors)
    constructor(process.argument_count(), process.arguments, environ);
}

void run_destructors(const Module& module) {
  for (const Constructor destructor : module.destructors) destructor(0, nullptr, nullptr);
}

}  // namespace

Image::Image(std::size_t pes, std::size_t max_threads)
    : per_pe_(pes), per_thread_(pes + max_threads) {}

void Image::load() {
  std::vector<Module> modules = take_new_modules();
  if (modules.empty()) return;
  Batch& batch = batches_.emplace_back(std::move(modules));
  for (Module& module : batch.modules) {
    module.was_loaded_late = batches_.size() > 1;
    if (module.was_loaded_late) libraries_[module.identity] = &module;
    for (const abi::Unit* unit : module.units)
      hooks_all_accesses_ = hooks_all_accesses_.value_or(true) && unit->hooks_accesses != 0;
  }
  Loader(*this, batch).run();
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

void Image::construct(Task& self) {
  Process& process = *self.process;
  const std::vector<Module>& modules = batches_.front().modules;
  while (process.constructed_modules < modules.size())
    run_constructors(modules[process.constructed_modules++], process);
}

void Image::construct_library(Task& self, const void* address) {
  enter(self);
  OpenLibraries& open = PerProcess<OpenLibraries>::of(*self.process);
  for (const void* identity : dependencies_of(address)) {
    const auto library = libraries_.find(identity);
    if (library == libraries_.end() || std::ranges::count(open, library->second) != 0) continue;
    run_constructors(*open.emplace_back(library->second), *self.process);
  }
}

// A destructor may call exit, which comes here again.
void Image::destruct(Process& process) const {
  for (auto* open = PerProcess<OpenLibraries>::if_used(process);
       open != nullptr && !open->empty();) {
    const Module& newest = *open->back();
    open->pop_back();
    run_destructors(newest);
  }
  while (process.constructed_modules > 0)
    run_destructors(batches_.front().modules[--process.constructed_modules]);
}

Image::View Image::view() { return {shmemlab_pe_index, shmemlab_thread_index}; }

[[gnu::always_inline]] inline void Image::switch_to(View view, SwappedMemory::Users users) {
  shmemlab_pe_index = view.pe;
  shmemlab_thread_index = view.thread_slot;
  per_pe_.swapped.switch_to(view.pe, users);
  per_thread_.swapped.switch_to(view.thread_slot, users);
}

void Image::show(View view) {
  switch_to(view, SwappedMemory::Users::all);
  switch_to(view, SwappedMemory::Users::host);
}

void Image::enter(Task& task) {
  const View view{task.process->index(), task.slot};
  if (task.light) return switch_to(view, SwappedMemory::Users::all);
  switch_to(view, SwappedMemory::Users::all);
  switch_to(view, SwappedMemory::Users::host);
  if (task.loaded_batches < batches_.size()) initialize_new_batches(task);
}

// A PE gets the variables even of libraries that it has not opened, since the loader may bind its
// own libraries' symbols to them.
[[gnu::noinline]] void Image::initialize_new_batches(Task& task) {
  Process& process = *task.process;
  while (process.loaded_batches < batches_.size())
    initialize(batches_[process.loaded_batches++].per_pe, per_pe_, process.index());
  while (task.loaded_batches < batches_.size()) {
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
