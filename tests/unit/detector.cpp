// Feeds events to a Detector, with no emulator. Most cases run a pattern with and without the one
// event that orders it.

#include "sim/check/detector.hpp"

#include <doctest/doctest.h>

#include "sim/check/advice.hpp"

namespace shmemlab::test {
namespace {

using namespace sim::check;
using sim::Delivery;
using sim::abi::Sharing;
/// Advice::kind of each race.
using Races = std::vector<std::string>;

constexpr Address data = 0x1000;
constexpr Address flag = 0x2000;
constexpr Address buffer = 0x3000;
constexpr Route to_pe_1{0, 1};

class Job {
 public:
  explicit Job(const Policy& policy = {.pes = 3})
      : detector_(policy, [this](const Race& race) {
          races.emplace_back(advise(race).kind);
          addresses.push_back(race.address);
        }) {}

  template <class Event>
  void send(const Event& event) {
    detector_.on(event);
  }

  Actor start(int pe, SyncObject after = SyncObject::none, bool is_stream = false) {
    const Actor actor{++actors_};
    send(event::Start{actor, pe, after, "", is_stream});
    return actor;
  }
  Actor start_wave(WorkgroupId workgroup, unsigned wave) {
    const Actor actor{++actors_};
    send(event::WaveStart{actor, workgroup, wave});
    return actor;
  }

  void load(Actor actor, const Span& span) { send(event::Access{actor, {}, span, false}); }
  void store(Actor actor, const Span& span) { send(event::Access{actor, {}, span, true}); }
  void atomic(Actor actor, Sharing sharing) {
    sharing.atomic = true;
    send(event::SharedAccess{actor, {}, flag, 8, sharing, 1});
  }
  void put(Actor actor, Completion completion = Completion::blocking, Route route = to_pe_1) {
    send(event::Transfer{actor, {"put"}, route, true, completion, {data, 64}, {buffer, 64}});
  }
  /// Sets the flag by one of the library's atomics, which is delivered at once.
  void set_flag(Actor actor, Scalar type = Scalar::uint64) {
    constexpr AmoId id{1};
    const Atomic set(AtomicOp::set, 8, 1, 0, type);
    send(event::Amo{actor, {"set"}, to_pe_1, id, event::Amo::Form::posted, flag, set});
    send(event::AmoDelivered{id, 0, 1});
  }
  void wait_for_flag(Actor actor) {
    send(event::WaitSatisfied{actor, {"wait"}, flag, Scalar::uint64, 1});
  }
  /// The root is the first member.
  void collective(const std::vector<Actor>& members,
                  event::Arrival::Flow flow = event::Arrival::Flow::everyone) {
    for (int rank = 0; const Actor actor : members)
      send(event::Arrival{actor, 1, rank++, static_cast<int>(members.size()), flow});
    for (const Actor actor : members) send(event::Departure{actor});
  }

  Races races;
  std::vector<Address> addresses;

 private:
  Detector detector_;
  std::uint32_t actors_ = 0;
};

Races unless(bool ordered, const char* kind) { return ordered ? Races{} : Races{kind}; }

TEST_CASE("unordered accesses race if they share a byte and one of them writes") {
  Job job;
  const Actor first = job.start(0);
  const Actor second = job.start(0);
  job.load(first, {data, 8});
  job.load(second, {data, 8});
  job.store(first, {data + 8, 8});
  job.store(second, {data + 16, 8});
  CHECK(job.races == Races{});
  job.load(second, {data + 15, 2});
  CHECK(job.races == Races{"missing-thread-order"});
  CHECK(job.addresses == std::vector{data + 15});
}

TEST_CASE("a strided access leaves out the gaps between its blocks") {
  Job job;
  const Actor first = job.start(0);
  const Actor second = job.start(1);
  job.store(first, {data, 8, 100, 16});
  job.store(second, {data + 8, 8, 100, 16});
  CHECK(job.races == Races{});
  job.load(second, {data + 1584, 8});
  CHECK(job.races == Races{"missing-sync"});
}

TEST_CASE("a release orders what came before it, and not what comes after") {
  for (const bool ordered : {false, true}) {
    Job job;
    const Actor parent = job.start(0);
    if (ordered) job.store(parent, {data, 8});
    job.send(event::Release{parent, SyncObject{1}});
    if (!ordered) job.store(parent, {data, 8});
    job.load(job.start(0, SyncObject{1}), {data, 8});
    CHECK(job.races == unless(ordered, "missing-thread-order"));
  }
}

TEST_CASE("only one and the same mutex orders two threads") {
  for (const bool ordered : {false, true}) {
    Job job;
    const Actor first = job.start(0);
    const Actor second = job.start(0);
    job.store(first, {data, 8});
    job.send(event::Unlock{first, flag});
    job.send(event::Lock{second, ordered ? flag : flag + 64});
    job.store(second, {data, 8});
    CHECK(job.races == unless(ordered, "missing-thread-order"));
  }
}

TEST_CASE("a released flag orders its data only if the read acquires") {
  for (const bool ordered : {false, true}) {
    Job job;
    const Actor writer = job.start(0);
    const Actor reader = job.start(0);
    job.store(writer, {data, 8});
    job.atomic(writer, {.writes = true, .releases = true});
    job.atomic(reader, {.reads = true});
    if (ordered) job.send(event::MemoryFence{reader, {.acquires = true}});
    job.load(reader, {data, 8});
    CHECK(job.races == unless(ordered, "missing-acquire"));
  }
}

TEST_CASE("memory that has been forgotten has no history") {
  for (const bool forgotten : {false, true}) {
    Job job;
    job.store(job.start(0), {data, 8});
    if (forgotten) job.send(event::Forget{data, 8});
    job.store(job.start(0), {data, 8});
    CHECK(job.races == unless(forgotten, "missing-thread-order"));
  }
}

TEST_CASE("a flag orders a put only after a fence on the put's context") {
  const auto races_with = [](std::optional<Route> fence, Delivery delivery) {
    Job job({.pes = 2, .delivery = delivery});
    const Actor sender = job.start(0);
    const Actor receiver = job.start(1);
    job.put(sender);
    if (fence) job.send(event::Fence{sender, *fence});
    job.set_flag(sender);
    job.wait_for_flag(receiver);
    job.load(receiver, {data, 8});
    return job.races;
  };
  CHECK(races_with({}, Delivery::any) == Races{"missing-fence"});
  CHECK(races_with(Route{1}, Delivery::any) == Races{"missing-fence"});
  CHECK(races_with(Route{0}, Delivery::any) == Races{});
  CHECK(races_with({}, Delivery::ordered) == Races{});
}

TEST_CASE("a non-blocking put uses its source until a quiet, whatever a fence does") {
  for (const bool ordered : {false, true}) {
    Job job;
    const Actor sender = job.start(0);
    job.put(sender, Completion::nbi);
    job.send(event::Fence{sender, {}});
    if (ordered) job.send(event::Quiet{sender, {}});
    job.store(sender, {buffer, 8});
    CHECK(job.races == unless(ordered, "missing-quiet"));
  }
}

TEST_CASE("a sync of the PEs does not complete a put") {
  for (const bool ordered : {false, true}) {
    Job job;
    const std::vector pes{job.start(0), job.start(1)};
    job.put(pes[0]);
    if (ordered) job.send(event::Quiet{pes[0], {}});
    job.collective(pes);
    job.load(pes[1], {data, 8});
    CHECK(job.races == unless(ordered, "missing-fence"));
  }
}

TEST_CASE("a collective orders a member only after those whose calls it depends on") {
  using Flow = event::Arrival::Flow;
  const auto is_ordered = [](Flow flow, std::size_t writer, std::size_t reader) {
    Job job;
    const std::vector pes{job.start(0), job.start(1), job.start(2)};
    job.store(pes[writer], {data, 8});
    job.collective(pes, flow);
    job.load(pes[reader], {data, 8});
    return job.races.empty();
  };
  CHECK(is_ordered(Flow::everyone, 2, 0));
  CHECK(is_ordered(Flow::root, 0, 2));
  CHECK_FALSE(is_ordered(Flow::root, 1, 2));
  CHECK(is_ordered(Flow::lower_ranks, 1, 2));
  CHECK_FALSE(is_ordered(Flow::lower_ranks, 2, 1));
  CHECK_FALSE(is_ordered(Flow::nobody, 0, 1));
}

TEST_CASE("the library's atomics exclude each other only if they have one type") {
  for (const bool same : {false, true}) {
    Job job;
    job.set_flag(job.start(0), Scalar::uint64);
    job.set_flag(job.start(2), same ? Scalar::uint64 : Scalar::int64);
    CHECK(job.races == unless(same, "mixed-types"));
  }
}

TEST_CASE("a wait for a plain store is a race only under the strict policy") {
  for (const bool strict : {false, true}) {
    Job job({.pes = 2, .strict = strict});
    job.store(job.start(0), {flag, 8});
    job.wait_for_flag(job.start(1));
    CHECK(job.races == unless(!strict, "plain-flag"));
  }
}

/// A kernel of two work-groups, each of two waves of 64 lanes.
struct Kernel : Job {
  Kernel() {
    send(event::Launch{stream, "kernel", {2}, {128}, 64});
    send(event::GroupStart{WorkgroupId{0}, stream, 0});
    send(event::GroupStart{WorkgroupId{1}, stream, 1});
  }

  const Actor stream = start(0, SyncObject::none, true);
};

TEST_CASE("lanes are ordered if they have been active together between their accesses") {
  const auto races_after = [](std::initializer_list<std::uint64_t> masks) {
    Kernel job;
    const Actor wave = job.start_wave(WorkgroupId{0}, 0);
    job.store(wave, {data, 8});
    for (const std::uint64_t lanes : masks) job.send(event::Convergence{wave, lanes, false});
    job.send(event::LaneSwitch{wave, 2});
    job.load(wave, {data, 8});
    return job.races;
  };
  CHECK(races_after({}) == Races{"missing-barrier"});
  CHECK(races_after({0b011, 0b100}) == Races{"missing-barrier"});
  CHECK(races_after({0b101, 0b100}) == Races{});
}

TEST_CASE("a work-group's barrier orders all of its waves") {
  const auto races_with = [](std::optional<unsigned> only_wave) {
    Kernel job;
    const std::array waves{job.start_wave(WorkgroupId{0}, 0), job.start_wave(WorkgroupId{0}, 1)};
    job.store(waves[0], {data, 8});
    for (const Actor wave : waves) job.send(event::WaveStop{wave});
    job.send(event::Barrier{WorkgroupId{0}, only_wave});
    for (const Actor wave : waves) job.send(event::WaveResume{wave});
    job.load(waves[1], {data, 8});
    return job.races;
  };
  CHECK(races_with(0) == Races{"missing-barrier"});
  CHECK(races_with(std::nullopt) == Races{});
}

TEST_CASE("a flag between work-groups needs the device's scope") {
  for (const Scope scope : {Scope::group, Scope::device}) {
    Kernel job;
    const Actor writer = job.start_wave(WorkgroupId{0}, 0);
    const Actor reader = job.start_wave(WorkgroupId{1}, 0);
    job.store(writer, {data, 8});
    job.atomic(writer, {.writes = true, .releases = true, .reach = scope});
    job.atomic(reader, {.reads = true, .acquires = true, .reach = scope});
    job.load(reader, {data, 8});
    CHECK(job.races ==
          (scope == Scope::device ? Races{} : Races{"narrow-scope", "missing-release"}));
  }
}

TEST_CASE("the host is ordered after a kernel only if it waits for the stream") {
  for (const bool ordered : {false, true}) {
    Kernel job;
    const Actor host = job.start(0);
    const Actor wave = job.start_wave(WorkgroupId{0}, 0);
    job.store(wave, {data, 8});
    job.send(event::WaveStop{wave});
    for (const WorkgroupId workgroup : {WorkgroupId{0}, WorkgroupId{1}})
      job.send(event::GroupEnd{workgroup});
    job.send(event::KernelEnd{job.stream});
    job.send(event::Release{job.stream, SyncObject{1}});
    if (ordered) job.send(event::Acquire{host, SyncObject{1}});
    job.load(host, {data, 8});
    CHECK(job.races == unless(ordered, "missing-stream-order"));
  }
}

}  // namespace
}  // namespace shmemlab::test
