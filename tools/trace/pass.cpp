#include "tools/trace/pass.hpp"
#include <algorithm>

#include <fmt/core.h>

#include "tools/common/sink.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {

OpenTrace::OpenTrace(const std::string& path, const Options& options)
    : Input(path, options.salvage ? Salvage::yes : Salvage::no),
      filter(options.filter, description().pes) {}

OpenTrace::~OpenTrace() {
  for (const Finding& warning : warnings())
    std::fputs(printable_lines(text_of(warning)).c_str(), stderr);
}

Pass::Pass(const OpenTrace& trace, std::string_view activity)
    : reader_(trace), filter_(trace.filter) {
  if (!activity.empty()) meter_.emplace(fmt::format("{} '{}'", activity, printable(trace.path())));
}

double Pass::progress() const {
  if (gave_unfinished_) return reader_.progress();
  return std::max(reader_.progress(),
                  static_cast<double>(events_read_) / static_cast<double>(filter_.last_number()));
}

const Event* Pass::next() {
  constexpr std::uint64_t events_per_check = 4096;
  // A call that never ends lasts as long as the run, so all of that must be read.
  while (events_read_ < filter_.last_number() || gave_unfinished_) {
    const Event* event = reader_.next();
    if (event == nullptr) break;
    if (++events_read_ % events_per_check == 0) {
      tools::StagingFolder::throw_if_interrupted();
      if (meter_ && meter_->is_due()) meter_->show(progress());
    }
    const Moment& end = event->ended ? *event->ended : event->begun;
    if (end.order > latest_.order) latest_ = end;
    if (event->delivered && event->delivered->order > latest_.order) latest_ = *event->delivered;
    if (!filter_.passes(reader_.catalog(), *event)) continue;
    gave_unfinished_ = gave_unfinished_ || !event->ended;
    return event;
  }
  meter_.reset();
  return nullptr;
}

}  // namespace shmemlab::trace::inspect
