#include "sim/transport/pacing.hpp"

#include "sim/gpu/thread.hpp"
#include "sim/runtime/machine.hpp"

namespace shmemlab::sim {
namespace {

/// The part of a kernel's rates that the calling threads reach. A stream's own call has them all.
double strength_of_caller() {
  const gpu::Thread* thread = running_task->kernel_thread;
  if (thread == nullptr) return 1;
  return std::min(1.0, static_cast<double>(thread->crew) / scheduler().cluster().copy_threads);
}

timing::Passage start_to(const Call& call, timing::Request::Kind kind, Remote remote,
                         std::size_t bytes) {
  return start_operation(call, kind, this_process().world->member(remote.pe), bytes);
}

/// A fence does not order gets.
ChannelKey lane_for(timing::Request::Kind kind, Remote remote) {
  return {remote.pe, kind != timing::Request::Kind::get};
}

/// Keeps the caller until `returns`, and says when its operation is to land. It lands at once if
/// delivery is eager or there is no room for the `copied` bytes; then the caller has waited for
/// that.
Times stay_for_launch(const Call& call, backend::Endpoint& endpoint, ChannelKey lane,
                      const timing::Passage& passage, FineTime returns, std::size_t copied = 0) {
  Network& network = this_job().network;
  scheduler().stay_until(returns);
  network.stay_for_room();
  Times times{whole(passage.delivered), whole(passage.completed)};
  if (this_job().options.delivery == Delivery::eager || !network.has_room_for_copy(copied)) {
    scheduler().stay_until(std::max(times.due, network.clear_at(endpoint, lane)));
    network.make_way(endpoint, lane, call);
    endpoint.all_done = std::max(endpoint.all_done, times.done);
    times.at_once = true;
  }
  return times;
}

}  // namespace

const timing::CallerCosts& costs_of(const Call& call) {
  return call.on_device ? scheduler().cluster().kernel : scheduler().cluster().host;
}

timing::Passage start_operation(const Call& call, timing::Request::Kind kind, const Process& target,
                                std::size_t bytes) {
  const timing::Request request{kind,  this_process().rank, target.rank,
                                bytes, call.on_device,      strength_of_caller()};
  timing::Fabric& fabric = *this_job().fabric;
  scheduler().work(fabric.call_cost(request));
  return fabric.book(request, scheduler().own_time());
}

Times pace_put(const Call& call, backend::Endpoint& endpoint, Remote dest, std::size_t bytes,
               bool copies, const Signal* signal) {
  timing::Passage passage = start_to(call, timing::Request::Kind::put, dest, bytes);
  scheduler().stay_until(copies ? passage.left : passage.released);
  if (signal != nullptr) {
    const timing::Passage update =
        start_to(call, timing::Request::Kind::atomic, dest, signal->update.bytes);
    passage.delivered = std::max(passage.delivered, update.delivered);
    passage.completed = std::max(passage.completed, update.completed);
  }
  return stay_for_launch(call, endpoint, {dest.pe}, passage, {}, copies ? bytes : 0);
}

Times pace_posted(const Call& call, backend::Endpoint& endpoint, timing::Request::Kind kind,
                  Remote remote, std::size_t bytes) {
  const timing::Passage passage = start_to(call, kind, remote, bytes);
  return stay_for_launch(call, endpoint, lane_for(kind, remote), passage, passage.released);
}

timing::Passage pace_blocking(const Call& call, backend::Endpoint& endpoint,
                              timing::Request::Kind kind, Remote remote, std::size_t bytes) {
  timing::Passage passage = start_to(call, kind, remote, bytes);
  const FineTime effect = std::min(passage.delivered, passage.completed);
  const Time clear = this_job().network.clear_at(endpoint, lane_for(kind, remote));
  const FineTime held = std::max(clear - effect, FineTime{});
  passage.delivered += held;
  passage.completed += held;
  scheduler().stay_until(effect + held);
  return passage;
}

void pay_for_caches(const Call& call, const Process& target, const void* dest, const void* source,
                    const Shape& shape) {
  if (call.on_device || shape.blocks != 1) return;
  const int me = this_process().rank;
  if (scheduler().cluster().node_of(me) != scheduler().cluster().node_of(target.rank)) return;
  timing::Fabric& fabric = *this_job().fabric;
  const FineTime reading = fabric.cache_cost(me, source, shape.bytes(), false);
  const FineTime cost = reading + fabric.cache_cost(me, dest, shape.bytes(), true);
  if (cost != FineTime{}) scheduler().work(cost);
}

void pay_for_local_work(const Call& call, std::size_t bytes) {
  if (!scheduler().timed()) return;
  scheduler().work(call.on_device ? costs_of(call).local.time_for(bytes) / strength_of_caller()
                                  : this_job().fabric->local_cost(this_process().rank, bytes));
}

void pay_for_reading() {
  if (!scheduler().timed() || running_task->kernel_thread != nullptr) return;
  if (const FineTime cost = scheduler().cluster().host_read; cost != FineTime{})
    scheduler().work(cost);
}

}  // namespace shmemlab::sim
