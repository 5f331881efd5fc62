// Python code has no hooks, so a loop in it that waits for another PE or thread, and calls nothing,
// would keep the processor for ever. A timer takes it away as a last resort.
#pragma once

namespace shmemlab::sim::python {

void preempt_long_loops();

}  // namespace shmemlab::sim::python
