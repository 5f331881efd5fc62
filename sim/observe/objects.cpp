#include "sim/observe/objects.hpp"

#include "sim/gpu/grid.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/report/findings.hpp"
#include "sim/system/sanitizer.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/wording.hpp"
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
    return spanning(ObjectKind::host, pointer_to(block->first), block->second.bytes);
  }
  if (const std::optional<Image::Location> found = this_job().image.find(pointer)) {
    const StaticObject& variable = found->object;
    const bool is_named = this_job().image.segment(variable.at.segment).symbol != nullptr;
    return or_nothing(spanning(is_named ? ObjectKind::host : ObjectKind::unknown,
                               byte_at(pointer, 0) - variable.at.offset, variable.bytes,
                               found->owner));
  }
  return unknown_around(pointer);
}

// It is the part of a page between two known blocks.
Object Objects::unknown_around(const void* pointer) const {
  std::uintptr_t first = align_down(address_of(pointer), page_size());
  std::uintptr_t end = first + page_size();
  const auto after = host_blocks_.upper_bound(address_of(pointer));
  if (after != host_blocks_.end()) end = std::min(end, after->first);
  if (after != host_blocks_.begin())
    first = std::max(first, std::prev(after)->first + std::prev(after)->second.bytes);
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
  Known& known = known_[scramble(address_of(pointer) >> 12U) % known_.size()];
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

void Objects::report_freed_host_block(const check::Site& site, const void* pointer,
                                      const HostBlock& block) const {
  report_survivable_access(site.call, site.code, Rule::use_after_free, [&] {
    return fmt::format("it is {}, which was freed at {}", describe(this_process(), pointer),
                       backend::describe_site({nullptr, block.freed_at}));
  });
}

void Objects::report_stray(const check::Site& site, const void* pointer, std::size_t bytes) const {
  const auto report_freed = [&](const Heap::Block& block) {
    report_survivable_access(site.call, site.code, Rule::use_after_free, [&] {
      return fmt::format("it is in the block from {}, which {} freed at {}",
                         call_at(block.allocated), block.freed.name,
                         backend::describe_site(block.freed));
    });
  };
  if (const auto* block = host_block_at(pointer))
    return report_freed_host_block(site, pointer, block->second);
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
  host_blocks_[address_of(block)] = {bytes, code};
  is_changing_blocks_ = false;
  ++changes_;
}

void Objects::forget_host_block(const void* block) {
  if (std::exchange(is_changing_blocks_, true)) return;
  changes_ += host_blocks_.erase(address_of(block));
  is_changing_blocks_ = false;
}

bool Objects::quarantine(const Call& call, void* block, std::size_t usable_bytes,
                         void (*release)(void*)) {
  constexpr std::size_t most_cost = 64 * mib;
  constexpr std::size_t entry_cost = 128;
  const auto found =
      is_changing_blocks_ ? host_blocks_.end() : host_blocks_.find(address_of(block));
  if (found == host_blocks_.end()) return false;
  HostBlock& freed = found->second;
  if (freed.freed_at != nullptr) {
    report_freed_host_block({call.name, call.site}, block, freed);
    return true;
  }
  is_changing_blocks_ = true;
  freed = {std::min(freed.bytes, usable_bytes), freed.code, call.site};
  ++changes_;
  // A large block keeps only its addresses.
  const bool is_large = usable_bytes >= mib;
  if (is_large) discard_pages(static_cast<std::byte*>(block), usable_bytes);
  quarantine_cost_ +=
      quarantine_.emplace_back(block, entry_cost + (is_large ? usable_bytes / 256 : usable_bytes))
          .second;
  for (; quarantine_cost_ > most_cost; quarantine_.pop_front()) {
    const auto [oldest, cost] = quarantine_.front();
    quarantine_cost_ -= cost;
    host_blocks_.erase(address_of(oldest));
    release(oldest);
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
