// The rules' Side for the host, and for the emulator's kernels, which call as the host does.
#pragma once

#include <cstring>
#include <initializer_list>

#include "src/backend/misuse.hpp"
#include "src/collectives/host_thread.hpp"
#include "src/core/collectives.hpp"
#include "src/core/context.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"
#include "src/rules/collectives.hpp"

namespace shmemlab {

template <>
class Side<Call> {
 public:
  /// Whether to make the checks that a kernel has no time or registers for.
  static constexpr bool checks_in_full = true;
  /// Whether a fence or a quiet can be for one PE.
  static constexpr bool orders_by_target = true;
  /// Whether a replay can impose a call's result.
  static constexpr bool can_be_replayed = true;

  /// Finds the calling PE, once for the whole call.
  [[gnu::always_inline]] explicit Side(const Call& made) : call(made), pe(initialized_pe(made)) {}

  // The PE's state. A bad handle is reported.

  [[nodiscard]] WorldPe me() const { return pe.job.me; }
  [[nodiscard]] int world_size() const { return pe.job.size; }
  /// The result has the context's `team`, and that team's `members`.
  [[nodiscard, gnu::always_inline]] Context context(ContextHandle handle) const {
    return usable_context(pe, call, handle);
  }
  [[nodiscard]] TeamNumbers team(TeamHandle handle) const {
    const std::optional<Team> found = find_team(pe, call, handle);
    return found ? TeamNumbers{found->in_world, found->rank} : TeamNumbers{};
  }
  [[nodiscard]] Group group(TeamHandle handle) const { return group_of(pe, call, handle); }
  [[nodiscard]] static std::string describe(const Group& group) {
    return shmemlab::describe(group);
  }
  [[nodiscard]] ContextHandle open_context(TeamHandle team, Triplet members,
                                           bool is_private) const {
    return shmemlab::open_context(pe, call, team, members, is_private);
  }
  /// Completes the context's operations too.
  void close_context(ContextHandle handle) const { shmemlab::close_context(pe, call, handle); }
  /// Where a search for any element begins, so that repeated calls come to every satisfied one.
  [[nodiscard]] std::size_t search_start(const void* variables) const;
  void resume_search_at(std::size_t index) const { pe.wait_cursor.store(index, relaxed); }

  // The program's pointers.

  /// The place of an argument that must be symmetric, unless it `may_be_private` and that is
  /// allowed.
  [[nodiscard, gnu::always_inline]] Symmetric locate(const Access& access,
                                                     bool may_be_private) const {
    return shmemlab::locate(pe, call, access, may_be_private);
  }
  [[nodiscard]] static bool is_private(Symmetric at) {
    return at.segment == Segment::none && at.offset != 0;
  }
  [[gnu::always_inline]] void check_local(const Access& access) const {
    shmemlab::check_local(pe, call, access);
  }
  [[nodiscard]] Symmetric locate_awaited(const Access& access) const;
  /// For a collective. A source `is_pulled` if the other members read it.
  [[nodiscard]] Symmetric locate_buffer(const Access& access, bool is_pulled) const;
  /// It reports nothing, and gives no segment for private memory.
  [[nodiscard]] Symmetric find_symmetric(const void* address) const {
    return shmemlab::find_symmetric(pe, address);
  }
  void warn_unportable(const char* what) const {
    if (call.rocshmem()) shmemlab::warn_unportable(call, what);
  }

  // The threads of a call.

  using Threads = algorithms::OneThread;
  [[nodiscard]] static Threads threads(Scope /*scope*/) { return {}; }
  /// Runs `action(scope)` for a call that all threads of `scope` make. Here one of them does.
  template <class Action>
  static std::uint64_t jointly(const Call& call, Scope scope, Rendezvous rendezvous,
                               std::initializer_list<Argument> arguments, const Action& action) {
    const auto alone = [&] { return static_cast<std::uint64_t>(action(Scope::thread)); };
    if (scope == Scope::thread) return alone();
    return backend::cooperate(call, scope, rendezvous, arguments, alone);
  }
  /// Whether each thread must write its own copy of an object that the group's call returns.
  [[nodiscard]] static bool has_own_copy(const void* /*object*/) { return false; }

  // The transport.

  using WaitTransport = HostTransport;
  [[nodiscard]] HostTransport transport(const Context& context, Threads /*threads*/) const {
    return {call, *context.endpoint};
  }
  [[nodiscard]] WaitTransport wait_transport() const { return pe.own_transport(call); }
  [[nodiscard]] void* direct_pointer(Remote place) const {
    return HostTransport::direct_pointer(call, place);
  }
  /// Follows an operation on the caller's private memory.
  [[gnu::cold]] void complete_private(const HostTransport& transport) const {
    transport.quiet(me());
  }
  /// Plain stores take effect at once on the emulator.
  static void system_fence() {}

  // Collectives whose arguments have been checked, but for an exchange's buffers.

  void synchronize(Scope /*scope*/, const Group& group) const {
    run_checked(pe, call, {.group = group});
  }
  void barrier(Scope scope, const Group& group, ContextHandle completed) const {
    complete(pe, call, completed);
    synchronize(scope, group);
  }
  template <CollectiveKind kind>
  void exchange(const rules::Exchange& exchange, TeamHandle team) const {
    run_exchange(exchange, team);
  }
  void run_exchange(const rules::Exchange& exchange, TeamHandle team, Buffer dest = {},
                    Buffer source = {}) const;
  void alltoallv(Scope /*scope*/, const Collective& c) const { run_checked(pe, call, c); }
  /// Between these two, each member may read the others' tiles.
  void open_tiles(Scope /*scope*/, const Collective& c) const { run_checked(pe, call, c); }
  void close_tiles(Scope scope, const Group& group) const { synchronize(scope, group); }
  /// All threads share a tile's data, which has come by close_tiles().
  void read_tile(Scope /*scope*/, void* dest, Remote source, const Shape& shape) const {
    read_piece(dest, source, shape);
  }
  /// One thread reads a piece, and waits for it.
  void read_piece(void* dest, Remote source, const Shape& shape) const {
    pe.own_transport(call).get(dest, source, shape, Completion::blocking);
  }

  // The backend's observers.

  [[gnu::always_inline]] void emit(const Event& event) const { shmemlab::emit(pe, call, event); }
  [[nodiscard]] bool notes_stages() const { return pe.notes_stages; }
  void note(const Event& event) const { shmemlab::note(pe, call, event); }

  // The trace. An entry has a `request` and a `list`, and a result an `outcome` and a `list`.

  using Ticket = OpenCall;
  using Result = trace::Result;
  /// Stands for a call that is left out of the trace.
  static constexpr Ticket no_ticket{UINT64_MAX, nullptr};
  [[nodiscard]] bool is_traced() const { return __builtin_expect(pe.traced ? 1 : 0, 0) != 0; }
  [[nodiscard]] bool keeps_payloads() const { return pe.keeps_payloads; }
  [[nodiscard]] static trace::Entry new_entry() { return {}; }
  [[nodiscard]] static Result new_result(Ticket /*ticket*/) { return {}; }
  /// The first thread gets it.
  [[nodiscard]] std::uint64_t digest(Threads /*threads*/, const StridedRange& data) const {
    const bool is_one_word = data.bytes() <= trace::word_bytes;
    return is_one_word && !pe.job.production() ? trace::word_at(data, 0) : digest_of_own(data);
  }
  static void add_words(std::vector<std::uint64_t>& list, const StridedRange& data) {
    add_own_words(list, data);
  }
  [[nodiscard]] Ticket begin(trace::Entry& entry) const { return open_call(call, entry); }
  static void end(Ticket ticket, trace::Outcome outcome) { close_call(ticket, {outcome}); }
  static void end_with_list(Ticket ticket, const Result& result) { close_call(ticket, result); }
  /// If a replay imposes what the call reads, copies that to `dest` and returns true.
  static bool takes_from_replay(Ticket ticket, void* dest, std::size_t bytes) {
    if (ticket.imposed == nullptr) [[likely]]
      return false;
    std::memcpy(dest, &ticket.imposed->outcome.digest, bytes);
    return true;
  }

  const Call& call;
  Pe& pe;
};

using HostSide = Side<Call>;

}  // namespace shmemlab
