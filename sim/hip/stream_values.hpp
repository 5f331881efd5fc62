// The words of memory that a stream waits for, or writes.
#pragma once

#include "sim/hip/operations.hpp"

namespace shmemlab::sim::hip {

/// Fails unless a stream can carry out each of the batch's steps.
op::Batch batch_operation(const Call& call, const hipBatchMemOpNodeParams& batch);
/// For the task of a stream.
void run_batch(const Call& call, const op::Batch& batch);

}  // namespace shmemlab::sim::hip
