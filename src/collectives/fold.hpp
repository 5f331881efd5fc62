#pragma once

#include "src/collectives/threads.hpp"

namespace shmemlab::algorithms {

/// Folds one piece of several members' memory into the caller's, in the order in which they are
/// added. What loads reach is read where it lies. The rest is fetched, several members at a time,
/// into a buffer that is borrowed only until finish(): nobody waits for a peer's call with one.
template <class Threads>
class Fold {
 public:
  SHMEMLAB_HOST_DEVICE Fold(const Threads& threads, const Collective& c, std::size_t bytes)
      : threads_(threads),
        op_(c.op),
        type_(c.type),
        bytes_(bytes),
        most_inputs_(at_most(static_cast<std::size_t>(c.group.members.size), Threads::fold_width)) {
  }

  SHMEMLAB_HOST_DEVICE void add(Remote input) {
    if (count_ == Threads::fold_width) {
      combine_into(staged(0));
      inputs_[0] = staged(0);
      count_ = 1;
    }
    remotes_[count_] = input;
    inputs_[count_++] = threads_.direct_pointer(input);
  }

  /// `result` is the caller's own, and may be an input. All threads see it on return.
  SHMEMLAB_HOST_DEVICE void finish(Remote result) {
    std::byte* place = threads_.direct_pointer(result);
    combine_into(place != nullptr ? place : staged(0));
    if (place == nullptr) {
      threads_.put(result, staged(0), shape());
      settle(threads_);
    }
    if (staging_ != nullptr) threads_.give_back(staging_);
  }

 private:
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Shape shape() const {
    return {.block_bytes = bytes_, .element_bytes = size_of(type_)};
  }

  SHMEMLAB_HOST_DEVICE std::byte* staged(unsigned index) {
    const std::size_t room = align_up(bytes_, 64);
    if (staging_ == nullptr) staging_ = threads_.borrow(most_inputs_ * room);
    return staging_ + (index * room);
  }

  SHMEMLAB_ONE_COPY void combine_into(std::byte* result) {
    // A tree's far children are its last, and their data can be on its way during the others'.
    bool fetches = false;
    SHMEMLAB_ROLLED
    for (unsigned index = count_; index-- > 0;) {
      if (inputs_[index] != nullptr) continue;
      std::byte* copy = staged(index);
      threads_.get(copy, remotes_[index], shape(), Completion::nbi);
      inputs_[index] = copy;
      fetches = true;
    }
    if (fetches) settle(threads_);
    threads_.combine(op_, type_, result, inputs_, count_, bytes_);
    threads_.converge();
  }

  Threads threads_;
  ReduceOp op_;
  Scalar type_;
  unsigned count_ = 0;
  std::size_t bytes_;
  std::size_t most_inputs_;
  std::byte* staging_ = nullptr;
  Remote remotes_[Threads::fold_width];
  const std::byte* inputs_[Threads::fold_width];  ///< Null for one that is still to be fetched.
};

}  // namespace shmemlab::algorithms
