// Synchronisation through memory: a write publishes a clock, and the wait, poll or atomic that
// reads its value acquires that clock.
#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <optional>

#include "sim/check/history.hpp"
#include "sim/check/timeline.hpp"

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

/// Adds to an operation's clock that the operations fenced on its route are delivered before it.
void deliver_fenced(Clock& clock, std::uint32_t pe, Route route, Delivery delivery);

class Flags {
 public:
  /// One of the library's atomics, at its delivery.
  struct Update {
    Address address = 0;
    std::uint8_t bytes = 0;
    std::uint32_t pe = 0;
    Clock clock;
    AccessRef ref;
    bool replaces = false;  ///< It ignores the old value, and so ends the release sequence.
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };

  Flags(const Policy& policy, Timeline& timeline, History& history)
      : delivery_(policy.delivery), timeline_(timeline), history_(history) {}

  void deliver(const Update& update);
  /// Records the clocks that an atomic write of the program's own releases.
  void publish(const ActorState& writer, Address address, std::size_t bytes,
               const ScopedClocks& clocks, bool replaces);
  /// Records an atomic write that releases nothing.
  void write_without_release(Address address, bool replaces);
  void forget(Address first, std::size_t bytes);

  void synchronize(ActorState& actor, const SyncRead& read);
  /// As synchronize(), but only with the program's own atomic writes.
  void synchronize_native(ActorState& actor, const SyncRead& read);
  [[nodiscard]] Clock newest(Address address) const;

 private:
  struct Version {
    ReleaseClock clock;
    std::optional<std::uint64_t> value;
    AccessTable::Owned ref;
    bool follows = false;  ///< Its clock includes that of the version before it.
  };

  /// A location that atomics have written.
  struct Word {
    std::size_t bytes = 0;
    boost::container::small_vector<Version, 1> versions;  ///< The newest is last.
    /// What the program's own atomics released at work-group or device scope, by scope_key().
    std::map<Identity, Clock> narrow;
    /// The first actor to write it, unless a library call has written it.
    std::optional<Identity> writer;
    Scope spread = Scope::group;  ///< The narrowest scope that holds all its writers.
  };

  static const Version* version_seen(Word& word, const SyncRead& read);
  static void acquire_version(ActorState& actor, const Word& word, const Version& version,
                              const SyncRead& read);
  void acquire_words(ActorState& actor, const SyncRead& read, bool only_native);
  AccessRef acquire_put(ActorState& actor, AccessRef put, const SyncRead& read);
  AccessRef acquire_store(ActorState& actor, AccessRef store, const SyncRead& read);
  AccessRef acquire_native_writes(ActorState& actor, AccessRef others, const SyncRead& read);
  AccessRef with_own_serial(AccessRef ref);

  Delivery delivery_;
  Timeline& timeline_;
  History& history_;
  std::map<Address, Word> words_;
};

}  // namespace shmemlab::sim::check
