#include <set>
#include <vector>

#include "sim/network/seeded_network.hpp"
#include "sim/network/timed_network.hpp"
#include "src/backend/misuse.hpp"
#include "tests/unit/emulation.hpp"

// A job defines these. No machine of these tests has anything that it cannot predict.
bool shmemlab::backend::first_warning(const void* /*topic*/) { return true; }
void shmemlab::backend::warn(const Call& /*call*/, Severity /*severity*/, std::string_view what) {
  FAIL(std::string(what));
}

namespace shmemlab::test {
namespace {

using namespace sim;
using namespace std::chrono_literals;

constexpr Call put_call{"put"};
constexpr WorldPe target{1};
constexpr std::uint64_t one = 1;

/// PE 0 sets words of PE 1.
template <class Model, class Policy>
struct Link : Emulation<Model> {
  using Emulation<Model>::Emulation;

  Policy make_network() {
    if constexpr (std::is_same_v<Policy, TimedNetwork>) {
      return {this->scheduler, this->time, this->noise};
    } else {
      return Policy(this->scheduler);
    }
  }

  void put(std::uint64_t& word, DeliveryTimes times = {}) {
    const auto describe = [&](Transfer& transfer) {
      transfer.carry(memory_of(this->pes[1], &word), memory_of(this->pes[0], &one), {sizeof one});
    };
    network.send(endpoint, {target}, put_call, describe, times);
  }
  /// Returns whether there was anything to wait for.
  bool quiet() {
    bool idle = false;
    network.complete({*running_task, put_call, endpoint}, std::nullopt, [&] { idle = true; });
    return !idle;
  }
  /// On PE 1.
  void await(const std::uint64_t& word) {
    while (word == 0)
      this->scheduler.watch({this->pes[1].watchers, &word, sizeof word}, test_wait, false);
  }
  void run(std::function<void()> sender, std::function<void()> receiver = [] {}) {
    this->scheduler.spawn(this->pes[0], std::move(sender));
    this->scheduler.spawn(this->pes[1], std::move(receiver));
    CHECK(this->scheduler.run() == Scheduler::Outcome::finished);
  }

  Policy network = make_network();
  backend::Endpoint& endpoint = network.open(this->pes[0]);
  std::uint64_t data = 0;
  std::uint64_t flag = 0;
};

using SeededLink = Link<NominalTime, SeededNetwork>;
using TimedLink = Link<PredictedTime, TimedNetwork>;
using Values = std::set<std::uint64_t>;

/// What PE 1 can find in `data` once it has seen `flag`, over many seeds.
Values data_after_flag(Delivery delivery, void (*between)(SeededLink&)) {
  Values seen;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    SeededLink link(options_with(seed, delivery));
    const auto send = [&] {
      link.put(link.data);
      between(link);
      link.put(link.flag);
    };
    link.run(send, [&] {
      link.await(link.flag);
      seen.insert(link.data);
    });
  }
  return seen;
}

TEST_CASE("a flag can overtake its data, unless a fence, a quiet or the network orders them") {
  const auto nothing = [](SeededLink&) {};
  CHECK(data_after_flag(Delivery::any, nothing) == Values{0, 1});
  CHECK(data_after_flag(Delivery::ordered, nothing) == Values{1});
  CHECK(data_after_flag(Delivery::any, [](SeededLink& link) { link.quiet(); }) == Values{1});
  CHECK(data_after_flag(Delivery::any, [](SeededLink& link) {
          Network::fence(link.endpoint, std::nullopt);
        }) == Values{1});
}

TEST_CASE("a fence for one target orders only the operations to it") {
  CHECK(data_after_flag(Delivery::any, [](SeededLink& link) {
          Network::fence(link.endpoint, target);
        }) == Values{1});
  CHECK(data_after_flag(Delivery::any, [](SeededLink& link) {
          Network::fence(link.endpoint, WorldPe{0});
        }) == Values{0, 1});
}

TEST_CASE("a put stays in flight past a fence, and a quiet delivers it") {
  SeededLink link(options_with(1));
  std::vector<std::uint64_t> seen;
  std::vector<bool> waited;
  link.run([&] {
    link.put(link.data);
    Network::fence(link.endpoint, std::nullopt);
    seen.push_back(link.data);
    waited.push_back(link.quiet());
    seen.push_back(link.data);
    waited.push_back(link.quiet());
  });
  CHECK(seen == std::vector<std::uint64_t>{0, 1});
  CHECK(waited == std::vector{true, false});
}

TEST_CASE("eager delivery leaves nothing in flight") {
  SeededLink link(options_with(1, Delivery::eager));
  link.put(link.data);
  CHECK(link.data == 1);
  CHECK(link.network.ops().empty());
}

TEST_CASE("the oldest operation is delivered when too many are in flight") {
  Options options = options_with(1);
  options.max_pending_bytes = sizeof(PendingOp);
  SeededLink link(options);
  link.put(link.data);
  CHECK(link.data == 0);
  link.put(link.flag);
  CHECK(link.data == 1);
  CHECK(link.flag == 0);
}

/// When PE 1 sees a flag that is due at 2 microseconds, behind data that is due at 7.
Time time_of_flag(bool fenced) {
  TimedLink link(options_with(1));
  Time seen{};
  const auto send = [&] {
    link.put(link.data, {7us, 8us});
    if (fenced) Network::fence(link.endpoint, std::nullopt);
    link.put(link.flag, {2us, 3us});
  };
  link.run(send, [&] {
    link.await(link.flag);
    seen = link.scheduler.now();
  });
  CHECK(link.network.last_reordering.has_value() == !fenced);
  return seen;
}

TEST_CASE("a timed network delivers an operation when it is due, or when a fence lets it") {
  CHECK(time_of_flag(false) == 2us);
  CHECK(time_of_flag(true) == 7us);
}

TEST_CASE("a timed quiet returns when the machine says that the put is complete") {
  const auto times_for = [](std::size_t bytes) {
    TimedLink link(options_with(1));
    DeliveryTimes times;
    Time returned{};
    link.run([&] {
      times = link.network.pace_put({*running_task, put_call, link.endpoint},
                                    {timing::Request::Kind::put, target, link.pes[1], bytes}, false,
                                    nullptr);
      link.put(link.data, times);
      link.quiet();
      returned = link.scheduler.now();
    });
    CHECK(link.data == 1);
    CHECK(returned >= times.done);
    CHECK(returned < times.done + 10us);
    return times;
  };
  CHECK(times_for(8).due > 0ns);
  CHECK(times_for(64 * mib).due > times_for(8).due + 100us);
}

}  // namespace
}  // namespace shmemlab::test
