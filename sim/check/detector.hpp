// Finds the accesses to one byte that nothing in the program orders, by the specification's rules.
// A race is found whether or not the run's schedule made it change a result.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "sim/check/flags.hpp"
#include "sim/check/roster.hpp"

namespace shmemlab::sim::check {

class Detector {
 public:
  Detector(const Policy& policy, RaceSink sink)
      : policy_(policy), timeline_(policy.pes), history_(policy, std::move(sink)) {}

  /// Whether the actor is after the point's last bookmark.
  [[nodiscard]] bool follows(Actor actor, Point point);

  // threads.cpp
  void on(const event::Start& start);
  void on(const event::Finish& finish);
  void on(const event::Release& release);
  void on(const event::Acquire& acquire);
  void on(const event::Merge& merge);
  void on(const event::Discard& discard);
  void on(const event::Bookmark& bookmark);
  void on(const event::Unlock& unlock);
  void on(const event::Lock& lock);
  // accesses.cpp
  void on(const event::Access& access);
  void on(const event::SharedAccess& access);
  void on(const event::MemoryFence& fence);
  void on(const event::Forget& forget);
  void on(const event::Sighting& sighting);
  void on(const event::LockAccess& access);
  // operations.cpp
  void on(const event::Transfer& transfer);
  void on(const event::Amo& amo);
  void on(const event::Landing& landing);
  void on(const event::Fence& fence);
  void on(const event::Quiet& quiet);
  void on(const event::Outlived& outlived);
  void on(const event::QuietOutlived& quiet);
  // collectives.cpp
  void on(const event::Arrival& arrival);
  void on(const event::Departure& departure);
  // kernels.cpp
  void on(const event::Launch& launch);
  void on(const event::KernelEnd& end);
  void on(const event::GroupStart& start);
  void on(const event::GroupEnd& end);
  void on(const event::LaneStart& start);
  void on(const event::LaneStop& stop);
  void on(const event::LaneResume& resume);
  void on(const event::Meeting& meeting);
  void on(const event::GroupCall& call);

 private:
  struct Context {
    bool used = false;
    bool fenced = false;
    Clock fetched;  ///< What its non-blocking fetches saw, for the next quiet.
  };

  struct EndedStrand {
    std::uint32_t number = 0;
    Tick last = 0;
  };

  struct PeState {
    std::uint32_t strands = 0;
    std::vector<EndedStrand> ended_strands;
    std::vector<Context> contexts;
  };

  struct Flight {
    event::Amo amo;
    std::uint32_t pe = 0;
    Clock clock;
    Ledger::Held mark;
  };

  struct Gathering {
    int arrived = 0;
    std::size_t contributions = 0;
    Clock result;
    std::vector<Clock> starters;  ///< The first members' clocks, or the root's.
    std::vector<Clock> by_rank;   ///< Of a scan. The first `scanned` include those before them.
    std::size_t scanned = 1;
  };

  struct Venue {
    std::vector<std::uint64_t> calls;  ///< By rank.
    std::uint64_t closed = 0;
    std::deque<std::shared_ptr<Gathering>> open;
  };

  struct Seat {
    std::shared_ptr<Gathering> gathering;
    event::Arrival arrival;
    std::uint64_t brought = 0;  ///< The serial of its clock.
  };

  /// Where lanes leave what they know, and take what all knew when they last met.
  struct Rendezvous {
    View gathered;
    View met;
    Tick tick = 0;
    bool has_news = false;
  };

  struct Kernel {
    Rendezvous all;
    boost::intrusive_ptr<const Persona> persona;
    Strand strand;
  };

  struct Group {
    Kernel* kernel = nullptr;
    Lane first;
    std::vector<Rendezvous> waves;
    std::vector<Debt> debts;
    Tick call_began = 0;
  };

  Strand take_strand(std::uint32_t pe, const Clock& known);
  Context& context_of(std::uint32_t pe, Route route);
  Kept released_by(Agent& agent);
  void memory_fence(Agent& agent, abi::Sharing sharing);
  void publish_atomic(Agent& agent, const event::SharedAccess& access);
  bool is_repeated_poll(Agent& agent, Address address, Site site);
  Record operation_record(Agent& agent, Site site, const Manner& manner, Route route,
                          Timing timing);
  void chain_put(Record& put, const event::Transfer& transfer);
  void visit(Agent& agent, Record record, const Span& span);
  void meet(Rendezvous& rendezvous, const Path& lanes);

  Policy policy_;
  Timeline timeline_;
  History history_;
  Flags flags_{policy_, timeline_, history_};
  Roster<Actor, Agent> agents_;
  Roster<Point, Clock> points_;
  Roster<Point, std::pair<Identity, Tick>> bookmarks_;
  Roster<std::uint32_t, PeState> pes_;
  Roster<Ticket, Flight> flights_;
  std::unordered_map<std::uint64_t, Venue> venues_;
  Roster<Actor, Seat> seats_;
  Roster<Actor, Kernel> kernels_;
  Roster<Crew, Group> groups_;
};

}  // namespace shmemlab::sim::check
