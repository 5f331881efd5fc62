// Streams: queues of work, each run by a task that exists only while its queue has some.
//
// All ordering between streams and the host passes through Backlog, submit() and synchronize().
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/task.hpp"
#include "sim/hip/api.hpp"
#include "sim/hip/order.hpp"

namespace shmemlab::sim::hip {

struct Stream;
struct Work;
using SharedWork = std::shared_ptr<Work>;

/// Work that something is to come after.
struct Backlog {
  std::vector<SharedWork> pending;
  Stamp finished;
  HappensBeforeToken token;  ///< As `finished`, for the race detector.
};

struct Work {
  Call call;
  std::function<void()> action;
  Backlog after;
  Time earliest{};
  SharedWork queued_behind;        ///< Only with SHMEMLAB_STREAMS=serial. It gives no order.
  const Stream* stream = nullptr;  ///< Null once it is done.
  std::vector<Task*> waiters;
  Stamp stamp;  ///< Known once it is done, as is `ended`.
  Time ended{};
  HappensBeforeToken token;

  [[nodiscard]] bool done() const { return stream == nullptr; }
};

struct Stream : std::enable_shared_from_this<Stream> {
  enum class Role : std::uint8_t { null, per_thread, created };

  Role role = Role::created;
  int device = 0;
  unsigned flags = hipStreamDefault;
  int priority = 0;
  std::uint64_t number = 0;  ///< Counts the PE's created streams from 1.
  bool destroyed = false;
  std::deque<SharedWork> queue;  ///< The first is running.
  Stamp stamp;                   ///< Of the work that started last.
  HappensBeforeToken token;      ///< Of the work that ended last.
  Time last_record = -std::chrono::seconds(1);

  [[nodiscard]] bool blocking() const { return (flags & hipStreamNonBlocking) == 0; }
};

/// A bad handle is a misuse, since ROCm 7 follows it without a check.
std::shared_ptr<Stream> stream_of(const Call& call, hipStream_t handle);
hipStream_t create_stream(unsigned flags, int priority);
/// Its work goes on.
void destroy_stream(const Call& call, hipStream_t handle);
void destroy_streams(const Call& call, int device);

/// How long after its call a piece of work can start. The host runs on meanwhile, so that a program
/// that forgets to wait sees old data.
enum class Delay : std::uint8_t { none, mostly, always };

/// Adds work to the stream. Others may run before it returns.
SharedWork submit(const Call& call, Stream& stream, Delay delay, std::function<void()> action,
                  const SharedWork& after = nullptr);

/// The null stream's includes that of the blocking streams.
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
void take_turn(const Call& call, const Stream& stream);
/// The running work has seen a value in memory, which any work so far may have stored.
void follow_all_work();

/// Lets the PE's streams go on for a while, if they have work. It gives no order.
void linger_for_work();

/// Whether the task runs a stream's work, or a thread of its kernel.
bool is_stream(const Task& task);
Stamp::Agent agent_of(const Task& task);
/// Of such a task: "stream 2", or "the null stream".
std::string stream_name(const Task& task);
/// Zero for a stream that the program did not create.
std::uint32_t stream_number(const Task& task);

}  // namespace shmemlab::sim::hip
