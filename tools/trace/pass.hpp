// A trace that a command has opened, and one reading of it.
#pragma once

#include "src/trace/reader.hpp"
#include "tools/common/status_line.hpp"
#include "tools/trace/filter.hpp"

namespace shmemlab::trace::inspect {

/// Its destructor prints the trace's warnings, since salvage may find more damage during reading.
class OpenTrace : public Input {
 public:
  OpenTrace(const std::string& path, const Options& options);
  ~OpenTrace();
  OpenTrace(const OpenTrace&) = delete;
  OpenTrace& operator=(const OpenTrace&) = delete;

  Filter filter;
};

/// The events that pass the trace's filter. It shows its progress.
class Pass {
 public:
  /// `activity` is such as "reading". Without one, it shows nothing.
  Pass(const OpenTrace& trace, std::string_view activity);

  /// Null at the end.
  const Event* next();
  [[nodiscard]] const Catalog& catalog() const { return reader_.catalog(); }
  /// The latest moment of the events read so far, those that the filter dropped included. After
  /// the last event, it is the end of the timeline.
  [[nodiscard]] Moment latest() const { return latest_; }

 private:
  [[nodiscard]] double progress() const;

  Reader reader_;
  Filter filter_;
  std::optional<tools::Meter> meter_;
  std::uint64_t events_read_ = 0;
  bool gave_unfinished_ = false;
  Moment latest_;
};

}  // namespace shmemlab::trace::inspect
