#include "sim/check/access_table.hpp"

namespace shmemlab::sim::check {

AccessRef AccessTable::add_copy(AccessRef original) {
  const AccessRef ref{add().index, original.lanes};
  Record& copy = (*this)[ref] = (*this)[original];
  copy.original = original.index;
  retain(original);
  return ref;
}

AccessRef AccessTable::push(AccessRef first, AccessRef rest) {
  if (!rest) return first;
  retain(first);
  retain(rest);
  const AccessRef ref{AccessRef::list_bit + links_.add(references_[1])};
  Link& list = link(ref);
  list.first = first;
  list.rest = rest;
  list.kind_bits = kind_bits(first) | kind_bits(rest);
  list.length = 2;
  if (sole_label(first) == sole_label(rest)) list.sole_label = sole_label(first);
  if (rest.is_list()) {
    list.length = link(rest).length + 1;
    list.compact_length = link(rest).compact_length;
  }
  return ref;
}

// A list may be too long for recursion.
void AccessTable::remove(AccessRef refs) {
  do {
    if (refs.is_list()) {
      const Link& list = link(refs);
      links_.remove(refs.index - AccessRef::list_bit);
      release(list.first);
      refs = list.rest;
    } else {
      Record& record = (*this)[refs];
      record.label.reset();
      record.published.reset();
      record.seen.sequence.reset();
      record.versions.reset();
      records_.remove(refs.index);
      refs = {record.original};
    }
  } while (refs && --references(refs) == 0);
}

}  // namespace shmemlab::sim::check
