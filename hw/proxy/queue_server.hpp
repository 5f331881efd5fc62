// The host's end of the kernels' queue; see hw/device/commands.hpp. It takes commands in their
// order, hands them to a network, and answers those that a kernel awaits.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "hw/device/layout.hpp"

namespace shmemlab::hw {

inline constexpr Call proxy_call{"the proxy of its kernels"};

/// One thread at a time may use it. `AnyNetwork` has the methods of hw::Network.
template <class AnyNetwork>
class QueueServer {
 public:
  QueueServer(AnyNetwork& network, const device::Queue& queue) : network_(network), queue_(queue) {}

  /// The ticket of the next command.
  [[nodiscard]] std::uint64_t taken() const { return next_ticket_; }

  /// Returns whether there were any. It leaves the rest after a quarter of the ring, so that the
  /// kernels can fill that again meanwhile.
  bool take_commands() {
    Command command;
    if (queue_.size == 0 || !take(next_ticket_, command)) return false;
    const std::uint64_t end = next_ticket_ + (queue_.size / 4);
    for (bool has_next = true; has_next;) {
      const std::uint64_t ticket = next_ticket_;
      next_ticket_ += device::Queue::slots_for(command);
      Command next;
      has_next = next_ticket_ < end && take(next_ticket_, next);
      if (has_next) prefetch_after(next_ticket_, device::Queue::slots_for(next));
      if (!has_next || !merge_adds(command, next))
        carry_out(ticket, command, has_next ? Dispatch::later : Dispatch::now);
      command = next;
    }
    // One round trip serves all the quiets.
    if (!new_quiets_.empty())
      quiets_.push_back({std::exchange(new_quiets_, {}), network_.begin_quiet()});
    network_.dispatch();
    // Until now, these stores would have delayed the commands.
    for (const std::uint64_t ticket : uncleared_) queue_.slot(ticket).request.clear();
    uncleared_.clear();
    free_slots();
    return true;
  }

  /// Answers the commands that the network has finished, and returns whether there were any.
  bool answer() {
    const auto has_ended = [&](NetworkTicket ticket) { return network_.has_ended(ticket); };
    const std::size_t answered = std::erase_if(pending_,
                                               [&](const Pending& pending) {
                                                 if (!has_ended(pending.ends_with)) return false;
                                                 device::Answer answer;
                                                 if (pending.has_word)
                                                   answer.word = *word_of(pending.ticket);
                                                 give_answer(pending.ticket, answer);
                                                 return true;
                                               }) +
                                 std::erase_if(quiets_, [&](const Quiets& quiets) {
                                   if (!std::ranges::all_of(quiets.end_with, has_ended))
                                     return false;
                                   for (const std::uint64_t ticket : quiets.tickets)
                                     give_answer(ticket, {});
                                   return true;
                                 });
    if (!held_.empty()) free_slots();
    return answered != 0;
  }

 private:
  using Command = device::Command;
  using Kind = Command::Kind;
  using Data = Command::Data;
  using Dispatch = typename AnyNetwork::Dispatch;
  using NetworkTicket = typename AnyNetwork::Ticket;

  /// A command whose thread awaits the network.
  struct Pending {
    std::uint64_t ticket = 0;
    NetworkTicket ends_with;
    bool has_word = false;
  };

  struct Quiets {
    std::vector<std::uint64_t> tickets;
    std::vector<NetworkTicket> end_with;
  };

  /// An awaited command, whose slots its thread frees.
  struct Held {
    std::uint64_t ticket = 0;
    bool is_answered = false;
  };

  /// If both only add to one word, makes the second do the work of the first too.
  static bool merge_adds(const Command& first, Command& second) {
    const auto only_adds = [](const Command& command) {
      return command.kind == Kind::atomic && command.op == AtomicOp::add && !command.awaited;
    };
    if (!only_adds(first) || !only_adds(second) || first.pe != second.pe ||
        first.remote().at != second.remote().at || first.block_bytes != second.block_bytes) {
      return false;
    }
    second.words[0] += first.words[0];
    return true;
  }

  [[nodiscard]] bool take(std::uint64_t ticket, Command& command) {
    if (!queue_.slot(ticket).request.read(command)) return false;
    platform::acquire();
    uncleared_.push_back(ticket);
    return true;
  }

  /// What a GPU has written is in no cache of this core. The next commands are likely to be as long
  /// as this one.
  void prefetch_after(std::uint64_t ticket, std::uint64_t slots) const {
    constexpr std::size_t line = 64;
    constexpr std::size_t enough_for_hardware = kib;
    __builtin_prefetch(&queue_.slot(ticket + (8 * slots)));
    const std::size_t bytes = slots > 1 ? slots * device::Queue::payload_bytes : 0;
    for (std::size_t at = 0; at < at_most(bytes, enough_for_hardware); at += line)
      __builtin_prefetch(queue_.payload(ticket + slots) + at);
  }

  /// Where the word that a command fetches waits for its answer.
  [[nodiscard]] std::uint64_t* word_of(std::uint64_t ticket) const {
    return reinterpret_cast<std::uint64_t*>(queue_.payload(ticket));
  }

  void give_answer(std::uint64_t ticket, const device::Answer& answer) {
    platform::release();
    queue_.slot(ticket).answer.write(answer);
    std::ranges::lower_bound(held_, ticket, {}, &Held::ticket)->is_answered = true;
  }

  void free_slots() {
    while (!held_.empty() && held_.front().is_answered &&
           queue_.slot(held_.front().ticket).answer.is_clear()) {
      held_.pop_front();
    }
    const std::uint64_t freed = held_.empty() ? next_ticket_ : held_.front().ticket;
    if (std::exchange(freed_, freed) == freed) return;
    platform::acquire();  // A thread has read its payload before it clears its answer.
    platform::release();
    platform::store_relaxed(queue_.freed, freed);
  }

  void carry_out(std::uint64_t ticket, Command& command, Dispatch dispatch) {
    if (command.awaited) held_.push_back({ticket});
    if (command.kind == Kind::quiet) return new_quiets_.push_back(ticket);
    if (command.kind == Kind::fence) return network_.fence();
    const bool has_word = command.awaited && command.data == Data::in_slot;
    if (has_word) *word_of(ticket) = 0;
    const NetworkTicket ends_with =
        command.kind == Kind::atomic
            ? network_.apply(proxy_call, command.remote(),
                             {command.op, static_cast<std::uint8_t>(command.block_bytes),
                              command.words[0], command.words[1]},
                             has_word ? word_of(ticket) : nullptr, dispatch)
            : transfer(ticket, command, dispatch);
    if (command.awaited) pending_.push_back({ticket, ends_with, has_word});
  }

  NetworkTicket transfer(std::uint64_t ticket, Command& command, Dispatch dispatch) {
    const bool puts = command.kind == Kind::put;
    Shape shape{command.block_bytes};
    void* local = queue_.payload(ticket);
    if (command.data == Data::in_heap) local = reinterpret_cast<void*>(command.words[0]);
    if (command.data == Data::in_slot && puts) local = command.words;
    if (command.data == Data::in_payload)
      shape = {command.block_bytes, command.words[0], command.words[1], command.words[1]};
    // The slots are soon another command's.
    const Completion completion =
        command.awaited || command.data != Data::in_heap ? Completion::blocking : Completion::nbi;
    if (!puts)
      return network_.get(proxy_call, local, command.remote(), packing(shape), completion,
                          dispatch);
    network_.put(proxy_call, command.remote(), local, unpacking(shape), completion, dispatch);
    return {};
  }

  AnyNetwork& network_;
  device::Queue queue_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t freed_ = 0;
  std::vector<std::uint64_t> uncleared_;
  std::deque<Held> held_;
  std::vector<Pending> pending_;
  std::vector<Quiets> quiets_;
  std::vector<std::uint64_t> new_quiets_;  ///< Their tickets, kept until the commands run out.
};

}  // namespace shmemlab::hw
