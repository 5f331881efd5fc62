// Finds the critical path of a timed run: the chain of calls and deliveries that ends last.
//
// It goes through the beginnings, deliveries and ends of the calls in the order in which they
// happened. Each continues the chain of the last thing that it had to wait for. Only the chains
// that something may still wait for are kept.
#pragma once

#include <map>
#include <queue>

#include "src/trace/catalog.hpp"
#include "tools/trace/path/links.hpp"

namespace shmemlab::trace::path {

class Finder {
 public:
  Finder(const sim::timing::Cluster& cluster, int pes);

  /// In the order of a Reader.
  void add(const Catalog& catalog, const Event& event);
  /// Call it after the last event.
  Chain finish();

 private:
  /// A collective call on all its members.
  struct PendingCollective {
    Chain last_arrival;
    int arrived = 0;
  };
  /// A read that may be one turn of a polling loop.
  struct PollRead {
    std::uint32_t site = 0;
    std::int64_t begun = 0;
    std::uint64_t found = 0;
  };
  struct Caller {
    Chain last_end;
    std::optional<PollRead> last_poll;
  };
  struct Call {
    Event event;
    Chain cause;                 ///< The chain that its end continues.
    std::optional<Chain> ended;  ///< Its chain, if it has returned before its delivery.
    /// Set if its result comes from something that landed after this time.
    std::optional<std::int64_t> awaits_since;
    Links::Deadlines deadlines;
    std::shared_ptr<PendingCollective> collective;
  };
  struct Due {
    Moment moment;
    bool is_delivery = false;
    std::shared_ptr<Call> call;
    bool operator<(const Due& other) const { return moment.order > other.moment.order; }
  };
  struct Write {
    std::uint64_t start = 0;  ///< The address, as a Spot.
    std::uint64_t bytes = 0;
    Chain chain;
  };
  /// Whether the call is the device's, and its team or context.
  using SideKey = std::pair<bool, std::uint32_t>;
  struct Pe {
    std::map<std::pair<Actor::Role, std::uint32_t>, Caller> callers;  ///< Threads and streams.
    std::map<std::pair<std::uint64_t, std::uint32_t>, Caller> lanes;  ///< By block and thread.
    std::map<std::uint64_t, Chain> blocks;  ///< The last end of a call in each block.
    int kernels = 0;                        ///< How many kernels are running.
    Chain outside_kernels;                  ///< The last end of a thread's or a stream's call.
    Chain inside_kernels;  ///< The last beginning of a kernel, or end of a call in one.
    Chain sent_by_kernels;
    std::map<SideKey, Chain> sent;  ///< The last delivery of each context.
    std::map<SideKey, std::uint64_t> collectives_begun;
    /// A collective, such as a barrier, that waits for the PE's deliveries.
    std::shared_ptr<PendingCollective> completing;
    /// The collective that its last non-blocking call started.
    std::shared_ptr<PendingCollective> started;
    std::vector<Write> writes;  ///< The recent writes to its memory, with the latest last.
  };

  Pe& pe_of(std::int64_t pe) { return pes_.at(static_cast<std::size_t>(pe)); }
  Caller& caller_of(const Actor& actor);
  void run_until(std::uint64_t order);
  Chain lead_up_to(const Event& event);
  void join_collective(const Catalog& catalog, Call& call);
  void deliver(Call& call, std::int64_t time);
  void note_write(const Event& event, Spot start, std::uint64_t bytes, const Chain& chain);
  void take_awaited_write(Call& call);
  void end(Call& call, std::int64_t time);

  Links links_;
  std::vector<Pe> pes_;
  std::size_t writes_kept_;
  std::priority_queue<Due> due_;
  std::map<std::pair<SideKey, std::uint64_t>, std::shared_ptr<PendingCollective>> collectives_;
  std::map<Spot, Chain> unlocked_;
  Chain latest_;
};

}  // namespace shmemlab::trace::path
