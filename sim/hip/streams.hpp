// Streams: queues of work, each run by a task that exists only while its queue has some.
//
// All ordering between streams and the host passes through Backlog, append() and synchronize().
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/task.hpp"
#include "sim/hip/api.hpp"

namespace shmemlab::sim::hip {

struct Capture;
struct Stream;
struct Work;
using SharedWork = std::shared_ptr<Work>;

/// The work that a wait, or a new piece of work, must come after.
struct Backlog {
  std::vector<SharedWork> pending;
  HappensBeforeToken token;  ///< Released by the work that has ended already.
};

struct Work {
  Call call;
  std::function<void()> action;
  Backlog after;
  Time earliest{};
  /// With SHMEMLAB_STREAMS=serial: the work that must end first. That gives the program no order.
  SharedWork queued_behind;
  const Stream* stream = nullptr;  ///< Null once it is done.
  std::vector<Task*> waiters;
  Time ended{};  ///< Known once it is done.
  HappensBeforeToken token;

  [[nodiscard]] bool done() const { return stream == nullptr; }
};

struct Stream : std::enable_shared_from_this<Stream> {
  enum class Role : std::uint8_t { null, per_thread, created, branch };

  Role role = Role::created;
  int device = 0;
  unsigned flags = hipStreamDefault;
  int priority = 0;
  std::vector<unsigned> compute_units;  ///< Those of its mask, in order. Empty if it has all.
  std::uint64_t number = 0;             ///< Counts the PE's created streams from 1.
  std::uint32_t id = 0;                 ///< Counts all of the PE's streams from 1.
  std::deque<SharedWork> queue;         ///< The first is running.
  HappensBeforeToken token;             ///< Released by the work that ended last.
  Time last_record = -std::chrono::seconds(1);
  Capture* capture = nullptr;
  std::vector<std::shared_ptr<Stream>> branches;  ///< They run the independent nodes of its graphs.
  std::string name;

  [[nodiscard]] bool blocking() const { return (flags & hipStreamNonBlocking) == 0; }
};

/// A bad handle is a misuse, since ROCm 7 follows it without a check.
std::shared_ptr<Stream> stream_of(const Call& call, hipStream_t handle);
hipStream_t create_stream(unsigned flags, int priority);
/// The work that is in the stream's queue still runs.
void destroy_stream(const Call& call, hipStream_t handle);
void destroy_streams(const Call& call, int device);
bool has_had_streams(int device);
/// `number` counts from 1, and no lower one is unused.
Stream& branch_of(Stream& stream, std::size_t number);

/// How long after its call a piece of work can start. The host runs on meanwhile, so that a program
/// that forgets to wait sees old data.
enum class Delay : std::uint8_t { none, mostly, always };

/// Adds work to the stream. No other task runs before the call ends with hand_over().
SharedWork append(const Call& call, Stream& stream, Delay delay, std::function<void()> action,
                  std::vector<SharedWork> after = {});
/// Lets others run. `launches` says that the host pays for a launch.
void hand_over(const Call& call, const Stream& stream, bool launches);
/// Both, for a call that adds one piece of work.
void submit(const Call& call, Stream& stream, Delay delay, std::function<void()> action);

/// The stream's unfinished work. For the null stream it includes that of the blocking streams.
Backlog backlog_of(const Stream& stream);
Backlog backlog_of_device(int device);
Backlog backlog_of_all_devices();

/// The host waits for the backlog.
void synchronize(const Call& call, const Backlog& backlog);
/// hipSuccess or hipErrorNotReady.
hipError_t query(const Call& call, const Backlog& backlog);
/// Whether new work could start at once.
bool is_clear(const Stream& stream);
/// The host waits until new work could start, in order to do that work itself.
void wait_until_clear(const Call& call, const Stream& stream);

/// Lets the PE's streams go on for a while, if they have work. The host is not ordered after that
/// work.
void let_streams_run();

/// Whether the task runs a stream's work, or a thread of its kernel.
bool is_stream(const Task& task);
/// For such a task: its Stream::id.
std::uint32_t stream_id(const Task& task);
/// For a task of a stream: "stream 2", or "the null stream".
std::string stream_name(const Task& task);
/// Zero for a stream that the program did not create.
std::uint32_t stream_number(const Task& task);

}  // namespace shmemlab::sim::hip
