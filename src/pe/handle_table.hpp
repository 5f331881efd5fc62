#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/backend/call.hpp"

namespace shmemlab {

/// A PE's teams or contexts. A handle is a slot and a serial number, so slots are reused without
/// end while an old handle is still told from the slot's new occupant.
template <class Handle, class Value>
class HandleTable {
 public:
  struct Entry {
    Value value{};
    Handle handle = Handle::invalid;
    bool live = false;
    bool reserved = false;
    Call destroyed;
  };

  /// Makes all slots now, so that entries never move under a thread that reads one.
  void make_slots(std::size_t count) { entries_.resize(std::max(count, entries_.size())); }

  /// Gives `slot` the handle `slot + 1`, which the public headers know.
  void predefine(std::size_t slot, const Value& value) { place(slot, 0, value); }

  Handle insert(std::size_t slot, const Value& value) {
    ++created_;
    last_serial_ = (last_serial_ % UINT32_MAX) + 1;
    return place(slot, last_serial_, value);
  }

  void erase(const Call& call, Handle handle) {
    if (serial_of(handle) != 0) --created_;
    Entry& entry = entries_[slot_of(handle)];
    entry.live = false;
    entry.destroyed = call;
    lowest_free_ = std::min(lowest_free_, slot_of(handle));
  }

  /// The handle's entry, live or not; null once its slot has been reused, or if it is no handle.
  [[nodiscard]] Entry* find(Handle handle) {
    const std::size_t slot = slot_of(handle);
    return slot < entries_.size() && entries_[slot].handle == handle ? &entries_[slot] : nullptr;
  }

  [[nodiscard]] bool was_issued(Handle handle) const {
    return slot_of(handle) < entries_.size() && serial_of(handle) <= last_serial_;
  }

  [[nodiscard]] std::size_t free_slot(std::size_t at_least = 0) {
    while (taken(lowest_free_)) ++lowest_free_;
    std::size_t slot = std::max(at_least, lowest_free_);
    while (taken(slot)) ++slot;
    return slot;
  }

  /// Keeps other threads from a free slot until insert() fills it or it is given up.
  void set_reserved(std::size_t slot, bool reserved) {
    if (slot >= entries_.size()) entries_.resize(slot + 1);
    entries_[slot].reserved = reserved;
    lowest_free_ = std::min(lowest_free_, slot);
  }

  /// Live entries, without the predefined ones.
  [[nodiscard]] std::size_t created() const { return created_; }

  template <class Predicate>
  [[nodiscard]] std::vector<Handle> live_handles(const Predicate& wanted) const {
    std::vector<Handle> handles;
    for (const Entry& entry : entries_) {
      if (entry.live && wanted(entry.value)) handles.push_back(entry.handle);
    }
    return handles;
  }

 private:
  static std::uint64_t serial_of(Handle handle) {
    return static_cast<std::uint64_t>(handle) >> 32U;
  }

  [[nodiscard]] bool taken(std::size_t slot) const {
    return slot < entries_.size() && (entries_[slot].live || entries_[slot].reserved);
  }

  Handle place(std::size_t slot, std::uint64_t serial, const Value& value) {
    if (slot >= entries_.size()) entries_.resize(slot + 1);
    entries_[slot] = {value, static_cast<Handle>((serial << 32U) | (slot + 1)), true};
    return entries_[slot].handle;
  }

  std::vector<Entry> entries_;
  std::size_t created_ = 0;
  std::size_t lowest_free_ = 0;
  std::uint64_t last_serial_ = 0;
};

}  // namespace shmemlab
