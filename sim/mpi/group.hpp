#pragma once

#include <memory>
#include <vector>

#include "sim/mpi/invocation.hpp"
#include "src/support/triplet.hpp"

namespace shmemlab::sim::mpi {

/// An ordered set of PEs, in the launcher's numbers. Evenly spaced ones are a triplet. The others
/// have a table, of which the job keeps one copy; so comparing two groups takes no time either.
class Group {
 public:
  Group() = default;
  /// A lone PE has stride 1, so that equal groups are equal triplets.
  explicit Group(Triplet pes) : pes_(pes) {}
  /// The PEs are distinct.
  explicit Group(std::vector<int> pes);

  friend bool operator==(const Group&, const Group&) = default;

  [[nodiscard]] int size() const { return pes_.size; }
  [[nodiscard]] bool has_rank(int rank) const { return pes_.has_rank(rank); }
  [[nodiscard]] int pe(int rank) const;
  /// MPI_UNDEFINED if the PE is no member.
  [[nodiscard]] int rank_of(int pe) const;
  [[nodiscard]] bool contains(int pe) const { return rank_of(pe) != MPI_UNDEFINED; }
  /// `ranks` fits this group.
  [[nodiscard]] Group select(Triplet ranks) const;
  /// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  [[nodiscard]] int compare(const Group& other) const;

 private:
  class Table;

  Triplet pes_;  ///< With a table, only its size counts.
  std::shared_ptr<const Table> table_;
};

Group group_of(const Invocation& call, MPI_Group handle);
MPI_Group handle_of(const Group& group);

}  // namespace shmemlab::sim::mpi
