// What a trace holds of each call. A call without a trace pays only for the test of is_traced().
// All threads of a wave's or a group's call come here, and the first one records.
#pragma once

#include "src/rules/side.hpp"
#include "src/trace/collectives.hpp"

namespace shmemlab::rules {

template <class AnySide>
using TicketOf = typename AnySide::Ticket;

/// `describe` gives the request, and may add to its list. `sent` is the data that the call sends.
/// The barriers keep every thread's part of the work behind the record.
template <class AnySide, class Describe>
SHMEMLAB_COMMON_PATH TicketOf<AnySide> begin_record(const AnySide& side, Scope scope,
                                                    const StridedRange& sent,
                                                    const Describe& describe) {
  const auto threads = side.threads(scope);
  threads.converge();
  const std::uint64_t digest = sent.block_bytes != 0 ? side.digest(threads, sent) : 0;
  TicketOf<AnySide> ticket{};
  if (threads.rank() == 0) {
    auto entry = side.new_entry();
    entry.request = describe(entry.list);
    entry.request.digest = digest;
    if (sent.block_bytes != 0 && side.keeps_payloads() &&
        trace::can_keep(trace::words_in(sent), entry.list.size())) {
      entry.request.set(trace::Flags::keeps_payload);
      side.add_words(entry.list, sent);
    }
    ticket = side.begin(entry);
  }
  threads.converge();
  return ticket;
}

/// For a thread's call that sends no data and has no list.
template <class AnySide>
SHMEMLAB_COMMON_PATH TicketOf<AnySide> begin_record(const AnySide& side,
                                                    const trace::Request& request) {
  return begin_record(side, Scope::thread, {}, [&](auto& /*list*/) { return request; });
}

/// `read` is the data that the call has received.
template <class AnySide>
SHMEMLAB_ONE_COPY void end_record(AnySide side, TicketOf<AnySide> ticket, Scope scope,
                                  StridedRange read = {}, std::uint64_t result = 0) {
  const auto threads = side.threads(scope);
  threads.converge();
  const std::uint64_t digest = read.block_bytes != 0 ? side.digest(threads, read) : 0;
  if (threads.rank() == 0) side.end(ticket, {result, digest});
  threads.converge();
}

template <class List>
SHMEMLAB_ONE_COPY trace::Request describe_collective(List& list, const Collective& collective,
                                                     TeamHandle team, ContextHandle completed) {
  return trace::collective_request(collective, team, completed,
                                   [&](std::uint64_t word) { list.push_back(word); });
}

/// `completed` is the context of a barrier.
template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_collective_record(
    AnySide side, Scope scope, const Collective& collective, TeamHandle team,
    ContextHandle completed = ContextHandle::invalid,
    Completion completion = Completion::blocking) {
  return begin_record(side, scope, trace::sent_by(collective), [&](auto& list) {
    trace::Request request = describe_collective(list, collective, team, completed);
    request.set(trace::Flags::nbi, completion == Completion::nbi);
    return request;
  });
}

template <class AnySide>
SHMEMLAB_RARE_PATH void end_collective_record(AnySide side, TicketOf<AnySide> ticket, Scope scope,
                                              const Collective& collective) {
  const StridedRange received = trace::received_by(collective);
  end_record(side, ticket, scope, received, received.bytes());
}

}  // namespace shmemlab::rules
