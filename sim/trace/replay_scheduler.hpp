// Makes the calls of a run take effect in the order of a trace, and with its results.
//
// It follows the ReplayOrder one step at a time. A call waits for its step, and the next step waits
// for the call's end, or only for its start if that end depends on other calls. An operation that
// is sent is held until the step that delivers it. When nothing can go on because a call is late,
// its step is passed over.
//
// The times of a real trace leave the order of overlapping calls open. So if memory does not hold
// what a read has found, the overlapping writes go first; and if that does not help, and the clocks
// may be wrong, the read waits for a later write. In the end it is given its recorded result.
#pragma once

#include <map>
#include <unordered_map>

#include "sim/machine/emulated_job.hpp"
#include "sim/trace/replay_order.hpp"

namespace shmemlab::sim::tracing {

class ReplayScheduler : public Replayer {
 public:
  bool holds(backend::Endpoint& endpoint, FunctionRef<void(Transfer&)> describe) final;
  void complete(const backend::Endpoint& endpoint) final;
  std::optional<Triplet> recorded_node() final;

 protected:
  ReplayScheduler(EmulatedJob& job, const trace::Input& input, ReplayOrder::Callers callers);

  /// Follows the steps up to one that needs a task to run.
  void advance();
  /// For the task that makes the call. Returns when the call may go on, and whether memory then
  /// holds what the recorded call has found there.
  bool await_step(const RecordPointer& record, LiveCall& live, const Call& call);
  /// The call has ended.
  void conclude(RecordedCall& record);

  static RecordPointer record_of(const LiveCall& live) {
    return std::static_pointer_cast<RecordedCall>(live.replay_state);
  }
  static trace::Result recorded_result(const RecordedCall& record) {
    return {record.event.outcome, record.event.results};
  }
  [[nodiscard]] const trace::Catalog& catalog() const { return replay_order.reader().catalog(); }
  [[nodiscard]] bool is_finished() const { return finished_; }

  virtual void introduce(const RecordPointer& /*record*/) {}
  /// The record's first step has come.
  virtual void on_scheduled(const RecordPointer& /*record*/) {}
  /// No task makes the call that is due, and none can run. Returns whether one does now.
  virtual bool find_task_for(const RecordPointer& /*record*/) { return false; }
  /// The run has left the recorded order.
  virtual void lose_order(const RecordedCall& /*late*/) {}
  virtual void prepare_delivery(const RecordedOperation& /*operation*/) {}
  virtual void finish() {}

  EmulatedJob& job;
  const trace::Input& input;
  ReplayOrder replay_order;

 private:
  /// A PE, a word there, and what a fetch has found in it.
  using FoundWord = std::tuple<std::int64_t, trace::Place, std::uint64_t>;
  /// In the order in which they were sent. The steps that deliver them own them.
  using HeldOperations = boost::intrusive::list<
      RecordedOperation,
      boost::intrusive::member_hook<RecordedOperation, ListHook, &RecordedOperation::in_endpoint>,
      boost::intrusive::constant_time_size<false>>;
  /// A read that waits for a later write, in case the clocks were wrong.
  struct DeferredRead {
    RecordPointer read;
    std::int64_t deadline = 0;
  };

  /// The scheduler's idle handler. Returns whether it has made something happen.
  bool move_on(IdleState idle_state);
  void add_record(const RecordPointer& record);
  void close_fetch(const RecordPointer& record);
  void follow(const ReplayStep& step);
  void schedule_call(const RecordPointer& record);
  void release(const RecordedCall& record);
  void deliver(RecordedOperation& operation);
  bool deliver_writes_for(const RecordedCall& read);
  [[nodiscard]] RecordPointer fetch_before(const RecordedCall& read) const;
  /// Makes a read wait for the write that it has seen. Returns false if no such write can come.
  bool defer(const RecordPointer& read);
  bool resume_deferred_read(std::int64_t time);

  ReplayOrder::Callers callers_;
  bool emulated_;
  bool clocks_differ_;
  RecordPointer current_;  ///< The call that the next step waits for.
  bool awaits_end_ = false;
  /// A call that depends on no other runs alone, even if its step was passed over.
  const RecordedCall* active_ = nullptr;
  std::vector<Task*> waiting_for_active_;  ///< They are due, and wait for `active_` to end.
  trace::Moment now_;
  std::optional<ReplayStep> next_;
  std::vector<RecordPointer> urgent_;   ///< A stack of calls that go before the next step.
  std::vector<RecordPointer> stalled_;  ///< Reads that look again when nothing else can run.
  std::vector<DeferredRead> deferred_reads_;
  std::unordered_map<const backend::Endpoint*, HeldOperations> held_;
  std::uint64_t latest_held_ = 0;  ///< The highest number of an event that has been held.
  std::multimap<std::uint64_t, Task*> completers_;  ///< By the event whose delivery they await.
  /// The fetching atomics that write, until their steps.
  std::multimap<FoundWord, RecordPointer> open_fetches_;
  bool has_passed_over_ = false;
  // These count since the last step.
  int idle_rounds_ = 0;
  int busy_checks_ = 0;
  bool advancing_ = false;
  bool finished_ = false;
};

/// The word that a call of one word reads or changes; or that element of a wait or a test.
Memory word_of(const LiveCall& live, std::size_t index = 0);
/// Whether the trace has the one word that the call has found.
bool has_found_word(const trace::Event& event);
/// Whether it is an atomic that has changed its word.
bool has_changed_word(const trace::Event& event);

}  // namespace shmemlab::sim::tracing
