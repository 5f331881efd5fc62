// The records of the accesses that shadow memory refers to. A record is reference-counted, and
// shared by all the bytes that it touched and all the lanes of a kernel that made it at one site.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/check/release_clocks.hpp"

namespace shmemlab::sim::check {

/// Refers to nothing, to one access, or to a list of accesses with the newest first.
struct AccessRef {
  static constexpr std::uint32_t list_bit = 1U << 31U;

  std::uint32_t index = 0;
  Lane lane;

  explicit operator bool() const { return index != 0; }
  [[nodiscard]] bool is_list() const { return index >= list_bit; }
  friend bool operator==(AccessRef, AccessRef) = default;
};

/// The shadow state of some bytes: their last write, and the reads and atomics since.
struct Cell {
  AccessRef write;
  AccessRef others;

  friend bool operator==(const Cell&, const Cell&) = default;
};

struct Record : AccessInfo {
  ClockSlot slot;
  Tick tick = 0;
  std::uint32_t kind_bit = 0;  ///< The bit of its AccessKind; see History::bit_of().
  std::uint64_t serial = 0;    ///< See write_key(). Zero if it has none.
  ReleaseClock published;      ///< The clock that a read of the written value acquires.
  /// Caches the serial of a clock that includes this access, for every lane.
  std::uint64_t included_in = UINT64_MAX;
  /// A wave's store to bytes that it has just loaded, as in `++count`.
  bool follows_load = false;

  // The remaining fields are for puts.
  std::uint64_t value = 0;
  AccessRef replaced;  ///< The previous put to the same word, whose value a reader may still see.
  std::uint8_t bytes = 0;  ///< Zero if it can be delivered in pieces.
  std::uint8_t depth = 0;
  bool hides_writes = false;  ///< A reader may see writes that the chain of `replaced` lacks.
};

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
    ~Owned() {
      if (ref_) accesses_->release(ref_);
    }

    operator AccessRef() const { return ref_; }

   private:
    AccessTable* accesses_ = nullptr;
    AccessRef ref_;
  };

  struct Link {
    AccessRef first;
    AccessRef rest;
    std::uint32_t kind_bits = 0;
    std::uint32_t length = 0;
    std::uint32_t compact_length = 0;  ///< The list's length after it was last compacted.
  };

  /// The new record has no references yet.
  AccessRef add(Record record, Lane lane);
  AccessRef push(AccessRef first, AccessRef rest);
  /// As push(), for accesses that are to keep their order.
  AccessRef push_all(std::span<const AccessRef> refs, AccessRef rest) {
    for (std::size_t left = refs.size(); left != 0; --left) rest = push(refs[left - 1], rest);
    return rest;
  }
  /// Removes the first access from a reference that is not empty, and returns it.
  AccessRef pop(AccessRef& refs) const {
    if (!refs.is_list()) return std::exchange(refs, {});
    const Link& list = link(refs);
    refs = list.rest;
    return list.first;
  }

  Record& operator[](AccessRef ref) const { return records_[ref.index].value; }
  [[nodiscard]] Identity identity_of(AccessRef ref) const { return {(*this)[ref].slot, ref.lane}; }
  [[nodiscard]] Link& link(AccessRef list) const {
    return links_[list.index - AccessRef::list_bit].value;
  }
  [[nodiscard]] std::uint32_t kind_bits(AccessRef refs) const {
    return refs.is_list() ? link(refs).kind_bits : refs ? (*this)[refs].kind_bit : 0;
  }

  void retain(AccessRef refs, std::uint32_t times = 1) const {
    if (refs) references(refs) += times;
  }
  void release(AccessRef refs, std::uint32_t times = 1) {
    if (refs && (references(refs) -= times) == 0) remove(refs);
  }
  /// Gives `count` equal cells another value.
  void assign(Cell* cells, std::uint32_t count, Cell value) {
    const Cell old = *cells;
    if (old == value) return;
    retain(value.write, count);
    retain(value.others, count);
    std::fill_n(cells, count, value);
    release(old.write, count);
    release(old.others, count);
  }

 private:
  /// Values with stable addresses, indexed from 1.
  template <class T>
  class Table {
   public:
    struct Slot {
      std::uint32_t references = 0;
      T value;
    };

    Slot& operator[](std::uint32_t index) const { return pages_[index / page][index % page]; }

    std::uint32_t add(T&& value) {
      if (spare_.empty()) {
        if (++last_ / page == pages_.size()) pages_.push_back(std::make_unique<Slot[]>(page));
        spare_.push_back(last_);
      }
      const std::uint32_t index = spare_.back();
      spare_.pop_back();
      (*this)[index].value = std::move(value);
      return index;
    }

    void remove(std::uint32_t index) { spare_.push_back(index); }

   private:
    static constexpr std::uint32_t page = 1024;
    std::vector<std::unique_ptr<Slot[]>> pages_;
    std::vector<std::uint32_t> spare_;
    std::uint32_t last_ = 0;
  };

  [[nodiscard]] std::uint32_t& references(AccessRef refs) const {
    return refs.is_list() ? links_[refs.index - AccessRef::list_bit].references
                          : records_[refs.index].references;
  }
  void remove(AccessRef refs);

  Table<Record> records_;
  Table<Link> links_;
};

}  // namespace shmemlab::sim::check
