// One-sided operations, and the fences and quiets that order them.

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {
namespace {

/// A fence and a quiet order the caller's plain stores too.
constexpr abi::Sharing full_fence{.acquires = true, .releases = true};

}  // namespace

Detector::Context& Detector::context_of(std::uint32_t pe, Route route) {
  std::vector<Context>& contexts = pes_[pe].contexts;
  if (route.context >= contexts.size()) contexts.resize(route.context + 1);
  return contexts[route.context];
}

Record Detector::operation_record(Agent& agent, Site site, const Manner& manner, Route route,
                                  Timing timing) {
  Record record = history_.describe(agent, site, manner);
  record.route = route;
  if (timing == Timing::at_once) return record;
  context_of(agent.id.strand.pe, route).used = true;
  record.serial = agent.last_serial;
  if (policy_.delivery != Delivery::eager)
    record.timing = policy_.delivery == Delivery::ordered ? Timing::fenceable : timing;
  return record;
}

// A reader may still see the puts before it, until they are known to have been overwritten.
void Detector::chain_put(Record& put, const event::Transfer& transfer) {
  constexpr std::uint8_t longest_chain = 16;
  const Span& span = transfer.remote;
  const bool lands_whole = span.bytes <= transfer.element_bytes ||
                           (span.first % sizeof put.value) + span.bytes <= sizeof put.value;
  if (span.blocks != 1 || !lands_whole) return;
  put.bytes = static_cast<std::uint8_t>(span.bytes);
  put.value = transfer.value;
  const Mark last = history_.shadow.at(span.first).write;
  if (!last) return;
  Ledger& ledger = history_.ledger;
  const Record& before = ledger[last];
  put.hides_writes = before.manner.role != Role::program || before.manner.mode != Mode::plain;
  if (before.manner.role != Role::target || before.bytes != put.bytes ||
      history_.is_completed(last, agents_[transfer.actor].view.known))
    return;
  put.replaced = last;
  put.depth = before.depth + 1;
  if (put.depth < longest_chain) return;
  put.depth = longest_chain / 2;
  Record* oldest = &put;
  for (int i = 0; i < put.depth && oldest->replaced; ++i) oldest = &ledger[oldest->replaced];
  oldest->hides_writes = true;
  ledger.release(std::exchange(oldest->replaced, {}));
}

void Detector::on(const event::Transfer& transfer) {
  Agent& agent = agents_[transfer.actor];
  const std::uint32_t pe = agent.id.strand.pe;
  const bool blocks = transfer.completion == Completion::blocking;
  const Timing late = transfer.puts ? Timing::fenceable : Timing::unfenceable;
  const auto record_of = [&](Role role, bool writes, Timing timing) {
    return operation_record(agent, transfer.site, {.role = role, .writes = writes}, transfer.route,
                            timing);
  };
  if (blocks && !transfer.puts && policy_.delivery == Delivery::ordered) {
    timeline_.publish(agent);
    deliver_fenced(agent.view.known, pe, transfer.route, policy_.delivery);
  }
  agent.last_serial = timeline_.next_serial(pe);
  visit(agent, record_of(Role::buffer, !transfer.puts, blocks ? Timing::at_once : late),
        transfer.local);
  Record remote =
      record_of(Role::target, transfer.puts, blocks && !transfer.puts ? Timing::at_once : late);
  if (transfer.puts) {
    if (!agent.issued || agent.issued->clock().serial() != agent.view.known.serial())
      agent.issued = timeline_.keep(pe, agent.view.known);
    remote.published = agent.issued;
    chain_put(remote, transfer);
  }
  visit(agent, std::move(remote), transfer.remote);
  agent.tick = timeline_.advance();
}

void Detector::on(const event::Amo& amo) {
  using Form = event::Amo::Form;
  Agent& agent = agents_[amo.actor];
  const std::uint32_t pe = agent.id.strand.pe;
  const Atomic& atomic = amo.atomic;
  const std::uint64_t payload = agent.last_serial;
  agent.last_serial = timeline_.next_serial(pe);
  if (amo.form == Form::blocking) {
    if (policy_.delivery == Delivery::ordered) timeline_.publish(agent);
    deliver_fenced(agent.view.known, pe, amo.route, policy_.delivery);
  }
  if (amo.fetched != 0) {
    visit(agent,
          operation_record(agent, amo.site, {.role = Role::buffer, .writes = true}, amo.route,
                           Timing::unfenceable),
          {amo.fetched, atomic.bytes});
  }
  const Manner manner{.mode = atomic.signals ? Mode::signal : Mode::amo,
                      .role = Role::target,
                      .writes = atomic.op != AtomicOp::fetch,
                      .type = atomic.type,
                      .op = atomic.signals ? atomic.op : AtomicOp::fetch,
                      .in_shared_domain = amo.in_shared_domain};
  // The fetch buffer is not free when the update has been seen, so they have different serials.
  if (amo.fetched != 0) agent.last_serial = timeline_.next_serial(pe);
  Record record =
      operation_record(agent, amo.site, manner, amo.route,
                       amo.form == Form::blocking ? Timing::at_once : Timing::fenceable);
  Flight& flight = flights_[amo.ticket];
  flight = {amo, pe, {}, {history_.ledger, history_.ledger.add(std::move(record), agent.id.lane)}};
  history_.visit({agent, flight.mark}, {amo.address, atomic.bytes});
  if (!manner.writes) return;
  flight.clock = timeline_.publish(agent);
  if (amo.form == Form::blocking || policy_.delivery == Delivery::eager) return;
  deliver_fenced(flight.clock, pe, amo.route, policy_.delivery);
  flight.clock.raise(landed(pe, agent.last_serial), agent.last_serial);
  if (amo.form == Form::after_put) flight.clock.raise(landed(pe, payload), payload);
}

void Detector::on(const event::Landing& landing) {
  Flight flight = std::move(flights_[landing.ticket]);
  const event::Amo& amo = flight.amo;
  const bool blocks = amo.form == event::Amo::Form::blocking;
  if (blocks || (amo.fetched != 0 && policy_.delivery == Delivery::eager)) {
    flags_.see(agents_[amo.actor], {amo.address, amo.atomic.bytes, landing.before});
  } else if (amo.fetched != 0) {
    // What the fetch sees reaches its actor only at the next quiet.
    Agent proxy{.id = {{flight.pe, UINT32_MAX}}};
    flags_.see(proxy, {amo.address, amo.atomic.bytes, landing.before});
    context_of(flight.pe, amo.route).fetched.join(proxy.view.known);
  }
  const AtomicOp op = amo.atomic.op;
  if (op == AtomicOp::fetch ||
      (op == AtomicOp::compare_swap && landing.before != amo.atomic.expected))
    return;
  flags_.land({amo.address, amo.atomic.bytes, flight.pe, std::move(flight.clock), flight.mark,
               op == AtomicOp::set && !blocks && amo.fetched == 0, landing.before, landing.after});
}

void Detector::on(const event::Fence& fence) {
  Agent& agent = agents_[fence.actor];
  const std::uint32_t pe = agent.id.strand.pe;
  if (Context& context = context_of(pe, fence.route); context.used) {
    context.fenced = true;
    timeline_.cover(agent, fence.route, Facet::fenced);
  }
  memory_fence(agent, full_fence);
}

void Detector::on(const event::Quiet& quiet) {
  Agent& agent = agents_[quiet.actor];
  const std::uint32_t pe = agent.id.strand.pe;
  if (const Context& context = context_of(pe, quiet.route); context.used) {
    timeline_.cover(agent, quiet.route, Facet::completed);
    // This adds no order, but lets a kernel's floor take the place of its lanes' fences.
    if (context.fenced && agent.persona->is_stream)
      timeline_.cover(agent, quiet.route, Facet::fenced);
    agent.view.known.join(context.fetched);
  }
  memory_fence(agent, full_fence);
}

void Detector::on(const event::Outlived& outlived) {
  Agent& agent = agents_[outlived.actor];
  if (context_of(agent.id.strand.pe, outlived.route).used)
    timeline_.cover(agent, outlived.route, Facet::outlived);
}

void Detector::on(const event::QuietOutlived& quiet) {
  Agent& agent = agents_[quiet.actor];
  const std::uint32_t pe = agent.id.strand.pe;
  Clock& known = agent.view.known;
  const Clock outlived = known.below(facet(pe, quiet.route, Facet::outlived));
  if (outlived.empty()) return;
  bool changed = known.join_below(facet(pe, quiet.route, Facet::completed), outlived);
  // This adds no order, but lets the kernels' floors take the place of their lanes' fences.
  if (context_of(pe, quiet.route).fenced)
    changed = known.join_below(facet(pe, quiet.route, Facet::fenced), outlived) || changed;
  if (changed) agent.tick = timeline_.advance();
}

}  // namespace shmemlab::sim::check
