// Makes a trace's calls again, through the core of whichever backend is linked.
#pragma once

#include <map>

#include "src/core/collectives.hpp"
#include "src/replay/memory.hpp"

namespace shmemlab::replay {

/// The call that repeats the event. Reports give the recorded line as its site.
Call call_of(const trace::Catalog& catalog, const trace::Event& event);

/// Makes the recorded calls of one PE again.
class Player {
 public:
  /// Whether the calls send what they did, or whatever their buffers hold.
  enum class Payloads : bool { any, recorded };

  Player(const trace::Catalog& catalog, Layout& layout, Payloads payloads)
      : catalog_(catalog), layout_(layout), payloads_(payloads) {}

  void play(const trace::Event& event, const Call& call, Spares spares);
  /// Has `team` stand for the one that the trace has in this slot.
  void adopt_team(std::uint64_t number, TeamHandle team) { teams_[number] = team; }

 private:
  struct Route {
    ContextHandle context = ContextHandle::predefined;
    int target = no_pe;
  };

  [[nodiscard]] std::byte* address(trace::Place place, std::byte* spare = nullptr) const;
  [[nodiscard]] TeamHandle team_of(const trace::Event& event) const;
  [[nodiscard]] Route route_of(const trace::Event& event) const;
  [[nodiscard]] Members members_of(const trace::Event& event) const;

  void play_init(const trace::Event& event, const Call& call);
  void play_heap_call(const trace::Event& event, const Call& call);
  void play_split(const trace::Event& event, const Call& call);
  void play_context_call(const trace::Event& event, const Call& call);
  void play_transfer(const trace::Event& event, const Call& call, Spares spares) const;
  void play_atomic(const trace::Event& event, const Call& call, Spares spares) const;
  void play_fence_or_quiet(const trace::Event& event, const Call& call) const;
  void play_wait_or_test(const trace::Event& event, const Call& call, Spares spares) const;
  void play_collective(const trace::Event& event, const Call& call, Spares spares);
  void play_request_call(const trace::Event& event, const Call& call);
  // The non-blocking and the blocking end of play_collective().
  void start_collective(const trace::Event& event, const Call& call, const Operands& operands);
  void run_collective(const trace::Event& event, const Call& call, const Operands& operands) const;

  const trace::Catalog& catalog_;
  Layout& layout_;
  Payloads payloads_;
  std::map<std::uint64_t, TeamHandle> teams_;
  std::map<std::uint32_t, ContextHandle> contexts_;
  std::map<std::uint64_t, RequestHandle> requests_;
};

}  // namespace shmemlab::replay
