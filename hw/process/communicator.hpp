#pragma once

#include <mpi.h>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "src/backend/backend.hpp"

namespace shmemlab::hw {

/// Ends the job unless `result` is MPI_SUCCESS.
void check_mpi(int result, const char* function);
#define SHMEMLAB_MPI(FUNCTION, ...) ::shmemlab::hw::check_mpi(FUNCTION(__VA_ARGS__), #FUNCTION)

/// An MPI communicator of the library's own. Its collectives block, and are for init and finalize.
class Communicator {
 public:
  Communicator() = default;
  /// The object owns the handle from now on.
  explicit Communicator(MPI_Comm handle);
  Communicator(Communicator&& other) noexcept { *this = std::move(other); }
  Communicator& operator=(Communicator&& other) noexcept;
  ~Communicator();

  /// Collective among the PEs that `bootstrap` names.
  static Communicator of_job(const Call& call, const Bootstrap& bootstrap);
  /// Collective among the given ranks of `parent` alone.
  static Communicator of_ranks(MPI_Comm parent, const std::vector<int>& ranks, int tag);

  explicit operator bool() const { return handle_ != MPI_COMM_NULL; }
  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] Communicator split(int colour) const;
  [[nodiscard]] Communicator split_by_node() const;

  [[nodiscard]] std::uint64_t least(std::uint64_t value) const { return reduce(value, MPI_MIN); }
  [[nodiscard]] std::uint64_t most(std::uint64_t value) const { return reduce(value, MPI_MAX); }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] std::vector<Value> gather(const Value& own) const {
    std::vector<Value> all(static_cast<std::size_t>(size_));
    SHMEMLAB_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE,
                 handle_);
    return all;
  }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] Value from_rank_zero(Value value) const {
    SHMEMLAB_MPI(MPI_Bcast, &value, sizeof value, MPI_BYTE, 0, handle_);
    return value;
  }

 private:
  [[nodiscard]] std::uint64_t reduce(std::uint64_t value, MPI_Op op) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

/// Whether the request has ended; it then becomes the null one.
bool has_ended(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

}  // namespace shmemlab::hw
