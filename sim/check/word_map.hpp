#pragma once

#include <array>
#include <map>
#include <vector>

#include "sim/check/events.hpp"
#include "sim/check/pool.hpp"
#include "sim/system/record_store.hpp"

namespace shmemlab::sim::check {

/// Values in the order of their addresses. A table in front finds most of them with one cache miss.
template <class Value>
class WordMap {
 public:
  Value* find(Address address) {
    if (Value* value = find_in_table(address)) return value;
    const auto found = values_.find(address);
    return found != values_.end() ? &add_to_table(address, found->second) : nullptr;
  }
  /// It may give null for an address that has a value.
  [[gnu::always_inline]] Value* find_in_table(Address address) {
    for (const Slot& slot : set_of(address).slots) {
      if (slot.address == address) return slot.value;
    }
    return nullptr;
  }
  const void* place_in_table(Address address) { return &set_of(address); }
  Value& operator[](Address address) {
    if (Value* value = find(address)) return *value;
    if (values_.size() > sets_.size()) sets_.assign(2 * sets_.size(), {});
    return add_to_table(address, values_[address]);
  }

  /// Calls `action` with the address and the value of each in [first, end).
  template <class Action>
  void for_each(Address first, Address end, const Action& action) {
    for (auto entry = values_.lower_bound(first); entry != values_.end() && entry->first < end;
         ++entry)
      action(entry->first, entry->second);
  }
  void erase(Address first, Address end) {
    auto entry = values_.lower_bound(first);
    for (; entry != values_.end() && entry->first < end; entry = values_.erase(entry)) {
      for (Slot& slot : set_of(entry->first).slots) {
        if (slot.address == entry->first) slot = {};
      }
    }
  }

 private:
  struct Slot {
    Address address = 0;
    Value* value = nullptr;
  };
  /// It fills a cache line, and has the newest first.
  struct alignas(64) Set {
    std::array<Slot, 4> slots;
  };

  // The words of an array get neighbouring sets.
  Set& set_of(Address address) {
    const Address page = slot_for(address >> 12U, std::size_t{1} << 32U);
    return sets_[((address >> 3U) + page) & (sets_.size() - 1)];
  }
  Value& add_to_table(Address address, Value& value) {
    auto& slots = set_of(address).slots;
    slots = {Slot{address, &value}, slots[0], slots[1], slots[2]};
    return value;
  }

  std::map<Address, Value, std::less<>, PoolAllocator<std::pair<const Address, Value>>> values_;
  std::vector<Set> sets_{64};
};

}  // namespace shmemlab::sim::check
