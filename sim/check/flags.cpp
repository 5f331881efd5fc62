#include "sim/check/flags.hpp"

#include <cstring>

namespace shmemlab::sim::check {
namespace {

bool would_end(const event::WaitSatisfied& wait, std::uint64_t bits) {
  return visit_scalar(wait.type, [&]<class T>(T value) {
    if constexpr (is_ordered<T> && sizeof(T) <= sizeof bits) {
      T operand{};
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
      std::memcpy(static_cast<void*>(&operand), &wait.operand, sizeof operand);
      return holds(value, *wait.comparison, operand);
    }
    return false;
  });
}

/// A key that all actors within this scope of `actor` share.
Identity scope_key(Identity actor, Scope scope) {
  return scope == Scope::device ? Identity{{actor.slot.pe}}
                                : Identity{actor.slot, {actor.lane.group(), 0, 0}};
}

/// Acquires the clock. If the read's order or scope is too weak, the clock waits for a later
/// acquire fence.
void acquire_or_defer(ActorState& actor, const SyncRead& read, const Clock& clock, Scope needed) {
  const bool is_enough = read.acquires && read.scope >= needed;
  (is_enough ? actor.view.known : actor.view.pending[needed]).join(clock);
}

/// An atomic with no fence before it still publishes what came before its kernel.
void acquire_launch(ActorState& actor, const SyncRead& read, const AccessTable& accesses,
                    AccessRef atomic) {
  const Record& record = accesses[atomic];
  if (record.published && record.label != actor.label)
    acquire_or_defer(actor, read, record.published->clock(),
                     scope_between(accesses.identity_of(atomic), actor.id));
}

void include_write(ActorState& actor, const Record& write) {
  actor.view.known.raise(write_key(write.slot.pe, write.serial), write.serial);
}

}  // namespace

void deliver_fenced(Clock& clock, std::uint32_t pe, Route route, Delivery delivery) {
  if (delivery == Delivery::eager) return;
  Clock fenced = clock.below(progress_key(pe));
  if (delivery == Delivery::any) {
    fenced = clock.below(state_key(pe, {route.context}, OpState::fenced));
    fenced.join(clock.below(state_key(pe, route, OpState::fenced)));
  }
  clock.join_below(state_key(pe, route, OpState::delivered), fenced);
}

void Flags::deliver(const Update& update) {
  constexpr std::size_t most_versions = 16;
  ++history_.changes;
  Word& word = words_[update.address];
  const bool was_overwritten =
      !word.versions.empty() && word.versions.back().value.value_or(update.before) != update.before;
  if (word.bytes != update.bytes || was_overwritten) word = {update.bytes};
  Clock clock = update.clock;
  bool follows = false;
  if (!word.versions.empty()) {
    const Version& last = word.versions.back();
    const AccessRef ref = last.ref;
    follows = !update.replaces || (ref && history_.happens_before(ref, clock));
    if (follows) clock.join(last.clock->clock());
  }
  if (!follows) word.versions.clear();
  if (word.versions.size() == most_versions) word.versions.erase(word.versions.begin());
  word.versions.push_back({timeline_.cache_release(update.pe, clock),
                           update.after,
                           {history_.accesses, update.ref},
                           follows});
  word.writer.reset();
}

void Flags::publish(const ActorState& writer, Address address, std::size_t bytes,
                    const ScopedClocks& clocks, bool replaces) {
  ++history_.changes;
  Word& word = words_[address];
  if (replaces || word.versions.empty()) word = {.bytes = bytes, .writer = writer.id};
  if (word.writer) word.spread = std::max(word.spread, scope_between(*word.writer, writer.id));
  Clock widest = word.versions.empty() ? Clock() : word.versions.back().clock->clock();
  widest.join(clocks[Scope::system]);
  word.versions.clear();
  word.versions.push_back({timeline_.cache_release(writer.id.slot.pe, widest)});
  if (!writer.id.lane.in_kernel()) return;
  for (const auto& [scope, wider] :
       {std::pair{Scope::device, Scope::system}, {Scope::group, Scope::device}}) {
    if (clocks[scope].serial() != clocks[wider].serial())
      word.narrow[scope_key(writer.id, scope)].join(clocks[scope]);
  }
}

void Flags::write_without_release(Address address, bool replaces) {
  const auto found = words_.find(address);
  if (found == words_.end()) return;
  if (replaces) {
    words_.erase(found);
  } else {
    found->second.versions.back().value.reset();
  }
}

void Flags::forget(Address first, std::size_t bytes) {
  auto word = words_.lower_bound(first);
  while (word != words_.end() && word->first < first + bytes) word = words_.erase(word);
}

Clock Flags::newest(Address address) const {
  const auto found = words_.find(address);
  return found != words_.end() ? found->second.versions.back().clock->clock() : Clock();
}

/// The version whose clock the read acquires. Null if a plain write has replaced the atomics'
/// value.
const Flags::Version* Flags::version_seen(Word& word, const SyncRead& read) {
  auto version = word.versions.end() - 1;
  if (!version->value || !read.value || word.bytes != read.bytes) return &*version;
  if (version->value != read.value) return nullptr;
  if (read.wait == nullptr) return &*version;
  while (version != word.versions.begin() && version->follows && version[-1].value &&
         would_end(*read.wait, *version[-1].value))
    --version;
  return &*word.versions.erase(word.versions.begin(), version);
}

// The specification has no scopes, so any polling read acquires what the library wrote.
void Flags::acquire_version(ActorState& actor, const Word& word, const Version& version,
                            const SyncRead& read) {
  if (!word.writer) {
    actor.view.known.join(version.clock->clock());
    return;
  }
  const Scope needed = std::max(word.spread, scope_between(*word.writer, actor.id));
  acquire_or_defer(actor, read, version.clock->clock(), needed);
  if (!actor.id.lane.in_kernel()) return;
  for (const Scope scope : {Scope::device, Scope::group}) {
    const auto found = word.narrow.find(scope_key(actor.id, scope));
    if (found != word.narrow.end())
      acquire_or_defer(actor, read, found->second, std::min(needed, scope));
  }
}

void Flags::acquire_words(ActorState& actor, const SyncRead& read, bool only_native) {
  constexpr Address widest_word = 16;
  for (auto entry = words_.lower_bound(read.address - widest_word + 1);
       entry != words_.end() && entry->first < read.address + read.bytes; ++entry) {
    Word& word = entry->second;
    if (entry->first + word.bytes <= read.address || (only_native && !word.writer)) continue;
    if (const Version* version = version_seen(word, read))
      acquire_version(actor, word, *version, read);
  }
}

void Flags::synchronize_native(ActorState& actor, const SyncRead& read) {
  acquire_words(actor, read, true);
  if (!read.is_update) return;
  const AccessTable& accesses = history_.accesses;
  for (AccessRef rest = history_.shadow.at(read.address).others; rest;)
    acquire_launch(actor, read, accesses, accesses.pop(rest));
}

void Flags::synchronize(ActorState& actor, const SyncRead& read) {
  acquire_words(actor, read, false);
  history_.shadow.update({read.address, read.bytes}, [&](Cell cell, Address) {
    if (cell.write && !history_.happens_before_actor(cell.write, actor)) {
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

/// Copies a write's record with a new serial, so that a clock can include the bytes that a reader
/// has seen without the write's other bytes.
AccessRef Flags::with_own_serial(AccessRef ref) {
  Record copy = history_.accesses[ref];
  copy.serial = timeline_.next_serial(copy.slot.pe);
  copy.included_in = UINT64_MAX;
  copy.bytes = UINT8_MAX;  // No word has this size, and acquire_put() does not copy it again.
  return history_.accesses.add(std::move(copy), ref.lane);
}

// Shadow memory holds the newest put that was issued, but the reader may see an earlier one that
// was delivered first.
AccessRef Flags::acquire_put(ActorState& actor, AccessRef put, const SyncRead& read) {
  const AccessTable& accesses = history_.accesses;
  if (accesses[put].bytes == 0) put = with_own_serial(put);
  AccessRef seen = put;
  if (read.value && accesses[put].bytes == read.bytes) {
    while (accesses[seen].value != read.value && accesses[seen].replaced)
      seen = accesses[seen].replaced;
    if (accesses[seen].value != read.value && !accesses[seen].hides_writes) return put;
    while (read.wait != nullptr && accesses[seen].replaced &&
           would_end(*read.wait, accesses[accesses[seen].replaced].value))
      seen = accesses[seen].replaced;
  }
  const Record& record = accesses[seen];
  Clock clock = record.published->clock();
  clock.raise(progress_key(accesses.identity_of(seen)), record.tick);
  deliver_fenced(clock, record.slot.pe, record.route, delivery_);
  actor.view.known.join(clock);
  include_write(actor, record);
  return put;
}

AccessRef Flags::acquire_store(ActorState& actor, AccessRef store, const SyncRead& read) {
  const AccessTable& accesses = history_.accesses;
  if (accesses[store].serial == 0) store = with_own_serial(store);
  const Record& record = accesses[store];
  include_write(actor, record);
  if (!record.published) return store;
  if (record.kind.role == Role::program) {
    const Scope needed = scope_between(accesses.identity_of(store), actor.id);
    acquire_or_defer(actor, read, record.published->clock(needed), needed);
  } else {
    actor.view.known.join(record.published->clock());
  }
  return store;
}

// The program's atomics take effect at once, so a read of the newest is ordered after them all.
AccessRef Flags::acquire_native_writes(ActorState& actor, AccessRef others, const SyncRead& read) {
  AccessTable& accesses = history_.accesses;
  const auto is_native_write = [&](AccessRef ref) {
    return accesses[ref].kind.mode == Mode::native && accesses[ref].kind.writes;
  };
  boost::container::small_vector<AccessRef, 16> kept;
  AccessRef newest;
  for (AccessRef rest = others; rest;) {
    const AccessRef ref = accesses.pop(rest);
    if (!is_native_write(ref) || history_.happens_before_actor(ref, actor)) {
      kept.push_back(ref);
      continue;
    }
    if (!newest) newest = ref;
    acquire_launch(actor, read, accesses, ref);
  }
  if (!newest) return others;
  return accesses.push_all({kept.data(), kept.size()}, acquire_store(actor, newest, read));
}

}  // namespace shmemlab::sim::check
