#include "sim/trace/reading.hpp"

#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::tracing {

trace::Event* next_event(trace::Reader& reader) try {
  const OutsideEmulation outside;
  return reader.next();
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

bool ran_to_its_end(const trace::Input& input) {
  return input.whole() && input.notes().status == 0;
}

}  // namespace shmemlab::sim::tracing
