// Work that a call starts and that completes later, and the waiting for it.
//
// Only two things order one PE after another: a message, from Mailbox::deliver() to the finish()
// of its receive (and back, if the sender waits for the match), and a collective, from
// participate() to its finish().
#pragma once

#include <memory>
#include <string>

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {

inline constexpr MPI_Status empty_status{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};

class Operation {
 public:
  explicit Operation(const Call& call) : started(call) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  [[nodiscard]] virtual bool is_ready() const = 0;
  /// Once it is ready, and only once: gives the results to the PE that started it.
  virtual MPI_Status finish(Invocation& call) = 0;
  /// What it waits for, in words that follow "waiting for ".
  [[nodiscard]] virtual std::string awaited() const = 0;
  /// Makes it ready without effect, unless it is too late for that.
  virtual void cancel(Invocation& call) = 0;

  Call started;
};

using OwnedOperation = std::unique_ptr<Operation>;
using Condition = FunctionRef<bool()>;
/// Gives words that follow "waiting for ".
using Awaited = FunctionRef<std::string()>;

/// Tells a PE that something it may be waiting for has happened.
void notify(const Invocation& call, int pe);
/// Blocks until the condition holds. Only notify() can make it hold.
void await(Invocation& call, Condition condition, Awaited awaited);
/// Says whether the condition holds, for a call that may be in a polling loop.
bool look(Invocation& call, Condition condition, Awaited awaited);

MPI_Status complete(Invocation& call, Operation& operation);
/// For an operation whose request is freed. A later call of this PE finishes it.
void abandon(const Invocation& call, OwnedOperation operation);

/// Starts an operation that a race detector takes to run beside its PE, until it is finished.
OwnedOperation in_background(FunctionRef<OwnedOperation()> start);

void give_status(MPI_Status* to, const MPI_Status& status);

}  // namespace shmemlab::sim::mpi
