// The core's transport, over the Network and the Scheduler. Kernels use it too.

#include <bit>

#include "sim/engine/unpredicted.hpp"
#include "sim/gpu/grid.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/transport/direct_pointers.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/kernel_end.hpp"
#include "sim/transport/wait_sharing.hpp"
#include "sim/transport/world.hpp"
#include "src/core/context.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab {
namespace {

using namespace sim;
using RouteKind = timing::Request::Kind;

/// One call of the transport, with the task, the PE and the job that it is made in.
struct TransportCall : Caller {
  TransportCall(const Call& made, backend::Endpoint& used) : Caller{*running_task, made, used} {}

  [[nodiscard]] Memory own(const void* address) const { return memory_of(process, address); }

  [[nodiscard]] MemoryView view() const {
    return {[this](const void* address) { return describe_address(process, address); },
            [this](const void* address, std::size_t bytes) {
              return peek(own(address).resident(), bytes);
            }};
  }

  /// Starts a one-sided operation, and returns its remote memory.
  [[nodiscard]] Memory begin(Remote remote) const {
    process.world->collectives.let_members_leave();
    return process.world->memory(remote);
  }
  /// `local` is a transfer's other side.
  [[nodiscard]] Route route(RouteKind kind, Remote remote, Memory memory, const Shape& shape,
                            const void* local = nullptr) const {
    const std::uint64_t group = task.wave != nullptr ? task.wave->group->number : 0;
    const gpu::Lanes lanes = task.wave != nullptr ? task.wave->active : 1;
    const gpu::Lanes run = lanes >> std::countr_zero(lanes);
    return {kind,
            remote.pe,
            *memory.process,
            shape.bytes(),
            {address_of(memory.address), address_of(local), shape.blocks,
             static_cast<std::uint32_t>(group), is_team_flag(remote.at), false,
             (run & (run + 1)) != 0}};
  }
  /// In predicted time, a kernel's atomic may hold its thread after it has been sent.
  void end_atomic() const {
    if (call.on_device) job.scheduler.time().wait_until(task, {});
  }
  void step() const { job.scheduler.paid_step(task); }

  /// The call only reads `memory`, and looks at that many `flags`. A loop of such calls is polling.
  void poll(Memory memory, std::size_t bytes, std::size_t flags, FunctionRef<std::string()> what,
            bool paid) const {
    const std::uint64_t weight = Idleness::library_call_weight + (flags * Idleness::read_weight);
    job.scheduler.poll({memory.address, peek(memory.resident(), bytes), paid ? 2 * weight : weight,
                        true, paid, bytes},
                       {memory.process->watchers, memory.address, bytes}, {call.name, what});
  }
  void poll_remote(const RemoteRead& read, std::size_t bytes) const {
    poll(read.word, bytes, 1, read.wait.what, network.charges_callers());
  }

  void send(ChannelKey key, FunctionRef<void(Transfer&)> describe, DeliveryTimes times) const {
    if (!job.replay->holds(endpoint, describe)) network.send(endpoint, key, call, describe, times);
  }

  void fence(std::optional<WorldPe> target) const {
    publish(events::Fenced{endpoint, target});
    Network::fence(endpoint, target);
    job.scheduler.time().charge(
        task, [&](const timing::Cluster& machine) { return costs_of(machine, call).fence; });
    network.order_plain_stores(task, endpoint);
    count_read(call.name, nullptr, 0);
  }
  void complete(std::optional<WorldPe> target) const {
    network.complete(*this, target, [&] { count_read(call.name, nullptr, 0); });
  }
  void quiet(std::optional<WorldPe> target) const {
    job.replay->complete(endpoint);
    complete(target);
    publish(events::Quieted{endpoint, target});
  }

  Process& process = *task.process;
  EmulatedJob& job = this_job();
  Network& network = job.network;
};

std::string describe_remote_poll(Memory memory) {
  return fmt::format("polling {} on PE {}, which does not change",
                     describe_address(*memory.process, memory.address), memory.process->rank);
}

/// The task looks at a flag of its own PE.
void pay_for_reading(Scheduler& scheduler, Task& self) {
  // Even work that takes no time would use up a draw of the noise.
  const std::shared_ptr<const timing::Cluster>& machine = scheduler.options().cluster;
  if (!machine || machine->host_read == FineTime{} || self.wave != nullptr) return;
  scheduler.time().charge(self, [](const timing::Cluster& costs) { return costs.host_read; });
}

}  // namespace

void HostTransport::put(Remote dest, const void* source, const Shape& shape, Completion completion,
                        const Signal* signal) const {
  const TransportCall self(call_, endpoint_);
  Network& network = self.network;
  const Memory to = self.begin(dest);
  const Route route = self.route(RouteKind::put, dest, to, shape, source);
  const bool copies = completion == Completion::blocking;
  const std::size_t limit = network.copy_limit();
  network.pay_for_caches(self, route);
  const DeliveryTimes times = network.pace_put(self, route, copies, signal);
  if (copies && route.bytes > limit) network.make_way(endpoint_, route.key(), call_);
  // The step comes before the send: the caller's next statement must find a non-blocking call
  // unfinished.
  if (!copies) self.step();

  const Memory word =
      signal != nullptr ? self.process.world->memory({dest.pe, signal->at}) : Memory{};
  const Atomic* update = signal != nullptr ? &signal->update : nullptr;
  events::Tags tags;
  publish(events::PutIssued{{call_, endpoint_, to, tags}, source, shape, completion, word, update});
  const auto describe = [&](Transfer& transfer) {
    transfer.tag(tags);
    transfer.carry(to, self.own(source), shape);
    if (copies && !network.delivers_at_once(times)) transfer.take_copy(limit);
    if (update != nullptr) transfer.then_apply(word, *update);
  };
  self.send(route.key(), describe, times);
  if (signal != nullptr) self.end_atomic();
  if (copies) self.step();
}

void HostTransport::get(void* dest, Remote source, const Shape& shape,
                        Completion completion) const {
  const TransportCall self(call_, endpoint_);
  Network& network = self.network;
  const Memory from = self.begin(source);
  const Route route = self.route(RouteKind::get, source, from, shape, dest);
  network.pay_for_caches(self, route);
  events::Tags tags;
  publish(events::GetIssued{{call_, endpoint_, from, tags}, dest, shape, completion});
  if (completion == Completion::nbi) {
    const DeliveryTimes times = network.pace_posted(self, route);
    self.step();
    const auto describe = [&](Transfer& transfer) {
      transfer.tag(tags);
      transfer.carry(self.own(dest), from, shape);
    };
    return self.send(route.key(), describe, times);
  }
  const auto what = [&] { return describe_remote_poll(from); };
  const RemoteRead read{from, shape.source_extent(), nullptr, {call_.name, what}};
  const timing::Passage passage = network.pace_blocking(self, route, read);
  self.poll_remote(read, shape.block_bytes);
  network.make_way(endpoint_, route.key(), call_);
  copy_shape(static_cast<std::byte*>(dest), from.resident(), shape, 0, route.bytes);
  publish(events::ValuesRead{});
  self.job.scheduler.time().wait_until(self.task, passage.completed);
}

std::uint64_t HostTransport::exchange(Remote word, const Atomic& atomic) const {
  const TransportCall self(call_, endpoint_);
  Scheduler& scheduler = self.job.scheduler;
  const Memory memory = self.begin(word);
  Route route = self.route(RouteKind::atomic, word, memory, {atomic.bytes});
  route.details.only_reads = atomic.op == AtomicOp::fetch;
  const auto what = [&] { return describe_remote_poll(memory); };
  const RemoteRead read{memory, atomic.bytes, &atomic, {call_.name, what}};
  const timing::Passage passage = self.network.pace_blocking(self, route, read);
  const std::uint64_t before = peek(memory.resident(), atomic.bytes);
  if (atomic.applied_to(before) == before) self.poll_remote(read, atomic.bytes);
  self.network.make_way(endpoint_, route.key(), call_);

  events::Tags tags;
  publish(events::AtomicIssued{{call_, endpoint_, memory, tags}, atomic, false, nullptr});
  const std::uint64_t old = perform(atomic, memory.resident());
  publish(events::AtomicApplied{tags, atomic, old});
  publish(events::ValuesRead{old});
  const bool changes = atomic.applied_to(old) != old;
  if (changes) {
    scheduler.wake_no_sooner_than(whole(passage.delivered));
    memory.changed(atomic.bytes);
    scheduler.wake_no_sooner_than({});
  }
  scheduler.time().wait_until(self.task, passage.completed);
  if (changes) self.step();
  return old;
}

void HostTransport::post(Remote word, const Atomic& atomic, void* fetched) const {
  const TransportCall self(call_, endpoint_);
  const Memory memory = self.begin(word);
  const Route route = self.route(RouteKind::atomic, word, memory, {atomic.bytes});
  const DeliveryTimes times = self.network.pace_posted(self, route);
  if (fetched != nullptr) self.step();
  events::Tags tags;
  publish(events::AtomicIssued{{call_, endpoint_, memory, tags}, atomic, true, fetched});
  const auto describe = [&](Transfer& transfer) {
    transfer.tag(tags);
    transfer.then_apply(memory, atomic, self.own(fetched));
  };
  self.send(route.key(), describe, times);
  self.end_atomic();
  if (fetched == nullptr) self.step();
}

void HostTransport::fence() const { TransportCall(call_, endpoint_).fence(std::nullopt); }

void HostTransport::fence(WorldPe target) const { TransportCall(call_, endpoint_).fence(target); }

void HostTransport::quiet() const {
  const TransportCall self(call_, endpoint_);
  if (!call_.on_device && &endpoint_ != self.process.pe.own_endpoint)
    backend::complete_ended_kernels(call_);
  self.quiet(std::nullopt);
}

void HostTransport::quiet(WorldPe target) const { TransportCall(call_, endpoint_).quiet(target); }

std::uint64_t HostTransport::load(const void* address, std::size_t bytes) {
  return load_word(address, bytes);
}

void HostTransport::await_change(const Awaited& awaited) const {
  const TransportCall self(call_, endpoint_);
  Process& process = self.process;
  const auto what = [&] {
    return describe_wait(self.view(), awaited, process.world->member(awaited.peer).rank);
  };
  const Condition& condition = awaited.condition;
  if (self.task.light && condition.count == 1 && condition.excluded == nullptr &&
      self.job.scheduler.allows_batching())
    return await_together(process, condition, {call_.name, what});
  self.job.scheduler.watch({process.watchers, condition.variables, condition.bytes()},
                           {call_.name, what}, process.exposed);
}

void HostTransport::wait_ended() {
  Task& self = *running_task;
  Scheduler& scheduler = *self.process->scheduler;
  publish(events::ValuesRead{});
  pay_for_reading(scheduler, self);
  scheduler.step(self);
}

void HostTransport::tested(const Condition& condition) const {
  const TransportCall self(call_, endpoint_);
  const auto what = [&] {
    return fmt::format("polling {}", describe_values(self.view(), condition));
  };
  pay_for_reading(self.job.scheduler, self.task);
  self.poll(self.own(condition.variables), condition.bytes(), condition.count, what, false);
}

void* HostTransport::local(Symmetric place) {
  const Process& process = this_process();
  return process.world->memory({process.pe.job.me, place}).address;
}

void* HostTransport::direct_pointer(const Call& call, Remote remote) {
  const Process& process = this_process();
  const Memory memory = process.world->memory(remote);
  if (memory.process == &process) return memory.address;
  if (process.pe.job.node.rank_of(static_cast<int>(remote.pe)) == no_pe) {
    note_off_node_pointer(call, *memory.process);
    return nullptr;
  }
  // Swapped data has one address on all PEs, and that address always means the caller's copy.
  if (process.swapped->covers(memory.address)) return nullptr;
  if (const auto& machine = this_job().options.cluster)
    warn_if_unpredicted(*machine, call, timing::Unpredicted::pointers);
  hold_pointer_into(*memory.process);
  return memory.address;
}

void sim::note_kernel_end() {
  if (this_job().options.delivery != Delivery::any) return complete_kernel_operations();
  Process& process = this_process();
  ++process.ended_kernels;
  if (!is_observed<events::KernelLeftOperations>()) return;
  for_each_device_endpoint(process.pe, [](const backend::Endpoint& endpoint) {
    publish(events::KernelLeftOperations{endpoint});
  });
}

void backend::complete_ended_kernels(const Call& call) {
  Process& process = this_process();
  if (process.ended_kernels == 0) return;
  if (const std::uint32_t ended = process.ended_kernels; ended != process.completed_kernels) {
    for_each_device_endpoint(process.pe, [&](Endpoint& endpoint) {
      const TransportCall self(call, endpoint);
      self.job.replay->complete(endpoint);
      if (!endpoint.channels.empty()) self.complete(std::nullopt);
    });
    process.completed_kernels = ended;
  }
  if (!is_observed<events::KernelOperationsCompleted>()) return;
  for_each_device_endpoint(process.pe, [](const Endpoint& endpoint) {
    publish(events::KernelOperationsCompleted{endpoint});
  });
}

backend::Endpoint& backend::open_endpoint() { return this_job().network.open(this_process()); }

void backend::close_endpoint(Endpoint& endpoint) { this_job().network.close(endpoint); }

void backend::observe(const Call& call, const Event& event) {
  event.stage == Stage::called ? publish(events::CallMade{call, event})
                               : publish(events::CallProgressed{call, event});
}

}  // namespace shmemlab
