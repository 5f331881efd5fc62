// The objects that a PE has made, by their handles.
#pragma once

#include <bit>
#include <memory>

#include "sim/engine/process.hpp"
#include "sim/mpi/invocation.hpp"
#include "src/pe/handle_table.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {

template <class Handle>
std::uintptr_t number_of(Handle handle) {
  return std::bit_cast<std::uintptr_t>(handle);
}

/// The PE's objects of one kind. Predefined ones are not kept here, so they cost a PE nothing. An
/// operation in progress shares the objects it uses, and outlives their handles.
template <class Handle, class Object>
struct Objects {
  std::string_view noun;
  std::string_view null_name;
  int error_code = MPI_ERR_ARG;
  Rule when_freed = Rule::invalid_handle;

  [[nodiscard]] Handle add(const std::shared_ptr<Object>& object) const {
    Table& all = table();
    return std::bit_cast<Handle>(all.insert(all.free_slot(), object));
  }

  [[nodiscard]] std::shared_ptr<Object> find(const Invocation& call, Handle handle) const {
    const auto key = std::bit_cast<Key>(handle);
    const auto* entry = table().find(key);
    if (entry != nullptr && entry->live) return entry->value;
    const Fault invalid{Rule::invalid_handle, error_code};
    if (key == Key::invalid) fail(call, invalid, "the {} is {}", noun, null_name);
    if (!is_made(handle) || !table().was_issued(key)) {
      fail(call, invalid, "the {} is not one that this PE has made", noun);
    }
    const Fault stale{when_freed, error_code};
    if (entry == nullptr) fail(call, stale, "the {} has been freed", noun);
    fail(call, stale, "the {} was freed by {}", noun, call_at(entry->destroyed));
  }

  /// Sets the handle to null. It is valid, but may be predefined.
  void free(Invocation& call, Handle& handle) const {
    if (is_made(handle)) {
      const auto key = std::bit_cast<Key>(handle);
      table().find(key)->value.reset();
      table().erase(call, key);
    } else {
      fail_unless_allowed(call, {Rule::predefined_handle, error_code}, "the {} is predefined",
                          noun);
    }
    handle = nullptr;
  }

 private:
  enum class Key : std::uint64_t { invalid = 0 };
  using Table = HandleTable<Key, std::shared_ptr<Object>>;

  static Table& table() { return PerProcess<Table>::current(); }
  static bool is_made(Handle handle) { return number_of(handle) > UINT32_MAX; }
};

}  // namespace shmemlab::sim::mpi
