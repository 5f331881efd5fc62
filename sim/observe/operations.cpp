#include "sim/observe/operations.hpp"

#include "sim/observe/addresses.hpp"
#include "sim/observe/checking.hpp"
#include "sim/observe/session.hpp"
#include "sim/runtime/hooks.hpp"

namespace shmemlab::sim::observe {
namespace {

namespace event = check::event;

/// A PE's routes number its endpoints from 0, which is one less than these.
struct Endpoints {
  Numbers numbers;
};

/// It carries the messages of locks and collectives, whose meaning is observed instead, unless
/// the collectives are audited.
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
  if (session->is_unshared(buffer)) session->notes().lent_stack = true;
  return own_address(buffer);
}

check::Span local_span(const void* buffer, const Shape& shape, std::size_t stride,
                       Completion completion) {
  if (completion == Completion::blocking && session->is_unshared(buffer)) return {};
  return {lend(buffer), shape.block_bytes, shape.blocks, stride};
}

void saw_element(const Call& call, const Event& seen) {
  const Condition* condition = seen.condition;
  const Scalar type = condition != nullptr ? condition->type : Scalar::uint64;
  const std::size_t bytes = size_of(type);
  event::Sighting sighting{Session::actor(), site_of(call), own_address(seen.element), type,
                           peek(seen.element, bytes)};
  const bool on_stream = call.on_device && running_task->kernel_thread == nullptr;
  const bool ignores_value = std::exchange(session->notes().ignores_signal, false) || on_stream;
  if (condition != nullptr && (seen.bytes == 0 || ignores_value)) {
    const std::size_t offset = address_of(seen.element) - address_of(condition->variables);
    sighting.comparison = condition->comparison;
    sighting.operand = peek(byte_at(condition->values, condition->value_each ? offset : 0), bytes);
  }
  session->send(sighting);
}

// A library may use any PE's copy. The first few stand for them all.
void used_lock(const Call& call, const Event& use) {
  constexpr int most_copies = 16;
  const World& world = *this_process().world;
  const auto copy_on = [&](WorldPe pe) {
    const Memory memory = world.memory({pe, use.target.at});
    return address_in(*memory.process, memory.address);
  };
  const check::Actor actor = Session::actor();
  if (use.stage == Stage::giving) return session->send(event::Unlock{actor, copy_on(WorldPe{0})});
  for (int pe = 0; pe < std::min(world.size(), most_copies); ++pe)
    session->send(event::LockAccess{actor, site_of(call), copy_on(WorldPe{pe})});
  session->send(event::LockAccess{actor, site_of(call), copy_on(use.target.pe)});
  session->send(event::Lock{actor, copy_on(WorldPe{0})});
}

void created_context(ContextHandle handle) {
  Pe& pe = this_process().pe;
  const Context& context = pe.contexts.find(handle)->value;
  context.endpoint->in_shared_domain = pe.teams.find(context.team)->value.in_shared_domain;
}

}  // namespace

void stage(const Call& call, const Event& event) {
  if (event.operation == Operation::wait) return saw_element(call, event);
  if (event.operation == Operation::lock) return used_lock(call, event);
  if (event.operation == Operation::context) return created_context(event.context);
  (event.stage == Stage::giving ? arrive : depart)(call, *event.collective);
}

void open(backend::Endpoint& endpoint) {
  endpoint.number = PerProcess<Endpoints>::current().numbers.take() - 1;
  endpoint.in_shared_domain = false;
}

void close(const backend::Endpoint& endpoint) {
  PerProcess<Endpoints>::current().numbers.give_back(endpoint.number + 1);
}

void put(const Call& call, const backend::Endpoint& endpoint, Memory dest, const void* source,
         const Shape& shape, Completion completion) {
  if (is_own(endpoint)) return;
  session->send(event::Transfer{Session::actor(),
                                site_of(call),
                                {endpoint.number, dest.process->rank},
                                true,
                                completion,
                                remote_span(dest, shape, shape.dest_stride),
                                local_span(source, shape, shape.source_stride, completion),
                                shape.element_bytes,
                                peek(source, shape.block_bytes)});
}

// A collective on tiles moves its data by gets, between two meetings.
void get(const Call& call, const backend::Endpoint& endpoint, const void* dest, Memory source,
         const Shape& shape, Completion completion) {
  if (session->notes().in_collective && !session->notes().in_audit) return;
  session->send(event::Transfer{Session::actor(),
                                site_of(call),
                                {endpoint.number, source.process->rank},
                                false,
                                completion,
                                remote_span(source, shape, shape.source_stride),
                                local_span(dest, shape, shape.dest_stride, completion)});
}

check::Ticket amo(const Call& call, const backend::Endpoint& endpoint, Memory word,
                  const Atomic& atomic, AmoForm form, const void* fetched) {
  if (is_own(endpoint)) return check::Ticket::none;
  const check::Ticket ticket{session->tickets.take()};
  session->send(event::Amo{Session::actor(),
                           site_of(call),
                           {endpoint.number, word.process->rank},
                           ticket,
                           form,
                           address_in(*word.process, word.address),
                           atomic,
                           endpoint.in_shared_domain,
                           fetched != nullptr ? lend(fetched) : 0});
  return ticket;
}

void delivering(check::Ticket ticket, const Atomic& atomic, std::uint64_t before) {
  const std::uint64_t after = atomic.applied_to(before);
  session->send(event::Landing{ticket, before, peek(&after, atomic.bytes)});
  session->tickets.give_back(static_cast<std::uint32_t>(ticket));
}

void fence(const backend::Endpoint& endpoint, std::optional<WorldPe> target) {
  if (!is_own(endpoint)) session->send(event::Fence{Session::actor(), route_to(endpoint, target)});
}

void quiet(const backend::Endpoint& endpoint, std::optional<WorldPe> target) {
  if (!is_own(endpoint)) session->send(event::Quiet{Session::actor(), route_to(endpoint, target)});
}

void end_of_kernel(const backend::Endpoint& endpoint) {
  session->send(event::Outlived{Session::actor(), {endpoint.number}});
}

void quiet_of_ended_kernels(const backend::Endpoint& endpoint) {
  session->send(event::QuietOutlived{Session::actor(), {endpoint.number}});
}

void bookmark(std::uint32_t& number) {
  if (number == 0) number = session->points.take();
  session->send(event::Bookmark{Session::actor(), check::Point{number}});
}

bool follows(std::uint32_t bookmark) {
  return session->detector.follows(Session::actor(), check::Point{bookmark});
}

}  // namespace shmemlab::sim::observe
