#pragma once

#include "sim/machine/replay_control.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/recording.hpp"
#include "src/trace/event.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::sim::tracing {

enum class CallId : std::uint32_t { none };

/// A call of this run, until it has ended and its operation has been delivered.
struct LiveCall {
  trace::Request request;
  trace::Actor actor;
  World* world = nullptr;  ///< Null in an init.
  WorldPe me{};
  Task* task = nullptr;
  CallId outer = CallId::none;  ///< The task's call that this one is part of.
  bool ended = false;
  bool in_flight = false;

  std::uint64_t recorded_as = 0;  ///< What the recorder knows it by.
  bool from_trace = false;        ///< A replay will find what it has read; see KnownWords.
  /// A Replayer's own notes on it.
  std::shared_ptr<void> replay_state;

  /// The place that it reads or writes: on its peer, or else on its own PE.
  [[nodiscard]] Remote target() const {
    const bool is_one_sided = request.kind <= trace::Kind::atomic;
    return {is_one_sided ? WorldPe{static_cast<int>(request.peer)} : me,
            symmetric_of(request.kind == trace::Kind::get ? request.source : request.dest)};
  }
};

/// Makes a run follow a trace.
class Replayer : public ReplayControl {
 public:
  /// It may make the running task wait. A result is one that the call must return.
  virtual std::optional<trace::Result> begin(LiveCall& live, const Call& call,
                                             const trace::Entry& entry) = 0;
  virtual void end(LiveCall& live, const trace::Result& result) = 0;
  virtual void review(Scheduler::Outcome outcome) = 0;
};

/// Null unless the run replays a trace. It is never destroyed.
inline constinit Replayer* replayer = nullptr;

/// The running task's present call. Null if it has none.
LiveCall* present_call();
/// As present_call(), but also null if the task's operation is a part of a lock or a collective.
LiveCall* direct_call();

/// The variable that holds a place in a static segment.
trace::Variable variable_holding(Symmetric at);

}  // namespace shmemlab::sim::tracing
