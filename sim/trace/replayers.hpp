#pragma once

namespace shmemlab::sim::tracing {

/// Sets `replayer`, if the run is to replay a trace. Throws UsageError.
void start_replayer();

}  // namespace shmemlab::sim::tracing
