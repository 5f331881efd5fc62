#pragma once

#include "sim/engine/event_queue.hpp"
#include "sim/engine/predicted_time.hpp"
#include "sim/network/network.hpp"
#include "sim/network/poller_crowds.hpp"
#include "sim/timing/fabric.hpp"

namespace shmemlab::sim {

/// Delivers each operation when the run's machine says, and charges the caller for its call.
/// Nothing may be delivered early, so a call that must wait for operations lets time pass.
class TimedNetwork final : public Network {
 public:
  /// `time` is the scheduler's model.
  TimedNetwork(Scheduler& scheduler, PredictedTime& time, timing::Noise& noise);

  [[nodiscard]] Time next_due() const override;
  void advance() override;
  void complete(const Caller& caller, std::optional<WorldPe> target,
                FunctionRef<void()> found_idle) override;
  void order_plain_stores(Task& self, Endpoint& endpoint) override;

  [[nodiscard]] bool charges_callers() const override { return true; }
  DeliveryTimes pace_put(const Caller& caller, const Route& route, bool copies,
                         const Signal* signal) override;
  DeliveryTimes pace_posted(const Caller& caller, const Route& route) override;
  timing::Passage pace_blocking(const Caller& caller, const Route& route,
                                const RemoteRead& read) override;
  timing::Passage book(Task& self, const Call& call, timing::Request::Kind kind,
                       const Process& target, std::size_t bytes) override;
  void pay_for_caches(const Caller& caller, const Route& route) override;
  void pay_for_local_work(Task& self, const Call& call, std::size_t bytes) override;
  void pay_for_fold(Task& self, const void* result, std::span<const std::byte* const> inputs,
                    std::size_t bytes) override;
  [[nodiscard]] FineTime barrier_time(const Task& self, int members) const override {
    return fabric_.barrier_time(self.process->rank, members, time_.now());
  }
  [[nodiscard]] FineTime tree_time(int members, std::size_t bytes) const override {
    return fabric_.tree_time(members, bytes);
  }

 private:
  void on_enqueued(PendingOp& op) override;
  [[nodiscard]] bool skips_quiet(const Caller& caller);
  timing::Passage book(const Caller& caller, const Route& route, bool is_blocking);
  timing::Passage book(Task& self, const Call& call, timing::Request request);
  DeliveryTimes wait_to_send(const Caller& caller, ChannelKey key, const timing::Passage& passage,
                             FineTime returns, std::size_t copied = 0);
  /// When all that make_way() would deliver is due.
  [[nodiscard]] Time clear_at(Endpoint& endpoint, ChannelKey key) const;
  /// Waits for the operations at the front of each channel that `is_awaited` picks. `all_done` is
  /// when they are done, or zero if that is not known.
  void wait_for(Task& self, Endpoint& endpoint, FunctionRef<bool(const PendingOp&)> is_awaited,
                std::optional<WorldPe> target, Time all_done);

  const timing::Cluster& machine_;
  PredictedTime& time_;
  timing::Fabric fabric_;
  PollerCrowds crowds_;
  EventQueue<Timed<PendingOp>> due_;  ///< An entry is stale if it has been delivered early.
};

}  // namespace shmemlab::sim
