#pragma once

namespace shmemlab::sim {

/// From now on, writes a line to standard error for each call of a PE that logs its calls.
void start_log();

}  // namespace shmemlab::sim
