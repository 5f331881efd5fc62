#include "hw/process/mailroom.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "hw/process/endings.hpp"

namespace shmemlab::hw {

Mailroom::Mailroom(const Call& call, const Bootstrap& bootstrap)
    : me_(bootstrap.rank),
      own_file_(sizeof(Shared), 1, "messages from the other PEs"),
      roster_(call, bootstrap, own_file_.ticket()) {
  for (int pe = 0; pe < bootstrap.size; ++pe) {
    try {
      mappings_.push_back(own_file_.open(roster_.ticket_of(pe)));
    } catch (const Unreachable& error) {
      if (!is_present(pe)) report_death(nullptr, pe);
      fail(fmt::format("cannot reach PE {}: {}", pe, error.what()));
    }
  }
  current = this;
}

Mailroom::~Mailroom() { current = nullptr; }

Mailroom::Shared& Mailroom::shared_of(int pe) const {
  return *reinterpret_cast<Shared*>(mappings_[static_cast<std::size_t>(pe)].get());
}

void Mailroom::send(int pe, std::uint64_t channel, std::span<const std::byte> message) {
  const Inbox::Envelope envelope{channel, me_, static_cast<std::uint32_t>(message.size())};
  const std::lock_guard lock(mutex_);
  if (backlog_.contains(pe) || !shared_of(pe).inbox.try_add(envelope, message.data()))
    backlog_[pe].push_back({envelope, {message.begin(), message.end()}});
}

bool Mailroom::has_sent_all_to(int pe) {
  const std::lock_guard lock(mutex_);
  return !backlog_.contains(pe);
}

void Mailroom::send_backlog() {
  for (auto next = backlog_.begin(); next != backlog_.end();) {
    Inbox& inbox = shared_of(next->first).inbox;
    std::deque<Letter>& letters = next->second;
    while (!letters.empty() && inbox.try_add(letters[0].envelope, letters[0].message.data()))
      letters.pop_front();
    next = letters.empty() ? backlog_.erase(next) : std::next(next);
  }
}

bool Mailroom::receive(std::uint64_t channel, FunctionRef<std::byte*(int, std::size_t)> room) {
  if (const int ending = shared_of(0).ending; ending != 0) {
    flush_output();
    _exit(ending - 1);
  }
  const std::lock_guard lock(mutex_);
  send_backlog();
  if (const auto kept = set_aside_.lower_bound(channel);
      kept != set_aside_.end() && kept->first == channel) {
    const auto& [envelope, message] = kept->second;
    std::ranges::copy(message, room(envelope.sender, envelope.bytes));
    set_aside_.erase(kept);
    return true;
  }
  // A sender waits for receipts after a while, so this loop ends.
  Inbox& inbox = shared_of(me_).inbox;
  while (const std::optional<Inbox::Envelope> envelope = inbox.first()) {
    if (envelope->channel == channel) {
      inbox.take_first({room(envelope->sender, envelope->bytes), envelope->bytes});
      return true;
    }
    Letter letter{*envelope, std::vector<std::byte>(envelope->bytes)};
    inbox.take_first(letter.message);
    set_aside_.emplace(envelope->channel, std::move(letter));
  }
  return false;
}

int Mailroom::abort_job(int status) {
  int earlier = 0;
  return shared_of(0).ending.compare_exchange_strong(earlier, (status & UINT8_MAX) + 1)
             ? status
             : earlier - 1;
}

}  // namespace shmemlab::hw
