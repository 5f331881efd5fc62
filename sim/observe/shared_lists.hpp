// Keeps most reads and atomics of shared memory away from the detector.
//
// Between two barriers, a variable is mostly either written, or read, or updated by atomics. A read
// or an update then races with nothing unless another kind of access follows before the next
// barrier. So it is only listed, and the list is sent to the detector if such an access comes, and
// dropped at the barrier otherwise.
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
    Elements elements;
    unsigned lane;
    unsigned wave;
    check::Tick tick;
  };

  /// One work-group's copy of a variable.
  struct Variable {
    const gpu::Group* group = nullptr;
    const std::byte* memory = nullptr;
    std::size_t bytes = 0;
    /// It has been written since the last barrier, or may be at any time.
    bool is_changing = false;
    bool is_lent = false;
    bool is_read = false;           ///< Since the last barrier, by reads that are not in `reads`.
    std::size_t written_bytes = 0;  ///< So many at its start are known to have been written.
    /// Empty, or a flag for each byte that was unwritten at some time since the last barrier.
    std::vector<std::uint8_t> unwritten;
    std::vector<Listed> reads;
    std::vector<Listed> updates;  ///< Relaxed atomics that release nothing.

    /// Whether the read needs no check, and `reads` has room for it.
    [[nodiscard]] bool can_list(const Elements& read) const {
      return !is_changing && updates.empty() && reads.size() != reads.capacity() &&
             read.lowest() + read.extent() <= memory + written_bytes;
    }
  };

  explicit SharedLists(check::Detector& detector) : detector_(detector) {}

  /// Null unless the bytes lie in a variable of the group's.
  Variable* variable_at(const gpu::Group& group, const void* first, std::size_t bytes) {
    const std::size_t slot = gpu::SharedMemory::slot_of(first);
    if (slot >= variables_.size()) return nullptr;
    Variable& variable = variables_[slot];
    const std::size_t offset = address_of(first) - address_of(variable.memory);
    return variable.group == &group && offset < variable.bytes && bytes <= variable.bytes - offset
               ? &variable
               : nullptr;
  }

  /// The variable must not be changing, and the other list must be empty.
  void add(Variable& variable, std::vector<Listed>& list, const Listed& access) {
    constexpr std::size_t most_listed = 1U << 14U;
    list.push_back(access);
    if (list.size() < most_listed) return;
    &list == &variable.updates ? note_write(variable) : send(variable);
  }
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
    if (!variable.updates.empty()) note_write(variable);
    variable.is_read = true;
  }
  /// Before the detector is told of a write. One that `lends` the variable completes at any time.
  void note_write(Variable& variable, bool lends = false) {
    send(variable);
    variable.is_changing = true;
    variable.is_lent = variable.is_lent || lends;
  }

  void begin(const gpu::Group& group, const gpu::SharedMemory& shared) {
    const std::size_t slot = gpu::SharedMemory::slot_of(shared.memory);
    if (slot >= variables_.size()) variables_.resize(slot + 1);
    Variable& variable = variables_[slot];
    variable.reads.clear();
    variable.updates.clear();
    variable = {.group = &group,
                .memory = shared.memory,
                .bytes = shared.bytes,
                .reads = std::move(variable.reads),
                .updates = std::move(variable.updates)};
  }
  void pass_barrier(const gpu::Group& group) {
    for (const gpu::SharedMemory& shared : group.shared) {
      Variable& variable = variables_[gpu::SharedMemory::slot_of(shared.memory)];
      variable.reads.clear();
      variable.updates.clear();
      variable.unwritten.clear();
      variable.is_read = false;
      variable.is_changing = variable.is_lent;
    }
  }
  void end(const gpu::SharedMemory& shared) {
    variables_[gpu::SharedMemory::slot_of(shared.memory)].group = nullptr;
  }

 private:
  void send(Variable& variable) {
    const bool updates = !variable.updates.empty();
    std::vector<Listed>& list = updates ? variable.updates : variable.reads;
    for (const auto& [site, elements, lane, wave, tick] : list) {
      const check::Address first = address_of(elements.first);
      detector_.on(check::event::PastAccess{check::WorkgroupId{variable.group->observed_as}, wave,
                                            tick, *site, elements.span(first),
                                            elements.lanes(first, lane), updates});
    }
    variable.is_read = variable.is_read || !list.empty();
    list.clear();
  }

  check::Detector& detector_;
  std::vector<Variable> variables_;  ///< By gpu::SharedMemory::slot_of().
};

}  // namespace shmemlab::sim::observe
