#include "sim/check/advice.hpp"

#include <fmt/core.h>

namespace shmemlab::sim::check {
namespace {

std::string place_in(std::uint64_t number, abi::Extent size) {
  if (size.y == 1 && size.z == 1) return std::to_string(number);
  return fmt::format("({}, {}, {})", number % size.x, number / size.x % size.y,
                     number / size.x / size.y);
}

Advice on_conflict(Conflict conflict) {
  switch (conflict) {
    case Conflict::flag:
      return {"plain-flag",
              "an atomic: a flag is only safe if atomics or signals write it, and waits or atomics "
              "read it",
              "use an atomic set or a signal, and wait_until"};
    case Conflict::types:
      return {"mixed-types",
              "a common type: atomics and waits exclude each other only at one address and type",
              "use one type for the word, or put a barrier between the two"};
    case Conflict::domains:
      return {"mixed-domains",
              "a common atomicity domain: contexts of the world and of the shared team do not "
              "exclude each other's atomics",
              "use contexts of teams that come from one predefined team, or put a quiet and a sync "
              "between the two"};
    case Conflict::operators:
      return {"mixed-operators",
              "a common operator: a signal is atomic only against the same operation",
              "use one operator for the signal, or put a fence or a barrier between the two"};
    case Conflict::atomic_kinds:
      return {
          "mixed-domains",
          "a common atomicity domain: the library's atomics and the processor's do not exclude "
          "each other",
          "use the library's atomics on the PE's own copy too, or put a barrier between the two"};
    case Conflict::poll_scope:
      return {
          "narrow-scope", "a scope that includes the writer: the poll may never see the flag",
          "poll at agent scope between blocks, and at system scope between GPUs or with the host"};
    case Conflict::coarse_poll:
      return {"coarse-grained",
              "fine-grained memory: a GPU sees another's or the host's writes to coarse-grained "
              "memory only at the boundaries of its kernels",
              "allocate the flag with hipDeviceMallocUncached or hipDeviceMallocFinegrained, with "
              "hipHostMalloc, or in the symmetric heap"};
    case Conflict::coarse_data:
      return {"coarse-grained",
              "the end of a kernel between the two: while one runs, no flag or atomic makes "
              "coarse-grained memory coherent with another GPU or the host",
              "end the kernel first, or allocate the data with hipDeviceMallocUncached or "
              "hipDeviceMallocFinegrained, with hipHostMalloc, or in the symmetric heap"};
    case Conflict::store_scope:
      return {"narrow-scope", "a scope that includes the reader: the store may stay in a cache",
              "store at agent scope between blocks, and at system scope between GPUs or with the "
              "host"};
    default:
      return {"narrow-scope", "a scope that includes both threads",
              "widen the atomics' scope: agent between blocks, and system between PEs or with the "
              "host"};
  }
}

Advice on_incomplete(const Race& race) {
  const AccessInfo& first = race.earlier.access;
  const AccessInfo& second = race.later.access;
  if (race.cause == RaceCause::outlived) {
    return {"missing-quiet", "a quiet: the end of a kernel does not complete its operations",
            "call quiet in the kernel, or on the host after waiting for the kernel"};
  }
  if (first.kind.role == Role::buffer || first.timing == Timing::unfenceable) {
    return {"missing-quiet",
            "a quiet: a non-blocking call uses its buffers until one, and a fence or a sync does "
            "not free them",
            "call quiet on the first call's context before the second access"};
  }
  if (race.earlier.identity.slot.pe != race.later.identity.slot.pe) {
    // The PE opens the library's own context first, and then its default one.
    constexpr std::uint32_t default_context = 1;
    return {
        "missing-fence",
        "a fence or a quiet: the PEs synchronised, but the first operation may still be in flight",
        first.route.context == default_context || first.label->wave_size != 0 ||
                first.label->is_stream
            ? "call fence on its context between it and a flag for the same PE, or quiet before "
              "any other synchronisation"
            : "call fence on its own context before a flag on that context and for the same PE, or "
              "else quiet on it; barrier_all completes only the caller's default context"};
  }
  const bool fenceable =
      second.kind.role == Role::target && (second.kind.writes || second.kind.mode != Mode::plain);
  if (fenceable && first.route == second.route) {
    return {"missing-fence",
            "a fence: a PE's operations may overtake each other, even at one address",
            "call fence or quiet between the two"};
  }
  return {"missing-quiet",
          "a quiet: a fence orders neither gets, nor loads, nor the operations of two contexts",
          "call quiet on the first operation's context before the second access"};
}

Advice within_kernel(Distance distance) {
  if (distance <= Distance::same_wave) {
    return {"missing-barrier",
            "an order between the lanes of the wave: lock-step gives none within one instruction, "
            "or between the arms of a branch",
            "let one lane make the access, or use atomics, or move one access behind the branch"};
  }
  if (distance == Distance::same_group) {
    return {"missing-barrier", "a barrier between the waves of the block",
            "call __syncthreads between the two, or use atomics"};
  }
  return {"missing-release", "an order between the blocks, which may run in any order",
          "use two kernels, a grid barrier, atomics, or a flag that is released and acquired at "
          "agent scope"};
}

Advice on_unsynchronized(const Race& race) {
  const auto& [first, second] = std::pair(race.earlier, race.later);
  const auto on_device = [](const Race::Side& side) {
    return side.identity.lane.in_kernel() || side.access.label->is_stream;
  };
  if (first.identity.slot.pe != second.identity.slot.pe) {
    if (first.identity.lane.in_kernel() && first.access.kind.role == Role::program) {
      return {"missing-sync",
              "a synchronisation between the PEs: a relaxed or volatile flag, s_waitcnt and agent "
              "scope publish nothing to another PE",
              "put a barrier between the two, or a signal, or a flag that is released and acquired "
              "at system scope; call __syncthreads first if another wave made the access"};
    }
    return {"missing-sync", "a synchronisation between the PEs",
            "put a barrier between the two, or a flag that one sets after a fence and the other "
            "waits for"};
  }
  if (first.access.label == second.access.label)
    return within_kernel(first.identity.lane.distance_to(second.identity.lane));
  if (on_device(first) && on_device(second)) {
    return {"missing-stream-order", "an order between the streams",
            "use one stream, or hipEventRecord and hipStreamWaitEvent, or hipStreamSynchronize"};
  }
  if (on_device(first) || on_device(second)) {
    return {
        "missing-stream-order",
        "a wait for the stream, whose work goes on after its call has returned",
        "call hipStreamSynchronize, hipEventSynchronize or hipDeviceSynchronize between the two"};
  }
  if (first.access.label->is_request || second.access.label->is_request) {
    return {"missing-wait", "a wait for the request, which uses its buffers until it is complete",
            "call MPI_Wait between the two, or use another buffer"};
  }
  return {"missing-thread-order", "a synchronisation between the threads",
          "use a mutex, a join, a barrier, or an atomic flag with release and acquire"};
}

}  // namespace

std::string name_of(const Race::Side& side) {
  const ActorLabel& label = *side.access.label;
  const auto [slot, lane] = side.identity;
  if (lane.in_kernel()) {
    return fmt::format("PE {}, kernel {}, block {}, thread {}", slot.pe, label.name,
                       place_in(lane.group(), label.grid),
                       place_in((lane.wave() * label.wave_size) + lane.lane(), label.block));
  }
  return fmt::format("{}{}PE {}", label.name, label.name.empty() ? "" : " of ", slot.pe);
}

std::string action_of(const AccessInfo& access) {
  const AccessKind& kind = access.kind;
  if (access.site.call == nullptr) {
    const char* prefix = kind.mode == Mode::native            ? "atomic "
                         : kind.mode == Mode::volatile_access ? "volatile "
                                                              : "";
    return fmt::format("{}{}", prefix, kind.writes ? "store" : "load");
  }
  if (kind.role == Role::release) return fmt::format("freeing by {}", access.site.call);
  return fmt::format("{}{} by {}", kind.is_library_atomic() ? "atomic " : "",
                     kind.writes ? "write" : "read", access.site.call);
}

Advice advise(const Race& race) {
  if (race.conflict != Conflict::plain) return on_conflict(race.conflict);
  switch (race.cause) {
    case RaceCause::outlived:
    case RaceCause::incomplete: return on_incomplete(race);
    case RaceCause::unacquired:
      return {"missing-acquire",
              "an acquire: the flag between the two was read with too weak an order or too narrow "
              "a scope",
              "read the flag with acquire, or put a fence after the read, at a scope that includes "
              "the writer"};
    case RaceCause::unready:
      return {"missing-sync",
              "a sync before the collective: dest must be ready on all members when any one calls",
              "put a sync or a barrier between the first access and the collective, or alternate "
              "two buffers"};
    case RaceCause::unshared:
      return {"missing-barrier",
              "a barrier before the group's call: each wave starts its part when it gets there",
              "call __syncthreads before it"};
    case RaceCause::lock_step:
      return {"lock-step",
              "a barrier between the lanes of the wave: only lock-step orders the two, and a "
              "compiler may move or drop plain accesses",
              "call __syncwarp or a fence between the two, or make both volatile"};
    default: return on_unsynchronized(race);
  }
}

}  // namespace shmemlab::sim::check
