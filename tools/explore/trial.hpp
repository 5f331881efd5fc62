#pragma once

#include <optional>
#include <string>

#include "sim/launch/exchange.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::tools {

using sim::explore::Exchange;
using sim::explore::Schedule;
using sim::explore::Tally;

/// One run of the program.
struct Trial {
  std::uint64_t seed = 1;
  std::optional<Schedule> schedule;  ///< Without one, the run follows its seed.
  bool serial_streams = false;
  int pes_per_node = 0;  ///< Zero keeps the user's nodes.
  double timeout_seconds = 0;
  std::uint64_t poll_budget = 0;  ///< Zero keeps the user's setting.
  Exchange::Purpose purpose = Exchange::Purpose::test;
};

/// What a run wrote to one stream.
struct Output {
  std::string tail;
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;
};

struct Verdict {
  int status = 0;  ///< As a shell would give it.
  bool timed_out = false;
  double seconds = 0;
  Tally tally;
  std::vector<Finding> findings;  ///< Only of a run that has failed.
  Output out;
  Output errors;

  [[nodiscard]] bool failed() const { return status != 0; }
  [[nodiscard]] bool fails_like(const Verdict& other) const {
    return status == other.status && timed_out == other.timed_out &&
           tally.reported == other.tally.reported;
  }
};

/// A verdict as bytes, for another rank of the same build.
std::string packed(const Verdict& verdict);
Verdict unpacked_verdict(std::string_view bytes);

struct Failure {
  Trial trial;
  Verdict verdict;
};

}  // namespace shmemlab::tools
