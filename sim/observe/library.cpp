// Checks what the C and C++ libraries do with their callers' memory.

#include <algorithm>

#include "sim/libc/events.hpp"
#include "sim/observe/session.hpp"

namespace shmemlab::sim::observe {
namespace {

using Offsets = boost::icl::interval_set<std::size_t>;

check::Site site_of_library(const events::LibraryAccessed& access) {
  return session->site_at(access.call.site, access.flags, access.call.name);
}

void report_use_by_library(const check::Site& where, check::Address address, std::size_t bytes) {
  if (session->reporter.has_use_at(where)) return;
  session->reporter.add_use_of_unwritten(where,
                                         {address, bytes, session->detector.writer_of(address)});
}

void check_use(const check::Site& where, const events::LibraryAccessed& read) {
  const Object object = session->objects.at(read.memory);
  Copies& copies = session->accesses.copies;
  check::Holes holes = copies.holes_at(object, read.memory, read.bytes);
  const check::Address first = object.address_of(read.memory);
  if (holes.empty() && read.changed != 0 && copies.may_be_unwritten(object)) {
    holes = copies.holes_in({first, read.bytes});
    std::erase_if(holes, [&](check::Hole hole) { return hole.offset + read.changed < read.bytes; });
  }
  if (!holes.empty()) report_use_by_library(where, first + holes[0].offset, holes[0].bytes);
}

void on_library_accessed(const events::LibraryAccessed& access) {
  if (access.bytes == 0 || !session->begins_check(access.memory)) return;
  const check::Site where = site_of_library(access);
  session->inside([&] {
    session->accesses.add(where, access.memory, access.bytes, access.flags);
    if ((access.flags & abi::uses_value) != 0) check_use(where, access);
  });
}

/// One of two buffers that are compared.
struct Compared {
  Compared(const void* pointer, std::size_t bytes) : data(byte_at(pointer, 0)) {
    if (session->is_unshared(pointer)) return;
    const Object object = session->objects.at(pointer);
    address = object.address_of(pointer);
    for (const check::Hole hole : session->accesses.copies.holes_at(object, pointer, bytes))
      unwritten += Offsets::interval_type::right_open(hole.offset, hole.offset + hole.bytes);
  }

  const std::byte* data;
  check::Address address = 0;
  Offsets unwritten;
};

/// Copies of one byte are equal whatever it holds, as the padding of a structure and of its copy
/// is.
Offsets undecided_bytes(const Compared& left, const Compared& right) {
  const auto may_differ = [&](std::size_t offset) {
    const auto first = session->accesses.copies.original_of(left.address + offset);
    const auto second = session->accesses.copies.original_of(right.address + offset);
    return first && second && first != second;
  };
  Offsets undecided = left.unwritten ^ right.unwritten;
  for (const auto& part : left.unwritten & right.unwritten) {
    if (may_differ(part.lower()) || may_differ(part.upper() - 1)) undecided += part;
  }
  return undecided;
}

bool differ_where_written(const Compared& left, const Compared& right, std::size_t bytes) {
  Offsets written(Offsets::interval_type::right_open(0, bytes));
  written -= left.unwritten + right.unwritten;
  return std::ranges::any_of(written, [&](const auto& part) {
    return !std::equal(left.data + part.lower(), left.data + part.upper(),
                       right.data + part.lower());
  });
}

// An unwritten byte is used only if it could change the result.
void on_library_compared(const events::LibraryCompared& comparison) {
  if (!session->listens()) return;
  session->inside([&] {
    const std::size_t bytes = comparison.left.bytes;
    const Compared left(comparison.left.memory, bytes);
    const Compared right(comparison.right, bytes);
    if (left.unwritten.empty() && right.unwritten.empty()) return;
    const Offsets undecided = undecided_bytes(left, right);
    if (undecided.empty()) return;
    const std::size_t first = undecided.begin()->lower();
    if (differ_where_written(left, right, comparison.asks_order ? first : bytes)) return;
    const Compared& blamed = boost::icl::contains(left.unwritten, first) ? left : right;
    report_use_by_library(site_of_library(comparison.left), blamed.address + first,
                          undecided.begin()->upper() - first);
  });
}

}  // namespace

void observe_library() { subscribe(on_library_accessed, on_library_compared); }

}  // namespace shmemlab::sim::observe
