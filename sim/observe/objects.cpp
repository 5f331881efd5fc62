#include "sim/observe/objects.hpp"

#include "sim/gpu/grid.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/variables.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/symbols.hpp"
#include "sim/system/sanitizer.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/wording.hpp"
#include "src/support/loaded_object.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::observe {
namespace {

using ObjectKind = Object::Kind;

const void* pointer_to(std::uintptr_t address) { return reinterpret_cast<const void*>(address); }

Object nothing_at(const void* pointer) {
  return {ObjectKind::nothing, address_of(pointer), 1, address_of(pointer)};
}

Object spanning(ObjectKind kind, const void* first, std::size_t bytes, int owner = no_pe) {
  return {kind, address_of(first), bytes, with_swapping(this_process(), first), owner};
}

/// The variable of the running group that lies nearest to the pointer, in its slot.
const gpu::SharedMemory* shared_near(const void* pointer) {
  if (running_task->wave == nullptr) return nullptr;
  for (const gpu::SharedMemory& shared : running_task->wave->group->shared) {
    if (gpu::SharedMemory::slot_of(shared.memory) == gpu::SharedMemory::slot_of(pointer))
      return &shared;
  }
  return nullptr;
}

/// A block of the symmetric heap that may have been freed, as the pointer's PE has it.
struct HeapBlock {
  const Heap::Block* block = nullptr;
  const std::byte* first = nullptr;
  int owner = no_pe;
};

std::optional<HeapBlock> heap_block_near(const void* pointer) {
  const World* world = this_process().world.get();
  const auto place = world != nullptr ? world->heap_memory.find(pointer) : std::nullopt;
  if (!place) return std::nullopt;
  const Heap::Block* block = world->heap.find(place->offset);
  if (block == nullptr) return HeapBlock{};
  return HeapBlock{block, byte_at(pointer, 0) - (place->offset - block->offset),
                   world->member(place->owner).rank};
}

/// The key of Objects::allocations_.
std::uintptr_t first_copy_of(const void* pointer) {
  const World* world = this_process().world.get();
  if (const auto place = world != nullptr ? world->heap_memory.find(pointer) : std::nullopt)
    return address_of(world->heap_memory.address(WorldPe{0}, place->offset));
  return address_of(pointer);
}

/// The host's constants and the kernels' lie side by side, and only the kernels' have known sizes.
Object constant_at(const void* pointer, int owner) {
  const std::optional<hip::DeviceVariable> own = hip::find_device_variable(pointer);
  return own ? spanning(ObjectKind::unknown, own->memory.data(), own->memory.size(), owner)
             : spanning(ObjectKind::unknown, pointer, 1, owner);
}

/// Empty unless the pointer is into a module's read-only data.
std::optional<std::string> describe_constant(const void* pointer) {
  const std::optional<Image::Location> found = this_job().image.find(pointer);
  if (!found || found->object.writable) return std::nullopt;
  const OutsideEmulation outside;
  // Literals have no names but those that ASan gives them.
  const std::string name(variable_at(pointer).name);
  if (name.empty() || name.starts_with(".str") || name.starts_with("__"))
    return "a literal of the host's code";
  return fmt::format("the constant `{}`", name);
}

}  // namespace

const std::pair<const std::uintptr_t, Objects::HostBlock>* Objects::host_block_at(
    const void* pointer) const {
  const auto after = host_blocks_.upper_bound(address_of(pointer));
  if (after == host_blocks_.begin()) return nullptr;
  const auto& block = *std::prev(after);
  return address_of(pointer) - block.first < block.second.bytes ? &block : nullptr;
}

Object Objects::find(const void* pointer) const {
  const auto or_nothing = [&](const Object& object) {
    return object.holds(pointer, 1) ? object : nothing_at(pointer);
  };
  if (gpu::SharedMemory::surrounds(pointer)) {
    const gpu::SharedMemory* shared = shared_near(pointer);
    if (shared == nullptr) return nothing_at(pointer);
    return or_nothing(spanning(ObjectKind::shared, shared->memory, shared->bytes));
  }
  const auto check_reach = [&] {
    if (const std::string reason = hip::why_out_of_reach(pointer); !reason.empty())
      report_access(Rule::foreign_pointer, reason);
  };
  if (const std::optional<HeapBlock> near = heap_block_near(pointer)) {
    if (near->block == nullptr || !near->block->live()) return nothing_at(pointer);
    check_reach();
    return or_nothing(
        spanning(ObjectKind::symmetric, near->first, near->block->bytes, near->owner));
  }
  if (const std::optional<hip::View> view = hip::view_of(pointer)) {
    using enum hip::View::Kind;
    if (view->kind == unallocated) return nothing_at(pointer);
    check_reach();
    return {view->kind == on_device ? ObjectKind::device
            : view->kind == on_host ? ObjectKind::host
                                    : ObjectKind::unknown,
            view->first,
            view->bytes,
            view->first + view->to_home,
            view->owner,
            view->is_coarse_grained};
  }
  if (const auto* block = host_block_at(pointer)) {
    if (block->second.freed_at != nullptr) return nothing_at(pointer);
    return as_kernels_see(spanning(ObjectKind::host, pointer_to(block->first), block->second.bytes),
                          pointer);
  }
  if (long_freed_.find(pointer) != nullptr) return nothing_at(pointer);
  if (const std::optional<Image::Location> found = this_job().image.find(pointer)) {
    const StaticObject& variable = found->object;
    const bool is_named = this_job().image.segment(variable.at.segment).symbol != nullptr;
    if (!is_named && running_task->wave != nullptr && !hip::reaches_pageable_memory())
      return as_kernels_see(constant_at(pointer, found->owner), pointer);
    return or_nothing(as_kernels_see(
        spanning(is_named ? ObjectKind::host : ObjectKind::unknown,
                 byte_at(pointer, 0) - variable.at.offset, variable.bytes, found->owner),
        pointer));
  }
  return as_kernels_see(unknown_around(pointer), pointer);
}

// Apart from device variables, all that a kernel may use here is what the emulator keeps for it.
bool Objects::is_hosts(const void* pointer) const {
  if (const auto* block = host_block_at(pointer)) return !block->second.is_kernels;
  if (hip::find_device_variable(pointer)) return false;
  if (this_job().image.find(pointer)) return true;
  const gpu::Wave& wave = *running_task->wave;
  const std::vector<std::byte>& arguments = wave.group->grid->launch.arguments;
  const auto is_in = [&](const void* first, std::size_t bytes) {
    return overlap(first, bytes, pointer, 1);
  };
  return !is_in(&wave, sizeof wave) &&
         !is_in(wave.threads, abi::most_lanes * sizeof *wave.threads) &&
         !is_in(arguments.data(), arguments.size()) && !hip::is_flush_register(pointer) &&
         !is_waves_own(pointer) &&
         std::ranges::none_of(LoadedObject::all(),
                              [&](const LoadedObject& each) { return each.contains(pointer); });
}

// HIP registers whole pages.
Object Objects::as_kernels_see(const Object& object, const void* pointer) const {
  if (running_task->wave == nullptr || !is_hosts(pointer) || hip::reaches_pageable_memory())
    return object;
  const auto has_registered_page = [](const Object& each) {
    const std::uintptr_t first = align_down(each.first, page_size());
    return hip::overlaps_allocation(pointer_to(first),
                                    align_up(each.first + each.bytes, page_size()) - first);
  };
  const hip::Allocation registered = hip::find_allocation(pointer_to(object.first));
  if (registered.known() &&
      object.first + object.bytes <= address_of(registered.base) + registered.bytes)
    return object;
  Object part = object;
  if (has_registered_page(object)) {
    const std::uintptr_t page = align_down(address_of(pointer), page_size());
    const std::uintptr_t first = std::max(object.first, page);
    part =
        spanning(object.kind, pointer_to(first),
                 std::min(object.first + object.bytes, page + page_size()) - first, object.owner);
    if (part.bytes != object.bytes) part.kind = ObjectKind::unknown;
  }
  part.is_pageable = !has_registered_page(part);
  return part;
}

// It is the part of a page between two known blocks.
Object Objects::unknown_around(const void* pointer) const {
  std::uintptr_t first = align_down(address_of(pointer), page_size());
  std::uintptr_t end = first + page_size();
  const auto after = host_blocks_.upper_bound(address_of(pointer));
  if (after != host_blocks_.end()) end = std::min(end, after->first);
  if (after != host_blocks_.begin())
    first = std::max(first, std::prev(after)->first + std::prev(after)->second.bytes);
  long_freed_.clip(pointer, first, end);
  const Object whole = spanning(ObjectKind::unknown, pointer_to(first), end - first);
  // The detector's addresses need not be even across a page of a module's data.
  const auto is_even = [&](const void* each) {
    return with_swapping(this_process(), each) == whole.address_of(each);
  };
  return is_even(pointer) && is_even(pointer_to(end - 1))
             ? whole
             : spanning(ObjectKind::unknown, pointer, 1);
}

const Object& Objects::at(const void* pointer) {
  const Task& task = *running_task;
  Known& known = known_[slot_for(address_of(pointer) >> 12U, known_.size())];
  // A shared variable belongs to one group.
  if (!known.object.holds(pointer, 1) || known.changes != changes() ||
      known.process != task.process || known.thread != task.number ||
      known.in_kernel != (task.wave != nullptr) ||
      (known.object.kind == ObjectKind::shared && shared_near(pointer) == nullptr)) [[unlikely]]
    known = {find(pointer), changes(), task.process, task.number, task.wave != nullptr};
  return known.object;
}

Object Objects::checked(const check::Site& site, const void* pointer, std::size_t bytes,
                        Origin origin) {
  Object object = at(pointer);
  // An overrun of another object may end anywhere.
  if (object.is_pageable && (origin.base == nullptr || object.holds(origin.base, 0) ||
                             at(origin.base).kind < ObjectKind::shared)) [[unlikely]] {
    report_survivable_access(site.call, site.code, Rule::pageable_memory, [&] {
      return fmt::format("{} is the host's pageable memory, on which the {} would fault{}",
                         describe_constant(pointer).value_or(describe(this_process(), pointer)),
                         hip::model().name,
                         hip::model().wave_size == abi::most_lanes ? " without HSA_XNACK=1" : "");
    });
  }
  if (origin.variable_bytes != 0) {
    const Object variable{ObjectKind::host, address_of(origin.base), origin.variable_bytes};
    if (!variable.holds(pointer, bytes)) {
      report_overrun(site, pointer, bytes, origin.base, variable.bytes);
    } else if (object.kind == ObjectKind::unknown || object.bytes != variable.bytes) {
      object = spanning(ObjectKind::host, origin.base, variable.bytes, object.owner);
    }
    return object;
  }
  const bool is_known = object.kind > ObjectKind::nothing;
  if (origin.base != nullptr && origin.base != pointer &&
      (!is_known || !object.holds(origin.base, 0))) {
    const Object home = hip::why_out_of_reach(origin.base).empty() ? at(origin.base) : Object{};
    // Programs reach a peer's copy by adding its distance to their own.
    const bool is_peers =
        is_known && object.owner != home.owner && object.owner != no_pe && home.owner != no_pe;
    if (home.kind > ObjectKind::nothing && !is_peers && !home.holds(pointer, bytes) &&
        (origin.is_proven || address_of(origin.base) == home.first ||
         object.kind == ObjectKind::nothing)) {
      report_overrun(site, pointer, bytes, pointer_to(home.first), home.bytes);
      return object;
    }
  }
  if (object.kind == ObjectKind::nothing) {
    report_stray(site, pointer, bytes);
  } else if (is_known && !object.holds(pointer, bytes)) {
    report_overrun(site, pointer, bytes, pointer_to(object.first), object.bytes);
  }
  return object;
}

void Objects::report_overrun(const check::Site& site, const void* pointer, std::size_t bytes,
                             const void* start, std::size_t size) const {
  report_survivable_access(site.call, site.code, Rule::out_of_bounds, [&] {
    const auto offset = static_cast<std::int64_t>(address_of(pointer) - address_of(start));
    std::string object = describe(this_process(), start);
    if (object.find(format_size(size)) == std::string::npos)
      object += ", which has " + format_size(size);
    const auto length = static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX / 2));
    return fmt::format("bytes [{}, {}) are outside {}\n{}", offset, offset + length, object,
                       describe_allocation(start));
  });
}

bool Objects::report_if_freed(const check::Site& site, const void* pointer) const {
  const auto* block = host_block_at(pointer);
  const FreedRanges::Range* range = long_freed_.find(pointer);
  if (block != nullptr ? block->second.freed_at == nullptr : range == nullptr) return false;
  report_survivable_access(site.call, site.code, Rule::use_after_free, [&] {
    const void* freed_at = block != nullptr ? block->second.freed_at : range->freed_at;
    return fmt::format(
        "it is {}, which was freed {}",
        block != nullptr ? describe(this_process(), pointer) : "in a block from malloc or new",
        freed_at != nullptr ? "at " + backend::describe_site({nullptr, freed_at}) : "long ago");
  });
  return true;
}

void Objects::report_stray(const check::Site& site, const void* pointer, std::size_t bytes) const {
  const auto report_freed = [&](const Heap::Block& block) {
    report_survivable_access(site.call, site.code, Rule::use_after_free, [&] {
      return fmt::format("it is in the block from {}, which {} freed at {}",
                         call_at(block.allocated), block.freed.name,
                         backend::describe_site(block.freed));
    });
  };
  if (report_if_freed(site, pointer)) return;
  if (const gpu::SharedMemory* shared = shared_near(pointer))
    return report_overrun(site, pointer, bytes, shared->memory, shared->bytes);
  if (const std::optional<HeapBlock> near = heap_block_near(pointer);
      near && near->block != nullptr) {
    return near->block->live()
               ? report_overrun(site, pointer, bytes, near->first, near->block->bytes)
               : report_freed(*near->block);
  }
  if (const auto [block, first] = hip::reservation_around(pointer); block != nullptr) {
    if (!block->live()) return report_freed(*block);
    if (const std::optional<hip::View> view = hip::view_of(first);
        view && view->kind != hip::View::Kind::unallocated)
      return report_overrun(site, pointer, bytes, first, view->bytes);
  }
  if (const std::optional<Image::Location> found = this_job().image.find(pointer))
    return report_overrun(site, pointer, bytes, byte_at(pointer, 0) - found->object.at.offset,
                          found->object.bytes);
  report_survivable_access(site.call, site.code, Rule::out_of_bounds, [&] {
    if (gpu::SharedMemory::surrounds(pointer))
      return std::string("it is in no shared variable of the thread's block");
    return fmt::format("{} is in no allocation", describe(this_process(), pointer));
  });
}

void Objects::note_allocation(const Call& call, const void* memory) {
  ++changes_;
  if (call.name != nullptr && first_copy_of(memory) == address_of(memory))
    allocations_[address_of(memory)] = capture_backtrace();
}

std::string Objects::describe_allocation(const void* pointer) const {
  const std::optional<HeapBlock> near = heap_block_near(pointer);
  const std::optional<hip::View> view = hip::view_of(pointer);
  const auto found = allocations_.find(near   ? first_copy_of(near->first)
                                       : view ? view->first + view->to_home
                                              : 0);
  if (found == allocations_.end()) return {};
  const Position position = sim::describe(found->second, ", ");
  std::string callers = position.callers;
  std::erase(callers, '\n');
  return callers.empty() ? ""
                         : fmt::format("The memory was allocated at {}{}", position.place, callers);
}

// Changing the table allocates and frees memory, and so comes back here.
void Objects::note_host_block(const void* block, std::size_t bytes, const void* code) {
  if (block == nullptr || std::exchange(is_changing_blocks_, true)) return;
  // An allocator of the program's own may reuse memory without calling `free`.
  const auto* before = host_block_at(block);
  host_blocks_.erase(
      host_blocks_.lower_bound(before != nullptr ? before->first : address_of(block)),
      host_blocks_.lower_bound(address_of(block) + bytes));
  host_blocks_[address_of(block)] = {bytes, code, nullptr, running_task->wave != nullptr};
  is_changing_blocks_ = false;
  ++changes_;
}

void Objects::forget_host_block(const void* block) {
  if (std::exchange(is_changing_blocks_, true)) return;
  changes_ += host_blocks_.erase(address_of(block));
  is_changing_blocks_ = false;
}

std::optional<std::size_t> Objects::size_of_host_block(const void* block) const {
  const auto found =
      is_changing_blocks_ ? host_blocks_.end() : host_blocks_.find(address_of(block));
  if (found == host_blocks_.end() || found->second.freed_at != nullptr) return std::nullopt;
  return found->second.bytes;
}

bool Objects::quarantine(const Call& call, void* block, std::size_t usable_bytes) {
  constexpr std::size_t most_cost = 16 * mib;
  if (is_changing_blocks_) return false;
  if (report_if_freed({call.name, call.site}, block)) return true;
  const auto found = host_blocks_.find(address_of(block));
  if (found == host_blocks_.end()) return false;
  is_changing_blocks_ = true;
  HostBlock& freed = found->second;
  freed = {std::min(freed.bytes, usable_bytes), freed.code, call.site};
  ++changes_;
  // A large block keeps only its addresses.
  const auto cost_of = [](std::size_t bytes) { return 128 + (bytes >= mib ? bytes / 256 : bytes); };
  if (usable_bytes >= mib) discard_pages(static_cast<std::byte*>(block), usable_bytes);
  quarantine_.emplace_back(block, usable_bytes);
  quarantine_cost_ += cost_of(usable_bytes);
  for (; quarantine_cost_ > most_cost; quarantine_.pop_front()) {
    const auto [oldest, bytes] = quarantine_.front();
    quarantine_cost_ -= cost_of(bytes);
    const auto entry = host_blocks_.extract(address_of(oldest));
    long_freed_.add(oldest, bytes, entry ? entry.mapped().freed_at : nullptr);
  }
  is_changing_blocks_ = false;
  return true;
}

std::string Objects::describe(const Process& process, const void* pointer) const {
  if (scheduler().is_stack(pointer) || is_on_fake_stack(pointer)) return "a local variable";
  if (const gpu::SharedMemory* shared = running_task != nullptr ? shared_near(pointer) : nullptr) {
    return fmt::format("{}shared `{}`", shared->variable->bytes == 0 ? "the dynamic " : "",
                       variable_name(shared->variable->symbol));
  }
  const auto* block = host_block_at(pointer);
  if (block == nullptr) return describe_address(process, pointer);
  const std::size_t offset = address_of(pointer) - block->first;
  return fmt::format(
      "{}the {} allocated at {}", offset == 0 ? "" : fmt::format("byte {} of ", offset),
      format_size(block->second.bytes), backend::describe_site({nullptr, block->second.code}));
}

}  // namespace shmemlab::sim::observe
