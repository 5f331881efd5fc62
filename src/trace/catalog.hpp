// The sites, memory and teams that events refer to. It learns them from the calls, in their order.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "src/trace/event.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::trace {

/// A variable or an allocation.
struct Object {
  std::string name;  ///< The variable's, or such as "heap#3" for the run's third allocation.
  std::uint64_t bytes = 0;
  std::optional<std::uint32_t> allocated_at;  ///< The site of the allocation.
};

struct TeamEntry {
  std::string name;  ///< "world", "shared", "set" for an active set, or such as "team#2".
  Triplet members;   ///< In the world's numbers.
  std::uint32_t parent = 0;
  std::optional<std::uint32_t> split_at;  ///< The site of the split.
};

class Catalog {
 public:
  explicit Catalog(int pes);

  // Entry 0 of the objects and teams stands for none. Entries never move.
  std::deque<Site> sites;
  std::deque<Object> objects;
  std::deque<TeamEntry> teams;

  /// Equal sites get one number.
  std::uint32_t add_site(const Site& site);
  void add_variable(const Variable& variable);
  /// Fills in the places, the team and the context of a call that begins.
  void begin(Event& event);
  /// Whether end() needs to see such a call.
  static bool learns_from(Kind kind) {
    return kind <= Kind::create_context && kind != Kind::kernel;
  }
  void end(const Event& event);

 private:
  /// The PEs between one init and its finalize.
  struct Job {
    std::uint32_t world = 0;
    std::vector<std::uint32_t> allocations;
    std::map<Spot, std::uint32_t> heap;
  };
  struct TeamState {
    std::uint32_t team = 0;
    std::uint64_t splits = 0;
  };
  struct ContextState {
    std::uint32_t number = 0;
    std::uint32_t team = 0;
  };
  struct PeState {
    Job* job = nullptr;
    std::size_t allocations = 0;
    std::uint32_t created_contexts = 0;
    std::map<std::uint64_t, TeamState> teams;
    std::map<ContextHandle, ContextState> contexts;
  };
  /// A team's parent, the parent's count of splits, the axis, and the members.
  using TeamKey = std::tuple<std::uint32_t, std::uint64_t, std::size_t, int, int, int>;

  PeState& state_of(int pe);
  [[nodiscard]] Place place_of(const PeState& pe, Spot spot) const;
  std::uint32_t team_of(const TeamKey& key, std::string_view name,
                        std::optional<std::uint32_t> site = std::nullopt);
  void begin_allocation(PeState& pe, Event& event);
  void end_allocation(PeState& pe, const Event& event);
  void end_initialization(PeState& pe, const Event& event);
  void end_split(PeState& pe, const Event& event);

  std::vector<std::unique_ptr<PeState>> pes_;
  std::map<std::uint64_t, Job> jobs_;
  std::map<Spot, std::uint32_t> variables_;
  std::map<TeamKey, std::uint32_t> teams_by_key_;
  std::unordered_map<std::string, std::uint32_t> sites_by_text_;
  std::uint64_t allocations_ = 0;
  std::uint64_t splits_ = 0;
};

}  // namespace shmemlab::trace
