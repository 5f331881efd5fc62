// What the race detector is told of a run. Events are plain data, in the order of their happening,
// and the detector knows nothing else of the emulator or the program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "sim/abi.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::sim::check {

/// Of one byte of the job. No two PEs' own bytes have the same.
using Address = std::uint64_t;

// The sender picks these small numbers, and may reuse one whose holder has ended.
enum class Actor : std::uint32_t {};  ///< A host thread, a piece of a stream's work, or a lane.
enum class Point : std::uint32_t { none };   ///< Collects what is before it, and hands that on.
enum class Crew : std::uint32_t {};          ///< A running work-group.
enum class Ticket : std::uint32_t { none };  ///< An atomic that has not landed.

struct Site {
  const char* call = nullptr;  ///< Null for the program's own load or store.
  const void* code = nullptr;  ///< A return address.

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// `blocks` runs of `bytes` each.
struct Span {
  Address first = 0;
  std::size_t bytes = 0;
  std::size_t blocks = 1;
  std::size_t stride = 0;
};

inline constexpr int every_pe = -1;

/// A context of the actor's PE, and a target.
struct Route {
  std::uint32_t context = 0;
  int target = every_pe;

  friend bool operator==(const Route&, const Route&) = default;
};

/// Who can see what an atomic or a fence of the program's own publishes.
using Reach = abi::Reach;

/// What makes an access.
enum class Role : std::uint8_t {
  program,  ///< Its own load, store or atomic, or a C library call.
  target,   ///< A one-sided operation, at its remote end.
  buffer,   ///< The same, at its local end.
  copy,     ///< A HIP copy or set, or an MPI call.
  collective,
  release,  ///< The freeing of the memory.
};

namespace event {

// Threads and streams.

struct Start {
  Actor actor;
  int pe = 0;
  Point after = Point::none;
  std::string name;  ///< Such as "thread 2"; empty for a PE's main thread.
  bool is_stream = false;
  bool is_request = false;  ///< It does the work of a non-blocking MPI call.
};
struct Finish {
  Actor actor;
};
struct Release {
  Actor actor;
  Point point;
};
struct Acquire {
  Actor actor;
  Point point;
};
struct Merge {
  Point into;
  Point from;
};
struct Discard {
  Point point;
};
/// Notes how far the actor has come, for Detector::follows(). It is a release fence too.
struct Bookmark {
  Actor actor;
  Point point;
};
/// These two use an object of the program's, such as a mutex, as a point.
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
  bool silent = false;  ///< It stores what is there already.
};
/// The program's own atomic or volatile access.
struct SharedAccess {
  Actor actor;
  Site site;
  Address address = 0;
  std::uint32_t bytes = 0;
  abi::Sharing sharing;
  std::uint64_t value = 0;  ///< What is there afterwards.
  int owner = 0;            ///< The PE whose memory it is.
};
struct MemoryFence {
  Actor actor;
  abi::Sharing sharing;
};
/// What has happened in this memory no longer matters.
struct Forget {
  Address first = 0;
  std::size_t bytes = 0;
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
  std::uint64_t value = 0;  ///< Of a put of up to 8 bytes.
};
struct Amo {
  enum class Form : std::uint8_t { posted, blocking, after_put };

  Actor actor;
  Site site;
  Route route;
  Ticket ticket;
  Form form = Form::posted;
  Address address = 0;
  Atomic atomic;
  bool in_shared_domain = false;
  Address fetched = 0;  ///< Of a non-blocking fetch.
};
struct Landing {
  Ticket ticket;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};
struct Fence {
  Actor actor;
  Route route;
};
/// It has returned.
struct Quiet {
  Actor actor;
  Route route;
};
/// A kernel has ended, and its operations on the route have outlived it.
struct Outlived {
  Actor actor;
  Route route;
};
/// The host has completed those operations, for each kernel whose end it is after.
struct QuietOutlived {
  Actor actor;
  Route route;
};
/// A wait or a test has found one element as it wants it.
struct Sighting {
  Actor actor;
  Site site;
  Address address = 0;
  Scalar type = Scalar::uint64;
  std::uint64_t value = 0;
  /// Without it, the program learns the value itself, and not only that the comparison holds.
  std::optional<Comparison> comparison;
  std::uint64_t operand = 0;
};
/// An OpenSHMEM lock's use of one PE's copy.
struct LockAccess {
  Actor actor;
  Site site;
  Address address = 0;
};

// Collectives.

struct Arrival {
  /// Whose calls a member's result depends on.
  enum class Flow : std::uint8_t { nobody, root, lower_ranks, everyone };

  Actor actor;
  std::uint64_t venue = 0;  ///< The members' nth calls at a venue meet.
  int rank = 0;
  int size = 0;
  Flow flow = Flow::everyone;
  int root = 0;
  std::size_t contribution = 0;
};
struct Departure {
  /// What the others may do to `dest` before this member has called.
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
};
struct KernelEnd {
  Actor stream;
};
struct GroupStart {
  Crew crew;
  Actor stream;
  std::uint64_t number = 0;
};
struct GroupEnd {
  Crew crew;
};
struct LaneStart {
  Actor actor;
  Crew crew;
  unsigned thread = 0;
};
/// The lane waits for others, or ends.
struct LaneStop {
  Actor actor;
};
struct LaneResume {
  Actor actor;
};
/// All lanes of the wave, or of the group, have stopped.
struct Meeting {
  Crew crew;
  std::optional<unsigned> wave;
};
/// One lane does the work of a call for its whole group, between the first two stages.
struct GroupCall {
  enum class Stage : std::uint8_t { begun, done, all_called };

  Actor actor;
  Stage stage = Stage::begun;
};

}  // namespace event

}  // namespace shmemlab::sim::check
