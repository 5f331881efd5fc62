// The scheduling policy of a run with `--schedule`.
//
// Everything that can happen is the next step of an actor, and the enabled actor with the lowest
// rank takes it. All start at rank zero, so operations are delivered at once and PE 0 runs as far
// as it can. A policy delays a step by raising its actor's rank. Every interleaving is some set of
// delays, and each delay keeps its meaning when others are dropped, which is what lets a schedule
// shrink.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/explore/explainer.hpp"
#include "sim/explore/policy.hpp"
#include "sim/explore/word_watch.hpp"

namespace shmemlab::sim::explore {

class ControlledNetwork;

class ScheduleController final : public SchedulingPolicy, public Chooser::Controller {
 public:
  /// `exchange` is null unless `shmemlab explore` has started the run.
  ScheduleController(const Schedule& schedule, const Options& options, Exchange* exchange);

  std::size_t choose(std::size_t count) override;

  /// Ends the running step, and delivers operations until it is a ready task's turn.
  Task* pick() override;
  void step(Task& self) override;
  void yield(Task& self) override { step(self); }
  /// Each of so many switches would count as a choice, so there is none.
  void preempt(Task& /*self*/) override {}
  void before_store(Task& self) override;
  void before_wave(Task& self) override;
  Repeat on_repeated_read(Task& self, const Sample& sample) override;
  [[nodiscard]] bool wants_another_round() const override;
  void on_ready(Task& task) override;
  void on_unready(Task& task) override;
  void on_turn(Task& poller) override { begin_step(*poller.actor, &poller); }
  void adjust_sampling(Task& self) override;

  // The stages of an operation, from the network.
  void add(PendingOp& op, const Process& origin);
  void offer(PendingOp& op);
  void withdraw(PendingOp& op);
  void retire(PendingOp& op);

  // What the running step touches, which tells an exhaustive search what it conflicts with.
  void on(const events::PeMemoryRead& read);
  void on(const events::PeMemoryWritten& written);
  void on(const events::CollectiveJoined& joined);
  void on(const events::YieldedToTask& yielded);
  void on(const events::BarrierJoined& joined);
  void on(const events::BarrierLeft& left) { step_.departs_from = left.barrier; }
  /// The step begins inside this call, so none of the program's code has run in it yet.
  void resume_in(const char* call) { resumed_in_ = call; }

  [[nodiscard]] Explainer* explainer() const { return explainer_.get(); }

  ControlledNetwork* network = nullptr;

 private:
  /// The index of the running step, or Step::none between steps.
  [[nodiscard]] std::uint64_t running_step() const;
  Actor& actor_named(ActorId id);
  Actor& next_of(ActorId::Kind kind, const Process& process);
  void enable(Actor& actor);
  void disable(Actor& actor);
  void rank_new_actors();
  void rank(Actor& actor);
  void record(const Deviation& deviation, Rank rank);
  void begin_step(Actor& actor, Task* task);
  void end_step();
  bool end_turn(Actor& actor, const Task& task);
  void wake_watchers();
  /// Returns false, and wakes none, if the job has more than `most` pollers.
  bool wake_pollers(std::size_t most, FunctionRef<bool(const Task&)> is_concerned);
  /// Whether each of the task's volatile and atomic accesses still ends a step.
  bool follows_closely(const Task& task);
  /// Whether a task that reads the same value again is not yet taken to be waiting.
  bool keeps_awake(const Task& task, bool reads_memory);
  [[nodiscard]] std::uint64_t close_reads() const;

  Tally own_tally_;
  Exchange* exchange_;
  Tally& tally_;
  std::unique_ptr<Policy> policy_;
  std::unique_ptr<Explainer> explainer_;
  std::unique_ptr<WordWatch> words_;
  std::uint64_t patience_;
  std::uint64_t picks_ = 0;

  std::map<ActorId, Actor> actors_;
  std::map<ActorId, std::uint64_t> counts_;  ///< How many operations and waves each PE has had.
  Actors enabled_;
  std::vector<Actor*> unranked_;
  /// Tasks that have not started, with their creators. A task learns its number after it is ready.
  std::vector<std::pair<Task*, std::uint64_t>> unnamed_;
  Rank last_demoted_rank_ = first_demoted_rank;

  // The state of the running step.
  Actor* actor_ = nullptr;
  Task* task_ = nullptr;
  Step step_;
  const char* resumed_in_ = nullptr;
  bool ran_program_ = false;

  std::uint64_t progress_ = 0;  ///< Scheduler::progress() when a thread last ended a step.
  std::uint64_t steps_without_progress_ = 0;
  bool wakes_pollers_ = false;
  bool was_idle_ = false;
};

}  // namespace shmemlab::sim::explore
