// The one mechanism under all collectives.
//
// The members' nth collective calls on a communicator share a PendingCollective. Each leaves its
// data there, the last to arrive does the work that all have in common, and each then collects its
// own results. A member waits only for those whose data it needs.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/mpi/communicator.hpp"
#include "sim/mpi/operation.hpp"

namespace shmemlab::sim::mpi {

/// What all members must agree on, beside the function.
struct Signature {
  std::optional<int> root{};
  std::size_t bytes = 0;  ///< The size of each member's piece, where all are alike.
  std::string_view op{};
  SharedType type{};         ///< Only a reduction has one.
  std::uint64_t counts = 0;  ///< A hash of the pieces' sizes, where all members list them.
};

/// The data that one member contributes.
struct Contribution {
  Call call{};  ///< It has no name until the member arrives.
  Packed data{};
  /// Where its piece for each member ends, if they differ in size.
  std::vector<std::size_t> ends{};
};

/// A member's place in a new communicator, which may be null.
struct Placement {
  std::shared_ptr<Communicator> communicator;
  int rank = 0;
};

struct PendingCollective {
  [[nodiscard]] const Contribution& contribution_of(int rank) const {
    return contributions[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] bool has_arrived(int rank) const {
    return contribution_of(rank).call.name != nullptr;
  }

  Signature signature;
  int first = 0;  ///< The rank that called first, and so set the signature.
  int arrived = 0;
  bool concluded = false;
  std::vector<Contribution> contributions;  ///< By rank.
  Packed common{};                          ///< A result that is the same for all.
  std::vector<Placement> placements{};
  /// Kept for a deadlock report, which asks once for each member.
  struct {
    std::string text;
    int arrived = 0;  ///< When the text was made.
  } absent{};
  // For a timed run.
  Time root_arrival{};
  Time last_arrival{};
  std::size_t largest_contribution = 0;
  HappensBeforeToken from_root{};
  HappensBeforeToken from_everyone{};
};

enum class Needs : std::uint8_t { nobody, root, everyone };

/// One member's call of a collective. By default it is a barrier.
struct CollectiveCall {
  Participant participant;
  Signature signature{};
  Contribution contribution{};
  Needs needs = Needs::everyone;
  std::function<void(PendingCollective&)> conclude{};  ///< Called for the last member to arrive.
  std::function<void(const PendingCollective&)> collect{};
};

OwnedOperation participate(const Invocation& call, CollectiveCall collective);
/// Makes a blocking collective call, from its start to its end.
void complete(Invocation& call, CollectiveCall collective);

/// Reports that `rank` gave `theirs` where the caller gives `mine`.
[[noreturn]] void report_mismatch(const Call& call, const Member& member,
                                  const PendingCollective& pending, int rank, std::string_view mine,
                                  std::string_view theirs);

}  // namespace shmemlab::sim::mpi
