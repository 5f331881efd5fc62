// `shmemlab calibrate`: builds the probe, runs it on a backend, and writes a machine file.
#pragma once

#include <optional>
#include <string>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

struct CalibrateRequest {
  std::string backend = "mpi";
  std::string pes = "2";
  std::optional<std::string> launcher;
  std::string base = "mi300x";
  std::optional<std::string> pes_per_node;
  std::optional<std::string> output;
  bool quick = false;
  std::optional<std::string> probe;  ///< Only build the probe, under this name.
  /// Files of the probe's output, to fit without building or running it.
  Words saved_outputs;
};

/// Returns the exit status, or throws UsageError.
int calibrate(const CalibrateRequest& request);

}  // namespace shmemlab::tools
