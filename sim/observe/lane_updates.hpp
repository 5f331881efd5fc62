// A kernel's relaxed atomic updates, on their way to the detector. Those of shared memory are
// listed; see shared_lists.hpp. Others go as one event for each run of lanes whose addresses
// advance evenly, if their results are not used.
#pragma once

#include <set>

#include "sim/observe/objects.hpp"
#include "sim/observe/shared_lists.hpp"

namespace shmemlab::sim::observe {

class Accesses;

class LaneUpdates {
 public:
  /// The arguments of abi::CheckHooks::shared.
  struct Update {
    const void* place;
    const std::byte* address;
    const void* base;
    std::uint32_t bytes;
    std::uint32_t sharing;
  };

  LaneUpdates(check::Detector& detector, Accesses& accesses)
      : detector_(detector), accesses_(accesses) {}

  /// A quick way for the instruction's next lane. Returns false if it needs add().
  [[gnu::always_inline]] bool add_next(const Update& update) {
    if (update.place != last_.place || update.sharing != last_.sharing || update.base != last_.base)
      return false;
    const unsigned lane = running_task->wave->lane;
    if (variable_ != nullptr) {
      // Only add() is inside the session, as a list that grows or is sent must be.
      if (!can_list(*variable_, update) || !SharedLists::has_room(variable_->updates)) return false;
      maker_.lane = lane;
      variable_->append(variable_->updates, {update.address, update.bytes}, maker_);
      return true;
    }
    if (run_.count >= longest_ || update.address != run_.at(run_.count) ||
        lane != maker_.lane + run_.count)
      return false;
    ++run_.count;
    return true;
  }
  /// Returns false if the detector must be told of the update by itself.
  bool add(const Update& update, const check::Site& where, std::uint32_t flags);
  void end() {
    if (last_.place != nullptr) send();
  }

 private:
  static bool can_list(const SharedLists::Variable& variable, const Update& update) {
    const std::size_t offset = address_of(update.address) - address_of(variable.memory);
    return !variable.is_changing && !variable.is_read && variable.plain.empty() &&
           offset < variable.written_bytes && update.bytes <= variable.written_bytes - offset;
  }
  bool set_stride(const Update& update);
  bool list(const Update& update, SharedLists::Variable& variable);
  bool begin_run(const Update& update);
  void send();

  check::Detector& detector_;
  Accesses& accesses_;
  Update last_{};  ///< Its `place` is null after any other event.
  SharedLists::Maker maker_{};
  SharedLists::Variable* variable_ = nullptr;  ///< Null for a run.
  check::Actor actor_{};
  Object object_;
  Elements run_;
  std::size_t longest_ = 0;  ///< So many of the run's elements lie in written bytes of its object.
  std::set<check::Site> sites_;
};

}  // namespace shmemlab::sim::observe
