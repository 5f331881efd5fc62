// The records of the accesses that shadow memory refers to. A record is reference-counted, and
// shared by all the bytes that it touched and all the lanes of a wave that made it at one site.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/check/versions.hpp"
#include "sim/system/record_store.hpp"

namespace shmemlab::sim::check {

/// Refers to nothing, to one access, or to a list of accesses with the newest first.
struct alignas(std::uint64_t) AccessRef {
  static constexpr std::uint32_t list_bit = 1U << 31U;

  std::uint32_t index = 0;
  LaneMap lanes;

  explicit operator bool() const { return index != 0; }
  [[nodiscard]] bool is_list() const { return index >= list_bit; }
  friend bool operator==(AccessRef a, AccessRef b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  }
};

/// The shadow state of some bytes: their last write, and the reads and atomics since.
struct Cell {
  AccessRef write;
  AccessRef others;

  /// Nothing has written the bytes, or `write` has copied them from such memory.
  [[nodiscard]] bool is_unwritten() const { return write.lanes.is_tagged(); }
  [[nodiscard]] Cell with_unwritten(bool unwritten) const {
    Cell cell = *this;
    cell.write.lanes.set_tag(unwritten);
    return cell;
  }

  friend bool operator==(const Cell& a, const Cell& b) {
    return std::bit_cast<__uint128_t>(a) == std::bit_cast<__uint128_t>(b);
  }
};

/// One bit for each AccessKind; see History::number_of().
using KindBits = std::uint64_t;
inline constexpr KindBits last_kind_bit = KindBits{1} << 63U;

/// The values of successive puts to one word, in the order of their calls.
struct PutVersions : Counted<PutVersions>, Pooled, Versions {};

/// Its three parts are a cache line each, and most comparisons need only the first two.
struct alignas(64) Record : AccessInfo {
  Witness witness;  ///< At its target, if it completes after its call.
  Identity actor;   ///< With the lane that made the record. A reference has the lanes of its bytes.
  /// If it is a copy for the bytes that a read of a flag has seen, the index of the whole.
  std::uint32_t original = 0;
  Tick tick = 0;
  // These are for an operation that completes after its call; see completions.hpp.
  Tick completed_at = never;  ///< A tick of its issuer.
  Tick fenced_at = never;     ///< A tick of its issuer.
  std::uint8_t kind_number = 0;
  /// A wave's store to bytes that it has just loaded, as in `++count`.
  bool follows_load : 1 = false;
  bool has_flag : 1 = false;  ///< It is over once a flag's new value is seen.
  // These are for puts.
  std::uint8_t bytes = 0;     ///< Zero if it can be delivered in pieces.
  bool is_aligned = false;    ///< To those bytes.
  bool hides_writes = false;  ///< A reader may see writes that `versions` lacks.
  /// A wait that `value_before` would have ended needs no order from any write.
  bool follows_known_value = false;

  /// Caches the serials of a clock's tree that includes this access, and of one that does not.
  std::uint64_t included_in = UINT64_MAX;
  std::uint64_t missing_from = UINT64_MAX;
  PlaceInSequence seen;    ///< How a clock includes it by a flag's value alone.
  ReleaseClock published;  ///< The clock that a read of the written value acquires.
  // These are for puts too.
  std::uint64_t value = 0;
  std::uint64_t value_before = 0;
  /// Set if a reader may still see an earlier put, or end a wait at one.
  boost::intrusive_ptr<PutVersions> versions;

  [[nodiscard]] std::uint32_t target() const { return static_cast<std::uint32_t>(route.target); }
  [[nodiscard]] KindBits kind_bit() const { return KindBits{1} << kind_number; }
  [[nodiscard]] IssuedOperation operation() const {
    return {published->clock(), actor, tick, route, published->fenced};
  }
};
static_assert(sizeof(Record) == 3 * alignof(Record));

class AccessTable {
 public:
  /// A reference that keeps its record alive. A plain AccessRef is only borrowed.
  class Owned {
   public:
    Owned() = default;
    Owned(AccessTable& accesses, AccessRef ref) : accesses_(&accesses), ref_(ref) {
      accesses.retain(ref);
    }
    Owned(Owned&& other) noexcept
        : accesses_(other.accesses_), ref_(std::exchange(other.ref_, {})) {}
    Owned& operator=(Owned other) noexcept {
      std::swap(accesses_, other.accesses_);
      std::swap(ref_, other.ref_);
      return *this;
    }
    [[gnu::always_inline]] ~Owned() {
      if (ref_) accesses_->release(ref_);
    }

    void reset() {
      if (ref_) accesses_->release(std::exchange(ref_, {}));
    }

    operator AccessRef() const { return ref_; }

   private:
    AccessTable* accesses_ = nullptr;
    AccessRef ref_;
  };

  struct alignas(64) Link {
    AccessRef first;
    AccessRef rest;
    KindBits kind_bits = 0;
    const ActorLabel* sole_label = nullptr;  ///< Null unless all the accesses have this one.
    /// The serial of a clock that includes all its accesses of these kinds.
    Clock::Serial included_in;
    KindBits included_kinds = 0;
    std::uint32_t length = 0;
    std::uint32_t compact_length = 0;  ///< The list's length after it was last compacted.
  };

  /// The new record has no references yet.
  AccessRef add() { return {records_.add(references_[0])}; }
  /// For Record::original.
  AccessRef add_copy(AccessRef original);
  AccessRef push(AccessRef first, AccessRef rest);
  /// As push(), for accesses that are to keep their order.
  AccessRef push_all(std::span<const AccessRef> refs, AccessRef rest) {
    for (std::size_t left = refs.size(); left != 0; --left) rest = push(refs[left - 1], rest);
    return rest;
  }
  /// Removes the first access from a reference that is not empty, and returns it.
  [[gnu::always_inline]] AccessRef pop(AccessRef& refs) const {
    if (!refs.is_list()) return std::exchange(refs, {});
    const Link& list = link(refs);
    refs = list.rest;
    return list.first;
  }

  [[gnu::always_inline]] Record& operator[](AccessRef ref) const { return records_[ref.index]; }
  /// Starts to load a record or the head of a list, so that the misses of several overlap.
  [[gnu::always_inline]] void prefetch(AccessRef refs) const {
    if (refs.is_list()) return __builtin_prefetch(&link(refs));
    if (refs) prefetch_record((*this)[refs]);
  }
  [[gnu::always_inline]] void prefetch_members(AccessRef list) const {
    prefetch(link(list).first);
    prefetch(link(list).rest);
  }
  /// The most records that have been alive at once.
  [[nodiscard]] std::size_t capacity() const { return records_.capacity(); }
  [[nodiscard]] bool is_alive(std::uint32_t record) const { return references_[0][record] != 0; }
  /// With the lane that accessed this byte.
  [[nodiscard]] Identity identity_of(AccessRef ref, Address address) const {
    Identity identity = (*this)[ref].actor;
    identity.lane.move_to(ref.lanes.lane_at(address));
    return identity;
  }
  [[nodiscard]] Link& link(AccessRef list) const {
    return links_[list.index - AccessRef::list_bit];
  }
  [[nodiscard]] const ActorLabel* sole_label(AccessRef refs) const {
    return refs.is_list() ? link(refs).sole_label : (*this)[refs].label.get();
  }
  [[nodiscard, gnu::always_inline]] KindBits kind_bits(AccessRef refs) const {
    return refs.is_list() ? link(refs).kind_bits : refs ? (*this)[refs].kind_bit() : 0;
  }

  void retain(AccessRef refs, std::uint32_t times = 1) {
    if (refs) references(refs) += times;
  }
  [[gnu::always_inline]] void release(AccessRef refs, std::uint32_t times = 1) {
    if (refs && (references(refs) -= times) == 0) remove(refs);
  }
  void retain(Cell cell, std::uint32_t times = 1) {
    retain(cell.write, times);
    retain(cell.others, times);
  }
  [[gnu::always_inline]] void release(Cell cell, std::uint32_t times = 1) {
    release(cell.write, times);
    release(cell.others, times);
  }
  [[gnu::always_inline]] void assign(Cell& cell, Cell value) {
    const Cell old = std::exchange(cell, value);
    // A read mostly leaves the write as it is.
    if (old.write.index == value.write.index) {
      retain(value.others);
      return release(old.others);
    }
    retain(value);
    release(old);
  }

 private:
  /// Values with stable addresses, indexed from 1. One that is removed must own nothing.
  template <class T>
  class Table {
   public:
    Table() = default;
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() {
      for (std::uint32_t index = 1; index <= last_; ++index) std::destroy_at(&(*this)[index]);
    }

    T& operator[](std::uint32_t index) const { return pages_[index / page][index % page]; }

    [[gnu::always_inline]] std::uint32_t add(std::vector<std::uint32_t>& references) {
      if (spares_ == 0) grow(references);
      const std::uint32_t index = spare_[--spares_];
      constexpr std::uint32_t ahead = 4;
      if (spares_ >= ahead) prefetch_record((*this)[spare_[spares_ - ahead]]);
      new (&(*this)[index]) T;
      return index;
    }

    void remove(std::uint32_t index) { spare_[spares_++] = index; }
    [[nodiscard]] std::size_t capacity() const { return last_; }

   private:
    static constexpr std::uint32_t page = 256;

    [[gnu::noinline]] void grow(std::vector<std::uint32_t>& references) {
      if (++last_ / page == pages_.size()) {
        pages_.push_back(static_cast<T*>(pool.carve(page * sizeof(T))));
        references.resize(pages_.size() * page);
        spare_.resize(references.size());
      }
      remove(last_);
    }

    std::vector<T*> pages_;
    std::vector<std::uint32_t> spare_;  ///< It has room for all, and the first `spares_` count.
    std::uint32_t spares_ = 0;
    std::uint32_t last_ = 0;
  };

  std::uint32_t& references(AccessRef refs) {
    return references_[refs.index / AccessRef::list_bit][refs.index % AccessRef::list_bit];
  }
  void remove(AccessRef refs);

  Table<Record> records_;
  Table<Link> links_;
  /// The counts of the records and of the links. They lie apart from those, to fit in the cache.
  std::array<std::vector<std::uint32_t>, 2> references_;
};

}  // namespace shmemlab::sim::check
