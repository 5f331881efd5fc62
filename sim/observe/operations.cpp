// Tells the race detector of one-sided operations, waits and locks.

#include "sim/hooks/polling.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/session.hpp"
#include "sim/observe/values.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::sim::observe {
namespace {

namespace event = check::event;

/// Numbers a PE's endpoints for check::Route, which counts from 0 and so takes one less.
struct Endpoints {
  Numbers numbers;
};

/// Whether the endpoint carries the messages of locks and collectives. The detector is told of
/// their meaning instead, unless the collectives are audited.
bool is_own(const backend::Endpoint& endpoint) {
  return &endpoint == this_process().pe.own_endpoint && !session->notes().in_audit;
}

check::Route route_to(const backend::Endpoint& endpoint, std::optional<WorldPe> target) {
  return {endpoint.number, target ? this_process().world->member(*target).rank : check::every_pe};
}

check::Span remote_span(Memory memory, const Shape& shape, std::size_t stride) {
  return {address_in(*memory.process, memory.address), shape.block_bytes, shape.blocks, stride};
}

check::Address lend(const void* buffer) {
  session->watch(buffer);
  if (const gpu::Wave* wave = running_task->wave) {
    session->inside([&] {
      SharedLists& shared = session->accesses.shared;
      if (SharedLists::Variable* variable = shared.variable_at(*wave->group, buffer, 1))
        shared.note_write(*variable, true);
    });
  }
  return own_address(buffer);
}

check::Span local_span(const events::Issued& op, const void* buffer, const Shape& shape,
                       std::size_t stride, Completion completion) {
  if (completion == Completion::blocking && session->is_unshared(buffer)) return {};
  // A replay makes up each call's private buffer, so no other access can be meant to meet it.
  if (running_task->replay_thread != nullptr &&
      find_symmetric(this_process().pe, buffer).segment == Segment::none)
    return {};
  const check::Span span{lend(buffer), shape.block_bytes, shape.blocks, stride};
  if (span.bytes() != 0 && static_cast<std::ptrdiff_t>(stride) >= 0 &&
      !session->notes().in_collective)
    session->inside([&] { session->objects.checked(site_of(op.call), buffer, span.extent(), {}); });
  return span;
}

/// The library's atomics and waits use the word that they are given.
void check_written(const Call& call, check::Address word, std::size_t bytes) {
  if (!session->notes().in_collective)
    session->inside([&] { session->accesses.check_written(site_of(call), word, bytes); });
}

void saw_element(const Call& call, const Event& seen) {
  const Condition* condition = seen.condition;
  const Scalar type = condition != nullptr ? condition->type : Scalar::uint64;
  const std::size_t bytes = size_of(type);
  event::WaitSatisfied satisfied{Session::actor(), site_of(call), own_address(seen.element), type,
                                 peek(seen.element, bytes)};
  const bool on_stream = call.on_device && running_task->wave == nullptr;
  const bool ignores_value = std::exchange(session->notes().ignores_signal, false) || on_stream;
  satisfied.failed = seen.stage == Stage::refused;
  satisfied.is_lone = std::exchange(session->notes().fetches_alone, false);
  if (!satisfied.is_lone && satisfied.value == 0) check_written(call, satisfied.address, bytes);
  // The program learns nothing of a wait's earlier looks.
  if (satisfied.failed && !seen.is_final) {
    session->notes().ignores_signal = ignores_value;
    return;
  }
  if (condition != nullptr && (seen.bytes == 0 || ignores_value)) {
    const std::size_t offset = address_of(seen.element) - address_of(condition->variables);
    satisfied.comparison = condition->comparison;
    satisfied.operand = peek(byte_at(condition->values, condition->value_each ? offset : 0), bytes);
  }
  session->send(satisfied);
}

// A real library may use any PE's copy of the lock.
void used_lock(const Call& call, const Event& use) {
  const World& world = *this_process().world;
  const auto copy_on = [&](WorldPe pe) {
    const Memory memory = world.memory({pe, use.target.at});
    return address_in(*memory.process, memory.address);
  };
  const check::Actor actor = Session::actor();
  const check::Address lock = copy_on(WorldPe{0});
  if (use.stage == Stage::giving) return session->send(event::Unlock{actor, lock});
  session->inside([] { session->accesses.end_sweeps(); });
  std::vector<check::Address> copies;
  if (!session->detector.has_copies_of(lock)) {
    for (int pe = 0; pe < world.size(); ++pe) copies.push_back(copy_on(WorldPe{pe}));
  }
  session->send(event::LockAccess{actor, site_of(call), lock, copies});
  session->send(event::Lock{actor, lock});
}

void created_context(ContextHandle handle) {
  Pe& pe = this_process().pe;
  const Context& context = pe.contexts.find(handle)->value;
  context.endpoint->in_shared_domain = pe.teams.find(context.team)->value.in_shared_domain;
}

void on_call_progressed(const events::CallProgressed& stage) {
  const auto& [call, what] = stage;
  if (what.operation == Operation::wait) saw_element(call, what);
  if (what.operation == Operation::lock) used_lock(call, what);
  if (what.operation == Operation::context) created_context(what.context);
}

void on_opened(const events::EndpointOpened& opened) {
  opened.endpoint.number = PerProcess<Endpoints>::current().numbers.take() - 1;
  opened.endpoint.in_shared_domain = false;
}

void on_closed(const events::EndpointClosed& closed) {
  PerProcess<Endpoints>::current().numbers.give_back(closed.endpoint.number + 1);
}

check::Route route_of(const events::Issued& op) {
  return {op.endpoint.number, op.remote.process->rank};
}

void send_atomic(const events::Issued& op, Memory word, const Atomic& atomic, event::Amo::Form form,
                 const void* fetched) {
  const check::Address address = address_in(*word.process, word.address);
  const bool is_lone = std::exchange(session->notes().fetches_alone, false);
  if (atomic.op != AtomicOp::set && (atomic.op != AtomicOp::fetch || !is_lone))
    check_written(op.call, address, atomic.bytes);
  op.tags.checked = session->tickets.take();
  session->send(event::Amo{Session::actor(), site_of(op.call), route_of(op),
                           check::AmoId{op.tags.checked}, form, address, atomic,
                           op.endpoint.in_shared_domain, fetched != nullptr ? lend(fetched) : 0,
                           is_lone});
}

void send_copy(const event::Transfer& transfer) {
  Copies& copies = session->accesses.copies;
  const bool is_value = std::string_view(transfer.site.call).ends_with("_p");
  const check::Span& source = transfer.puts ? transfer.local : transfer.remote;
  check::Holes holes;
  session->inside([&] {
    holes = is_value ? take_value_of_put(transfer.remote.bytes()) : copies.holes_in(source);
  });
  session->send(transfer);
  session->inside([&] {
    copies.fill(transfer.puts ? transfer.remote : transfer.local, holes,
                is_value ? check::Span{} : source);
  });
}

void on_put(const events::PutIssued& put) {
  if (is_own(put.endpoint)) return;
  const Shape& shape = put.shape;
  // Only a put of one element, or within one word, can be a flag.
  const bool is_small = shape.bytes() <= std::max(shape.element_bytes, sizeof(std::uint64_t));
  const std::size_t flag_bytes = is_small ? shape.block_bytes : 0;
  send_copy({Session::actor(), site_of(put.call), route_of(put), true, put.completion,
             remote_span(put.remote, shape, shape.dest_stride),
             local_span(put, put.source, shape, shape.source_stride, put.completion),
             shape.element_bytes, peek(put.source, flag_bytes),
             peek(put.remote.address, flag_bytes)});
  if (put.signal != nullptr)
    send_atomic(put, put.signal_word, *put.signal, event::Amo::Form::after_put, nullptr);
}

// A collective on tiles moves its data by gets, between two barriers.
void on_get(const events::GetIssued& get) {
  if (session->notes().in_collective && !session->notes().in_audit) return;
  const Shape& shape = get.shape;
  const bool is_value = std::string_view(get.call.name).ends_with("_g");
  const check::Span source = remote_span(get.remote, shape, shape.source_stride);
  if (!is_value && session->is_unshared(get.dest)) {
    session->inside([&] {
      if (!session->accesses.copies.holes_in(source).empty()) session->watch(get.dest);
    });
  }
  const event::Transfer transfer{
      Session::actor(),
      site_of(get.call),
      route_of(get),
      false,
      get.completion,
      source,
      local_span(get, get.dest, shape, shape.dest_stride, get.completion)};
  if (!is_value) return send_copy(transfer);
  // A single value comes back through a variable of the library's own.
  if (std::exchange(session->notes().uses_get, false)) {
    check_written(get.call, transfer.remote.first, shape.block_bytes);
  } else {
    session->inside([&] {
      give_result_of_get(transfer.site, get.remote.resident(), transfer.remote.first,
                         shape.block_bytes);
    });
  }
  session->send(transfer);
}

void on_atomic(const events::AtomicIssued& op) {
  using enum event::Amo::Form;
  if (!is_own(op.endpoint))
    send_atomic(op, op.remote, op.atomic, op.posted ? posted : blocking, op.fetched);
}

void on_applied(const events::AtomicApplied& applied) {
  const auto& [tags, atomic, old] = applied;
  if (tags.checked == 0) return;
  const std::uint64_t after = atomic.applied_to(old);
  session->send(event::AmoDelivered{check::AmoId{tags.checked}, old, peek(&after, atomic.bytes)});
  session->tickets.give_back(tags.checked);
}

void on_fenced(const events::Fenced& fence) {
  if (!is_own(fence.endpoint))
    session->send(event::Fence{Session::actor(), route_to(fence.endpoint, fence.target)});
}

void on_quieted(const events::Quieted& quiet) {
  if (!is_own(quiet.endpoint))
    session->send(event::Quiet{Session::actor(), route_to(quiet.endpoint, quiet.target)});
}

void on_kernel_left(const events::KernelLeftOperations& left) {
  session->send(event::Outlived{Session::actor(), {left.endpoint.number}});
}

void on_kernel_completed(const events::KernelOperationsCompleted& completed) {
  session->send(event::QuietOutlived{Session::actor(), {completed.endpoint.number}});
}

}  // namespace

void observe_operations() {
  subscribe(on_call_progressed, on_opened, on_closed, on_put, on_get, on_atomic, on_applied,
            on_fenced, on_quieted, on_kernel_left, on_kernel_completed);
}

}  // namespace shmemlab::sim::observe
