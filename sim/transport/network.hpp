// The operations in flight, and the orders in which they may land.
//
// An endpoint has a channel to each target. A fence starts a new epoch: the operations of a
// channel's oldest epoch land in any order, and the others wait. What a fence does not order (a
// non-blocking get, a fetched value) goes in a second channel that has one epoch only.
#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <deque>
#include <optional>
#include <queue>
#include <vector>

#include "sim/runtime/scheduler.hpp"
#include "sim/transport/transfer.hpp"

namespace shmemlab::sim {

struct Channel;

/// Of an operation in a timed run.
struct Times {
  Time due{};   ///< It lands.
  Time done{};  ///< Its caller can know that.
  bool at_once = false;
};

struct PendingOp {
  Transfer transfer;
  Call call;
  Channel* channel = nullptr;
  Actor* actor = nullptr;  ///< Under a guide.
  std::uint64_t epoch = 0;
  std::uint64_t serial = 0;
  std::size_t free_position = 0;
  Times times;
  ListHook in_channel;
  ListHook in_age_order;

  /// The PE that made the call.
  [[nodiscard]] Process& origin() const;
};

template <ListHook PendingOp::* hook>
using PendingOpList =
    boost::intrusive::list<PendingOp, boost::intrusive::member_hook<PendingOp, ListHook, hook>,
                           boost::intrusive::constant_time_size<false>>;

struct ChannelKey {
  WorldPe target{};
  bool fenced = true;
  friend auto operator<=>(const ChannelKey&, const ChannelKey&) = default;
};

/// It exists only while it has flights.
struct Channel : boost::intrusive::set_base_hook<> {
  struct Key {
    using type = ChannelKey;
    const ChannelKey& operator()(const Channel& channel) const { return channel.lane; }
  };

  backend::Endpoint* endpoint = nullptr;
  ChannelKey lane;
  std::uint64_t own_epochs = 0;
  PendingOpList<&PendingOp::in_channel> ops;  ///< As issued.
  std::vector<PendingOp*> free_to_land;
  std::size_t endpoint_position = 0;
  std::size_t network_position = 0;
  // In a timed run.
  std::uint64_t newest_epoch = 0;
  Time fenced_due{};  ///< Of the last flight before that epoch.
  Time latest_due{};
};

/// An operation that took effect before an earlier one, to explain a failure.
struct Reordering {
  enum class Kind : std::uint8_t { overtook, torn, early };
  Kind kind = Kind::overtook;
  const Process* origin = nullptr;
  Call call;
  Call overtaken;
};

/// Keeps objects for reuse, at stable addresses.
template <class T>
class Pool {
 public:
  T& take() {
    if (spare_.empty()) return all_.emplace_back();
    T& object = *spare_.back();
    spare_.pop_back();
    return object;
  }
  void give_back(T& object) { spare_.push_back(&object); }

 private:
  std::deque<T> all_;
  std::vector<T*> spare_;
};

}  // namespace shmemlab::sim

struct shmemlab::backend::Endpoint {
  struct Waiter {
    sim::Task* task;
    const FunctionRef<bool()>* may_go_on;
  };

  sim::Process* owner = nullptr;
  std::uint64_t epoch = 0;
  // For the race detector.
  std::uint32_t number = 0;  ///< Among its owner's.
  bool in_shared_domain = false;
  boost::intrusive::set<sim::Channel, boost::intrusive::key_of_value<sim::Channel::Key>> by_lane;
  std::vector<sim::Channel*> channels;
  std::vector<Waiter> waiters;  ///< Under a guide.
  sim::Time all_done{};         ///< In a timed run.
};

namespace shmemlab::sim {

inline Process& PendingOp::origin() const { return *channel->endpoint->owner; }

class Network final : public Background {
 public:
  using Endpoint = backend::Endpoint;

  Network(const Options& options, Chooser& chooser);

  Endpoint& open(Process& owner);
  void close(Endpoint& endpoint);

  /// `describe` fills in the transfer. With `--delivery eager` it lands at once.
  void send(Endpoint& endpoint, ChannelKey lane, const Call& call,
            FunctionRef<void(Transfer&)> describe, Times times = {});
  /// The most that one blocking put may keep in flight.
  [[nodiscard]] std::size_t copy_limit() const { return max_bytes_ / 2; }

  static void fence(Endpoint& endpoint) { ++endpoint.epoch; }
  static void fence(Endpoint& endpoint, WorldPe target);
  /// Lands what must precede an operation that takes effect now. A fence does not order gets.
  void make_way(Endpoint& endpoint, ChannelKey lane, const Call& call);
  /// Lands all that has been fenced, on one channel or on all.
  void land_fenced(Endpoint& endpoint, std::optional<WorldPe> target);
  /// Lands everything, in any allowed order. `between` is called after a landing that woke a
  /// thread.
  void drain(Endpoint& endpoint, std::optional<WorldPe> target, FunctionRef<void()> between);

  void advance() override;

  // In a timed run; see timed_network.cpp. Nothing may land early, so the running task stays.

  [[nodiscard]] Time next_due() const override;
  /// Until one more operation fits in what may be in flight.
  void stay_for_room();
  [[nodiscard]] bool has_room_for_copy(std::size_t bytes) const;
  /// When all that make_way() would land is due.
  [[nodiscard]] Time clear_at(Endpoint& endpoint, ChannelKey lane) const;
  void stay_until_complete(Endpoint& endpoint, std::optional<WorldPe> target);
  void stay_until_fenced(Endpoint& endpoint, Triplet targets);

  // Under a guide; see guided_network.cpp.

  /// Whether a call waits for landings, which are steps of their own, or else brings them about.
  [[nodiscard]] bool lets_calls_wait() const;
  void await_completion(Endpoint& endpoint, std::optional<WorldPe> target, const Call& call) const;
  /// Lands one piece ahead of the others, and returns true, or else all that is left.
  bool deliver_step(PendingOp& op);

  /// The operation that is being carried out, for the report if its buffer has gone.
  [[nodiscard]] const PendingOp* delivering() const { return landing_; }
  /// Oldest first.
  [[nodiscard]] const PendingOpList<&PendingOp::in_age_order>& ops() const { return by_age_; }
  std::optional<Reordering> last_reordering;

 private:
  /// It is stale if the flight has landed early.
  struct Arrival {
    Time due;
    std::uint64_t serial;
    PendingOp* op;
    bool operator<(const Arrival& other) const {
      return std::tie(due, serial) > std::tie(other.due, other.serial);
    }
  };

  static Channel* find(Endpoint& endpoint, ChannelKey lane);
  static std::uint64_t epoch_of(const Channel& channel);
  void enqueue(PendingOp& op, Endpoint& endpoint, ChannelKey lane);
  void dequeue(PendingOp& op);
  void free_to_land(Channel& channel, PendingOp& op) const;
  /// Lands the piece that has this many before it, or else all.
  bool deliver(PendingOp& op, std::optional<std::size_t> piece = std::nullopt);
  static void await_fenced(Endpoint& endpoint, const Channel& channel);
  static void wake_waiters(Endpoint& endpoint);
  void note_overtaking(const PendingOp& op);
  void schedule(PendingOp& op);
  void land_next_due();
  /// For the flights at the front of each channel that `is_awaited` picks. `all_done` is when they
  /// are done, or zero if that is not known.
  void stay_for(Endpoint& endpoint, FunctionRef<bool(const PendingOp&)> is_awaited,
                std::optional<WorldPe> target, Time all_done);

  Chooser& chooser_;
  Delivery delivery_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t sent_ = 0;
  Pool<Endpoint> endpoints_;
  Pool<Channel> spare_channels_;
  Pool<PendingOp> ops_;
  std::vector<Channel*> channels_;
  PendingOpList<&PendingOp::in_age_order> by_age_;
  std::priority_queue<Arrival> arrivals_;
  const PendingOp* landing_ = nullptr;
};

}  // namespace shmemlab::sim
