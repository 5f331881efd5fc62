// The transport of the core's host calls, over the Network and the Scheduler.

#include "sim/gpu/thread.hpp"
#include "sim/report/places.hpp"
#include "sim/report/waits.hpp"
#include "sim/runtime/hooks.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/transport/kernel_end.hpp"
#include "sim/transport/pacing.hpp"
#include "sim/transport/wait_sharing.hpp"
#include "src/core/context.hpp"

namespace shmemlab {
namespace {

using namespace sim;

Network& network() { return this_job().network; }
Memory own(const void* address) { return memory_of(this_process(), address); }
Memory at(Remote remote) { return this_process().world->memory(remote); }

bool timed() { return scheduler().timed(); }

/// In a timed run, the operation has had its own cost.
void take_step() { timed() ? scheduler().note_progress() : scheduler().step(); }

void begin_operation() { this_process().world->collectives.let_members_leave(); }

/// A call that only reads `memory`, and looks at that many `flags`. A loop of them is polling.
/// `paid` says that a timed run has already moved the caller's clock for it.
void poll(const Call& call, Memory memory, std::size_t bytes, std::size_t flags,
          FunctionRef<std::string()> what, bool paid = false) {
  const std::uint64_t weight = Idleness::library_call_weight + (flags * Idleness::read_weight);
  scheduler().poll(
      {memory.address, peek(memory.resident(), bytes), paid ? 2 * weight : weight, true, paid},
      {memory.process->watchers, memory.address, bytes}, {call.name, what});
  note_flag_read();
}

void poll_remote(const Call& call, Memory memory, std::size_t bytes) {
  poll(
      call, memory, bytes, 1,
      [&] {
        return fmt::format("polling {} on PE {}, which does not change",
                           describe_address(*memory.process, memory.address), memory.process->rank);
      },
      timed());
}

/// Returns Ticket::none if nobody observes it.
check::Ticket observe_atomic(const Call& call, const backend::Endpoint& endpoint, Remote word,
                             const Atomic& atomic, observe::AmoForm form,
                             const void* fetched = nullptr) {
  if (observer == nullptr) return check::Ticket::none;
  return observe::amo(call, endpoint, at(word), atomic, form, fetched);
}

/// A fence orders later plain stores too. They take effect at once, so what they could overtake
/// must land first.
void protect_plain_stores(backend::Endpoint& endpoint) {
  const Process& process = *endpoint.owner;
  if (timed()) {
    const Triplet self{static_cast<int>(process.pe.job.me), 1, 1};
    return network().stay_until_fenced(endpoint,
                                       process.holds_pointers ? process.pe.job.node : self);
  }
  network().land_fenced(endpoint,
                        process.holds_pointers ? std::nullopt : std::optional(process.pe.job.me));
}

void drain(const Call& call, backend::Endpoint& endpoint, std::optional<WorldPe> target) {
  if (network().lets_calls_wait()) return network().await_completion(endpoint, target, call);
  if (timed()) {
    const bool idle = endpoint.channels.empty();
    scheduler().work(costs_of(call).quiet);
    network().stay_until_complete(endpoint, target);
    return idle ? count_read(call.name, nullptr, 0) : take_step();
  }
  if (endpoint.channels.empty()) return count_read(call.name, nullptr, 0);
  // A thread that one landing wakes may see that the next has not happened yet.
  int yields_left = 4;
  network().drain(endpoint, target, [&] {
    if (!endpoint.channels.empty() && yields_left-- > 0) scheduler().yield();
  });
  scheduler().step();
}

void complete(const Call& call, backend::Endpoint& endpoint, std::optional<WorldPe> target) {
  if (tracing::active) tracing::complete(endpoint);
  drain(call, endpoint, target);
  if (observer != nullptr) observe::quiet(endpoint, target);
}

void end_fence(const Call& call, backend::Endpoint& endpoint) {
  if (timed()) scheduler().work(costs_of(call).fence);
  protect_plain_stores(endpoint);
  count_read(call.name, nullptr, 0);
}

void send(backend::Endpoint& endpoint, ChannelKey lane, const Call& call,
          FunctionRef<void(Transfer&)> describe, Times times) {
  if (!tracing::active) return network().send(endpoint, lane, call, describe, times);
  const auto traced = [&](Transfer& transfer) {
    describe(transfer);
    transfer.trace_as(tracing::sending());
  };
  if (!tracing::holds(endpoint, traced)) network().send(endpoint, lane, call, traced, times);
}

void await_reply(const timing::Passage& passage) {
  if (timed()) scheduler().stay_until(passage.completed);
}

}  // namespace

void HostTransport::put(Remote dest, const void* source, const Shape& shape, Completion completion,
                        const Signal* signal) const {
  begin_operation();
  const bool copies = completion == Completion::blocking;
  const std::size_t limit = network().copy_limit();
  if (timed()) pay_for_caches(call_, *at(dest).process, at(dest).address, source, shape);
  const Times times =
      timed() ? pace_put(call_, endpoint_, dest, shape.bytes(), copies, signal) : Times{};
  if (copies && shape.bytes() > limit) network().make_way(endpoint_, {dest.pe}, call_);
  // Before, not after: the caller's next statement must find a non-blocking call unfinished.
  if (!copies) take_step();
  if (observer != nullptr) observe::put(call_, endpoint_, at(dest), source, shape, completion);
  const check::Ticket ticket = signal != nullptr
                                   ? observe_atomic(call_, endpoint_, {dest.pe, signal->at},
                                                    signal->update, observe::AmoForm::after_put)
                                   : check::Ticket::none;
  send(
      endpoint_, {dest.pe}, call_,
      [&](Transfer& transfer) {
        transfer.carry(at(dest), own(source), shape);
        if (copies && this_job().options.delivery != Delivery::eager && !times.at_once)
          transfer.take_copy(limit);
        if (signal != nullptr)
          transfer.then_apply(at({dest.pe, signal->at}), signal->update, ticket);
      },
      times);
  if (copies) take_step();
}

void HostTransport::get(void* dest, Remote source, const Shape& shape,
                        Completion completion) const {
  begin_operation();
  const Memory from = at(source);
  const ChannelKey lane{source.pe, false};
  if (timed()) pay_for_caches(call_, *from.process, dest, from.address, shape);
  if (observer != nullptr) observe::get(call_, endpoint_, dest, from, shape, completion);
  if (completion == Completion::nbi) {
    const Times times =
        timed() ? pace_posted(call_, endpoint_, timing::Request::Kind::get, source, shape.bytes())
                : Times{};
    take_step();
    send(
        endpoint_, lane, call_, [&](Transfer& transfer) { transfer.carry(own(dest), from, shape); },
        times);
    return;
  }
  const timing::Passage passage =
      timed() ? pace_blocking(call_, endpoint_, timing::Request::Kind::get, source, shape.bytes())
              : timing::Passage{};
  poll_remote(call_, from, shape.block_bytes);
  network().make_way(endpoint_, lane, call_);
  copy_shape(static_cast<std::byte*>(dest), from.resident(), shape, 0, shape.bytes());
  if (tracing::active) tracing::took_effect();
  await_reply(passage);
}

std::uint64_t HostTransport::exchange(Remote word, const Atomic& atomic) const {
  begin_operation();
  const Memory memory = at(word);
  const timing::Passage passage =
      timed() ? pace_blocking(call_, endpoint_, timing::Request::Kind::atomic, word, atomic.bytes)
              : timing::Passage{};
  const std::uint64_t before = peek(memory.resident(), atomic.bytes);
  if (atomic.applied_to(before) == before) poll_remote(call_, memory, atomic.bytes);
  network().make_way(endpoint_, {word.pe}, call_);
  const check::Ticket ticket =
      observe_atomic(call_, endpoint_, word, atomic, observe::AmoForm::blocking);
  const std::uint64_t old = perform(atomic, memory.resident());
  if (ticket != check::Ticket::none) observe::delivering(ticket, atomic, old);
  if (tracing::active) tracing::took_effect(old);
  note_flag_read();
  const bool changes = atomic.applied_to(old) != old;
  if (changes) {
    scheduler().wake_no_sooner_than(whole(passage.delivered));
    memory.changed(atomic.bytes);
    scheduler().wake_no_sooner_than({});
  }
  await_reply(passage);
  if (changes) take_step();
  return old;
}

void HostTransport::post(Remote word, const Atomic& atomic, void* fetched) const {
  begin_operation();
  const Times times =
      timed() ? pace_posted(call_, endpoint_, timing::Request::Kind::atomic, word, atomic.bytes)
              : Times{};
  if (fetched != nullptr) take_step();
  const check::Ticket ticket =
      observe_atomic(call_, endpoint_, word, atomic, observe::AmoForm::posted, fetched);
  send(
      endpoint_, {word.pe}, call_,
      [&](Transfer& transfer) { transfer.then_apply(at(word), atomic, ticket, own(fetched)); },
      times);
  if (fetched == nullptr) take_step();
}

void HostTransport::fence() const {
  if (observer != nullptr) observe::fence(endpoint_, std::nullopt);
  Network::fence(endpoint_);
  end_fence(call_, endpoint_);
}

void HostTransport::fence(WorldPe target) const {
  if (observer != nullptr) observe::fence(endpoint_, target);
  Network::fence(endpoint_, target);
  end_fence(call_, endpoint_);
}

void HostTransport::quiet() const {
  if (!call_.on_device && &endpoint_ != this_process().pe.own_endpoint)
    backend::complete_ended_kernels(call_);
  complete(call_, endpoint_, std::nullopt);
}

void HostTransport::quiet(WorldPe target) const { complete(call_, endpoint_, target); }

std::uint64_t HostTransport::load(const void* address, std::size_t bytes) {
  return load_word(address, bytes);
}

void HostTransport::await_change(const Awaited& awaited) const {
  Process& process = this_process();
  const auto what = [&] { return describe_wait(process, awaited); };
  const Condition& condition = awaited.condition;
  if (running_task->light && condition.count == 1 && condition.excluded == nullptr && !timed() &&
      scheduler().guide() == nullptr)
    return await_together(condition, {call_.name, what});
  scheduler().watch({process.watchers, condition.variables, condition.bytes()}, {call_.name, what},
                    process.exposed);
}

void HostTransport::wait_ended() {
  if (tracing::active) tracing::took_effect();
  note_flag_read();
  pay_for_reading();
  scheduler().step();
}

void HostTransport::tested(const Condition& condition) const {
  Process& process = this_process();
  pay_for_reading();
  poll(call_, own(condition.variables), condition.bytes(), condition.count,
       [&] { return fmt::format("polling {}", describe_values(process, condition)); });
}

void* HostTransport::local(Symmetric place) {
  return at({this_process().pe.job.me, place}).address;
}

void* HostTransport::direct_pointer(Remote remote) {
  Process& process = this_process();
  const Memory memory = at(remote);
  if (memory.process == &process) return memory.address;
  if (process.pe.job.node.rank_of(static_cast<int>(remote.pe)) == no_pe) return nullptr;
  // Swapped data has one address on all PEs, and that address always means the caller's copy.
  if (this_job().image.swapped().covers(memory.address)) return nullptr;
  expose(*memory.process);
  process.watchers.shared = memory.process->watchers.shared = true;
  if (!std::exchange(process.holds_pointers, true)) {
    for (const ContextHandle handle :
         process.pe.contexts.live_handles([](const Context&) { return true; })) {
      // Another thread may have destroyed it while an earlier one was awaited.
      const auto* entry = process.pe.contexts.find(handle);
      if (entry != nullptr && entry->live) protect_plain_stores(*entry->value.endpoint);
    }
    if (process.pe.device_endpoint != nullptr) protect_plain_stores(*process.pe.device_endpoint);
  }
  return memory.address;
}

void sim::note_kernel_end() {
  if (this_job().options.delivery != Delivery::any) return complete_kernel_operations();
  ++this_process().ended_kernels;
  if (observer != nullptr) for_each_device_endpoint(this_process().pe, &observe::end_of_kernel);
}

void backend::complete_ended_kernels(const Call& call) {
  Process& process = this_process();
  if (process.ended_kernels == 0) return;
  if (const std::uint32_t ended = process.ended_kernels; ended != process.completed_kernels) {
    for_each_device_endpoint(process.pe, [&](Endpoint& endpoint) {
      if (tracing::active) tracing::complete(endpoint);
      if (!endpoint.channels.empty()) drain(call, endpoint, std::nullopt);
    });
    process.completed_kernels = ended;
  }
  if (observer != nullptr) for_each_device_endpoint(process.pe, &observe::quiet_of_ended_kernels);
}

backend::Endpoint& backend::open_endpoint() {
  Endpoint& endpoint = network().open(this_process());
  if (observer != nullptr) observe::open(endpoint);
  return endpoint;
}

void backend::close_endpoint(Endpoint& endpoint) {
  if (observer != nullptr) observe::close(endpoint);
  network().close(endpoint);
}

}  // namespace shmemlab
