// Keeps most accesses to shared memory away from the detector.
//
// Between two barriers, a word is mostly only read, or only updated by atomics, or used by only one
// thread. An access then races with nothing unless one follows that breaks this rule. So it is only
// listed, and the list is sent to the detector if such an access comes, and dropped at the barrier
// otherwise.
#pragma once

#include <vector>

#include "sim/check/detector.hpp"
#include "sim/gpu/grid.hpp"
#include "sim/observe/elements.hpp"

namespace shmemlab::sim::observe {

class SharedLists {
 public:
  struct Listed {
    const check::Site* site;
    check::Tick tick;
    std::uint32_t offset;
    std::int32_t stride;
    std::uint16_t bytes;
    std::uint16_t count;
    std::uint8_t lane;
    std::uint8_t wave;
    bool by_lanes;
    bool stores;
  };

  /// Who makes an access, and when.
  struct Maker {
    const check::Site* site;
    unsigned wave;
    unsigned lane;
    check::Tick tick;
  };

  static bool has_room(const std::vector<Listed>& list) { return list.size() != list.capacity(); }

  static std::vector<Listed>& with_room(std::vector<Listed>& list) {
    if (!has_room(list)) list.reserve(2 * (list.size() + 1));
    return list;
  }

  /// One work-group's copy of a variable.
  struct Variable {
    const gpu::Group* group = nullptr;
    const std::byte* memory = nullptr;
    std::size_t bytes = 0;
    /// The detector knows of a write since the last barrier, or one may come at any time.
    bool is_changing = false;
    bool is_lent = false;
    bool has_only_loads = false;    ///< It is not changing, and has no stores and no updates.
    bool is_read = false;           ///< Since the last barrier, by reads that are not in `plain`.
    std::size_t written_bytes = 0;  ///< So many at its start are known to have been written.
    /// Empty, or a flag for each byte that was unwritten at some time since the last barrier.
    std::vector<std::uint8_t> unwritten;
    std::vector<Listed> plain;
    std::vector<Listed> updates;  ///< Relaxed atomics that release nothing.
    /// For each store in `plain`, its check::event::PastAccess::converged.
    std::vector<check::Tick> stores;
    /// While there are stores, who has used each word; see claim().
    std::vector<std::uint32_t> users;
    std::uint32_t phase = 0;  ///< An entry of `users` that is below this is out of date.

    /// Whether a read of the bytes needs no check, and `plain` has room for it.
    [[nodiscard]] bool can_list(const Elements& read) const {
      const std::size_t offset = address_of(read.lowest()) - address_of(memory);
      return has_only_loads && has_room(plain) && offset < written_bytes &&
             read.extent() <= written_bytes - offset;
    }
    /// The list must have room.
    [[gnu::always_inline]] Listed& append(std::vector<Listed>& list, const Elements& elements,
                                          const Maker& maker) const {
      if (!has_room(list)) __builtin_unreachable();
      // A whole record would be copied through the stack, which takes longer than all the rest.
      Listed& listed = list.emplace_back();
      listed.site = maker.site;
      listed.tick = maker.tick;
      listed.offset = static_cast<std::uint32_t>(elements.first - memory);
      listed.stride = static_cast<std::int32_t>(elements.stride);
      listed.bytes = static_cast<std::uint16_t>(elements.bytes);
      listed.count = static_cast<std::uint16_t>(elements.count);
      listed.lane = static_cast<std::uint8_t>(maker.lane);
      listed.wave = static_cast<std::uint8_t>(maker.wave);
      listed.by_lanes = elements.by_lanes;
      return listed;
    }
  };

  explicit SharedLists(check::Detector& detector) : detector_(detector) {}

  /// It need not hold the address.
  Variable* variable_in_slot(const void* address) {
    const std::size_t slot = gpu::SharedMemory::slot_of(address);
    return slot < slots_ ? &variables_[slot] : nullptr;
  }
  /// Null unless the bytes lie in a variable of the group's.
  Variable* variable_at(const gpu::Group& group, const void* first, std::size_t bytes) {
    if (variable_in_slot(first) == nullptr) return nullptr;
    Variable& variable = *variable_in_slot(first);
    const std::size_t offset = address_of(first) - address_of(variable.memory);
    return variable.group == &group && offset < variable.bytes && bytes <= variable.bytes - offset
               ? &variable
               : nullptr;
  }

  /// These two return false if the detector must be told of the access.
  bool add_load(Variable& variable, const Elements& elements, const Maker& maker);
  bool add_store(Variable& variable, const Elements& elements, const Maker& maker,
                 check::Actor wave);
  /// The variable must not be changing, and have had no plain access since the last barrier.
  void add_update(Variable& variable, const Elements& word, const Maker& maker) {
    variable.has_only_loads = false;
    variable.append(with_room(variable.updates), word, maker);
    if (variable.updates.size() >= most_listed) note_write(variable);
  }
  void find_written(Variable& variable);
  /// A quick test for a variable that is written only in parts, as a tile with padded rows is. It
  /// may give false for bytes that have been written lately.
  bool is_written(Variable& variable, const Elements& elements) {
    std::vector<std::uint8_t>& flags = variable.unwritten;
    if (flags.empty()) {
      flags.resize(variable.bytes);
      for (const check::Hole& hole :
           detector_.holes_in({address_of(variable.memory), variable.bytes}))
        std::fill_n(&flags[hole.offset], hole.bytes, 1);
    }
    unsigned any = 0;
    for (std::size_t index = 0; index < elements.count; ++index) {
      const auto offset = static_cast<std::size_t>(elements.at(index) - variable.memory);
      for (const std::uint8_t flag : std::span(flags).subspan(offset, elements.bytes)) any |= flag;
    }
    return any == 0;
  }
  /// Before the detector is told of a read.
  void note_read(Variable& variable) {
    if (!variable.updates.empty() || !variable.stores.empty()) note_write(variable);
    variable.is_read = true;
  }
  /// Before the detector is told of a write. One that `lends` the variable completes at any time.
  void note_write(Variable& variable, bool lends = false) {
    send(variable);
    variable.is_changing = true;
    variable.has_only_loads = false;
    variable.is_lent = variable.is_lent || lends;
  }

  void begin(const gpu::Group& group, const gpu::SharedMemory& shared) {
    const std::size_t slot = gpu::SharedMemory::slot_of(shared.memory);
    if (slot >= slots_) variables_.resize(slots_ = slot + 1);
    Variable& variable = variables_[slot];
    variable.group = &group;
    variable.memory = shared.memory;
    variable.bytes = shared.bytes;
    variable.is_lent = false;
    variable.written_bytes = 0;
    begin_phase(variable);
  }
  void pass_barrier(const gpu::Group& group) {
    for (const gpu::SharedMemory& shared : group.shared)
      begin_phase(variables_[gpu::SharedMemory::slot_of(shared.memory)]);
  }
  void end(const gpu::SharedMemory& shared) {
    Variable& variable = variables_[gpu::SharedMemory::slot_of(shared.memory)];
    variable.group = nullptr;
    variable.has_only_loads = false;
  }

 private:
  static constexpr std::size_t most_listed = 1U << 14U;

  static void begin_phase(Variable& variable) {
    variable.plain.clear();
    variable.updates.clear();
    variable.stores.clear();
    variable.unwritten.clear();
    variable.is_read = false;
    variable.is_changing = variable.is_lent;
    variable.has_only_loads = !variable.is_lent;
  }
  static bool begin_claims(Variable& variable);
  static bool claim(Variable& variable, const Listed& access);
  bool conclude(Variable& variable, bool is_claimed);
  void send(Variable& variable);

  check::Detector& detector_;
  std::vector<Variable> variables_;  ///< By gpu::SharedMemory::slot_of().
  std::size_t slots_ = 0;            ///< Its size, with no division.
};

}  // namespace shmemlab::sim::observe
