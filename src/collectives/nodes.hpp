// How a team lies on the nodes. It is arithmetic, so it costs the same at any size.
#pragma once

#include <cstdint>

#include "src/support/triplet.hpp"

namespace shmemlab::algorithms {

/// Some members of a team, and the caller's place among them.
struct Ring {
  Triplet pes;  ///< In world numbers.
  int position = 0;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr WorldPe at(int place) const {
    return WorldPe{pes.member(place)};
  }
  /// `distance` is at most the ring's size.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int ahead(int distance) const {
    return distance < pes.size - position ? position + distance : position - (pes.size - distance);
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int behind(int distance) const {
    return distance <= position ? position - distance : position + (pes.size - distance);
  }
};

/// The nodes that hold a team's members, numbered from 0. Each has a run of ranks.
class Nodes {
 public:
  SHMEMLAB_HOST_DEVICE constexpr Nodes(Triplet members, unsigned node_size) : members_(members) {
    const auto first = static_cast<unsigned>(members.start);
    const auto last = static_cast<unsigned>(members.member(members.size - 1));
    if ((first < node_size && last < node_size) || first / node_size == last / node_size) return;
    const auto step = static_cast<unsigned>(members.stride < 0 ? -members.stride : members.stride);
    if (step < node_size) {
      // A team that counts down is the mirror image of one that counts up.
      offset_ = members.stride < 0 ? node_size - 1 - (first % node_size) : first % node_size;
      step_ = step;
      width_ = node_size;
    }
    count_ =
        static_cast<int>((offset_ + (step_ * static_cast<unsigned>(members.size - 1))) / width_) +
        1;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int count() const { return count_; }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int node_of(int rank) const {
    if (count_ == 1) return 0;
    return static_cast<int>((offset_ + (step_ * static_cast<unsigned>(rank))) / width_);
  }

  /// It takes count() too, and gives the team's size.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int first_rank(int node) const {
    if (node == 0) return 0;
    if (node == count_) return members_.size;
    return static_cast<int>(((static_cast<unsigned>(node) * width_) - offset_ + step_ - 1) / step_);
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int members_on(int node) const {
    return first_rank(node + 1) - first_rank(node);
  }

  /// Whether each node has as many members, so that the team is a grid of rows and rails.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool is_grid() const {
    if (count_ == 1) return true;
    const int each = first_rank(1);
    return each * count_ == members_.size &&
           (count_ == 2 || static_cast<unsigned>(each) * step_ == width_);
  }

  /// Whether it is a grid of several rows and several rails.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool has_rails() const {
    return count_ > 1 && count_ < members_.size && is_grid();
  }

  /// In a grid: the members on that one's node.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Ring row(int rank) const {
    if (count_ == 1) return {members_, rank};
    const int each = first_rank(1);
    return {members_.compose({rank - (rank % each), 1, each}), rank % each};
  }

  /// In a grid: the members that have the same place as that one on their nodes.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Ring rail(int rank) const {
    if (count_ == 1) return {{members_.member(rank), 1, 1}, 0};
    const int each = first_rank(1);
    return {members_.compose({rank % each, each, count_}), rank / each};
  }

 private:
  Triplet members_;
  // Rank r is on node (offset + step * r) / width.
  unsigned offset_ = 0;
  unsigned step_ = 1;
  unsigned width_ = 1;
  int count_ = 1;
};

}  // namespace shmemlab::algorithms
