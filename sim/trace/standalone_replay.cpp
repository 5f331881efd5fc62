#include "sim/trace/standalone_replay.hpp"

#include <cstring>

#include "sim/hooks/polling.hpp"
#include "sim/observe/checking.hpp"
#include "sim/report/ending.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/task_states.hpp"
#include "sim/system/memory_use.hpp"
#include "sim/trace/reading.hpp"
#include "sim/transport/kernel_end.hpp"
#include "src/core/context.hpp"
#include "src/replay/payload.hpp"
#include "src/trace/words.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Event;
using trace::Kind;

void overwrite(Memory word, std::uint64_t bits, std::size_t bytes) {
  std::memcpy(word.resident(), &bits, bytes);
  word.changed(bytes);
}

/// An operation's event is gone by the time of its delivery, so this reads it again.
std::string describe_event(const trace::Input& input, std::uint64_t number) {
  trace::Reader reader(input);
  while (const Event* event = next_event(reader)) {
    if (event->number == number) return describe(reader.catalog(), *event);
  }
  return {};
}

}  // namespace

StandaloneReplay::StandaloneReplay(EmulatedJob& its_job, const trace::Input& trace)
    : ReplayScheduler(its_job, trace, ReplayOrder::Callers::replay_threads),
      blind_spots_(trace.notes(), catalog()),
      polls_(trace.description().pes) {
  for (int pe = 0; pe < trace.description().pes; ++pe)
    states_.push_back({{catalog(), layout_, replay::Player::Payloads::recorded}});
  // The catalog starts with all of the trace's variables.
  std::vector<Image::Extra> variables;
  for (std::size_t object = 1; object < catalog().objects.size(); ++object)
    variables.push_back({catalog().objects[object].name.c_str(), catalog().objects[object].bytes});
  const auto first = static_cast<std::uint32_t>(job.image.add_variables(variables));
  for (std::uint32_t index = 0; index < variables.size(); ++index)
    layout_.put(index + 1, {Segment{first + index}}, variables[index].bytes);
}

void StandaloneReplay::serve(Task& self) {
  PeReplayState& state = states_[self.process->index()];
  Worker& worker = state.workers.emplace_back();
  worker.task = &self;
  self.replay_thread = &worker;
  state.idle.push_back(&worker);
  if (++serving_ == input.description().pes) advance();
  work(state, worker);
}

StandaloneReplay::Worker& StandaloneReplay::take_worker(PeReplayState& state) try {
  if (!state.idle.empty()) {
    Worker& worker = *state.idle.back();
    state.idle.pop_back();
    return worker;
  }
  Task& first = *state.workers.front().task;
  if (state.workers.size() == 1) {
    // While the first worker was alone, it released nothing into `order`. The second must happen
    // after it.
    const OutsideEmulation restore_afterwards;
    running_task = &first;
    state.order.release();
  }
  Worker& worker = state.workers.emplace_back();
  worker.task = &job.scheduler.spawn_light(first, [&] { work(state, worker); });
  worker.task->replay_thread = &worker;
  first.process->tasks.push_back(*worker.task);
  publish(events::ThreadStarted{*worker.task, {}, [] { return std::string(); }});
  return worker;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

void StandaloneReplay::on_scheduled(const RecordPointer& record) {
  PeReplayState& state = states_[static_cast<std::size_t>(record->event.actor.pe)];
  const ActorKey actor = words_of(record->event.actor);
  if (state.spare_entry && !state.busy.contains(actor)) {
    state.spare_entry.key() = actor;
    state.spare_entry.mapped() = nullptr;
    state.busy.insert(std::move(state.spare_entry));
  }
  Worker*& worker = state.busy[actor];
  if (worker == nullptr) (worker = &take_worker(state))->actor = actor;
  worker->records.push_back(record);
  if (!std::exchange(worker->waits_for_work, false)) return;
  job.scheduler.wake(*worker->task);
  job.scheduler.prefer(worker->task);
}

void StandaloneReplay::work(PeReplayState& state, Worker& worker) {
  // A report names an idle worker only if it has been polling.
  const auto what = [&] {
    const std::optional<trace::Place> polled = polls_.polled_by(worker.actor_in_trace.pe);
    return polled ? fmt::format("polling `{}`, which does not change", name_of(catalog(), *polled))
                  : "";
  };
  for (;;) {
    while (worker.records.empty()) {
      worker.waits_for_work = true;
      job.scheduler.block({worker.last_call, what});
    }
    const RecordPointer record = worker.records.front();
    play(state, worker, *record);
    worker.records.pop_front();
    if (worker.records.empty()) {
      state.spare_entry = state.busy.extract(worker.actor);
      state.idle.push_back(&worker);
    }
    conclude(*record);
  }
}

replay::Spares StandaloneReplay::spares_for(RecordedCall& record, ShortBuffer& on_stack) {
  const Event& event = record.event;
  const std::size_t bytes = align_up(replay::spare_bytes(catalog(), event), alignof(max_align_t));
  if (bytes == 0) return {};
  const bool is_transfer = event.kind() == Kind::put || event.kind() == Kind::get;
  if (is_transfer && bytes <= on_stack.size() && !event.has(trace::Flags::nbi)) {
    std::memset(on_stack.data(), 0, bytes);
    return {on_stack.data(), on_stack.data()};
  }
  if (event.kind() == Kind::get && bytes <= unread_.size()) return {unread_.data()};
  if (bytes > gib && bytes > spare_memory() / 4) throw std::bad_alloc();
  record.spares.resize(event.is_collective() ? 2 * bytes : bytes);
  std::byte* own = record.spares.data();
  return {own, event.is_collective() ? own + bytes : own};
}

void StandaloneReplay::play(PeReplayState& state, Worker& worker, RecordedCall& record) try {
  const Event& event = record.event;
  const Call call = replay::call_of(catalog(), event);
  worker.site = call.site;
  worker.last_call = call.name;
  worker.actor_in_trace = event.actor;
  record.task = worker.task;
  ++events_;
  alignas(max_align_t) ShortBuffer on_stack;
  const replay::Spares spares = spares_for(record, on_stack);
  state.order.acquire();
  blind_spots_.begin(event);

  // A GPU does not say when its kernels end, so they are taken to have ended by the host's next
  // call.
  const bool may_follow_kernel = !event.on_device() && !input.description().emulated();
  if (event.kind() == Kind::kernel || (may_follow_kernel && state.has_device_calls)) {
    state.has_device_calls = false;
    note_kernel_end();
  }
  state.has_device_calls = state.has_device_calls || event.on_device();
  state.player.play(event, call, spares);
  if (event.actor.role == trace::Actor::Role::stream && event.kind() != Kind::kernel)
    complete_kernel_operations();

  blind_spots_.end(event);
  if (event.ended && !input.description().emulated()) polls_.note(event);
  if (state.workers.size() > 1) state.order.release();
} catch (const std::bad_alloc&) {
  backend::reject_usage(
      fmt::format("there is no memory for the buffers of event {}", record.event.number));
}

void StandaloneReplay::correct(const RecordedOperation& operation, Memory word, std::size_t bytes) {
  const std::uint64_t found = peek(word.resident(), bytes);
  if (found == operation.found) return;
  if (operation.from_trace) {
    backend::reject_usage(fmt::format(
        "the replay differs from '{}' at event {}, which finds {:#x} where the trace has {:#x}\n"
        "  {}",
        input.path(), operation.number, found, operation.found,
        describe_event(input, operation.number)));
  }
  overwrite(word, operation.found, bytes);
}

// The emulator's traces have what each atomic found, so the word is put right before it is updated.
void StandaloneReplay::prepare_delivery(const RecordedOperation& operation) {
  if (!operation.has_found || !operation.transfer.has_atomic()) return;
  const Transfer::Range word = operation.transfer.atomic_word();
  correct(operation, word.first, word.block_bytes);
}

std::optional<trace::Result> StandaloneReplay::begin(LiveCall& live, const Call& call,
                                                     const trace::Entry& /*entry*/) {
  const RecordPointer record =
      static_cast<const Worker*>(live.task->replay_thread)->records.front();
  const Event& event = record->event;
  const bool agreed = await_step(record, live, call);
  if (!event.ended) {
    if (event.kind() == Kind::wait && event.request.blocks == 1 && event.dest)
      overwrite(word_of(live), event.request.expected, event.request.bytes);
    return std::nullopt;
  }
  if (event.kind() == Kind::test_lock || event.kind() == Kind::test_collective)
    return recorded_result(*record);
  if (!record->reads) return std::nullopt;
  if (!agreed) {
    record->given_up = true;
    // A write that the trace lacks may have ordered this call. A get gives no order, nor does a
    // test that failed.
    bool has_seen = event.kind() == Kind::atomic;
    if (event.is_condition()) replay::for_each_value_seen(event, [&](auto...) { has_seen = true; });
    if (has_seen) BlindSpots::enter();
    // A real read may only have missed a write, which must then stay.
    if (!has_found_word(event) || (!input.description().emulated() && !has_changed_word(event)))
      return recorded_result(*record);
    correct(RecordedOperation(event), word_of(live), event.request.bytes);
  }
  if (!event.is_condition()) return std::nullopt;
  return recorded_result(*record);
}

void StandaloneReplay::end(LiveCall& live, const trace::Result& result) {
  const RecordedCall& record = *record_of(live);
  const Event& event = record.event;
  const bool has_result = record.reads ? event.has_read() || !event.results.empty()
                                       : event.is_collective() && event.has_read();
  if (!has_result) return;
  ++results_;
  if (!record.given_up && result.outcome.digest == event.outcome.digest) ++verified_;
}

bool StandaloneReplay::is_stuck(int pe) const {
  return !states_[static_cast<std::size_t>(pe)].busy.empty() || polls_.polled_by(pe);
}

bool StandaloneReplay::is_deadlocked() const {
  const auto is_misuse = [](const Finding& finding) {
    return finding.kind == Finding::Kind::misuse;
  };
  for (int pe = 0; pe < input.description().pes; ++pe) {
    if (!is_stuck(pe)) return false;
  }
  return !ran_to_its_end(input) && std::ranges::none_of(input.notes().findings, is_misuse);
}

std::string StandaloneReplay::summary() const {
  std::string text = fmt::format(
      "replayed {} events of {} PEs, and verified {} of {} "
      "results",
      events_, states_.size(), verified_, results_);
  if (verified_ != results_) text += "; the trace does not hold the writes that gave the others";
  if (const std::uint64_t withheld = observe::withheld_races(); withheld != 0) {
    text += fmt::format(
        "\nshmemlab: the order of some accesses may come from what a trace does not hold; with the "
        "program, `shmemlab check --replay {} PROGRAM` can tell whether they race",
        shell_quoted(input.path()));
  }
  return text + "\n";
}

void StandaloneReplay::review(Scheduler::Outcome outcome) {
  if (outcome == Scheduler::Outcome::interrupted) return;
  for (int pe = 0; PeReplayState & state : states_) {
    if (polls_.polled_by(pe++) && !state.idle.empty()) state.idle.pop_back();
    for (const Worker* worker : state.idle) job.scheduler.kill(*worker->task);
  }
  if (is_deadlocked()) report_deadlock();
  // The recorded run's own reports tell what ended it, or what only its program could show.
  const std::vector<Finding>& findings = input.notes().findings;
  const bool has_finding = std::ranges::any_of(findings, &Finding::is_defect);
  if (!has_finding) {
    report({.message = summary()});
    if (const std::string open = describe_tasks(); !open.empty())
      report({.message = "the trace ends inside these calls\n" + open});
  }
  const bool has_own_race = job.found_race;
  for (const Finding& finding : findings) {
    const bool is_repeated = has_own_race && finding.kind == Finding::Kind::race;
    if (finding.kind != Finding::Kind::warning && !is_repeated) report(finding);
  }
  exit_job(job.exit_status(has_finding ? finding_exit_status : 0));
}

}  // namespace shmemlab::sim::tracing
