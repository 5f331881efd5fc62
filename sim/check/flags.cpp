#include "sim/check/flags.hpp"

#include <boost/container/small_vector.hpp>

namespace shmemlab::sim::check {
namespace {

constexpr Address widest_word = 16;

/// A key that all actors within this scope of `actor` share.
Identity scope_key(Identity actor, Scope scope) {
  return scope == Scope::device ? Identity{{actor.slot.pe, 0, actor.slot.device}}
                                : Identity{actor.slot, {actor.lane.group(), 0, 0}};
}

/// Acquires the clock. If the read's order or scope is too weak, the clock waits for a later
/// acquire fence.
void acquire_or_defer(ActorState& actor, const SyncRead& read, const Clock& clock, Scope needed) {
  const bool is_enough = read.acquires && read.scope >= needed;
  (is_enough ? actor.view.known : actor.view.pending[needed]).join(clock);
}

/// An atomic with no fence before it still publishes what came before its kernel.
void acquire_launch(ActorState& actor, const SyncRead& read, const Record& atomic) {
  if (atomic.published && atomic.label != actor.label)
    acquire_or_defer(actor, read, atomic.published->clock(), scope_between(atomic.actor, actor.id));
}

}  // namespace

void Flags::restart(Word& word, Address address, std::size_t bytes) {
  const bool is_resized = word.bytes != bytes;
  if (word.sequence) word.sequence->is_abandoned = !word.was_read;
  word = {static_cast<std::uint8_t>(bytes), word.may_overlap};
  if (!is_resized) return;
  words_.for_each(address - widest_word + 1, address + bytes, [&](Address other, Word& neighbour) {
    if (other != address && other + neighbour.bytes > address)
      word.may_overlap = neighbour.may_overlap = true;
  });
}

Versions& Flags::deliver(const Update& update) {
  ++history_.changes;
  Word& word = words_[update.address];
  __builtin_prefetch(word.sequence.get());
  const bool goes_on =
      word.bytes == update.bytes && word.versions.value().value_or(update.before) == update.before;
  const auto follows_last = [&] {
    const AccessRef last = word.last;
    return last && history_.happens_before(last, update.operation);
  };
  if (!goes_on || (update.replaces && !follows_last())) {
    restart(word, update.address, update.bytes);
    // If another's write came first only by chance, then so did its value.
    if (!goes_on) word.versions.start_at(update.before);
  }
  word.pe = update.operation.route.target;
  word.writer.reset();
  word.last = {history_.accesses, update.completes.front()};
  const Tick tick = timeline_.advance();
  Versions::Version& version =
      word.versions.append(std::move(update.operation), tick, update.after);
  std::size_t completed = 0;
  for (const AccessRef ref : update.completes) {
    if (!ref || history_.accesses[ref].timing == Timing::at_once) continue;
    if (!word.sequence) word.sequence = timeline_.new_sequence(static_cast<std::uint32_t>(word.pe));
    history_.accesses[ref].seen = {word.sequence, tick};
    version.completes[completed++] = ref.index;
  }
  if (completed == 0) version.quieted = 0;
  return word.versions;
}

void Flags::publish(const ActorState& writer, Address address, std::size_t bytes,
                    const ScopedClocks& clocks, bool replaces) {
  ++history_.changes;
  Word& word = words_[address];
  if (replaces || word.bytes == 0) {
    restart(word, address, bytes);
    word.writer = writer.id;
  }
  if (word.writer) word.spread = std::max(word.spread, scope_between(*word.writer, writer.id));
  word.versions.append_unknown(clocks[Scope::system], delivery_);
  if (!writer.id.lane.in_kernel()) return;
  for (const auto& [scope, wider] :
       {std::pair{Scope::device, Scope::system}, {Scope::group, Scope::device}}) {
    if (clocks[scope].serial() != clocks[wider].serial())
      word.narrow[scope_key(writer.id, scope)].join(clocks[scope]);
  }
}

void Flags::write_without_release(Address address, bool replaces) {
  Word* word = words_.find(address);
  if (word == nullptr) return;
  if (replaces) return words_.erase(address, address + 1);
  word->versions.append_unknown({}, delivery_);
}

void Flags::update_without_release(const Span& span) {
  words_.for_each(span.first, span.first + span.extent(), [&](Address address, Word& word) {
    if (span.dense() || (address - span.first) % span.stride < span.block_bytes)
      word.versions.append_unknown({}, delivery_);
  });
}

void Flags::forget(Address first, std::size_t bytes) { words_.erase(first, first + bytes); }

Clock Flags::newest(Address address) {
  Word* word = words_.find(address);
  if (word == nullptr) return {};
  Versions& versions = word->versions;
  return versions.up_to(versions.last_position(), true, nullptr, delivery_).clock;
}

bool Flags::can_witness(const ActorState& actor, int target) const {
  return static_cast<int>(actor.id.slot.pe) == target && Witness::can_be(actor.id) &&
         has_witnesses_;
}

const Versions::Take* Flags::if_taker(const ActorState& actor, int target, Versions& versions,
                                      const Versions::Take& take) const {
  if (!can_witness(actor, target)) return nullptr;
  if (!actor.follows(versions.taker())) versions.share_taken(delivery_);
  return &take;
}

void Flags::acquire_operation(ActorState& actor, const IssuedOperation& operation) {
  Clock& known = actor.view.known;
  const Route route = operation.route;
  if (!can_witness(actor, route.target)) return operation.add_to(known, delivery_);
  operation.add_call_to(known);
  const std::uint32_t pe = operation.issuer.slot.pe;
  if (operation.fenced != 0 && !completions_.deliver_for_target(pe, route, operation.fenced, actor))
    deliver_fenced(known.tree, pe, route, operation.fenced);
  const auto is_known = [&](AccessRef ref) { return history_.happens_before_actor(ref, actor, 0); };
  if (const ClockTree calls = operation.fenced_calls(delivery_);
      !calls.empty() && !completions_.deliver_for_target(pe, route, calls, actor, is_known))
    deliver_fenced(known.tree, pe, route, calls);
}

void Flags::take_atomic(ActorState& actor, Word& word, const Versions::Version& version) {
  prefetch_completed(version);
  acquire_operation(actor, version.operation);
  word.versions.taker() = {actor.id, actor.present()};
  bool has_all = version.folded.empty();
  for (const std::uint32_t index : version.completes) {
    if (index == 0) break;
    Record& record = history_.accesses[{index}];
    if (record.seen.tick == version.delivered) has_all = actor.witness(record.witness) && has_all;
  }
  if (has_all) return;
  actor.view.known.join(version.folded);
  PlaceInSequence{word.sequence, version.delivered}.add_to(actor.view.known);
}

void Flags::acquire_word(ActorState& actor, Word& word, const SyncRead& read) {
  word.was_read = true;
  const std::optional<std::uint64_t> value = word.versions.value();
  const bool knows_value = value && read.value && word.bytes == read.bytes;
  // A plain write has replaced the atomics' value.
  if (knows_value && value != read.value) return;
  const std::size_t position = word.versions.last_position();
  const auto take_it = [&](const Versions::Version& each) { take_atomic(actor, word, each); };
  const Versions::Take as_target(take_it);
  const Versions::Take* take =
      !word.writer ? if_taker(actor, word.pe, word.versions, as_target) : nullptr;
  const bool is_target = static_cast<int>(actor.id.slot.pe) == word.pe;
  const Versions::Prefix& seen =
      knows_value && read.wait != nullptr
          ? word.versions.at_end_of(*read.wait, position, take, delivery_)
          : word.versions.up_to(position, is_target, take, delivery_);
  // The specification has no scopes, so any polling read acquires what the library wrote.
  if (!word.writer) {
    actor.view.known.join(seen.clock);
    if (seen.delivered != 0)
      PlaceInSequence{word.sequence, seen.delivered}.add_to(actor.view.known);
    return;
  }
  const Scope needed = std::max(word.spread, scope_between(*word.writer, actor.id));
  acquire_or_defer(actor, read, seen.clock, needed);
  if (!actor.id.lane.in_kernel()) return;
  for (const Scope scope : {Scope::device, Scope::group}) {
    const auto found = word.narrow.find(scope_key(actor.id, scope));
    if (found != word.narrow.end())
      acquire_or_defer(actor, read, found->second, std::min(needed, scope));
  }
}

void Flags::acquire_words(ActorState& actor, const SyncRead& read, bool only_native) {
  const auto acquire = [&](Address address, Word& word) {
    if (address + word.bytes > read.address && (!only_native || word.writer))
      acquire_word(actor, word, read);
  };
  if (Word* word = words_.find(read.address);
      word != nullptr && !word->may_overlap && word->bytes >= read.bytes)
    return acquire(read.address, *word);
  words_.for_each(read.address - widest_word + 1, read.address + read.bytes, acquire);
}

void Flags::synchronize_native(ActorState& actor, const SyncRead& read) {
  acquire_words(actor, read, true);
  if (!read.is_update) return;
  const AccessTable& accesses = history_.accesses;
  for (AccessRef rest = history_.shadow.at(read.address).others;
       rest && accesses.sole_label(rest) != actor.label.get();)
    acquire_launch(actor, read, accesses[accesses.pop(rest)]);
}

void Flags::synchronize(ActorState& actor, const SyncRead& read) {
  acquire_words(actor, read, false);
  history_.shadow.update(Span{read.address, read.bytes}, [&](Cell cell, Address address) {
    if (cell.write && !history_.happens_before_actor(cell.write, actor, address)) {
      const Record& record = history_.accesses[cell.write];
      if (record.kind.role == Role::target) {
        cell.write = acquire_put(actor, cell.write, read);
      } else if (record.timing == Timing::at_once) {
        cell.write = acquire_store(actor, cell.write, read);
      }
    }
    if (!read.is_update &&
        (history_.accesses.kind_bits(cell.others) & history_.native_writes()) != 0)
      cell.others = acquire_native_writes(actor, cell.others, read);
    return cell;
  });
}

/// Adds the bytes that the reader has seen of a write to its clock, and not the write's other
/// bytes. For that they get a copy of the record, which this returns.
AccessRef Flags::included(ActorState& reader, AccessRef write) {
  AccessTable& accesses = history_.accesses;
  if (accesses[write].original == 0) {
    write = accesses.add_copy(write);
    Record& copy = accesses[write];
    copy.seen = {timeline_.new_sequence(reader.id.slot.pe), timeline_.advance()};
    copy.included_in = copy.missing_from = UINT64_MAX;
  }
  accesses[write].seen.add_to(reader.view.known);
  return write;
}

// Shadow memory holds the newest put that was issued, but the reader may see an earlier one that
// was delivered first.
AccessRef Flags::acquire_put(ActorState& actor, AccessRef put, const SyncRead& read) {
  const Record& record = history_.accesses[put];
  const bool knows_value = read.value && record.bytes == read.bytes;
  const auto include = [&] {
    const bool sees_whole = knows_value && record.timing != Timing::at_once &&
                            record.original == 0 && record.is_aligned &&
                            read.address % read.bytes == 0;
    return sees_whole && can_witness(actor, record.route.target) &&
                   actor.witness(history_.accesses[put].witness)
               ? put
               : included(actor, put);
  };
  if (knows_value && record.versions) {
    Versions& versions = *record.versions;
    const std::optional<std::size_t> position = versions.position_of(*read.value);
    const std::size_t oldest = std::min(versions.first_position() + (record.hides_writes ? 1 : 0),
                                        versions.last_position());
    const bool is_target = static_cast<int>(actor.id.slot.pe) == record.route.target;
    const auto take_it = [&](const Versions::Version& version) {
      acquire_operation(actor, version.operation);
      actor.view.known.join(version.folded);
      versions.taker() = {actor.id, actor.present()};
    };
    const Versions::Take as_target(take_it);
    const Versions::Take* take =
        position ? if_taker(actor, record.route.target, versions, as_target) : nullptr;
    const Versions::Prefix& seen =
        position && read.wait != nullptr
            ? versions.at_end_of(*read.wait, *position, take, delivery_)
            : versions.up_to(position.value_or(oldest), position && is_target, take, delivery_);
    actor.view.known.join(seen.clock);
    return std::max(seen.delivered, versions.last_taken()) == record.tick ? include() : put;
  }
  if (knows_value && record.value != read.value && !record.hides_writes) return put;
  // A test that fails has most likely found the value from before the put as wanting.
  if (knows_value && read.wait != nullptr && (record.follows_known_value || read.wait->failed) &&
      would_end(*read.wait, record.value_before))
    return put;
  acquire_operation(actor, record.operation());
  return include();
}

AccessRef Flags::acquire_store(ActorState& actor, AccessRef store, const SyncRead& read) {
  if (read.wait != nullptr && read.wait->failed) return store;
  store = included(actor, store);
  const Record& record = history_.accesses[store];
  if (!record.published) return store;
  if (record.kind.role == Role::program) {
    const Scope needed = scope_between(record.actor, actor.id);
    acquire_or_defer(actor, read, record.published->clock(needed), needed);
  } else {
    actor.view.known.join(record.published->clock());
  }
  return store;
}

// The program's atomics take effect at once, so a read of the newest is ordered after them all.
AccessRef Flags::acquire_native_writes(ActorState& actor, AccessRef others, const SyncRead& read) {
  AccessTable& accesses = history_.accesses;
  boost::container::small_vector<AccessRef, 16> kept;
  AccessRef newest;
  AccessRef rest = others;
  while ((accesses.kind_bits(rest) & history_.native_writes()) != 0) {
    const AccessRef ref = accesses.pop(rest);
    const AccessKind& kind = accesses[ref].kind;
    if (kind.mode != Mode::native || !kind.writes ||
        history_.happens_before_actor(ref, actor, read.address)) {
      kept.push_back(ref);
      continue;
    }
    if (!newest) newest = ref;
    acquire_launch(actor, read, accesses[ref]);
  }
  if (!newest) return others;
  rest = accesses.push_all({kept.data(), kept.size()}, rest);
  return accesses.push(acquire_store(actor, newest, read), rest);
}

}  // namespace shmemlab::sim::check
