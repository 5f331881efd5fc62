#pragma once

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
    Slot& slot = slot_of(address);
    if (slot.value != nullptr && slot.address == address) return slot.value;
    const auto found = values_.find(address);
    return found != values_.end() ? (slot = {address, &found->second}).value : nullptr;
  }
  /// Starts to load the value, if the table has it.
  [[gnu::always_inline]] void prefetch(Address address) {
    if (const Value* value = slot_of(address).value) prefetch_record(*value);
  }
  Value& operator[](Address address) {
    if (Value* value = find(address)) return *value;
    if (4 * values_.size() > slots_.size()) slots_.assign(2 * slots_.size(), {});
    return *(slot_of(address) = {address, &values_[address]}).value;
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
    for (; entry != values_.end() && entry->first < end; entry = values_.erase(entry))
      slot_of(entry->first) = {};
  }

 private:
  struct Slot {
    Address address = 0;
    Value* value = nullptr;
  };

  // The words of an array get neighbouring slots.
  Slot& slot_of(Address address) {
    const Address page = ((address >> 12U) * 0x9e3779b97f4a7c15U) >> 32U;
    return slots_[((address >> 2U) + page) & (slots_.size() - 1)];
  }

  std::map<Address, Value, std::less<>, PoolAllocator<std::pair<const Address, Value>>> values_;
  std::vector<Slot> slots_{256};
};

}  // namespace shmemlab::sim::check
