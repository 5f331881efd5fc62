// `shmemlab replay --backend`.

#include "src/backend/backend.hpp"
#include "src/replay/traffic.hpp"
#include "src/settings/settings.hpp"

/// See src/replay/replayer.c.
extern "C" [[gnu::visibility("default")]] int shmemlab_replay() try {
  using namespace shmemlab;
  const trace::Input input(std::string(settings::replay.text().value_or("")),
                           trace::chosen_salvage());
  replay::measure_traffic(input);
  return 0;
} catch (const shmemlab::UsageError& error) {
  shmemlab::backend::reject_usage(error.what());
}
