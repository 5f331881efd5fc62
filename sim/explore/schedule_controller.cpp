#include "sim/explore/schedule_controller.hpp"

#include <algorithm>

#include "sim/explore/controlled_network.hpp"
#include "sim/hip/streams.hpp"

namespace shmemlab::sim::explore {
namespace {

using Kind = ActorId::Kind;

/// After this many steps at one rank an actor goes behind all others: it may be waiting for them.
constexpr std::uint64_t fair_steps = 256;
/// A thread that makes more accesses than this without progress is sampled, as in a seeded run.
constexpr std::uint64_t least_close_reads = 1024;
/// A lock or a fence reads no value, so a loop of them needs this many turns to count as a wait.
constexpr std::uint64_t least_blind_reads = 64;
/// Waking more watchers than this after each step would cost too much. They then look when nothing
/// else is enabled.
constexpr std::size_t most_watchers = 32;

std::uint64_t bit_of(const Process& process) {
  return std::uint64_t{1} << (process.index() % Footprint::pe_bits);
}

bool is_watching(const Task& task) {
  return task.in_narrow_watchers.is_linked() || task.in_wide_watchers.is_linked();
}

bool serves(const Exchange* exchange, Exchange::Purpose purpose) {
  return exchange != nullptr && exchange->purpose == purpose;
}

}  // namespace

ScheduleController::ScheduleController(const Schedule& schedule, const Options& options,
                                       Exchange* exchange)
    : SchedulingPolicy(true),
      exchange_(exchange),
      tally_(exchange != nullptr ? exchange->tally : own_tally_),
      policy_(serves(exchange, Exchange::Purpose::walk) ? walking_policy(exchange->walk, tally_)
                                                        : policy_for(schedule, options.seed)),
      patience_(schedule.patience) {
  if (serves(exchange, Exchange::Purpose::explain))
    explainer_ = std::make_unique<Explainer>(schedule, *exchange);
  if (serves(exchange, Exchange::Purpose::walk) && exchange->walk.watches_words &&
      options.pes <= WordWatch::most_pes) {
    words_ = std::make_unique<WordWatch>();
  }
}

std::size_t ScheduleController::choose(std::size_t count) {
  if (actor_ == nullptr) return 0;
  const std::size_t value = policy_->choose(*actor_, count);
  if (value != 0) record({{actor_->id, actor_->choices}, value}, 0);
  if (value != 0 && explainer_) explainer_->chose(task_);
  ++actor_->choices;
  tally_.fingerprint = hash_of(tally_.fingerprint, value, count);
  return value;
}

Task* ScheduleController::pick() {
  // Busy tasks may be waiting for one that has not seen its flag, or has not been started.
  constexpr std::uint64_t picks_a_look = 1U << 12U;
  constexpr std::uint64_t picks_a_busy_check = 1U << 18U;
  if (!scheduler_->ready.empty() && ++picks_ % picks_a_look == 0) {
    wake_pollers(SIZE_MAX, [](const Task&) { return true; });
    if (picks_ % picks_a_busy_check == 0) scheduler_->idle_handlers.gpu(IdleState::busy);
  }
  for (;;) {
    if (actor_ != nullptr) end_step();
    rank_new_actors();
    if (enabled_.empty()) {
      was_idle_ = true;
      return nullptr;
    }
    Actor& actor = policy_->select(enabled_);
    begin_step(actor, actor.is_operation() ? nullptr : actor.ready_tasks.front());
    if (task_ != nullptr) return &scheduler_->take_ready(*task_);
    step_.tears = network->deliver_step(*actor.op);
  }
}

void ScheduleController::step(Task& self) {
  if (!scheduler_->frozen()) scheduler_->requeue(self);
}

void ScheduleController::before_store(Task& self) {
  if (!follows_closely(self)) return;
  self.idleness.record_access();
  step(self);
}

SchedulingPolicy::Repeat ScheduleController::on_repeated_read(Task& self, const Sample& sample) {
  // Steps are slow here, and proving that a loop of library calls is endless takes millions.
  constexpr std::uint64_t calls_a_step = 32;
  if (sample.changes_are_news && self.idleness.samples() % calls_a_step != 0 &&
      !follows_closely(self))
    return Repeat::run_on;
  return keeps_awake(self, sample.address != nullptr) ? Repeat::give_way : Repeat::wait;
}

// With every read sampled, a few reads of one value look like a wait. Time must not leap for those.
bool ScheduleController::wants_another_round() const {
  constexpr std::uint64_t reads_of_a_wait = 128;
  return std::ranges::any_of(scheduler_->pollers.polling, [](const Task& task) {
    return task.idleness.samples() < reads_of_a_wait && !task.idleness.waits_for_clock();
  });
}

void ScheduleController::adjust_sampling(Task& self) {
  if (!follows_closely(self)) return;
  self.sampled_reads = 1;
  shmemlab_poll_countdown = 0;
}

void ScheduleController::on_ready(Task& task) {
  if (!task.fiber.started()) {
    task.actor = nullptr;
    unnamed_.emplace_back(&task, running_step());
    return;
  }
  task.actor->ready_tasks.push_back(&task);
  enable(*task.actor);
  // Another change could have woken it as well, unless it watches just one word.
  const bool has_one_cause =
      !wakes_pollers_ && task.watch_end - task.watch_begin <= Watchers::narrow_bytes;
  if (task.actor->was_watching && !has_one_cause) task.actor->enabler = Step::none;
}

void ScheduleController::on_unready(Task& task) {
  if (task.actor == nullptr) {
    std::erase_if(unnamed_, [&](const auto& entry) { return entry.first == &task; });
    return;
  }
  auto& tasks = task.actor->ready_tasks;
  tasks.erase(std::ranges::find(tasks, &task));
  if (tasks.empty()) disable(*task.actor);
}

void ScheduleController::add(PendingOp& op, const Process& origin) {
  op.actor = &next_of(Kind::operation, origin);
  op.actor->op = &op;
  ++tally_.operations;
}

void ScheduleController::offer(PendingOp& op) {
  op.actor->deliverable = true;
  enable(*op.actor);
}

void ScheduleController::withdraw(PendingOp& op) {
  op.actor->deliverable = false;
  disable(*op.actor);
}

void ScheduleController::retire(PendingOp& op) {
  Actor& actor = *op.actor;
  actor.op = nullptr;
  if (actor.queued) std::erase(unranked_, &actor);
  actor.queued = false;
  if (&actor != actor_) actors_.erase(actor.id);
}

void ScheduleController::before_wave(Task& self) {
  self.actor = &next_of(Kind::wave, *self.process);
  self.idleness.reset();
  step(self);
}

std::uint64_t ScheduleController::close_reads() const {
  return std::max(least_close_reads, patience_);
}

bool ScheduleController::follows_closely(const Task& task) {
  const bool follows = task.idleness.samples() < close_reads();
  if (!follows) tally_.skipped_steps = true;
  return follows;
}

bool ScheduleController::keeps_awake(const Task& task, bool reads_memory) {
  constexpr std::uint64_t patient_waits = 8;
  const std::uint64_t reads = task.idleness.samples();
  if (!reads_memory && reads < least_blind_reads) return true;
  if (reads < patience_ && !enabled_.empty() &&
      ++task.actor->patient_reads < patient_waits * patience_) {
    return true;
  }
  tally_.saw_polling = true;
  return false;
}

void ScheduleController::on(const events::PeMemoryRead& read) {
  step_.footprint.reads |= bit_of(read.owner);
  if (words_) words_->note(read.owner, read.address, false);
}

void ScheduleController::on(const events::PeMemoryWritten& written) {
  step_.footprint.writes |= bit_of(written.owner);
  if (words_) words_->note(written.owner, written.address, true);
  // Whole pages may be zeroed by a system call.
  if (words_ && written.bytes >= page_size()) words_->give_up();
}

void ScheduleController::on(const events::CollectiveJoined& /*joined*/) {
  step_.footprint.writes |= Footprint::collectives;
}

// What the other task does is still a part of this step.
void ScheduleController::on(const events::YieldedToTask& /*yielded*/) {
  step_.footprint.writes |= Footprint::everything;
  if (words_) words_->give_up();
}

void ScheduleController::on(const events::BarrierJoined& joined) {
  step_.arrives_at = joined.barrier;
  if (joined.call != nullptr && joined.call == resumed_in_) ran_program_ = false;
}

std::uint64_t ScheduleController::running_step() const {
  return actor_ != nullptr ? tally_.steps - 1 : Step::none;
}

Actor& ScheduleController::actor_named(ActorId id) {
  const auto [entry, is_new] = actors_.try_emplace(id);
  entry->second.id = id;
  if (is_new && id.kind == Kind::stream && id.number > 1) tally_.has_rival_streams = true;
  return entry->second;
}

Actor& ScheduleController::next_of(Kind kind, const Process& process) {
  ActorId id{kind, static_cast<std::uint32_t>(process.rank)};
  id.number = counts_[id]++;
  Actor& actor = actor_named(id);
  actor.creator = tally_.steps - 1;
  return actor;
}

void ScheduleController::enable(Actor& actor) {
  if (actor.is_linked() || actor.queued) return;
  actor.enabler = running_step();
  actor.queued = true;
  unranked_.push_back(&actor);
}

void ScheduleController::disable(Actor& actor) {
  if (actor.is_linked()) enabled_.erase(enabled_.iterator_to(actor));
}

void ScheduleController::rank_new_actors() {
  for (const auto& [task, creator] : unnamed_) {
    const bool is_stream = hip::is_stream(*task);
    Actor& actor = actor_named({is_stream ? Kind::stream : Kind::thread,
                                static_cast<std::uint32_t>(task->process->rank),
                                is_stream ? hip::stream_id(*task) : task->number});
    task->actor = &actor;
    if (!actor.is_enabled()) actor.creator = creator;
    actor.ready_tasks.push_back(task);
    enable(actor);
  }
  unnamed_.clear();
  for (Actor* actor : unranked_) {
    actor->queued = false;
    if (!actor->is_enabled()) continue;
    if (!std::exchange(actor->ranked, true)) rank(*actor);
    enabled_.insert(*actor);
  }
  unranked_.clear();
}

void ScheduleController::rank(Actor& actor) {
  if (const Rank rank = policy_->rank_for(actor)) {
    actor.rank = rank;
    actor.steps_at_rank = 0;
    record({actor.next_step()}, rank);
    if (explainer_) explainer_->delayed(actor);
  } else if (actor.steps_at_rank >= (actor.demoted ? fair_steps : fair_steps + patience_)) {
    actor.rank = ++last_demoted_rank_;
    actor.steps_at_rank = 0;
    actor.demoted = true;
    auto& tasks = actor.ready_tasks;
    if (tasks.size() > 1) std::rotate(tasks.begin(), tasks.begin() + 1, tasks.end());
  }
}

void ScheduleController::record(const Deviation& deviation, Rank rank) {
  if (serves(exchange_, Exchange::Purpose::record))
    exchange_->deviations.push_back({deviation, rank});
}

void ScheduleController::begin_step(Actor& actor, Task* task) {
  disable(actor);
  actor_ = &actor;
  task_ = task;
  step_ = {.moment = actor.next_step(),
           .creator = std::exchange(actor.creator, Step::none),
           .enabler = std::exchange(actor.enabler, Step::none),
           .after_idle = std::exchange(was_idle_, false)};
  resumed_in_ = nullptr;
  ran_program_ = true;
  actor.ranked = false;
  ++actor.steps_at_rank;
  ++tally_.steps;
  tally_.most_steps = std::max(tally_.most_steps, ++actor.steps);
  tally_.fingerprint = hash_of(tally_.fingerprint, actor.id.kind, actor.id.pe, actor.id.number);
  policy_->begin(step_);
  if (words_) words_->begin_step();
  if (explainer_) explainer_->begin(actor, task);
}

void ScheduleController::end_step() {
  Actor& actor = *actor_;
  if (actor.is_enabled()) enable(actor);
  if (task_ == nullptr || end_turn(actor, *task_)) wake_watchers();
  if (words_) step_.footprint = words_->end_step(step_.footprint);
  policy_->end(step_);
  if (explainer_) explainer_->end(actor, task_, step_);
  if (actor.is_operation() && actor.op == nullptr) actors_.erase(actor.id);
  actor_ = nullptr;
  task_ = nullptr;
}

// Returns whether the step may have stored something that another thread waits for.
bool ScheduleController::end_turn(Actor& actor, const Task& task) {
  // The program's own loads and stores are unseen, so they may be anywhere within its reach.
  if (ran_program_) on(events::PeMemoryWritten{*task.process});
  if (ran_program_ && task.process->holds_pointers) step_.footprint.writes |= Footprint::all_pes;
  actor.last_footprint = step_.footprint;
  const bool only_looked =
      std::exchange(actor.was_watching, is_watching(task)) && is_watching(task);
  if (std::exchange(progress_, scheduler_->progress()) != scheduler_->progress()) {
    steps_without_progress_ = 0;
    return true;
  }
  return ++steps_without_progress_ < close_reads() && !only_looked;
}

bool ScheduleController::wake_pollers(std::size_t most,
                                      FunctionRef<bool(const Task&)> is_concerned) {
  Pollers& pollers = scheduler_->pollers;
  const std::array queues{&pollers.round, &pollers.watching, &pollers.polling};
  std::size_t count = 0;
  for (const Pollers::Queue* queue : queues) {
    for (auto task = queue->begin(); task != queue->end(); ++task) {
      if (++count > most) return false;
    }
  }
  for (Pollers::Queue* queue : queues) {
    for (auto next = queue->begin(); next != queue->end();) {
      if (Task& task = *next++; is_concerned(task)) scheduler_->wake(task);
    }
  }
  return true;
}

void ScheduleController::wake_watchers() {
  const auto may_see_change = [&](const Task& task) {
    const Footprint& seen = task.actor->last_footprint;
    return &task != task_ && ((seen.reads | seen.writes) & step_.footprint.writes) != 0;
  };
  wakes_pollers_ = true;
  if (!wake_pollers(most_watchers, may_see_change)) tally_.skipped_steps = true;
  wakes_pollers_ = false;
}

}  // namespace shmemlab::sim::explore
