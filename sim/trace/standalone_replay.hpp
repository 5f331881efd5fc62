// `shmemlab replay`: tasks stand in for the threads of a trace, and make their calls.
#pragma once

#include <deque>

#include "sim/engine/happens_before.hpp"
#include "sim/trace/blind_spots.hpp"
#include "sim/trace/endless_polls.hpp"
#include "sim/trace/replay_scheduler.hpp"
#include "src/replay/player.hpp"

namespace shmemlab::sim::tracing {

class StandaloneReplay final : public ReplayScheduler {
 public:
  StandaloneReplay(EmulatedJob& job, const trace::Input& trace);

  /// The `main` of each PE. The job ends in review().
  [[noreturn]] void serve(Task& self);

  std::optional<trace::Result> begin(LiveCall& live, const Call& call,
                                     const trace::Entry& entry) override;
  void end(LiveCall& live, const trace::Result& result) override;
  void review(Scheduler::Outcome outcome) override;

 private:
  using ActorKey = std::array<std::uint64_t, trace::actor_words>;
  using ShortBuffer = std::array<std::byte, 512>;

  /// A task that makes the calls of one of its PE's actors, for as long as that has some.
  struct Worker : ReplayThread {
    Task* task = nullptr;
    std::deque<RecordPointer> records;
    const char* last_call = nullptr;
    ActorKey actor{};
    bool waits_for_work = false;
  };
  struct PeReplayState {
    replay::Player player;
    std::deque<Worker> workers;
    std::vector<Worker*> idle;
    std::map<ActorKey, Worker*> busy;
    std::map<ActorKey, Worker*>::node_type spare_entry;  ///< Saves an allocation for each call.
    /// A trace does not say how a PE's threads synchronise, so all its calls count as being in
    /// order.
    HappensBeforeToken order;
    bool has_device_calls = false;  ///< Since the last kernel was seen to end.
  };

  void on_scheduled(const RecordPointer& record) override;
  void lose_order(const RecordedCall& /*late*/) override { BlindSpots::enter(); }
  void prepare_delivery(const RecordedOperation& operation) override;

  Worker& take_worker(PeReplayState& state);
  [[noreturn]] void work(PeReplayState& state, Worker& worker);
  /// Stands in for the call's private buffers. Throws std::bad_alloc.
  replay::Spares spares_for(RecordedCall& record, ShortBuffer& on_stack);
  void play(PeReplayState& state, Worker& worker, RecordedCall& record);
  /// Puts in the word what the recorded call has found there, unless the replay is at fault.
  void correct(const RecordedOperation& operation, Memory word, std::size_t bytes);
  /// Whether the PE is in a call that cannot end, or has been polling in vain.
  [[nodiscard]] bool is_stuck(int pe) const;
  [[nodiscard]] bool is_deadlocked() const;
  [[nodiscard]] std::string summary() const;

  replay::Layout layout_;
  std::deque<PeReplayState> states_;
  /// The dest of all short non-blocking gets, since nothing reads it after their delivery.
  alignas(max_align_t) ShortBuffer unread_{};
  int serving_ = 0;
  BlindSpots blind_spots_;
  EndlessPolls polls_;
  std::uint64_t events_ = 0;
  std::uint64_t results_ = 0;
  std::uint64_t verified_ = 0;
};

}  // namespace shmemlab::sim::tracing
