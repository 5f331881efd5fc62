#include "sim/network/timed_network.hpp"

#include <algorithm>
#include <string_view>

#include "sim/engine/unpredicted.hpp"

namespace shmemlab::sim {
namespace {

std::uint32_t threads_of(const Task& caller) { return caller.wave != nullptr ? caller.callers : 0; }

timing::Request request_of(const Caller& caller, const Route& route, bool is_blocking) {
  return {.kind = route.kind,
          .caller = caller.task.process->rank,
          .target = route.target.rank,
          .bytes = route.bytes,
          .on_device = caller.call.on_device,
          .is_blocking = is_blocking,
          .threads = threads_of(caller.task),
          .details = route.details};
}

}  // namespace

TimedNetwork::TimedNetwork(Scheduler& scheduler, PredictedTime& time, timing::Noise& noise)
    : Network(scheduler),
      machine_(*scheduler.options().cluster),
      time_(time),
      fabric_(machine_, noise, scheduler.options().pes),
      crowds_(scheduler, time, fabric_) {}

void TimedNetwork::on_enqueued(PendingOp& op) {
  Channel& channel = *op.channel;
  DeliveryTimes& times = op.times;
  if (std::exchange(channel.newest_epoch, op.epoch) != op.epoch)
    channel.fenced_due = channel.latest_due;
  const Time held = std::max(channel.fenced_due - times.due, Time{});
  times.due += held;
  times.done += held;
  channel.latest_due = std::max(channel.latest_due, times.due);
  channel.endpoint->all_done = std::max(channel.endpoint->all_done, times.done);
  due_.push({times.due, op.serial, &op});
}

Time TimedNetwork::next_due() const { return due_.empty() ? never : due_.top().when; }

void TimedNetwork::advance() {
  const Timed<PendingOp> due = due_.pop();
  PendingOp& op = *due.subject;
  if (!op.in_age_order.is_linked() || op.serial != due.serial || op.times.due != due.when) return;
  note_overtaking(op);
  deliver(op);
}

Time TimedNetwork::clear_at(Endpoint& endpoint, ChannelKey key) const {
  const Channel* channel = find(endpoint, {key.target});
  if (channel == nullptr || (!key.fenced && delivery_ != Delivery::ordered)) return {};
  return channel->newest_epoch == channel->epoch() ? channel->fenced_due : channel->latest_due;
}

void TimedNetwork::wait_for(Task& self, Endpoint& endpoint,
                            FunctionRef<bool(const PendingOp&)> is_awaited,
                            std::optional<WorldPe> target, Time all_done) {
  const std::uint64_t last = sent_;
  const auto awaits = [&](const PendingOp& op) { return op.serial <= last && is_awaited(op); };
  // A delivery may end a channel, so they are listed first.
  ShortList<Channel> listed;
  const auto channels = [&]() -> const ShortList<Channel>& {
    listed.clear();
    if (!target) {
      for (Channel* channel : endpoint.channels) listed.push_back(channel);
      return listed;
    }
    for (const bool fenced : {true, false}) {
      if (Channel* channel = find(endpoint, {*target, fenced})) listed.push_back(channel);
    }
    return listed;
  };
  Time done = all_done;
  for (const Channel* channel : all_done == Time{} ? channels() : listed) {
    for (const PendingOp& op : channel->ops) {
      if (!awaits(op)) break;
      done = std::max(done, op.times.done);
    }
  }
  time_.wait_until(self, done);
  // With coherent caches, a store is complete before the PE that polls for it has noticed.
  for (bool delivered = true; std::exchange(delivered, false);) {
    for (Channel* channel : channels()) {
      while (!channel->ops.empty() && awaits(channel->ops.front())) {
        scheduler_.wake_no_sooner_than(channel->ops.front().times.due);
        deliver(channel->ops.front());
        delivered = true;
      }
    }
  }
  scheduler_.wake_no_sooner_than({});
}

// In a kernel's collective, the fence before the next signal does a quiet's work for near PEs.
bool TimedNetwork::skips_quiet(const Caller& caller) {
  const auto& [self, call, endpoint] = caller;
  if (!call.on_device || !machine_.kernel.near.flag.delivery) return false;
  const bool is_collectives = &endpoint == self.process->pe.own_endpoint ||
                              std::string_view(call.name).find("barrier") != std::string_view::npos;
  return is_collectives && !fabric_.settle(self.process->rank);
}

void TimedNetwork::complete(const Caller& caller, std::optional<WorldPe> target,
                            FunctionRef<void()> found_idle) {
  const auto& [self, call, endpoint] = caller;
  const bool idle = endpoint.channels.empty();
  const bool is_skipped = skips_quiet(caller);
  Time all_done = is_skipped ? time_.now() : endpoint.all_done;
  if (!is_skipped) {
    time_.work(self, costs_of(machine_, call).quiet);
    // A kernel waits for what other threads issue meanwhile only if it asks the proxy.
    if (!call.on_device || fabric_.spans_nodes()) all_done = endpoint.all_done;
    if (target) all_done = {};
  }
  if (endpoint.channels.empty()) {
    time_.wait_until(self, all_done);
  } else {
    wait_for(self, endpoint, [](const PendingOp&) { return true; }, target, all_done);
  }
  idle ? found_idle() : scheduler_.paid_step(self);
}

void TimedNetwork::order_plain_stores(Task& self, Endpoint& endpoint) {
  fabric_.note_fence(self.process->rank);
  if (endpoint.channels.empty()) return;
  const Process& owner = *endpoint.owner;
  const Triplet targets =
      owner.holds_pointers ? owner.pe.job.node : Triplet{static_cast<int>(owner.pe.job.me), 1, 1};
  const auto is_fenced = [&](const PendingOp& op) {
    const Channel& channel = *op.channel;
    return op.epoch != channel.epoch() &&
           targets.rank_of(static_cast<int>(channel.key.target)) != no_pe;
  };
  wait_for(self, endpoint, is_fenced,
           targets.size == 1 ? std::optional(WorldPe{targets.start}) : std::nullopt, {});
}

timing::Passage TimedNetwork::book(Task& self, const Call& call, timing::Request::Kind kind,
                                   const Process& target, std::size_t bytes) {
  return book(self, call,
              {.kind = kind, .caller = self.process->rank, .target = target.rank, .bytes = bytes});
}

timing::Passage TimedNetwork::book(Task& self, const Call& call, timing::Request request) {
  if (!machine_.unpredicted.empty() && request.caller != request.target) {
    const bool is_near = machine_.node_of(request.caller) == machine_.node_of(request.target);
    warn_if_unpredicted(machine_, call,
                        is_near ? timing::Unpredicted::near : timing::Unpredicted::far);
    if (call.on_device) warn_if_unpredicted(machine_, call, timing::Unpredicted::kernels);
  }
  time_.work(self, fabric_.begin(request, time_.own_time(self)));
  return fabric_.book(request, time_.own_time(self));
}

timing::Passage TimedNetwork::book(const Caller& caller, const Route& route, bool is_blocking) {
  const Call& call = caller.call;
  if (!machine_.unpredicted.empty() && !call.on_device && route.details.place != 0 &&
      !route.details.is_on_flags)
    warn_if_unpredicted(machine_, call, timing::Unpredicted::host_on_gpu);
  return book(caller.task, call, request_of(caller, route, is_blocking));
}

// Keeps the caller until `returns`. If delivery is eager, or there is no room for the `copied`
// bytes, the caller also waits until the operation is due, and it is then delivered at once.
DeliveryTimes TimedNetwork::wait_to_send(const Caller& caller, ChannelKey key,
                                         const timing::Passage& passage, FineTime returns,
                                         std::size_t copied) {
  const auto& [self, call, endpoint] = caller;
  time_.wait_until(self, returns);
  while (!by_age_.empty() && bytes_ + pending_op_bytes > max_bytes_ && !scheduler_.frozen())
    time_.wait_until(self, std::max(by_age_.front().times.due, time_.now() + Time(1)));
  DeliveryTimes times{whole(passage.delivered), whole(passage.completed)};
  // Half is kept free of copies, so that no flag has to wait for room behind them.
  const bool has_room =
      copied <= Transfer::small_copy_bytes || bytes_ + pending_op_bytes + copied <= copy_limit();
  if (delivery_ == Delivery::eager || !has_room) {
    time_.wait_until(self, std::max(times.due, clear_at(endpoint, key)));
    make_way(endpoint, key, call);
    endpoint.all_done = std::max(endpoint.all_done, times.done);
    times.at_once = true;
  }
  return times;
}

DeliveryTimes TimedNetwork::pace_put(const Caller& caller, const Route& route, bool copies,
                                     const Signal* signal) {
  timing::Passage passage = book(caller, route, copies);
  time_.wait_until(caller.task, copies ? passage.left : passage.released);
  FineTime released{};
  if (signal != nullptr) {
    const bool is_on_flags = is_team_flag(signal->at);
    const timing::Passage update = book(caller,
                                        {timing::Request::Kind::atomic,
                                         route.pe,
                                         route.target,
                                         signal->update.bytes,
                                         {.is_on_flags = is_on_flags}},
                                        false);
    released = update.released;
    passage.delivered = std::max(passage.delivered, update.delivered);
    passage.completed = std::max(passage.completed, update.completed);
  }
  const DeliveryTimes times =
      wait_to_send(caller, route.key(), passage, {}, copies ? route.bytes : 0);
  time_.owe_until(caller.task, released);
  return times;
}

DeliveryTimes TimedNetwork::pace_posted(const Caller& caller, const Route& route) {
  const timing::Passage passage = book(caller, route, false);
  // An atomic takes effect before its caller has left the heap's lock.
  const bool is_atomic = route.kind == timing::Request::Kind::atomic;
  const DeliveryTimes times =
      wait_to_send(caller, route.key(), passage, is_atomic ? FineTime{} : passage.released);
  time_.owe_until(caller.task, passage.released);
  return times;
}

timing::Passage TimedNetwork::pace_blocking(const Caller& caller, const Route& route,
                                            const RemoteRead& read) {
  Task& self = caller.task;
  const bool repeats = crowds_.begin_read(self, read);
  timing::Passage passage = book(caller, route, true);
  const FineTime effect = std::min(passage.delivered, passage.completed);
  FineTime held = std::max(clear_at(caller.endpoint, route.key()) - effect, FineTime{});
  time_.wait_until(self, effect + held);
  if (repeats) {
    const FineTime arrived = time_.own_time(self);
    crowds_.await_turn(self, read, request_of(caller, route, true));
    held += time_.own_time(self) - arrived;
  }
  passage.delivered += held;
  passage.completed += held;
  crowds_.end_read(self, read, passage.completed);
  return passage;
}

void TimedNetwork::pay_for_caches(const Caller& caller, const Route& route) {
  const FineTime cost = fabric_.cache_cost(request_of(caller, route, false));
  if (cost != FineTime{}) time_.work(caller.task, cost);
}

void TimedNetwork::pay_for_fold(Task& self, const void* result,
                                std::span<const std::byte* const> inputs, std::size_t bytes) {
  const int me = self.process->rank;
  FineTime cost = machine_.host.local.time_for(bytes) * static_cast<double>(inputs.size() + 1);
  for (const std::byte* input : inputs) cost += fabric_.fold_cost(me, input, bytes, false);
  time_.work(self, cost + fabric_.fold_cost(me, result, bytes, true));
}

void TimedNetwork::pay_for_local_work(Task& self, const Call& call, std::size_t bytes) {
  time_.work(self, call.on_device ? fabric_.kernels_fold_cost(threads_of(self), bytes)
                                  : machine_.host.local.time_for(bytes));
}

}  // namespace shmemlab::sim
