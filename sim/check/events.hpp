// The input of the race detector. Events are plain data, sent in the order in which they happened,
// and the detector knows nothing else of the emulator or the program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/abi/abi.hpp"
#include "src/backend/transport.hpp"
#include "src/support/strided_range.hpp"

namespace shmemlab::sim::check {

using Tick = std::uint64_t;
inline constexpr Tick never = UINT64_MAX;

/// Names one byte of the job. Bytes that belong to different PEs have different addresses.
using Address = std::uint64_t;

// The sender picks these small ids, and may reuse one when its holder has ended.
enum class Actor : std::uint32_t {};  ///< A host thread, a piece of a stream's work, or a wave.
/// A synchronisation object: a Release joins a clock into it, and an Acquire joins it into an
/// actor's.
enum class SyncObject : std::uint32_t { none };
enum class WorkgroupId : std::uint32_t {};  ///< A running work-group.
/// An atomic that has been issued and not yet delivered.
enum class AmoId : std::uint32_t { none };

struct Site {
  const char* call = nullptr;  ///< Null for the program's own load or store.
  const void* code = nullptr;  ///< A return address.
  /// How many inlined functions there do nothing but make the access for their caller.
  std::uint8_t helpers = 0;

  friend auto operator<=>(const Site&, const Site&) = default;
};

using Span = Strided<Address>;

/// Scattered bytes. Each bit of a mask stands for 2^shift of them, and `first` is a multiple of
/// what a whole mask stands for.
struct Bitmap {
  static constexpr unsigned widest_shift = 2;

  Address first = 0;
  std::span<const std::uint64_t> masks;
  unsigned shift = widest_shift;
};

/// Unwritten bytes of a span. The offset counts only the span's own bytes, and not its gaps.
struct Hole {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};
using Holes = std::vector<Hole>;

/// Which lane of a wave accesses each byte, so that a whole run of lanes needs only one record.
class LaneMap {
 public:
  LaneMap() = default;
  static LaneMap of(unsigned lane) { return LaneMap(lane); }
  /// Lane `first` has the element at `address`, and each next lane's is `stride` bytes on.
  static LaneMap of_run(unsigned first, Address address, std::int8_t stride, std::size_t bytes) {
    const auto distance = static_cast<unsigned>(std::abs(stride));
    const unsigned phase = distance != 0 ? static_cast<std::uint32_t>(address) % distance : 0;
    const LaneMap from_zero((unsigned{static_cast<std::uint8_t>(stride)} << 8U) | (phase << 16U) |
                            (distance < bytes ? shared_bit : 0));
    return LaneMap(from_zero.bits_ | ((first - from_zero.lane_at(address)) % abi::most_lanes));
  }

  [[nodiscard]] int stride() const { return static_cast<std::int8_t>(bits_ >> 8U); }
  /// Whether several lanes access each byte. The map then gives one of them.
  [[nodiscard]] bool is_shared() const { return (bits_ & shared_bit) != 0; }
  [[nodiscard]] unsigned lane_at(Address address) const {
    if (stride() == 0) return bits_ % abi::most_lanes;
    const unsigned element = (static_cast<std::uint32_t>(address) - ((bits_ >> 16U) & 0xffU)) /
                             static_cast<unsigned>(std::abs(stride()));
    return (stride() > 0 ? bits_ + element : bits_ - element) % abi::most_lanes;
  }

  /// A spare bit, for Cell.
  [[nodiscard]] bool is_tagged() const { return (bits_ & tag_bit) != 0; }
  void set_tag(bool tagged) { bits_ = (bits_ & ~tag_bit) | (tagged ? tag_bit : 0); }

  friend auto operator<=>(LaneMap, LaneMap) = default;

 private:
  static constexpr std::uint32_t shared_bit = 1U << 24U;
  static constexpr std::uint32_t tag_bit = 1U << 25U;

  explicit LaneMap(std::uint32_t bits) : bits_(bits) {}

  /// From the lowest byte up: the lane of element zero, the stride, and that element's address.
  std::uint32_t bits_ = 0;
};

inline constexpr int every_pe = -1;

/// The channel that fences order operations on: a context of the actor's PE, and a target PE.
struct Route {
  std::uint32_t context = 0;
  int target = every_pe;

  friend bool operator==(const Route&, const Route&) = default;
};

/// The threads that an atomic or a fence of the program's own synchronises with.
using Scope = abi::Reach;

/// What makes a memory access.
enum class Role : std::uint8_t {
  program,  ///< The program's own load, store or atomic, or a C library call.
  target,   ///< A one-sided operation, at its remote end.
  buffer,   ///< A one-sided operation, at its local end.
  copy,     ///< A HIP copy or set, or an MPI call.
  collective,
  release,  ///< The freeing of the memory.
};

namespace event {

// Threads and streams.

struct Start {
  Actor actor;
  int pe = 0;
  SyncObject after = SyncObject::none;
  std::string name;  ///< Such as "thread 2"; empty for a PE's main thread.
  bool is_stream = false;
  bool is_request = false;  ///< The actor runs a non-blocking MPI call.
};
struct Finish {
  Actor actor;
};
struct Release {
  Actor actor;
  SyncObject object;
};
struct Acquire {
  Actor actor;
  SyncObject object;
};
struct Merge {
  SyncObject into;
  SyncObject from;
};
struct Discard {
  SyncObject object;
};
/// Records the actor's present time, for Detector::follows(). It is a release fence too.
struct Bookmark {
  Actor actor;
  SyncObject object;
};
/// Unlock and Lock are a release and an acquire on an object of the program's, such as a mutex.
struct Unlock {
  Actor actor;
  Address object = 0;
};
struct Lock {
  Actor actor;
  Address object = 0;
};

// Memory.

struct Access {
  Actor actor;
  Site site;
  Span span;
  bool writes = false;
  Role role = Role::program;
  bool silent = false;           ///< The store writes the value that is there already.
  std::optional<LaneMap> lanes;  ///< Empty for the running lane alone.
  bool is_coarse_grained = false;
};
/// A host thread's loads or stores at one site, with no other event of its own between them.
struct ScatteredAccesses {
  Actor actor;
  Site site;
  Bitmap bytes;
  bool writes = false;
  bool is_coarse_grained = false;
};
/// An access to a work-group's shared memory, which is told of late. No access that it could race
/// with has been made yet. Its tick is from Detector::tick_of_access().
struct PastAccess {
  /// An update is a relaxed atomic. Neither it nor a store comes after a fence of its wave.
  enum class Kind : std::uint8_t { load, store, update };

  WorkgroupId workgroup;
  unsigned wave = 0;
  Tick tick = 0;
  Site site;
  Span span;
  LaneMap lanes;
  Kind kind = Kind::load;
  Tick converged = 0;  ///< For a store; see Detector::last_asked_convergence().
};
/// A run of lanes' relaxed atomic updates, whose results are not used, and which come after no
/// fence.
struct LaneUpdates {
  Actor actor;
  Site site;
  Span span;
  LaneMap lanes;
  abi::Sharing sharing;
  bool is_coarse_grained = false;
};
/// The program's own atomic or volatile access.
struct SharedAccess {
  Actor actor;
  Site site;
  Address address = 0;
  std::uint32_t bytes = 0;
  abi::Sharing sharing;
  std::uint64_t value = 0;  ///< The memory's value after the access.
  int owner = 0;            ///< The PE whose memory it is.
  bool is_coarse_grained = false;
};
struct MemoryFence {
  Actor actor;
  abi::Sharing sharing;
};
/// Drops the access history of memory that is about to be reused.
struct Forget {
  Address first = 0;
  std::size_t bytes = 0;
};

/// As Forget, for new memory that nothing has written; see Detector::first_unwritten().
struct Allocate {
  Address first = 0;
  std::size_t bytes = 0;
};

/// The bytes keep their history. A copy has just filled them from unwritten memory; or, without
/// `unwritten`, they count as written again.
struct SetUnwritten {
  Span span;
  bool unwritten = true;
};

// One-sided operations.

struct Transfer {
  Actor actor;
  Site site;
  Route route;
  bool puts = true;
  Completion completion = Completion::blocking;
  Span remote;
  Span local;
  std::size_t element_bytes = 1;
  std::uint64_t value = 0;         ///< The data, if this is a put of up to 8 bytes.
  std::uint64_t value_before = 0;  ///< What the target holds at the call.
};
struct Amo {
  enum class Form : std::uint8_t { posted, blocking, after_put };

  Actor actor;
  Site site;
  Route route;
  AmoId id;
  Form form = Form::posted;
  Address address = 0;
  Atomic atomic;
  bool in_shared_domain = false;
  Address fetched = 0;   ///< The local buffer of a non-blocking fetch, or zero.
  bool is_lone = false;  ///< See abi::Sharing::lone.
};
struct AmoDelivered {
  AmoId id;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};
struct Fence {
  Actor actor;
  Route route;
};
/// Sent when the quiet returns.
struct Quiet {
  Actor actor;
  Route route;
};
/// A kernel has ended while its operations on the route may still be in flight.
struct Outlived {
  Actor actor;
  Route route;
};
/// A quiet of the host. It completes the Outlived operations of each kernel whose end happens
/// before it.
struct QuietOutlived {
  Actor actor;
  Route route;
};
/// A wait or a test has read one element, and tells the program whether it satisfies the condition.
struct WaitSatisfied {
  Actor actor;
  Site site;
  Address address = 0;
  Scalar type = Scalar::uint64;
  std::uint64_t value = 0;
  /// Set if the program learns only that the comparison holds, and not the value itself.
  std::optional<Comparison> comparison;
  std::uint64_t operand = 0;
  bool failed = false;   ///< The program learns that the comparison does not hold.
  bool is_lone = false;  ///< See abi::Sharing::lone.
};
/// An OpenSHMEM lock has been taken. The library may have used any PE's copy of its word for that.
struct LockAccess {
  Actor actor;
  Site site;
  Address lock = 0;  ///< The first PE's copy.
  /// All of them. It may be empty if Detector::has_copies_of() holds.
  std::span<const Address> copies;
};

// Collectives.

struct Arrival {
  /// Whose calls a member's result depends on.
  enum class Flow : std::uint8_t { nobody, root, lower_ranks, everyone };
  /// Where a member's source lands in the others' `dest`.
  enum class Spread : std::uint8_t { whole, side_by_side, block_each, uneven_blocks };

  Actor actor;
  std::uint64_t team = 0;  ///< Names the team. Its members' nth calls are one collective.
  int rank = 0;
  int size = 0;
  Flow flow = Flow::everyone;
  int root = 0;
  std::size_t contribution = 0;
  bool blocks = true;  ///< The actor does nothing else until its Departure.
  Spread spread = Spread::whole;
  /// Of its source. With uneven blocks, that for member i counts as starting at i * block_distance.
  Holes holes;
  bool has_buffers = true;
  /// A context that each member completes before it arrives, as in a barrier.
  std::optional<std::uint32_t> completed_context;

  static constexpr std::size_t block_distance = std::size_t{1} << 40U;
};
struct Departure {
  /// What other members may write to `dest` before this member has made its call.
  enum class Early : std::uint8_t { nothing, scratch, results };

  Actor actor;
  Site site;
  Span dest;
  bool concatenates = false;  ///< `dest` is as long as the members' contributions together.
  Early early = Early::nothing;
};

// Kernels.

struct Launch {
  Actor stream;
  std::string name;
  abi::Extent grid;
  abi::Extent block;
  unsigned wave_size = 0;
  int device = 0;
  const void* site = nullptr;  ///< Of the call that launched it.
};
struct KernelEnd {
  Actor stream;
};
struct GroupStart {
  WorkgroupId workgroup;
  Actor stream;
  std::uint64_t number = 0;
};
struct GroupEnd {
  WorkgroupId workgroup;
};
struct WaveStart {
  Actor actor;
  WorkgroupId workgroup;
  unsigned wave = 0;
};
/// The wave's next events are this lane's.
struct LaneSwitch {
  Actor actor;
  unsigned lane = 0;
};
/// See abi::CheckHooks::converge.
struct Convergence {
  Actor actor;
  abi::Lanes lanes = 0;
  bool asked = false;
};
/// The wave waits for others, or ends.
struct WaveStop {
  Actor actor;
};
struct WaveResume {
  Actor actor;
};
/// A barrier: `wave`, or without one each wave of the work-group, has stopped.
struct Barrier {
  WorkgroupId workgroup;
  std::optional<unsigned> wave;
};
/// A work-group's library call. One lane does the whole group's work, between `begun` and `done`.
struct GroupCall {
  enum class Stage : std::uint8_t { begun, done, all_called };

  Actor actor;
  Stage stage = Stage::begun;
};

}  // namespace event

}  // namespace shmemlab::sim::check
