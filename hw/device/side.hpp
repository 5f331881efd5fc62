// The rules' Side for a real backend's kernels. src/core/host_side.hpp says what each member does.
#pragma once

#include <initializer_list>

#include "hw/device/places.hpp"
#include "hw/device/recording.hpp"
#include "hw/device/team_threads.hpp"
#include "src/collectives/algorithms.hpp"
#include "src/rules/collectives.hpp"

namespace shmemlab {

template <>
class Side<device::Call> {
 public:
  static constexpr bool checks_in_full = false;
  static constexpr bool orders_by_target = false;
  static constexpr bool can_be_replayed = false;

  /// Before init the world has no PEs, so the check of a call's target refuses it.
  SHMEMLAB_KERNEL_CODE explicit Side(const device::Call& made) : call(made) {}

  struct Context {
    TeamHandle team;
    Triplet members;
  };

  SHMEMLAB_KERNEL_CODE static WorldPe me() { return WorldPe{device::state.me}; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE int world_size() const {
    initialized_pe(call);
    return device::state.size;
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Context context(ContextHandle handle) const {
    const device::Team team = team_of(call, handle);
    return {team.handle, team.members};
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE TeamNumbers team(TeamHandle handle) const {
    initialized_pe(call);
    if (handle == TeamHandle::invalid) return {};
    const device::Team team = live_team(call, handle);
    return {team.members, team.rank};
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Group group(TeamHandle handle) const {
    initialized_pe(call);
    const device::Team team = live_team(call, handle);
    // The algorithms only ask of the id whether it is a team's.
    return {TeamId::world,
            team.members,
            team.rank,
            {Segment::device_scratch, algorithms::scratch_offset(slot_of(team.handle))}};
  }
  SHMEMLAB_KERNEL_CODE static const char* describe(const Group& group) {
    return group.id == TeamId::active_set ? "the active set" : "the team";
  }
  SHMEMLAB_KERNEL_CODE static ContextHandle open_context(TeamHandle team, Triplet /*members*/,
                                                         bool /*is_private*/) {
    return device::claim_context(team);
  }
  /// The call has no barrier, so each wave completes its own operations.
  SHMEMLAB_KERNEL_CODE static void close_context(ContextHandle /*handle*/) {
    if (Threads(Scope::wave).rank() == 0) device::Transport::quiet();
    if (platform::thread() == 0) device::release_context();
  }
  SHMEMLAB_KERNEL_CODE static std::size_t search_start(const void* /*variables*/) {
    return scramble(platform::noise()) >> 1U;
  }
  SHMEMLAB_KERNEL_CODE static void resume_search_at(std::size_t /*index*/) {}

  [[nodiscard]] SHMEMLAB_KERNEL_CODE Symmetric locate(const Access& access,
                                                      bool may_be_private) const {
    return device::locate(call, access, may_be_private);
  }
  SHMEMLAB_KERNEL_CODE static bool is_private(Symmetric at) { return device::is_private(at); }
  SHMEMLAB_KERNEL_CODE static void check_local(const Access& /*access*/) {}
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Symmetric locate_awaited(const Access& access) const {
    output(call, static_cast<const char*>(access.address), access.c_name());
    return is_traced() ? find_symmetric(access.address) : Symmetric{};
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Symmetric locate_buffer(const Access& access,
                                                             bool is_pulled) const {
    if (access.writes) return access.bytes != 0 ? locate(access, false) : Symmetric{};
    const Symmetric at = device::find_symmetric(access.address, access.bytes, false);
    if (is_pulled && at.segment == Segment::none)
      fatal_misuse(call, Rule::private_buffer, "source is not in the symmetric heap");
    return at;
  }
  SHMEMLAB_KERNEL_CODE static Symmetric find_symmetric(const void* address) {
    return device::find_symmetric(address, 1, false);
  }
  SHMEMLAB_KERNEL_CODE static void warn_unportable(const char* /*what*/) {}

  using Threads = device::ThreadGroup;
  SHMEMLAB_KERNEL_CODE static Threads threads(Scope scope) { return Threads(scope); }
  /// Every thread takes part.
  template <class Action>
  [[gnu::always_inline]] SHMEMLAB_KERNEL_CODE static std::uint64_t jointly(
      const device::Call& /*call*/, Scope scope, Rendezvous /*rendezvous*/,
      std::initializer_list<Argument> /*arguments*/, const Action& action) {
    return platform::as_worker(scope, action);
  }
  SHMEMLAB_KERNEL_CODE static bool has_own_copy(const void* object) {
    return platform::may_be_private(object);
  }

  using WaitTransport = device::Transport;
  SHMEMLAB_KERNEL_CODE static device::GroupTransport transport(const Context& /*context*/,
                                                               const Threads& threads) {
    return {threads};
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE WaitTransport wait_transport() const {
    return WaitTransport(call);
  }
  SHMEMLAB_KERNEL_CODE static void* direct_pointer(Remote place) {
    return device::Transport::direct_pointer(place);
  }
  /// A PE is near itself, so its own loads and stores have done the work.
  SHMEMLAB_KERNEL_CODE static void complete_private(const device::GroupTransport& /*transport*/) {}
  SHMEMLAB_KERNEL_CODE static void system_fence() { platform::full_fence(); }

  [[gnu::always_inline]] SHMEMLAB_KERNEL_CODE void synchronize(Scope scope,
                                                               const Group& group) const {
    algorithms::sync_inline(device::TeamThreads(call, scope), group, false);
  }
  [[gnu::always_inline]] SHMEMLAB_KERNEL_CODE void barrier(Scope scope, const Group& group,
                                                           ContextHandle completed) const {
    team_of(call, completed);
    algorithms::sync_inline(device::TeamThreads(call, scope), group, true);
    // A lone member sends no signal, whose release would complete its stores.
    if (group.members.size == 1) platform::full_fence();
  }
  template <CollectiveKind kind>
  SHMEMLAB_KERNEL_CODE void exchange(const rules::Exchange& exchange, TeamHandle team) const;
  SHMEMLAB_KERNEL_CODE void alltoallv(Scope scope, const Collective& c) const;
  SHMEMLAB_KERNEL_CODE void open_tiles(Scope scope, const Collective& c) const {
    algorithms::sync(device::TeamThreads(call, scope), c.group);
  }
  SHMEMLAB_KERNEL_CODE void close_tiles(Scope scope, const Group& group) const {
    algorithms::sync(device::TeamThreads(call, scope), group, true);
  }
  SHMEMLAB_KERNEL_CODE static void read_tile(Scope scope, void* dest, Remote source,
                                             const Shape& shape) {
    device::Transport::get(dest, source, shape, Completion::nbi, Threads(scope));
  }
  SHMEMLAB_KERNEL_CODE static void read_piece(void* dest, Remote source, const Shape& shape) {
    device::Transport::get(dest, source, shape, Completion::blocking);
  }

  SHMEMLAB_KERNEL_CODE static void emit(const Event& /*event*/) {}
  SHMEMLAB_KERNEL_CODE static bool notes_stages() { return false; }
  SHMEMLAB_KERNEL_CODE static void note(const Event& /*event*/) {}

  using Ticket = device::recording::CallNumber;
  using Result = device::recording::Result;
  static constexpr Ticket no_ticket{UINT64_MAX};
  SHMEMLAB_KERNEL_CODE static bool is_traced() {
    return __builtin_expect(static_cast<long>(device::state.trace.slots != nullptr), 0) != 0;
  }
  SHMEMLAB_KERNEL_CODE static bool keeps_payloads() { return device::state.trace.keeps_payloads; }
  SHMEMLAB_KERNEL_CODE static device::recording::Entry new_entry() { return {}; }
  SHMEMLAB_KERNEL_CODE static Result new_result(Ticket ticket) { return Result(ticket); }
  SHMEMLAB_KERNEL_CODE static std::uint64_t digest(const Threads& threads,
                                                   const StridedRange& data) {
    return device::recording::digest(threads, data);
  }
  SHMEMLAB_KERNEL_CODE static void add_words(device::recording::List& list,
                                             const StridedRange& data) {
    list.add_words(data);
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Ticket begin(device::recording::Entry& entry) const {
    return device::recording::begin(call, entry);
  }
  SHMEMLAB_KERNEL_CODE static void end(Ticket ticket, trace::Outcome outcome) {
    device::recording::end(ticket, outcome.result, outcome.digest);
  }
  SHMEMLAB_KERNEL_CODE static void end_with_list(Ticket ticket, Result& result) {
    result.list.flush();
    end(ticket, result.outcome);
  }
  SHMEMLAB_KERNEL_CODE static bool takes_from_replay(Ticket /*ticket*/, void* /*dest*/,
                                                     std::size_t /*bytes*/) {
    return false;
  }

  device::Call call;
};

}  // namespace shmemlab
