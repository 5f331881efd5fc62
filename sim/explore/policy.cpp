#include "sim/explore/policy.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "sim/network/network.hpp"

namespace shmemlab::sim::explore {
namespace {

class Listed final : public Policy {
 public:
  explicit Listed(const Schedule& schedule) {
    Rank rank = 0;
    for (const Deviation& deviation : schedule.deviations) {
      if (deviation.is_delay()) {
        ranks_[deviation.at] = ++rank;
      } else {
        choices_[deviation.at] = deviation.choice;
      }
    }
  }

  Rank rank_for(const Actor& actor) override { return look_up(ranks_, actor.next_step()); }

  std::size_t choose(const Actor& actor, std::size_t count) override {
    return std::min(look_up(choices_, {actor.id, actor.choices}), count - 1);
  }

 private:
  using Values = std::map<Moment, std::uint64_t>;

  static std::uint64_t look_up(const Values& values, const Moment& moment) {
    const auto found = values.find(moment);
    return found == values.end() ? 0 : found->second;
  }

  Values ranks_;
  Values choices_;
};

/// A policy that first draws its own parameters, so that runs differ in kind and not only in
/// detail.
class Drawn : public Policy {
 public:
  Drawn(const Schedule& schedule, std::uint64_t seed)
      : random_(hash_of(seed, schedule.strategy)), steps_(schedule.steps + 1) {}

  std::size_t choose(const Actor& /*actor*/, std::size_t count) override {
    return happens(odd_choices_) ? random_.draw(count) : 0;
  }

 protected:
  std::uint64_t any_of(std::initializer_list<std::uint64_t> values) {
    return std::data(values)[random_.draw(values.size())];
  }
  /// Once in `period` times. Zero means never.
  bool happens(std::uint64_t period) { return period != 0 && random_.one_in(period); }
  /// From 1 to about `most`, with every order of magnitude equally likely.
  std::uint64_t any_size(std::uint64_t most) {
    const std::uint64_t power = std::uint64_t{1} << random_.draw(std::bit_width(most));
    return power + random_.draw(power);
  }

  Chooser random_;
  std::uint64_t steps_;

 private:
  std::uint64_t odd_choices_ = any_of({0, 1, 1, 4, 32});
};

/// Probabilistic concurrency testing: random priorities, and a few random steps at which the
/// running thread drops below all others.
class Pct final : public Drawn {
 public:
  Pct(const Schedule& schedule, std::uint64_t seed) : Drawn(schedule, seed) {
    const std::uint64_t thread_steps = steps_ - std::min(schedule.operations, steps_ - 1);
    for (std::uint64_t left = any_of({0, 1, 1, 2, 2, 3, 4, 6}); left != 0; --left)
      changes_.push_back(random_.draw(thread_steps));
  }

  Rank rank_for(const Actor& actor) override {
    constexpr Rank priorities = 1U << 20U;
    if (actor.is_operation())
      return happens(late_operations_) ? 1 + random_.draw(2 * priorities) : 0;
    if (std::ranges::count(changes_, seen_++) != 0)
      return priorities + 1 + random_.draw(priorities);
    return actor.steps == 0 ? 1 + random_.draw(priorities) : 0;
  }

 private:
  std::uint64_t late_operations_ = any_of({0, 1, 2, 8});
  std::vector<std::uint64_t> changes_;
  std::uint64_t seen_ = 0;
};

/// Each step takes a random time, and an actor's rank is the time of its next.
class Random : public Drawn {
 public:
  using Drawn::Drawn;

  Rank rank_for(const Actor& actor) override {
    const Rank delay = actor.is_operation() ? latency_of(actor) : step_time(actor);
    return delay == 0 ? 0 : now_ + delay;
  }

  Actor& select(Actors& enabled) override {
    Actor& first = *enabled.begin();
    if (first.rank < first_demoted_rank) now_ = std::max(now_, first.rank);
    ++taken_;
    return first;
  }

 protected:
  static constexpr Rank unit = 256;

  virtual Rank latency_of(const Actor& /*operation*/) { return latency_ * usual_time() + stall(); }

  virtual Rank step_time(const Actor& actor) {
    if (actor.steps != 0 && !happens(burst_)) return 0;
    // Some PEs and threads are several times as fast as others.
    const std::uint64_t speed =
        hash_of(salt_, actor.id.kind, actor.id.pe, actor.id.number) % speeds_;
    return 1 + (usual_time() >> (2 * speed)) + stall();
  }

  /// Long enough for the rest of a run like the plain one.
  [[nodiscard]] Rank longest_time() const { return 4 * steps_ * unit; }
  /// Loops that wait for what is held back have made the run long, so holding back ends.
  [[nodiscard]] bool is_overdue() const { return taken_ > (16 * steps_) + 10'000; }

  std::uint64_t salt_ = random_.bits();

 private:
  // Nearly equal times make threads take turns. Geometric ones make each step a fair draw.
  Rank usual_time() {
    if (jitter_ != 0) return unit - (jitter_ / 2) + random_.draw(jitter_);
    return ((static_cast<Rank>(std::countl_zero(random_.bits())) * unit) + random_.draw(unit)) * 2 /
           3;
  }

  Rank stall() { return happens(stalls_) && !is_overdue() ? any_size(longest_stall_) * unit : 0; }

  Rank jitter_ = any_of({0, 0, 0, unit / 8, unit});
  std::uint64_t burst_ = any_of({1, 1, 1, 2, 6});
  std::uint64_t speeds_ = any_of({1, 1, 2, 3});
  std::uint64_t latency_ = any_of({0, 1, 1, 4, 16});
  std::uint64_t stalls_ = any_of({0, 0, 4, 16, 128, steps_});
  std::uint64_t longest_stall_ = any_of({16, 256, steps_});
  Rank now_ = 0;
  std::uint64_t taken_ = 0;
};

/// Holds some operations back for long: one, a share of all, or those of some call sites. Sites
/// give a rare call its chance among millions of others.
class Hold final : public Random {
 public:
  Hold(const Schedule& schedule, std::uint64_t seed)
      : Random(schedule, seed), only_one_(random_.draw(schedule.operations + 1)) {}

 private:
  enum class Pick : std::uint8_t { one, share, sites };

  bool holds(const Actor& operation) {
    if (operation.steps != 0) return happens(2);
    if (pick_ == Pick::one) return seen_++ == only_one_;
    if (pick_ == Pick::share) return happens(share_);
    // Sites count in the order of their first use, since addresses may vary.
    const auto site = sites_.try_emplace(operation.op->call.site, sites_.size()).first;
    return hash_of(salt_, site->second, by_pe_ ? operation.id.pe : 0) % share_ == 0;
  }

  Rank latency_of(const Actor& operation) override {
    if (!holds(operation) || is_overdue()) return 0;
    return briefly_ ? any_size(steps_) * unit : longest_time() + random_.draw(16 * unit);
  }

  Rank step_time(const Actor& actor) override {
    return plain_threads_ ? 0 : Random::step_time(actor);
  }

  Pick pick_ = static_cast<Pick>(any_of({0, 1, 2, 2}));
  std::uint64_t share_ = any_of({2, 2, 3, 8});
  bool by_pe_ = happens(3);
  bool plain_threads_ = happens(3);
  bool briefly_ = !plain_threads_ && happens(3);
  std::uint64_t only_one_;
  std::uint64_t seen_ = 0;
  std::map<const void*, std::size_t> sites_;
};

}  // namespace

std::unique_ptr<Policy> policy_for(const Schedule& schedule, std::uint64_t seed) {
  switch (schedule.strategy) {
    case Schedule::Strategy::random: return std::make_unique<Random>(schedule, seed);
    case Schedule::Strategy::hold: return std::make_unique<Hold>(schedule, seed);
    case Schedule::Strategy::pct: return std::make_unique<Pct>(schedule, seed);
    default: return std::make_unique<Listed>(schedule);
  }
}

}  // namespace shmemlab::sim::explore
