#include "src/pe/symmetric.hpp"

#include "src/backend/misuse.hpp"
#include "src/pe/registration.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

std::string describe(const Heap::Block& block) {
  return fmt::format("the block of {} allocated at {}", format_size(block.bytes),
                     backend::describe_site(block.allocated));
}

[[noreturn]] void report_null(const Pe& pe, const Call& call, const Access& access) {
  std::string cause;
  if (const Refusal& refusal = pe.refused_allocation; refusal.call.name != nullptr) {
    cause = fmt::format("\n{} returned null: {} did not fit in the heap of {} ({})",
                        call_at(refusal.call), format_size(refusal.bytes),
                        format_size(pe.heap_limit.value), pe.heap_limit.setting->name);
  }
  fatal_misuse(call, Rule::null_pointer, "{} is null{}{}", access.name,
               access.address == nullptr ? "" : fmt::format(" plus {}", address_of(access.address)),
               cause);
}

/// `room` is how far the access may go without reaching another PE's memory.
[[gnu::cold]] void report_overrun(const Call& call, const Access& access, std::size_t offset,
                                  const std::string& object, std::size_t room) {
  const std::string what = fmt::format("{} covers bytes [{}, {}), past the end of {}", access.name,
                                       offset, saturating_add(offset, access.bytes), object);
  if (access.bytes > room) backend::report_fatal(call, Rule::out_of_bounds, what);
  backend::report_survivable(call, Rule::out_of_bounds, what);
}

void check_block(const Pe& pe, const Call& call, const Access& access, std::size_t offset) {
  const Heap::Block* block = pe.job.heap->find(offset);
  if (block != nullptr && block->live() &&
      saturating_add(offset - block->offset, access.bytes) <= block->bytes) {
    return;
  }
  const bool stays_in_heap =
      access.bytes < pe.job.heap->layout().span &&
      backend::heap_offset(byte_at(access.address, access.bytes)) == offset + access.bytes;
  if (block != nullptr && (block->live() || !stays_in_heap)) {
    report_overrun(call, access, offset - block->offset, describe(*block),
                   stays_in_heap ? access.bytes : 0);
  } else if (block != nullptr) {
    misuse(call, Rule::use_after_free, "{} is in {}, which {} freed at {}", access.name,
           describe(*block), block->freed.name, backend::describe_site(block->freed));
  } else {
    const std::string what = fmt::format(
        "{} is in no allocation: heap offset {} has been freed, or lies outside the block that "
        "was meant",
        access.name, offset);
    if (!stays_in_heap) backend::report_fatal(call, Rule::out_of_bounds, what);
    backend::report_survivable(call, Rule::out_of_bounds, what);
  }
}

void check_static(const Call& call, const Access& access, const StaticObject& object) {
  const std::size_t offset = object.at.offset;
  if (saturating_add(offset, access.bytes) > object.bytes) {
    report_overrun(call, access, offset,
                   fmt::format("{}, which has {}", backend::describe_segment(object.at.segment),
                               format_size(object.bytes)),
                   object.bytes + object.slack - offset);
  }
  if (access.writes && !object.writable) {
    fatal_misuse(call, Rule::not_symmetric, "{} is a constant, which cannot be written",
                 access.name);
  }
}

Symmetric checked(const Pe& pe, const Call& call, const Access& access) {
  if (address_of(access.address) < null_page_end) report_null(pe, call, access);
  if (!is_aligned(access)) {
    misuse(call, Rule::misaligned, "{} is {}, not a multiple of {}", access.name, access.address,
           access.alignment);
  }
  if (const std::optional<std::size_t> offset = backend::heap_offset(access.address)) {
    if (!pe.job.production()) {
      check_block(pe, call, access, *offset);
    } else if (access.bytes > pe.job.heap->layout().span - *offset) {
      report_overrun(call, access, *offset, "the heap", 0);
    }
    return {Segment::heap, *offset};
  }
  const std::optional<StaticObject> object = backend::find_static(access.address);
  if (!object) return {};
  check_static(call, access, *object);
  return object->at;
}

}  // namespace

Symmetric locate_if_symmetric(const Pe& pe, const Call& call, const Access& access) {
  const Symmetric at = checked(pe, call, access);
  if (call.rocshmem() && at.segment != Segment::heap && at.segment != Segment::none) {
    warn_unportable(call,
                    "rocSHMEM has no symmetric global or static variables; allocate this one "
                    "with rocshmem_malloc");
  }
  return at;
}

void check_shared(const Call& call, const Access& access, Symmetric at) {
  if (at.segment < Segment::first_static || at.segment == Segment::none) return;
  if (const char* reason = backend::why_not_shared(call, access.address, at.segment))
    misuse(call, Rule::not_symmetric, "{} is not symmetric on a real backend: it is {}",
           access.name, reason);
}

Symmetric locate_in_full(const Pe& pe, const Call& call, const Access& access,
                         bool may_be_private) {
  const Symmetric at = locate_if_symmetric(pe, call, access);
  check_shared(call, access, at);
  if (at.segment != Segment::none) return at;
  const std::string what = fmt::format("{} is not a symmetric address: {} is {}", access.name,
                                       access.address, backend::describe_private(access.address));
  if (!may_be_private) backend::report_fatal(call, Rule::not_symmetric, what);
  backend::report_survivable(call, Rule::not_symmetric, what);
  return {Segment::none, address_of(access.address)};
}

void check_local_in_full(const Pe& pe, const Call& call, const Access& access) {
  if (checked(pe, call, access).segment == Segment::none && call.rocshmem() &&
      backend::is_device_memory(access.address) && !is_registered(pe, access.address)) {
    warn_unportable(call,
                    "between nodes, rocSHMEM needs the local buffer in the symmetric heap or "
                    "registered with rocshmem_buffer_register");
  }
}

Symmetric find_symmetric(const Pe& pe, const void* address) {
  if (is_in_near_frame(address)) return {};
  if (const std::optional<std::size_t> offset = backend::heap_offset(address)) {
    if (pe.job.production()) return {Segment::heap, *offset};
    const Heap::Block* block = pe.job.heap->find(*offset);
    if (block == nullptr || !block->live() || *offset - block->offset > block->bytes) return {};
    return {Segment::heap, *offset};
  }
  const std::optional<StaticObject> object = backend::find_static(address);
  return object ? object->at : Symmetric{};
}

std::string describe(const Pe& pe, Symmetric at) {
  if (at.segment == Segment::none) return "private memory";
  if (at.segment == Segment::scratch || at.segment == Segment::device_scratch) {
    return "the team's own flags";
  }
  if (at.segment != Segment::heap) {
    const std::string name = backend::describe_segment(at.segment);
    return at.offset == 0 ? name : fmt::format("byte {} of {}", at.offset, name);
  }
  const Heap::Block* block = pe.job.heap->find(at.offset);
  if (block == nullptr) return fmt::format("heap offset {}", at.offset);
  if (at.offset == block->offset) return describe(*block);
  return fmt::format("byte {} of {}", at.offset - block->offset, describe(*block));
}

}  // namespace shmemlab
