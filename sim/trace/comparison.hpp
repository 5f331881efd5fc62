// Compares a program's calls with those of a trace, and stops the run where they part.
#pragma once

#include "sim/machine/emulated_job.hpp"
#include "sim/trace/live_call.hpp"
#include "src/trace/reader.hpp"
#include "src/trace/recorder.hpp"

namespace shmemlab::sim::tracing {

class Comparison {
 public:
  Comparison(EmulatedJob& job, const trace::Input& input, const trace::Catalog& recorded);

  /// A call of the program's, as an event. end() must see each of them.
  trace::Event begin(const LiveCall& live, const Call& call, const trace::Entry& entry);
  void end(trace::Event& own, const trace::Result& result);

  /// Whether they are the same call, whoever makes it and whatever data it moves.
  [[nodiscard]] bool matches(const trace::Event& own, const trace::Event& recorded) const;
  // These may stop the run.
  void check_sent(const trace::Event& own, const trace::Event& recorded);
  void check_results(const trace::Event& own, const trace::Event& recorded);
  void stop_if_asked(const trace::Event& recorded);

  /// Stops the run where it differs from the trace. Either event may be null. It returns only if no
  /// task is running.
  void depart(const trace::Event* own, const trace::Event* recorded);
  /// Ends the job if one of the above has stopped it.
  void report_stop() const;
  [[nodiscard]] bool has_stopped() const { return last_report_.has_value(); }

 private:
  [[nodiscard]] std::string contrast(const trace::Event* own, const trace::Event* recorded) const;
  void differ_in_data(const trace::Event& own, const trace::Event& recorded);
  void stop(Finding finding, int status);

  EmulatedJob& job_;
  const trace::Input& input_;
  const trace::Catalog& recorded_;
  trace::Catalog own_;
  trace::KnownVariables variables_;
  std::map<std::pair<const char*, const void*>, std::uint32_t> sites_;
  bool same_program_;
  bool same_arguments_;
  bool warned_ = false;
  std::uint64_t stop_at_;
  std::optional<Finding> last_report_;
  int status_ = 0;
};

}  // namespace shmemlab::sim::tracing
