#include "src/core/allocation.hpp"

#include <algorithm>
#include <bit>

#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

using Change = FunctionRef<const Heap::Block*(std::size_t)>;

std::size_t default_alignment(const Call& call) { return call.rocshmem() ? 128 : 16; }

/// Changes the heap inside a barrier_all, and returns the caller's address of the new block.
void* update_heap(Pe& pe, const Call& call, CollectiveKind kind, const Heap::Block* old,
                  std::size_t bytes, std::size_t alignment, Change change, bool zeroed = false) {
  Collective collective{
      .kind = kind,
      .group = group_of(pe, call, TeamHandle::world),
      .arguments = {static_cast<std::int64_t>(bytes), static_cast<std::int64_t>(alignment)}};
  if (old != nullptr) collective.dest.at = {Segment::heap, old->offset};
  emit(pe, call, {.operation = Operation::collective, .bytes = bytes});
  Recording recording(pe, call, [&] {
    trace::Request request{.kind = trace::Kind::allocate,
                           .source = trace::spot_of(collective.dest.at),
                           .operand = alignment,
                           .bytes = bytes,
                           .team = trace::team_number(TeamHandle::world)};
    if (kind == CollectiveKind::reallocate) request.kind = trace::Kind::reallocate;
    if (kind == CollectiveKind::deallocate) request.kind = trace::Kind::deallocate;
    request.set(trace::Flags::zeroed, zeroed);
    return trace::Entry{request};
  });
  complete(pe, call, ContextHandle::predefined);
  const Heap::Block* block = backend::update_heap(call, collective, change);
  if (block != nullptr) {
    recording.returning(trace::spot_of({Segment::heap, block->offset}));
    return backend::map_block(*block);
  }
  if (bytes != 0) pe.refused_allocation = {call, bytes};
  return nullptr;
}

const Heap::Block* reserve(const Pe& pe, const Call& call, std::size_t bytes, std::size_t alignment,
                           std::size_t credit = 0) {
  if (bytes == 0) return nullptr;
  Heap& heap = *pe.job.heap;
  const Heap::Block* block = heap.allocate(call, bytes, alignment, credit);
  if (block == nullptr) {
    warn(call, "{} do not fit in the heap of {}, of which {} are in use; {} sets its size",
         format_size(bytes), format_size(heap.layout().quota), format_size(heap.used()),
         pe.heap_limit.setting->name);
  } else if (backend::map_block(*block) == nullptr) {
    warn(call, "there is not enough address space for {} on each of {} PEs", format_size(bytes),
         pe.job.size);
    heap.deallocate(call, block->offset);
    return nullptr;
  }
  return block;
}

void release(const Pe& pe, const Call& call, const Heap::Block& block) {
  backend::discard_block(block);
  pe.job.heap->deallocate(call, block.offset);
}

void* allocate_block(const Call& call, std::size_t bytes, std::size_t alignment, bool zeroed) {
  Pe& pe = initialized_pe(call);
  // OpenSHMEM skips the barrier of an empty request; rocSHMEM does not.
  if (bytes == 0 && !call.rocshmem()) return nullptr;
  alignment = std::max(alignment, default_alignment(call));
  return update_heap(
      pe, call, CollectiveKind::allocate, nullptr, bytes, alignment,
      [&](std::size_t agreed_bytes) {
        const Heap::Block* block = reserve(pe, call, agreed_bytes, alignment);
        if (block != nullptr && zeroed) backend::zero_block(*block);
        return block;
      },
      zeroed);
}

/// The live block that starts at `address`. Null only if the misuse is allowed.
const Heap::Block* owned_block(const Pe& pe, const Call& call, const void* address) {
  const std::optional<std::size_t> offset = backend::heap_offset(address);
  const Heap::Block* block = offset ? pe.job.heap->find(*offset) : nullptr;
  if (!offset) {
    misuse(call, Rule::bad_free, "{} is not in the symmetric heap", address);
  } else if (block == nullptr) {
    misuse(call, Rule::bad_free, "{} is in no allocation; it may have been freed already", address);
  } else if (!block->live()) {
    misuse(call, Rule::bad_free, "{} was already freed by {}",
           describe(pe, {Segment::heap, block->offset}), call_at(block->freed));
  } else if (block->offset != *offset) {
    misuse(call, Rule::bad_free, "the address is {}, not its start",
           describe(pe, {Segment::heap, *offset}));
  } else {
    return block;
  }
  return nullptr;
}

}  // namespace

void* allocate(const Call& call, std::size_t bytes) {
  return allocate_block(call, bytes, 1, false);
}

void* allocate_zeroed(const Call& call, std::size_t count, std::size_t bytes_each) {
  return allocate_block(call, saturating_multiply(count, bytes_each), 1, true);
}

void* allocate_aligned(const Call& call, std::size_t alignment, std::size_t bytes) {
  if (std::has_single_bit(alignment) && alignment >= sizeof(void*)) {
    return allocate_block(call, bytes, alignment, false);
  }
  const std::string what = fmt::format("the alignment is {}, not a power of two of at least {}",
                                       alignment, sizeof(void*));
  if (call.rocshmem()) {
    warn(call, "{}", what);
  } else if (bytes != 0) {
    backend::report_survivable(call, Rule::misaligned, what);
    if (std::has_single_bit(alignment)) return allocate_block(call, bytes, alignment, false);
  }
  return allocate_block(call, 0, 1, false);
}

void* reallocate(const Call& call, void* address, std::size_t bytes) {
  if (address == nullptr) return allocate(call, bytes);
  if (bytes == 0) {
    deallocate(call, address);
    return nullptr;
  }
  Pe& pe = initialized_pe(call);
  const Heap::Block* old = owned_block(pe, call, address);
  const std::size_t alignment = default_alignment(call);
  return update_heap(pe, call, CollectiveKind::reallocate, old, bytes, alignment,
                     [&](std::size_t agreed_bytes) -> const Heap::Block* {
                       if (old == nullptr) return nullptr;
                       const Heap::Block* block =
                           reserve(pe, call, agreed_bytes, alignment, old->charged);
                       if (block == nullptr) return nullptr;
                       backend::copy_block(*block, *old, std::min(block->bytes, old->bytes));
                       release(pe, call, *old);
                       return block;
                     });
}

void deallocate(const Call& call, void* address) {
  if (address == nullptr && !call.rocshmem()) return;
  Pe& pe = backend::this_pe(call);
  if (pe.init_depth == 0) {
    // Destructors of globals do this. The heap has gone already, so nothing is lost.
    return misuse(call, Rule::before_init, "the library is not initialized");
  }
  const Heap::Block* block = address == nullptr ? nullptr : owned_block(pe, call, address);
  update_heap(pe, call, CollectiveKind::deallocate, block, 0, 0,
              [&](std::size_t) -> const Heap::Block* {
                if (block != nullptr) release(pe, call, *block);
                return nullptr;
              });
}

}  // namespace shmemlab
