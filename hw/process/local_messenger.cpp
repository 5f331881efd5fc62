#include "hw/process/local_messenger.hpp"

#include <algorithm>
#include <numeric>

#include "hw/process/endings.hpp"
#include "hw/process/mailroom.hpp"
#include "hw/process/node.hpp"
#include "hw/process/waiting.hpp"

namespace shmemlab::hw {
namespace {

/// In each collective, every member sends one message to every member.
class LocalMessenger final : public Messenger {
 public:
  /// `pes` ascend. `context` tells this group's messages from those of all others.
  LocalMessenger(std::shared_ptr<Mailroom> mailroom, std::vector<int> pes, int own_pe,
                 std::uint64_t context)
      : mailroom_(std::move(mailroom)),
        pes_(std::move(pes)),
        rank_(rank_of(own_pe)),
        context_(context) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(pes_.size()); }
  [[nodiscard]] MPI_Comm handle() const override { return MPI_COMM_NULL; }
  [[nodiscard]] bool takes_threads() const override { return true; }

  std::unique_ptr<Messenger> split(int colour) override {
    std::vector<int> colours(pes_.size());
    gather(&colour, colours.data(), sizeof colour);
    std::vector<int> part;
    for (std::size_t member = 0; member < pes_.size(); ++member) {
      if (colours[member] == colour) part.push_back(pes_[member]);
    }
    return std::make_unique<LocalMessenger>(mailroom_, part, pe_of(rank_),
                                            channel(Use::collective, collectives_));
  }

  std::unique_ptr<Messenger> split_by_node() override { return split(0); }

  void gather(const void* own, void* all, std::size_t bytes_each) override {
    begin_collective({byte_at(own, 0), bytes_each});
    finish_collective(all, bytes_each);
  }

  void broadcast(void* data, std::size_t bytes, int root) override {
    begin_collective({byte_at(data, 0), rank_ == root ? bytes : 0});
    finish_collective(data, 0);
  }

  std::uint64_t reduce(std::uint64_t value, Extreme extreme) override {
    std::vector<std::uint64_t> all(pes_.size());
    gather(&value, all.data(), sizeof value);
    return extreme == Extreme::least ? std::ranges::min(all) : std::ranges::max(all);
  }

  Request begin_barrier() override {
    begin_collective({});
    return {.kind = Request::Kind::barrier};
  }

  Request begin_send(int rank, std::span<const std::byte> message) override {
    mailroom_->send(pe_of(rank), channel(Use::message, 0), message);
    return {.kind = Request::Kind::send};
  }

  Request begin_receive(std::span<std::byte> buffer) override {
    return {.kind = Request::Kind::receive, .buffer = buffer};
  }

  bool has_ended(Request& request, int* sender) override {
    if (request.kind == Request::Kind::send) return true;
    if (request.kind == Request::Kind::barrier) return advance_collective(nullptr, 0);
    return mailroom_->receive(channel(Use::message, 0), [&](int pe, std::size_t /*bytes*/) {
      if (sender != nullptr) *sender = rank_of(pe);
      return request.buffer.data();
    });
  }

  void cancel(Request& /*receive*/) override {}

  void notify(int rank, int topic, std::string text) override {
    mailroom_->send(pe_of(rank), channel(Use::notice, topic), std::as_bytes(std::span(text)));
  }

  std::optional<Notice> take_notice(int topic) override {
    std::optional<Notice> notice;
    mailroom_->receive(channel(Use::notice, topic), [&](int pe, std::size_t bytes) {
      notice = {rank_of(pe), std::string(bytes, ' ')};
      return byte_at(notice->text.data(), 0);
    });
    return notice;
  }

 private:
  enum class Use : std::uint8_t { collective, message, notice };

  [[nodiscard]] std::uint64_t channel(Use use, int number) const {
    return hash_of(context_, use, number);
  }
  [[nodiscard]] int pe_of(int rank) const { return pes_[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] int rank_of(int pe) const {
    return static_cast<int>(std::ranges::lower_bound(pes_, pe) - pes_.begin());
  }

  void begin_collective(std::span<const std::byte> own) {
    ++collectives_;
    unheard_ = pes_;
    checked_ = Clock::now();
    for (const int pe : pes_) mailroom_->send(pe, channel(Use::collective, collectives_), own);
  }

  /// Puts the members' messages `stride` bytes apart. Returns whether the collective has ended.
  bool advance_collective(void* all, std::size_t stride) {
    // A member may end as soon as it has done its part, so its messages are read after the check.
    std::vector<int> gone;
    if (Clock::now() - checked_ > std::chrono::milliseconds(100)) {
      checked_ = Clock::now();
      std::ranges::copy_if(pes_, std::back_inserter(gone),
                           [&](int pe) { return awaits(pe) && !mailroom_->is_present(pe); });
    }
    const auto room = [&](int pe, std::size_t /*bytes*/) {
      std::erase(unheard_, pe);
      return byte_at(all, static_cast<std::size_t>(rank_of(pe)) * stride);
    };
    while (mailroom_->receive(channel(Use::collective, collectives_), room)) {
    }
    for (const int pe : gone) {
      if (awaits(pe)) report_death(Node::current, pe);
    }
    return std::ranges::none_of(pes_, [&](int pe) { return awaits(pe); });
  }

  [[nodiscard]] bool awaits(int pe) const {
    return std::ranges::binary_search(unheard_, pe) || !mailroom_->has_sent_all_to(pe);
  }

  void finish_collective(void* all, std::size_t stride) {
    for (Backoff backoff(std::chrono::milliseconds(1)); !advance_collective(all, stride);)
      backoff.pause();
  }

  std::shared_ptr<Mailroom> mailroom_;
  std::vector<int> pes_;  ///< By rank.
  int rank_;
  std::uint64_t context_;
  int collectives_ = 0;
  std::vector<int> unheard_;   ///< The PEs whose part of the latest collective has not come.
  Clock::time_point checked_;  ///< When they were last seen to be alive.
};

}  // namespace

Communicator join_locally(const Call& call, const Bootstrap& bootstrap) {
  auto mailroom = std::make_shared<Mailroom>(call, bootstrap);
  std::vector<int> pes(static_cast<std::size_t>(bootstrap.size));
  std::iota(pes.begin(), pes.end(), 0);
  return Communicator(std::make_unique<LocalMessenger>(mailroom, pes, bootstrap.rank, 0));
}

}  // namespace shmemlab::hw
