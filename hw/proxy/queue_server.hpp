// The host's end of the kernels' queue; see device::Slot. It takes commands in their order, hands
// them to a network, and answers those that a kernel awaits.
#pragma once

#include <span>
#include <vector>

#include "hw/device/layout.hpp"
#include "hw/platform/words.hpp"

namespace shmemlab::hw {

inline constexpr Call proxy_call{"the proxy of its kernels"};

/// One thread at a time may use it. `AnyNetwork` has the methods of hw::Network.
template <class AnyNetwork>
class QueueServer {
 public:
  QueueServer(AnyNetwork& network, std::span<device::Slot> queue)
      : network_(network), queue_(queue) {}

  /// How many commands it has taken.
  [[nodiscard]] std::uint64_t taken() const { return next_ticket_; }

  /// Returns whether there were any. It makes one lap at most, which is all that can have been
  /// posted before the call.
  bool take_commands() {
    const std::uint64_t first = next_ticket_;
    const std::uint64_t end = first + queue_.size();
    for (device::Slot* slot = nullptr; next_ticket_ != end && (slot = posted(next_ticket_));
         ++next_ticket_) {
      if (slot->command.kind == Kind::quiet) {
        quiets_.push_back(next_ticket_);
        continue;
      }
      device::Slot* next = next_ticket_ + 1 != end ? posted(next_ticket_ + 1) : nullptr;
      const bool merged = next != nullptr && merge_adds(slot->command, next->command);
      const NetworkTicket ends_with = merged ? NetworkTicket{} : carry_out(*slot);
      if (!slot->command.awaited) {
        pass_turn(next_ticket_ + queue_.size(), Phase::free);
      } else if (ends_with.sequence == 0) {
        pass_turn(next_ticket_, Phase::answered);
      } else {
        pending_.push_back({next_ticket_, ends_with});
      }
    }
    // One round trip serves them all.
    if (!quiets_.empty()) network_.quiet(proxy_call);
    for (const std::uint64_t ticket : quiets_) pass_turn(ticket, Phase::answered);
    quiets_.clear();
    return next_ticket_ != first;
  }

  /// Answers the commands that the network has finished, and returns whether there were any.
  bool answer() {
    return std::erase_if(pending_, [&](const Pending& pending) {
             const bool ended = network_.has_ended(pending.ends_with);
             if (ended) pass_turn(pending.ticket, Phase::answered);
             return ended;
           }) != 0;
  }

 private:
  using Kind = device::Command::Kind;
  using Phase = device::Slot::Phase;
  using NetworkTicket = typename AnyNetwork::Ticket;

  /// A command whose thread awaits the network.
  struct Pending {
    std::uint64_t ticket = 0;
    NetworkTicket ends_with;
  };

  /// If both only add to one word, makes the second do the work of the first too.
  static bool merge_adds(const device::Command& first, device::Command& second) {
    const auto only_adds = [](const device::Command& command) {
      return command.kind == Kind::atomic && command.atomic.op == AtomicOp::add && !command.awaited;
    };
    if (!only_adds(first) || !only_adds(second) || first.remote.pe != second.remote.pe ||
        first.remote.at != second.remote.at || first.atomic.bytes != second.atomic.bytes) {
      return false;
    }
    second.atomic.operand += first.atomic.operand;
    return true;
  }

  /// Null unless the ticket's command is there.
  [[nodiscard]] device::Slot* posted(std::uint64_t ticket) const {
    device::Slot& slot = queue_[ticket % queue_.size()];
    const std::uint64_t turn = platform::load_acquire(&slot.turn);
    return turn == device::Slot::turn_of(ticket, Phase::posted) ? &slot : nullptr;
  }

  void pass_turn(std::uint64_t ticket, Phase phase) const {
    platform::release();
    platform::store_relaxed(&queue_[ticket % queue_.size()].turn,
                            device::Slot::turn_of(ticket, phase));
  }

  NetworkTicket carry_out(device::Slot& slot) {
    const device::Command& command = slot.command;
    void* local = command.local != nullptr ? command.local : slot.payload;
    // The slot itself is soon another command's.
    const Completion completion =
        command.awaited || command.local == nullptr ? Completion::blocking : Completion::nbi;
    switch (command.kind) {
      case Kind::put:
        network_.put(proxy_call, command.remote, local, command.shape, completion);
        break;
      case Kind::get:
        return network_.get(proxy_call, local, command.remote, command.shape, completion);
      case Kind::atomic:
        return network_.apply(proxy_call, command.remote, command.atomic,
                              command.awaited ? local : nullptr);
      case Kind::fence: network_.fence(); break;
      case Kind::quiet: break;
    }
    return {};
  }

  AnyNetwork& network_;
  std::span<device::Slot> queue_;
  std::uint64_t next_ticket_ = 0;
  std::vector<Pending> pending_;
  std::vector<std::uint64_t> quiets_;  ///< The quiets' tickets, kept until the end of the lap.
};

}  // namespace shmemlab::hw
