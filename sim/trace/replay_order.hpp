// Reads a trace as a list of steps: when each call may go ahead, and when its operation is
// delivered.
//
// The emulator's traces say when each operation took effect. In a real one, a write is sent at its
// beginning and delivered at its end, and a read takes effect at its end: so each read comes after
// every write that it can have seen.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sim/engine/event_queue.hpp"
#include "sim/network/transfer.hpp"
#include "sim/trace/live_call.hpp"
#include "src/trace/reader.hpp"

namespace shmemlab::sim::tracing {

/// What a one-sided call leaves in flight. Millions may be pending, so it outlives the call's
/// record, which is several times as large.
struct RecordedOperation {
  explicit RecordedOperation(const trace::Event& recorded);

  Transfer transfer;  ///< It is done unless the operation has been sent, and awaits its step.
  ListHook in_endpoint;
  std::uint64_t number;  ///< Of its event.
  std::uint64_t found;   ///< The old value of its atomic or its signal, if it `has_found`.
  bool has_found;
  bool from_trace;  ///< Only traced calls have written that value.
  bool may_deliver = false;
  std::unique_ptr<std::vector<std::byte>> spares;  ///< Taken over from a non-blocking call.
  std::unique_ptr<trace::Event> event;  ///< Only for a real trace, where a read may need it early.
};

using OperationPointer = std::shared_ptr<RecordedOperation>;

/// A recorded call, and how far the replay has come with it.
struct RecordedCall {
  RecordedCall() = default;
  explicit RecordedCall(trace::Event&& recorded) : event(std::move(recorded)) {}

  trace::Event event;
  /// The call's end depends on other calls, so the replay goes on without waiting for it.
  bool depends_on_others = false;
  bool reads = false;  ///< It returns something that it finds in memory.

  bool scheduled = false;
  bool due = false;  ///< Its task may go on.
  bool stalled = false;
  bool given_up = false;  ///< Memory will never hold what the recorded call found.
  bool entered = false;   ///< Its task has returned from ReplayScheduler::await_step().
  bool over = false;
  Task* task = nullptr;  ///< Null until the call is being made.
  LiveCall* live = nullptr;

  OperationPointer operation;  ///< Null unless its operation has a step of its own.

  std::unique_ptr<trace::Event> own;  ///< The program's call, if there is a program.
  std::vector<std::byte> spares;      ///< Without a program: the call's private buffers.
};

using RecordPointer = std::shared_ptr<RecordedCall>;

struct ReplayStep {
  enum class What : std::uint8_t { act, deliver, end };

  trace::Moment when;
  What what = What::act;
  std::uint64_t number = 0;       ///< The number of the record's event.
  std::shared_ptr<void> subject;  ///< A RecordedOperation to deliver, or else a RecordedCall.

  [[nodiscard]] RecordPointer record() const {
    return std::static_pointer_cast<RecordedCall>(subject);
  }
  [[nodiscard]] RecordedOperation& operation() const {
    return *static_cast<RecordedOperation*>(subject.get());
  }

  bool operator<(const ReplayStep& other) const {
    if (when.order != other.when.order) return when.order < other.when.order;
    return what != other.what ? what < other.what : number < other.number;
  }
};

class ReplayOrder {
 public:
  enum class Callers : bool { program, replay_threads };

  /// `introduce` is given each record before its first step, in the order in which the calls began.
  ReplayOrder(const trace::Input& input, Callers callers, Delivery delivery,
              std::function<void(const RecordPointer&)> introduce);

  /// None at the end.
  std::optional<ReplayStep> next();
  [[nodiscard]] const trace::Reader& reader() const { return reader_; }
  /// Whether a program's calls of this kind go unsteered: no other PE can see them.
  static bool is_local(trace::Kind kind);

 private:
  void read();
  void add_step(ReplayStep&& step);
  /// Moves steps from `later_` to `steps_`, until the first of those that may be due is there.
  void bring_forward();
  [[nodiscard]] trace::Moment moment_to_act(const RecordedCall& record) const;

  trace::Reader reader_;
  Callers callers_;
  bool emulated_;
  bool eager_;
  std::function<void(const RecordPointer&)> introduce_;
  EventQueue<ReplayStep> steps_;
  /// Most calls act as they begin, which is before most of `steps_`. Those queue up here instead.
  EventQueue<ReplayStep> beginnings_;
  /// Millions of operations may be pending, and a heap of them all would miss the cache at each
  /// level. So distant steps wait unsorted, by the stretch of the trace in which they fall.
  std::map<std::uint64_t, std::vector<ReplayStep>> later_;
  std::uint64_t read_up_to_ = 0;
  /// A real PE records its init only when all have joined, so those are looked for first.
  int missing_inits_;
  bool all_read_ = false;
};

}  // namespace shmemlab::sim::tracing
