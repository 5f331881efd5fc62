#include "tools/trace/path/links.hpp"
#include <algorithm>

#include "tools/trace/classify.hpp"

namespace shmemlab::trace::path {

Links::Links(const sim::timing::Cluster& cluster, int pes)
    : cluster_(cluster), idle_(cluster, no_noise_, pes), routes_(static_cast<std::size_t>(pes)) {}

Links::Deadlines Links::deadlines_of(const Event& call) {
  using Operation = sim::timing::Request::Kind;
  constexpr double margin = 1.1;
  constexpr sim::FineTime least_margin(100);
  const Operation kind = call.kind() == Kind::put   ? Operation::put
                         : call.kind() == Kind::get ? Operation::get
                                                    : Operation::atomic;
  sim::timing::Request request{kind, call.actor.pe, static_cast<int>(call.request.peer),
                               call.bytes(), call.on_device()};
  const sim::FineTime start = idle_from_;
  const sim::FineTime calls = idle_.begin(request, start) * (call.has(Flags::signals) ? 2 : 1);
  const sim::timing::Passage passage = idle_.book(request, start);
  idle_from_ = std::max(passage.delivered, passage.completed);
  const auto deadline = [&](sim::FineTime moment) {
    return sim::whole(sim::Time(call.begun.time) + (margin * (calls + moment - start)) +
                      least_margin)
        .count();
  };
  return {deadline(passage.delivered), deadline(passage.completed)};
}

std::array<Links::Passed*, 2> Links::ports_of(const Event& call) {
  const auto [from, to] = inspect::direction_of(call);
  const std::size_t route = cluster_.node_of(from) == cluster_.node_of(to) ? 0 : 1;
  return {&routes_.at(static_cast<std::size_t>(from))[route].out,
          &routes_.at(static_cast<std::size_t>(to))[route].in};
}

Chain Links::ahead_of(const Event& call) {
  Chain latest;
  for (const Passed* port : ports_of(call)) {
    if (port->call < call.number) latest.wait_for(port->chain);
  }
  return latest;
}

void Links::note_delivery(const Event& call, const Chain& chain, bool was_late) {
  if (call.bytes() <= sim::timing::short_message_bytes && !was_late) return;
  for (Passed* port : ports_of(call)) *port = {call.number, chain};
}

}  // namespace shmemlab::trace::path
