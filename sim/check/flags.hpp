// Synchronisation through memory: a write publishes a clock, and the wait, poll or atomic that
// reads its value acquires that clock.
#pragma once

#include <map>
#include <optional>

#include "sim/check/completions.hpp"
#include "sim/check/history.hpp"
#include "sim/check/timeline.hpp"
#include "sim/check/versions.hpp"
#include "sim/check/word_map.hpp"

namespace shmemlab::sim::check {

/// A read that may synchronise.
struct SyncRead {
  Address address = 0;
  std::size_t bytes = 0;
  std::optional<std::uint64_t> value;
  bool acquires = true;
  Scope scope = Scope::system;
  /// The wait that this read ends, if the program learns only that the condition holds. An earlier
  /// value may then have ended it too, so it acquires only that value's clock.
  const event::WaitSatisfied* wait = nullptr;
  bool is_update = false;  ///< The read is part of a read-modify-write.
};

class Flags {
  struct Word;

 public:
  /// Where the records lay that a delivery to one word will need. They have left the cache by then,
  /// and with this they are loaded side by side. It is never read through.
  struct Places {
    const void* table = nullptr;
    const Word* word = nullptr;
    const Versions::Version* newest = nullptr;
    const Record* last = nullptr;
  };

  /// One of the library's atomics, at its delivery.
  struct Update {
    Address address = 0;
    std::uint8_t bytes = 0;
    IssuedOperation& operation;  ///< It is moved from.
    /// The atomic's own record, and those of the put that it signals.
    std::span<const AccessTable::Owned> completes;
    bool replaces = false;  ///< It ignores the old value, and so ends the release sequence.
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };

  Flags(const Policy& policy, Timeline& timeline, History& history, Completions& completions)
      : delivery_(policy.delivery),
        has_witnesses_(policy.has_witnesses),
        timeline_(timeline),
        history_(history),
        completions_(completions) {}

  /// Returns the word's versions.
  Versions& deliver(const Update& update);
  /// Records the clocks that an atomic write of the program's own releases.
  void publish(const ActorState& writer, Address address, std::size_t bytes,
               const ScopedClocks& clocks, bool replaces);
  /// Records an atomic write that releases nothing.
  void write_without_release(Address address, bool replaces);
  /// The same, for updates of all the words in these bytes.
  void update_without_release(const Span& span);
  void forget(Address first, std::size_t bytes);

  /// In turn: the table of words, the word, its newest version, and the records that this
  /// completes.
  template <Depth depth>
  [[gnu::always_inline]] void prefetch(Address address) {
    if constexpr (depth == Depth::first) return __builtin_prefetch(words_.place_in_table(address));
    const Word* word = words_.find_in_table(address);
    if (word == nullptr) return;
    if constexpr (depth == Depth::second) return prefetch_record_at(word);
    if constexpr (depth == Depth::third) {
      prefetch_record_at(word->versions.place_of_newest());
      return __builtin_prefetch(word->sequence.get());
    }
    if (word->versions.size() != 0) prefetch_completed(*word->versions.place_of_newest());
  }
  Places places_of(Address address) {
    const Word* word = words_.find_in_table(address);
    if (word == nullptr) return {};
    const AccessRef last = word->last;
    return {words_.place_in_table(address), word, word->versions.place_of_newest(),
            last ? &history_.accesses[last] : nullptr};
  }
  [[gnu::always_inline]] static void prefetch(const Places& places) {
    if (places.word == nullptr) return;
    __builtin_prefetch(places.table);
    prefetch_record_at(places.word);
    prefetch_record_at(places.newest);
    prefetch_record_at(places.last);
  }
  void synchronize(ActorState& actor, const SyncRead& read);
  /// As synchronize(), but only with the program's own atomic writes.
  void synchronize_native(ActorState& actor, const SyncRead& read);
  [[nodiscard]] Clock newest(Address address);

 private:
  /// A location that atomics have written.
  struct Word {
    std::uint8_t bytes = 0;
    bool may_overlap = false;     ///< With another Word.
    Scope spread = Scope::group;  ///< The narrowest scope that holds all its writers.
    /// The first actor to write it, unless a library call has written it.
    std::optional<Identity> writer;
    // These four are for the library's atomics.
    bool was_read = false;
    int pe = every_pe;
    boost::intrusive_ptr<const WriteSequence> sequence;
    AccessTable::Owned last;
    Versions versions;
    /// What the program's own atomics released at work-group or device scope, by scope_key().
    std::map<Identity, Clock> narrow;
  };

  [[gnu::always_inline]] void prefetch_completed(const Versions::Version& version) const {
    for (const std::uint32_t index : version.completes) history_.accesses.prefetch({index});
  }
  void restart(Word& word, Address address, std::size_t bytes);
  [[nodiscard]] bool can_witness(const ActorState& actor, int target) const;
  /// Returns `take`, and readies the versions for it; or null if the actor cannot take them.
  const Versions::Take* if_taker(const ActorState& actor, int target, Versions& versions,
                                 const Versions::Take& take) const;
  void acquire_operation(ActorState& actor, const IssuedOperation& operation);
  void take_atomic(ActorState& actor, Word& word, const Versions::Version& version);
  void acquire_word(ActorState& actor, Word& word, const SyncRead& read);
  void acquire_words(ActorState& actor, const SyncRead& read, bool only_native);
  AccessRef acquire_put(ActorState& actor, AccessRef put, const SyncRead& read);
  AccessRef acquire_store(ActorState& actor, AccessRef store, const SyncRead& read);
  AccessRef acquire_native_writes(ActorState& actor, AccessRef others, const SyncRead& read);
  AccessRef included(ActorState& reader, AccessRef write);

  Delivery delivery_;
  bool has_witnesses_;
  Timeline& timeline_;
  History& history_;
  Completions& completions_;
  WordMap<Word> words_;
};

}  // namespace shmemlab::sim::check
