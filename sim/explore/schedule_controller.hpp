// The guide of a run with `--schedule`.
//
// Everything that can happen is the next step of an actor, and the enabled actor with the lowest
// rank takes it. All start at rank zero, so operations land at once and PE 0 runs as far as it can.
// A policy delays a step by raising its actor's rank. Every interleaving is some set of delays, and
// each delay keeps its meaning when others are dropped, which is what lets a schedule shrink.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/explore/explainer.hpp"
#include "sim/explore/policy.hpp"
#include "sim/explore/word_watch.hpp"

namespace shmemlab::sim::explore {

class ScheduleController final : public Guide {
 public:
  /// `exchange` is null unless `shmemlab explore` has started the run.
  ScheduleController(const Schedule& schedule, std::uint64_t seed, Exchange* exchange);

  std::size_t choose(std::size_t count) override;
  Task* next() override;
  void impose(Task& task) override;

  void offer(Task& task) override;
  void withdraw(Task& task) override;
  void launch(PendingOp& op) override;
  void offer(PendingOp& op) override;
  void withdraw(PendingOp& op) override;
  void retire(PendingOp& op) override;
  bool starts_lane(Task& task) override;
  bool follows_closely(const Task& task) override;
  bool keeps_awake(const Task& task, bool reads_memory) override;

  void read(const Process& owner, const void* address) override;
  void write(const Process& owner, const void* address, std::size_t bytes) override;
  void touch(Shared state) override;
  void resume_in(const char* call) override { resumed_in_ = call; }
  void arrive(std::uint64_t barrier, const char* call) override;
  void depart(std::uint64_t barrier) override { step_.departs_from = barrier; }

  [[nodiscard]] Explainer* explainer() const { return explainer_.get(); }

 private:
  /// Its index, or Step::none between steps.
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
  [[nodiscard]] std::uint64_t close_reads() const;

  Tally own_tally_;
  Exchange* exchange_;
  Tally& tally_;
  std::unique_ptr<Policy> policy_;
  std::unique_ptr<Explainer> explainer_;
  std::unique_ptr<WordWatch> words_;
  std::uint64_t patience_;

  std::map<ActorId, Actor> actors_;
  std::map<ActorId, std::uint64_t> counts_;  ///< Of each PE's operations and waves.
  std::map<const void*, Actor*> waves_;
  Actors enabled_;
  std::vector<Actor*> unranked_;
  /// Tasks that have not started, with their creators. A task learns its number after it is ready.
  std::vector<std::pair<Task*, std::uint64_t>> unnamed_;
  Rank last_demoted_rank_ = first_demoted_rank;

  // Of the running step.
  Actor* actor_ = nullptr;
  Task* task_ = nullptr;
  Step step_;
  const char* resumed_in_ = nullptr;
  bool ran_program_ = false;
  bool keeps_turn_ = false;

  std::uint64_t progress_ = 0;  ///< The scheduler's, when a thread last ended a step.
  std::uint64_t steps_without_progress_ = 0;
  bool wakes_pollers_ = false;
  bool was_idle_ = false;
};

}  // namespace shmemlab::sim::explore
