// Operations on memory that the host does not reach, from any thread. Contiguous data goes by RMA
// where there is a window. All atomics go as messages, since MPI's own are not atomic against those
// of a CPU or a GPU.
//
// An atomic takes effect after all earlier transfers with its target. Anything else does so only
// after a fence.
#pragma once

#include <mutex>

#include "hw/network/messages.hpp"
#include "hw/network/polled_mutex.hpp"
#include "hw/network/windows.hpp"

namespace shmemlab::hw {

class Network {
 public:
  /// Stands for the messages to a PE so far.
  struct Ticket {
    WorldPe target{};
    std::uint64_t sequence = 0;
  };

  /// An operation that is dispatched later can share a message with those that follow it.
  enum class Dispatch : std::uint8_t { now, later };

  /// Collective, as is the destructor, which must follow finish().
  Network(const Communicator& job, const AddressSpace& memory, HostAccess& access, Gpu* gpu,
          bool guards_atomics, const Options& options);

  void put(const Call& call, Remote dest, const void* source, const Shape& shape,
           Completion completion, Dispatch dispatch = Dispatch::now);
  /// A blocking one has ended when its ticket has.
  Ticket get(const Call& call, void* dest, Remote source, const Shape& shape, Completion completion,
             Dispatch dispatch = Dispatch::now);
  /// `fetched` may be null.
  Ticket apply(const Call& call, Remote word, const Atomic& atomic, void* fetched,
               Dispatch dispatch = Dispatch::now);
  void dispatch();

  [[nodiscard]] bool has_ended(Ticket ticket) const {
    return messages_.completed(ticket.target) >= ticket.sequence;
  }
  void await(const Call& call, Ticket ticket);
  void fence();
  /// All operations so far are complete when these have ended.
  [[nodiscard]] std::vector<Ticket> begin_quiet();
  void quiet(const Call& call);
  void quiet(const Call& call, WorldPe target);

  /// Carries out what has arrived, unless another thread is at it. Returns whether anything had.
  bool try_progress();
  /// Sends the last replies, once all PEs are quiet.
  void finish(const Call& call);

 private:
  using Lock = std::unique_lock<PolledMutex>;

  struct Target {
    bool listed = false;
    std::uint64_t fences = 0;  ///< How many fences RMA to it is known to come after.
  };

  [[nodiscard]] bool goes_by_rma(Remote remote, const void* local, const Shape& shape,
                                 Dispatch dispatch);
  /// Returns when the operation may be issued.
  Lock begin_message(const Call& call, WorldPe target);
  Lock begin_rma(const Call& call, WorldPe target);
  void note_operation(WorldPe target);

  const HostAccess& access_;
  PolledMutex mutex_;
  Messages messages_;
  Windows windows_;
  std::vector<Target> targets_;
  std::vector<WorldPe> listed_;  ///< The targets that may have operations under way.
};

}  // namespace shmemlab::hw
