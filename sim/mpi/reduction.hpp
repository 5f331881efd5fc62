// Operators.
#pragma once

#include "sim/mpi/datatype.hpp"

namespace shmemlab::sim::mpi {

/// An operator, with the datatype that it is applied to.
class Reduction {
 public:
  /// Checks that the two go together.
  Reduction(const Invocation& call, MPI_Op op, MPI_Datatype type);

  [[nodiscard]] std::string_view name() const;
  /// `right = left op right`. The program's own operator may let other PEs run.
  void apply(const Packed& left, Packed& right) const;

 private:
  void apply_own(const Packed& left, Packed& right) const;

  MPI_Op op_;
  MPI_User_function* function_ = nullptr;
  MPI_Datatype type_handle_;
  SharedType type_;
};

}  // namespace shmemlab::sim::mpi
