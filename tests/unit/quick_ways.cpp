// The detector has quicker ways than its trees: witnesses, and for the PEs' main threads dense
// clocks, ticks in the records and the log of atomics. So it gets each random run with and without
// them, and must find the same races.

#include <doctest/doctest.h>

#include <deque>
#include <map>
#include <random>
#include <set>

#include "sim/check/detector.hpp"

namespace shmemlab::test::quick_way_cases {
namespace {

using namespace sim::check;
using sim::Delivery;

constexpr int pes = 3;
constexpr int first_wave = 10;
constexpr int steps = 1500;
constexpr std::size_t word_bytes = 8;

/// Each is a page of every PE.
enum class Area : std::uint8_t { data, signals, flags, counters, buffers };

enum class Actors : std::uint8_t { main_threads, other_threads, waves };

class Run {
 public:
  Run(unsigned seed, Actors actors, bool has_witnesses)
      : random_(seed),
        delivery_(seed % 5 == 0 ? Delivery::ordered : Delivery::any),
        has_helpers_(seed % 3 != 0),
        by_waves_(actors == Actors::waves),
        detector_({.pes = pes, .delivery = delivery_, .has_witnesses = has_witnesses},
                  [this](const Race& race) { races.emplace(step_, race.address); }) {
    for (int pe = 0; pe < pes; ++pe) {
      if (actors != Actors::main_threads) {
        detector_.on(event::Start{Actor{99}, pe});
        detector_.on(event::Finish{Actor{99}});
      }
      detector_.on(event::Start{threads_.emplace_back(Actor(pe + 1), pe).actor, pe});
    }
    if (by_waves_) launch();
    for (step_ = 0; step_ < steps; ++step_) take_step();
  }

  /// The step that found each, and its address.
  std::set<std::pair<int, Address>> races;

 private:
  struct Thread {
    Actor actor;
    int pe;
  };
  struct InFlight {
    AmoId id;
    Address address;
    Atomic atomic;
  };

  static WorkgroupId group_of(Thread wave) {
    return WorkgroupId{(static_cast<std::uint32_t>(wave.actor) - first_wave) % (2 * pes)};
  }
  /// Each PE gets a block of two waves, and a block of one.
  void launch() {
    const std::vector<Thread> streams = std::exchange(threads_, {});
    for (const auto [stream, pe] : streams) {
      detector_.on(event::Launch{stream, "kernel", {2, 1, 1}, {128, 1, 1}, 64});
      detector_.on(event::GroupStart{WorkgroupId(pe), stream, 0});
      detector_.on(event::GroupStart{WorkgroupId(pes + pe), stream, 1});
    }
    for (int index = 0; index < (has_helpers_ ? 3 : 1) * pes; ++index) {
      const Thread wave = threads_.emplace_back(Actor(first_wave + index), index % pes);
      detector_.on(event::WaveStart{wave.actor, group_of(wave), index < 2 * pes ? 0U : 1U});
    }
  }
  void pass_barrier(WorkgroupId group) {
    for (const Thread wave : threads_) {
      if (group_of(wave) == group) detector_.on(event::WaveStop{wave.actor});
    }
    detector_.on(event::Barrier{group});
    for (const Thread wave : threads_) {
      if (group_of(wave) == group) detector_.on(event::WaveResume{wave.actor});
    }
  }

  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  Address word_in(Area area, int pe) {
    const int words = area == Area::data || area == Area::buffers ? 8 : 2;
    return (Address(pe + 1) << 20U) + (Address(area) << 12U) + (below(words) * word_bytes);
  }
  std::deque<InFlight>& queue_of(int pe, Route route) {
    return in_flight_[{pe, route.context, route.target}];
  }

  void deliver(const InFlight& amo) {
    std::uint64_t& value = memory_[amo.address];
    const std::uint64_t before = std::exchange(value, amo.atomic.applied_to(value));
    detector_.on(event::AmoDelivered{amo.id, before, value});
    spare_ids_.push_back(amo.id);
  }
  void deliver(std::deque<InFlight>& queue, std::size_t most = SIZE_MAX) {
    for (; !queue.empty() && most != 0; --most, queue.pop_front()) deliver(queue.front());
  }

  void atomic(Thread self, Route route, Area area, Atomic operation, event::Amo::Form form) {
    if (spare_ids_.empty()) spare_ids_.push_back(AmoId{++ids_});
    const InFlight amo{spare_ids_.back(), word_in(area, route.target), operation};
    spare_ids_.pop_back();
    detector_.on(event::Amo{self.actor, {"atomic"}, route, amo.id, form, amo.address, operation});
    queue_of(self.pe, route).push_back(amo);
    if (form == event::Amo::Form::blocking) deliver(queue_of(self.pe, route));
  }
  void transfer(Thread self, Route route, bool puts) {
    const Completion completion = below(3) == 0 ? Completion::nbi : Completion::blocking;
    detector_.on(event::Transfer{self.actor,
                                 {"transfer"},
                                 route,
                                 puts,
                                 completion,
                                 {word_in(Area::data, route.target), 2 * word_bytes},
                                 {word_in(Area::buffers, self.pe), 2 * word_bytes}});
  }
  void put_flag(Thread self, Route route) {
    const Address flag = word_in(Area::flags, route.target);
    const std::uint64_t before = memory_[flag]++;
    detector_.on(event::Transfer{self.actor,
                                 {"put"},
                                 route,
                                 true,
                                 Completion::blocking,
                                 {flag, word_bytes},
                                 {},
                                 word_bytes,
                                 before + 1,
                                 before});
  }
  void wait(Thread self, Area area) {
    const Address word = word_in(area, self.pe);
    const std::uint64_t value = memory_[word];
    detector_.on(event::WaitSatisfied{self.actor,
                                      {"wait"},
                                      word,
                                      Scalar::uint64,
                                      value,
                                      Comparison::ge,
                                      value - std::min<std::uint64_t>(below(3), value)});
  }
  void quiet(Thread self, Route route) {
    for (int pe = 0; pe < pes; ++pe) {
      if (route.target == every_pe || route.target == pe)
        deliver(queue_of(self.pe, {route.context, pe}));
    }
    detector_.on(event::Quiet{self.actor, route});
  }
  void meet(std::uint32_t quieted_contexts) {
    const std::span members = std::span(threads_).first(pes);
    for (const Thread member : members) {
      for (std::uint32_t context = 0; context < quieted_contexts; ++context)
        quiet(member, {context});
      detector_.on(event::Arrival{
          .actor = member.actor, .rank = member.pe, .size = pes, .has_buffers = false});
    }
    for (const Thread member : members) detector_.on(event::Departure{member.actor});
  }
  /// A helper starts from an earlier point of its parent than the present.
  void use_helper(Thread self) {
    if (!parent_) {
      detector_.on(event::Release{self.actor, SyncObject{1}});
      parent_ = self;
      return;
    }
    const Thread helper = threads_.emplace_back(Actor(threads_.size() + 1), parent_->pe);
    detector_.on(event::Start{helper.actor, helper.pe, SyncObject{1}});
    detector_.on(event::Discard{SyncObject{1}});
    parent_.reset();
  }

  void take_step() {
    const Thread self = threads_[below(static_cast<int>(threads_.size()))];
    const Route route{below(6) == 0 ? 1U : 0U, below(pes)};
    const Route flushed{route.context, below(5) == 0 ? route.target : every_pe};
    const int verb = below(100);
    verb < 45 ? access(self, route, verb) : synchronize(self, route, flushed, verb);
  }

  void access(Thread self, Route route, int verb) {
    using Form = event::Amo::Form;
    const Atomic add(AtomicOp::add, word_bytes, 1, 0, Scalar::uint64);
    if (verb < 20) {
      const Area area = verb < 2 ? Area::counters : verb < 6 ? Area::buffers : Area::data;
      detector_.on(event::Access{self.actor,
                                 {nullptr, &sites_.at(step_)},
                                 {word_in(area, self.pe), word_bytes},
                                 verb % 3 == 1});
    } else if (verb < 28) {
      transfer(self, route, verb < 26);
    } else if (verb < 36) {
      Atomic signal(verb < 32 ? AtomicOp::set : AtomicOp::add, word_bytes, step_, 0,
                    Scalar::uint64);
      signal.signals = true;
      if (verb % 2 == 0) transfer(self, route, true);
      atomic(self, route, Area::signals, signal, verb % 2 == 0 ? Form::after_put : Form::posted);
    } else if (verb < 40) {
      for (int left = verb == 36 ? 70 : 1; left != 0; --left)
        atomic(self, route, Area::counters, add, Form::posted);
    } else if (verb < 42) {
      atomic(self, route, verb == 40 ? Area::counters : Area::signals, add, Form::blocking);
    } else {
      put_flag(self, route);
    }
  }

  void synchronize(Thread self, Route route, Route flushed, int verb) {
    if (verb < 65) {
      wait(self, verb < 47 ? Area::counters : verb < 52 ? Area::flags : Area::signals);
    } else if (verb < 82) {
      deliver(queue_of(self.pe, route), 1 + below(4));
    } else if (verb < 90) {
      detector_.on(event::Fence{self.actor, flushed});
    } else if (verb < 94) {
      quiet(self, flushed);
    } else if (verb < 97) {
      meet(below(4) == 0 ? below(2) : 2);
    } else if (by_waves_) {
      pass_barrier(group_of(self));
    } else if (has_helpers_ && threads_.size() < pes + 2) {
      use_helper(self);
    } else {
      detector_.on(event::Lock{self.actor, Address(self.pe + 1) << 10U});
      detector_.on(event::Unlock{self.actor, Address(self.pe + 1) << 10U});
    }
  }

  std::mt19937 random_;
  Delivery delivery_;
  bool has_helpers_;
  bool by_waves_;
  int step_ = 0;
  /// A site that repeats a race may leave it out, so each load and store has its own.
  std::array<char, steps> sites_{};
  Detector detector_;
  std::vector<Thread> threads_;
  std::optional<Thread> parent_;
  std::map<Address, std::uint64_t> memory_;
  std::map<std::tuple<int, std::uint32_t, int>, std::deque<InFlight>> in_flight_;
  std::vector<AmoId> spare_ids_;
  std::uint32_t ids_ = 0;
};

void check_same_races(const Run& quick, const Run& general) {
  std::vector<std::pair<int, Address>> different;
  std::ranges::set_symmetric_difference(quick.races, general.races, std::back_inserter(different));
  const auto first = different.empty() ? std::pair<int, Address>() : different.front();
  INFO("step ", first.first, ", address ", first.second,
       ", found the quick way: ", quick.races.contains(first));
  REQUIRE(different.empty());
  CHECK(general.races.size() > 20);
}

TEST_CASE("main threads and witnesses have the races that the trees alone would give") {
  const char* asked = std::getenv("ORACLE_PROGRAMS");
  const unsigned count = asked != nullptr ? std::stoul(asked) : 60;
  for (unsigned seed = 1; seed <= count; ++seed) {
    INFO("seed ", seed);
    const Run general(seed, Actors::other_threads, false);
    check_same_races(Run(seed, Actors::main_threads, true), general);
    check_same_races(Run(seed, Actors::other_threads, true), general);
    check_same_races(Run(seed, Actors::waves, true), Run(seed, Actors::waves, false));
  }
}

}  // namespace
}  // namespace shmemlab::test::quick_way_cases
