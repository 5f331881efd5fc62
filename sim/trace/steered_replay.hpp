// Steers a program along a trace: from a real backend, another release, or another build.
#pragma once

#include "sim/trace/comparison.hpp"
#include "sim/trace/replay_scheduler.hpp"
#include "sim/trace/thread_names.hpp"

namespace shmemlab::sim::tracing {

class SteeredReplay final : public ReplayScheduler {
 public:
  SteeredReplay(EmulatedJob& job, const trace::Input& trace);

  std::optional<trace::Result> begin(LiveCall& live, const Call& call,
                                     const trace::Entry& entry) override;
  void end(LiveCall& live, const trace::Result& result) override;
  void review(Scheduler::Outcome outcome) override;

 private:
  /// A call of the program's that has not been matched with a record yet.
  struct Arrival {
    trace::Event own;
    Task* task = nullptr;
    RecordPointer record;
  };
  /// The calls of one actor. Kernels that run side by side share their actors, as do streams.
  struct Track {
    std::deque<RecordPointer> records;
    std::vector<Arrival*> arrivals;
  };
  using TrackKey = std::array<std::uint64_t, trace::actor_words>;

  void introduce(const RecordPointer& record) override;
  bool find_task_for(const RecordPointer& record) override;
  void lose_order(const RecordedCall& late) override;
  void finish() override;

  static TrackKey key_of(trace::Actor actor);
  void pair_up(std::map<TrackKey, Track>::iterator track);
  void wait_for_record(Arrival& arrival, const Call& call);
  bool match_thread(const RecordedCall& record);
  /// Reports the first record that no call has taken, or else a call that has no record.
  void report_leftover();

  Comparison comparison_;
  ThreadNames threads_;
  std::map<TrackKey, Track> tracks_;
  std::vector<Arrival*> unmatched_;  ///< Threads not yet matched with a recorded thread.
  std::size_t records_waiting_ = 0;
  std::uint64_t first_out_of_order_ = 0;
  bool started_ = false;
  bool ends_in_exit_ = false;  ///< A global exit has cut the other PEs short.
};

}  // namespace shmemlab::sim::tracing
