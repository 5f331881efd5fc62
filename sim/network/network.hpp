// The operations in flight, and the orders in which they may be delivered.
//
// An endpoint has a channel to each target. A fence starts a new epoch: the operations of a
// channel's oldest epoch are delivered in any order, and the others wait. What a fence does not
// order (a non-blocking get, a fetched value) goes in a second channel that has one epoch only.
//
// When an operation is delivered is the *delivery policy*, which a subclass gives: SeededNetwork,
// TimedNetwork or explore::ControlledNetwork.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <optional>
#include <vector>

#include "sim/engine/scheduler.hpp"
#include "sim/network/transfer.hpp"
#include "sim/system/record_store.hpp"
#include "sim/timing/request.hpp"

namespace shmemlab::sim {

struct Channel;

/// A list that mostly has one or two entries, and then needs no allocation.
template <class T>
using ShortList = boost::container::small_vector<T*, 2>;

/// Only TimedNetwork sets these.
struct DeliveryTimes {
  Time due{};            ///< When the operation is delivered.
  Time done{};           ///< When its caller can know that it has been delivered.
  bool at_once = false;  ///< The caller has waited until `due`.
};

struct PendingOp {
  Transfer transfer;
  Call call;
  Channel* channel = nullptr;
  Actor* actor = nullptr;  ///< Only ControlledNetwork sets it.
  std::uint64_t epoch = 0;
  std::uint64_t serial = 0;
  std::size_t deliverable_position = 0;
  DeliveryTimes times;
  ListHook in_channel;
  ListHook in_age_order;

  /// The PE that made the call.
  [[nodiscard]] Process& origin() const;
};

/// What an operation counts against SHMEMLAB_MAX_PENDING, beside its copy of the data. It covers
/// the operation's records, and is fixed so that their layout has no part in a schedule.
inline constexpr std::size_t pending_op_bytes = 288;

template <ListHook PendingOp::* hook>
using PendingOpList =
    boost::intrusive::list<PendingOp, boost::intrusive::member_hook<PendingOp, ListHook, hook>,
                           boost::intrusive::constant_time_size<false>>;

struct ChannelKey {
  WorldPe target{};
  bool fenced = true;
  friend auto operator<=>(const ChannelKey&, const ChannelKey&) = default;
};

/// An endpoint's operations to one target. It exists only while it has some.
struct Channel {
  backend::Endpoint* endpoint = nullptr;
  ChannelKey key;
  Channel* next_in_bucket = nullptr;
  std::uint64_t own_epochs = 0;
  PendingOpList<&PendingOp::in_channel> ops;  ///< In the order of issue.
  ShortList<PendingOp> deliverable;
  std::size_t endpoint_position = 0;
  std::size_t network_position = 0;
  // For TimedNetwork.
  std::uint64_t newest_epoch = 0;
  Time fenced_due{};  ///< When the last operation before that epoch is due.
  Time latest_due{};

  /// The epoch of an operation that is sent now.
  [[nodiscard]] std::uint64_t epoch() const;
  [[nodiscard]] bool has_fenced_ops() const { return ops.front().epoch != epoch(); }
};

/// Finds an endpoint's channels by their keys.
class ChannelTable {
 public:
  [[nodiscard]] Channel* find(ChannelKey key) const {
    Channel* channel = buckets_[bucket_of(key)];
    while (channel != nullptr && channel->key != key) channel = channel->next_in_bucket;
    return channel;
  }
  /// `others` are the channels that it has.
  void insert(Channel& channel, const ShortList<Channel>& others);
  void erase(const Channel& channel);

 private:
  [[nodiscard]] std::size_t bucket_of(ChannelKey key) const {
    const std::uint64_t number =
        (2 * static_cast<std::uint64_t>(key.target)) + (key.fenced ? 1 : 0);
    return ((number * 0x9e3779b97f4a7c15U) >> 32U) & (buckets_.size() - 1);
  }
  void link(Channel& channel);

  ShortList<Channel> buckets_{nullptr, nullptr};  ///< A power of two of them.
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
    if (spare_.empty()) return all_.add();
    T& object = *spare_.back();
    spare_.pop_back();
    if (!spare_.empty()) prefetch_record(*spare_.back());
    return object;
  }
  void give_back(T& object) { spare_.push_back(&object); }

 private:
  RecordStore<T> all_;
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
  std::uint32_t number = 0;  ///< Its number among its owner's endpoints.
  bool in_shared_domain = false;
  sim::ChannelTable by_key;
  sim::ShortList<sim::Channel> channels;
  std::vector<Waiter> waiters;  ///< Only ControlledNetwork uses them.
  sim::Time all_done{};         ///< Only TimedNetwork uses it.
};

namespace shmemlab::sim {

inline Process& PendingOp::origin() const { return *channel->endpoint->owner; }

inline std::uint64_t Channel::epoch() const {
  return key.fenced ? endpoint->epoch + own_epochs : 0;
}

/// The running task, in a call of the library.
struct Caller {
  Task& task;
  const Call& call;
  backend::Endpoint& endpoint;
};

/// Where an operation goes, and how much it carries.
struct Route {
  timing::Request::Kind kind;
  WorldPe pe;
  const Process& target;
  std::size_t bytes;
  timing::Request::Details details{};

  /// A fence does not order gets.
  [[nodiscard]] ChannelKey key() const { return {pe, kind != timing::Request::Kind::get}; }
};

inline bool is_team_flag(Symmetric at) {
  return at.segment == Segment::scratch || at.segment == Segment::device_scratch;
}

/// What a blocking get or atomic reads.
struct RemoteRead {
  Memory word;
  std::size_t bytes;
  const Atomic* atomic;  ///< Null for a get.
  Wait wait;             ///< For a caller that polls the word.
};

inline const timing::CallerCosts& costs_of(const timing::Cluster& machine, const Call& call) {
  return call.on_device ? machine.kernel : machine.host;
}

class Network : public BackgroundWork {
 public:
  using Endpoint = backend::Endpoint;

  /// It becomes the scheduler's background work.
  explicit Network(Scheduler& scheduler);

  Endpoint& open(Process& owner);
  void close(Endpoint& endpoint);

  /// `describe` fills in the transfer.
  void send(Endpoint& endpoint, ChannelKey key, const Call& call,
            FunctionRef<void(Transfer&)> describe, DeliveryTimes times = {});
  [[nodiscard]] bool delivers_at_once(DeliveryTimes times) const {
    return delivery_ == Delivery::eager || times.at_once;
  }
  /// The most that one blocking put may keep in flight.
  [[nodiscard]] std::size_t copy_limit() const { return max_bytes_ / 2; }

  /// A fence without a target orders the operations to every PE.
  static void fence(Endpoint& endpoint, std::optional<WorldPe> target);
  /// Delivers what must precede an operation that takes effect now.
  void make_way(Endpoint& endpoint, ChannelKey key, const Call& call);

  /// A quiet: returns when the caller's operations have been delivered. It calls `found_idle` if
  /// there were none, since a loop of such calls may be polling.
  virtual void complete(const Caller& caller, std::optional<WorldPe> target,
                        FunctionRef<void()> found_idle) = 0;
  /// A fence orders later plain stores too. They take effect at once, so this returns when the
  /// fenced operations that they could overtake have been delivered.
  virtual void order_plain_stores(Task& self, Endpoint& endpoint) = 0;

  // What calls cost their callers. They are free unless the policy says otherwise. Each `pace_`
  // function keeps the caller for as long as its call takes, before the operation is sent.

  [[nodiscard]] virtual bool charges_callers() const { return false; }
  /// `copies` says that the source is free when the call returns. `signal` may be null.
  virtual DeliveryTimes pace_put(const Caller& /*caller*/, const Route& /*route*/, bool /*copies*/,
                                 const Signal* /*signal*/) {
    return {};
  }
  /// For a get or an atomic whose caller goes on as soon as it may.
  virtual DeliveryTimes pace_posted(const Caller& /*caller*/, const Route& /*route*/) { return {}; }
  /// For a blocking get or atomic. It returns as that takes effect; the reply is still to come.
  virtual timing::Passage pace_blocking(const Caller& /*caller*/, const Route& /*route*/,
                                        const RemoteRead& /*read*/) {
    return {};
  }
  /// Pays for a call, and gives its message a place on the links.
  virtual timing::Passage book(Task& /*self*/, const Call& /*call*/, timing::Request::Kind /*kind*/,
                               const Process& /*target*/, std::size_t /*bytes*/) {
    return {};
  }
  virtual void pay_for_caches(const Caller& /*caller*/, const Route& /*route*/) {}
  /// The caller reads and writes that many bytes of its own PE.
  virtual void pay_for_local_work(Task& /*self*/, const Call& /*call*/, std::size_t /*bytes*/) {}
  /// The host folds inputs of its node where they lie.
  virtual void pay_for_fold(Task& /*self*/, const void* /*result*/,
                            std::span<const std::byte* const> /*inputs*/, std::size_t /*bytes*/) {}
  /// How long MPI's barrier takes between nodes.
  [[nodiscard]] virtual FineTime barrier_time(const Task& /*self*/, int /*members*/) const {
    return {};
  }
  /// How long a collective takes that has no algorithm of ours.
  [[nodiscard]] virtual FineTime tree_time(int /*members*/, std::size_t /*bytes*/) const {
    return {};
  }

  /// The operation that is being delivered, for the report if its buffer has gone.
  [[nodiscard]] const PendingOp* delivering() const { return delivering_; }
  /// Oldest first.
  [[nodiscard]] const PendingOpList<&PendingOp::in_age_order>& ops() const { return by_age_; }

  std::optional<Reordering> last_reordering;

 protected:
  // The stages of an operation. A fetching atomic is enqueued again for its value's way back.
  virtual void on_sent(PendingOp& /*op*/, Process& /*origin*/) {}
  virtual void on_enqueued(PendingOp& /*op*/) {}
  virtual void on_deliverable(PendingOp& /*op*/) {}
  virtual void on_dequeued(PendingOp& /*op*/) {}
  virtual void on_done(PendingOp& /*op*/) {}

  static Channel* find(Endpoint& endpoint, ChannelKey key) { return endpoint.by_key.find(key); }
  /// Delivers the piece that has this many before it, or else all. Returns whether that woke a
  /// task.
  bool deliver(PendingOp& op, std::optional<std::size_t> piece = std::nullopt) {
    delivering_ = &op;
    return conclude_delivery(
        op, piece ? op.transfer.deliver_piece(*piece) : op.transfer.deliver_rest());
  }
  /// Delivers what a fence has ordered before the endpoint's next operation to the target.
  virtual void deliver_fenced(Endpoint& endpoint, WorldPe target);
  /// Delivers everything, in any allowed order. `between` is called after a delivery that woke a
  /// task.
  void drain(Endpoint& endpoint, std::optional<WorldPe> target, FunctionRef<void()> between);
  void note_overtaking(const PendingOp& op);
  template <class List>
  auto& any_of(const List& all) {
    auto& chosen = *all[chooser_.pick(all.size())];
    prefetch_record(chosen);
    return chosen;
  }

  Scheduler& scheduler_;
  Chooser& chooser_;
  Delivery delivery_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t sent_ = 0;
  std::vector<Channel*> channels_;
  PendingOpList<&PendingOp::in_age_order> by_age_;

 private:
  bool conclude_delivery(PendingOp& op, bool woke);
  void enqueue(PendingOp& op, Endpoint& endpoint, ChannelKey key);
  void dequeue(PendingOp& op);
  void make_deliverable(Channel& channel, PendingOp& op);
  void wake_waiters(Endpoint& endpoint);

  // In this order, each is destroyed after what refers to it.
  Pool<PendingOp> ops_;
  Pool<Channel> spare_channels_;
  Pool<Endpoint> endpoints_;
  const PendingOp* delivering_ = nullptr;
};

}  // namespace shmemlab::sim
