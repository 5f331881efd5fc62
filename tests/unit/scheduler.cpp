#include <algorithm>
#include <set>
#include <vector>

#include "sim/engine/event_queue.hpp"
#include "tests/unit/emulation.hpp"

namespace shmemlab::test {
namespace {

using namespace sim;
using namespace std::chrono_literals;
using Outcome = Scheduler::Outcome;
using Nominal = Emulation<NominalTime>;
using Predicted = Emulation<PredictedTime>;

TEST_CASE("an event queue gives the least event, however they were added") {
  Chooser chooser(1);
  for (const std::size_t delays : {1, 2, 5, 1000}) {
    EventQueue<std::pair<std::size_t, int>> queue;
    std::set<std::pair<std::size_t, int>> sorted;
    for (int serial = 0; serial < 4000 || !sorted.empty(); ++serial) {
      REQUIRE(queue.empty() == sorted.empty());
      const std::size_t now = sorted.empty() ? 0 : sorted.begin()->first;
      if (serial < 4000 && (sorted.empty() || chooser.draw(5) < 3)) {
        queue.push(*sorted.emplace(now + chooser.draw(delays), serial).first);
      } else {
        REQUIRE(queue.top() == *sorted.begin());
        REQUIRE(queue.pop() == sorted.extract(sorted.begin()).value());
      }
    }
  }
}

/// The order in which three tasks take four steps each.
std::string order_of_steps(Scheduler& scheduler, Process& pe) {
  std::string order;
  for (const char name : {'a', 'b', 'c'}) {
    scheduler.spawn(pe, [&, name] {
      for (int step = 0; step < 4; ++step) {
        order += name;
        scheduler.step();
      }
    });
  }
  CHECK(scheduler.run() == Outcome::finished);
  return order;
}

std::string order_for(std::uint64_t seed) {
  Nominal run(options_with(seed));
  return order_of_steps(run.scheduler, run.pes[0]);
}

/// Reads the flag as a program's polling loop would.
void poll_until_set(Scheduler& scheduler, Process& pe, const std::uint64_t& flag, int& reads) {
  for (; flag == 0; ++reads)
    scheduler.poll({&flag, flag, Idleness::read_weight}, {pe.watchers, &flag, sizeof flag},
                   test_wait);
}

TEST_CASE("a seed repeats its order, and other seeds give other orders") {
  std::set<std::string> orders;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    std::string order = order_for(seed);
    CHECK(order_for(seed) == order);
    orders.insert(order);
    std::ranges::sort(order);
    CHECK(order == "aaaabbbbcccc");
  }
  CHECK(orders.size() >= 10);
}

TEST_CASE("the scheduler runs the task that its policy picks") {
  /// Gives way at each step, to the ready task with the highest slot but for the one that ran last.
  struct Alternating final : SchedulingPolicy {
    Alternating() : SchedulingPolicy(false) {}

    Task* pick() override {
      const auto priority = [&](const Task& task) { return &task == last ? 0 : task.slot + 1; };
      Task* best = nullptr;
      for (std::size_t i = 0; i < scheduler_->ready.size(); ++i) {
        Task& task = scheduler_->ready[i];
        if (best == nullptr || priority(task) > priority(*best)) best = &task;
      }
      return last = best != nullptr ? &scheduler_->take_ready(*best) : nullptr;
    }
    void step(Task& self) override { scheduler_->requeue(self); }
    void yield(Task& self) override { step(self); }
    void preempt(Task& self) override { step(self); }

    Task* last = nullptr;
  } policy;
  const Options options = options_with(1);
  Chooser chooser(1);
  NominalTime time;
  Scheduler scheduler(options, chooser, policy, time, [](Task&) {});
  Process pe;
  CHECK(order_of_steps(scheduler, pe) == "cbcbcbcbaaaa");
}

TEST_CASE_TEMPLATE("timers end in the order of their deadlines, and the clock leaps to each", Run,
                   Nominal, Predicted) {
  Run run(options_with(1));
  std::vector<Time> woke_at;
  for (const Time deadline : {Time(3h), Time(1s), Time(2min)}) {
    run.scheduler.spawn(run.pes[0], [&, deadline] {
      if (!run.scheduler.block(test_wait, deadline)) woke_at.push_back(run.scheduler.now());
    });
  }
  CHECK(run.scheduler.run() == Outcome::finished);
  CHECK(woke_at == std::vector<Time>{1s, 2min, 3h});
}

TEST_CASE("a wake before the deadline cancels the timer") {
  Nominal run(options_with(1));
  bool woken = false;
  Task& sleeper =
      run.scheduler.spawn(run.pes[0], [&] { woken = run.scheduler.block(test_wait, 1h); });
  run.scheduler.spawn(run.pes[1], [&] {
    run.scheduler.block(test_wait, 1s);
    run.scheduler.wake(sleeper);
  });
  CHECK(run.scheduler.run() == Outcome::finished);
  CHECK(woken);
  CHECK(run.scheduler.now() < 2s);
}

TEST_CASE("a write wakes only the tasks that watch its bytes") {
  Nominal run(options_with(1));
  Process& pe = run.pes[0];
  const std::array<std::uint64_t, 2> words{};
  std::vector<std::size_t> woken;
  for (const std::size_t index : {0, 1}) {
    run.scheduler.spawn(pe, [&, index] {
      run.scheduler.watch({pe.watchers, &words.at(index), sizeof words[0]}, test_wait, false);
      woken.push_back(index);
    });
  }
  run.scheduler.spawn(run.pes[1], [&] {
    run.scheduler.block(test_wait, 1ms);
    run.scheduler.memory_changed(pe.watchers, &words[1], 1);
  });
  CHECK(run.scheduler.run() == Outcome::stuck);
  CHECK(woken == std::vector<std::size_t>{1});
}

TEST_CASE_TEMPLATE("a loop that polls in vain is stuck once it has spent the budget", Run, Nominal,
                   Predicted) {
  Run run(options_with(1));
  const std::uint64_t flag = 0;
  int reads = 0;
  run.scheduler.spawn(run.pes[0], [&] { poll_until_set(run.scheduler, run.pes[0], flag, reads); });
  CHECK(run.scheduler.run() == Outcome::stuck);
  CHECK(run.scheduler.has_pollers());
  CHECK(reads >= run.options.poll_budget);
  CHECK(reads < 2 * run.options.poll_budget);
}

TEST_CASE_TEMPLATE("a poller sees a plain store that comes after a long sleep", Run, Nominal,
                   Predicted) {
  Run run(options_with(1));
  std::uint64_t flag = 0;
  int reads = 0;
  run.scheduler.spawn(run.pes[0], [&] { poll_until_set(run.scheduler, run.pes[0], flag, reads); });
  run.scheduler.spawn(run.pes[0], [&] {
    run.scheduler.block(test_wait, 1h);
    flag = 1;
  });
  CHECK(run.scheduler.run() == Outcome::finished);
  CHECK(reads > 0);
  CHECK(reads < run.options.poll_budget);
}

TEST_CASE("an interrupt stops tasks that would run for ever") {
  Nominal run(options_with(1));
  int steps = 0;
  run.scheduler.spawn(run.pes[0], [&] {
    for (;; run.scheduler.share_processor(1ns)) {
      if (++steps == 100) run.scheduler.request_interrupt();
    }
  });
  CHECK(run.scheduler.run() == Outcome::interrupted);
  CHECK(steps == 100);
}

/// When two PEs have done 5 and 3 microseconds of work.
template <class Run>
std::vector<Time> ends_of_work() {
  Run run(options_with(1));
  std::vector<Time> ends;
  for (Process& pe : run.pes) {
    run.scheduler.spawn(pe, [&] {
      run.time.charge(*running_task,
                      [&](const timing::Cluster&) { return pe.rank == 0 ? 5us : 3us; });
      ends.push_back(run.scheduler.now());
    });
  }
  CHECK(run.scheduler.run() == Outcome::finished);
  return ends;
}

TEST_CASE("work overlaps in predicted time, and is free in nominal time") {
  CHECK(ends_of_work<Predicted>() == std::vector<Time>{3us, 5us});
  CHECK(ends_of_work<Nominal>() == std::vector<Time>{0us, 0us});
}

}  // namespace
}  // namespace shmemlab::test
