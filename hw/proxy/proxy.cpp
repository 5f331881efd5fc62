#include "hw/proxy/proxy.hpp"

#include "hw/job/job.hpp"
#include "hw/job/threads.hpp"
#include "hw/platform/words.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;
using Kind = device::Command::Kind;
using Phase = device::Slot::Phase;

constexpr Call proxy_call{"the proxy of its kernels"};

/// If both only add to one word, makes the second do the work of the first too.
bool merge_adds(const device::Command& first, device::Command& second) {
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

}  // namespace

Proxy::Proxy(const Job& job)
    : network_(*job.network),
      queue_(job.kernels.queue()),
      thread_(start_thread("shmemlab-proxy", [this] { run(); })) {}

Proxy::~Proxy() {
  stopping_ = true;
  thread_.join();
}

void Proxy::run() {
  // A GPU's node has cores to spare; on others, this thread shares one with the program.
  for (Backoff backoff(kernels_run_on_gpu ? 20us : 250us); !stopping_;) {
    bool busy = network_.try_progress();
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock.owns_lock()) {
      busy = take_commands() || busy;
      busy = answer() || busy;
    }
    busy ? backoff.reset() : backoff.pause();
  }
}

std::uint64_t Proxy::drain() {
  const std::lock_guard lock(mutex_);
  take_commands();
  return next_ticket_;
}

void Proxy::complete(const Call& call) {
  const std::uint64_t posted = drain();
  if (posted == completed_) return;
  network_.quiet(call);
  completed_ = posted;
}

void Proxy::pass_turn(std::uint64_t ticket, Phase phase) const {
  platform::release();
  platform::store_relaxed(&queue_[ticket % queue_.size()].turn,
                          device::Slot::turn_of(ticket, phase));
}

device::Slot* Proxy::posted(std::uint64_t ticket) const {
  device::Slot& slot = queue_[ticket % queue_.size()];
  return platform::load_acquire(&slot.turn) == device::Slot::turn_of(ticket, Phase::posted)
             ? &slot
             : nullptr;
}

// One lap at most, which is all that can have been posted before the call.
bool Proxy::take_commands() {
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
    const Network::Ticket ends_with = merged ? Network::Ticket{} : carry_out(*slot);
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

Network::Ticket Proxy::carry_out(device::Slot& slot) {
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

bool Proxy::answer() {
  return std::erase_if(pending_, [&](const Pending& pending) {
           const bool ended = network_.has_ended(pending.ends_with);
           if (ended) pass_turn(pending.ticket, Phase::answered);
           return ended;
         }) != 0;
}

}  // namespace shmemlab::hw
