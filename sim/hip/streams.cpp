#include "sim/hip/streams.hpp"

#include <algorithm>
#include <map>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/views.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::hip {
namespace {

using namespace std::chrono_literals;

/// A stream's task has this bit in its number, beside its id, so the number is no thread's.
constexpr std::uint32_t stream_mark = 1U << 31U;
/// As on a card, the host waits while a queue is full.
constexpr std::size_t max_queue = 16384;

enum class StreamHandle : std::uint64_t { invalid };

struct DeviceStreams {
  std::shared_ptr<Stream> null;
  std::map<std::uint32_t, std::shared_ptr<Stream>> by_thread;
  Backlog finished;
  Backlog finished_blocking;
  /// The latest work, which the next waits for. It is kept only if streams are serial.
  SharedWork newest;
};

struct Streams {
  HandleTable<StreamHandle, std::shared_ptr<Stream>> created;
  std::uint64_t created_count = 0;
  std::uint64_t last_branch = 1'000'000;  ///< A trace tells branches from streams by their numbers.
  std::map<int, DeviceStreams> devices;
  std::map<std::uint32_t, std::shared_ptr<Stream>> busy;  ///< By Stream::id.
  std::uint32_t last_id = 0;
  bool serial = scheduler().options().serial_streams;
};

Streams& streams() { return PerProcess<Streams>::current(); }

Stream* stream_run_by(const Task& task) {
  if (!is_stream(task)) return nullptr;
  return PerProcess<Streams>::of(*task.process).busy.at(stream_id(task)).get();
}

std::shared_ptr<Stream> new_stream(Stream::Role role, std::string name) {
  auto stream = std::make_shared<Stream>();
  stream->role = role;
  stream->name = std::move(name);
  stream->device = current_device();
  stream->id = ++streams().last_id;
  streams().devices.try_emplace(stream->device);
  return stream;
}

std::string describe_wait(const Work& work) {
  if (work.done()) return "about to go on";
  const Call& current = work.stream->queue.front()->call;
  return fmt::format("waiting for {}, which has not finished the {}", work.stream->name,
                     call_at(current));
}

void wait_for(const Call& call, Work& work, std::string_view note = {}) {
  const auto what = [&] { return describe_wait(work).append(note); };
  while (!work.done()) {
    work.waiters.push_back(running_task);
    scheduler().block({call.name, what});
  }
}

void wait_for_serial_order(const Call& call, const SharedWork& ahead) {
  if (ahead) wait_for(call, *ahead, " (SHMEMLAB_STREAMS=serial)");
}

/// Waits for the backlog, and returns a token that happens after it.
HappensBeforeToken come_after(const Call& call, const Backlog& backlog) {
  for (const SharedWork& work : backlog.pending) wait_for(call, *work);
  HappensBeforeToken token = backlog.token;
  for (const SharedWork& work : backlog.pending) token.absorb(work->token);
  return token;
}

bool is_done(const Backlog& backlog) {
  return std::ranges::all_of(backlog.pending, [](const SharedWork& work) { return work->done(); });
}

void add_to(Backlog& backlog, const Stream& stream) {
  if (stream.queue.empty()) return backlog.token.absorb(stream.token);
  backlog.pending.push_back(stream.queue.back());
}

/// The null stream and the blocking streams of a device wait for each other.
Backlog ahead_of_new_work(const Stream& stream) {
  Backlog backlog = backlog_of(stream);
  const std::shared_ptr<Stream>& null = streams().devices[stream.device].null;
  if (stream.blocking() && stream.role != Stream::Role::null && null) add_to(backlog, *null);
  return backlog;
}

void perform(Stream& stream, Work& work) {
  HappensBeforeToken after = come_after(work.call, std::exchange(work.after, {}));
  after.absorb(stream.token);
  publish(events::ThreadStarted{*running_task, after, [&] { return stream.name; }, true});
  wait_for_serial_order(work.call, std::exchange(work.queued_behind, nullptr));
  const auto what = [] { return std::string("about to start"); };
  while (scheduler().now() < work.earliest)
    scheduler().block({work.call.name, what}, work.earliest);
  scheduler().note_progress();
  if (work.action) std::exchange(work.action, nullptr)();
}

void complete(Stream& stream, Work& work) {
  work.stream = nullptr;
  work.ended = scheduler().now();
  stream.token = work.token = HappensBeforeToken::from_here();
  publish(events::ThreadEnded{});
  DeviceStreams& device = streams().devices[stream.device];
  device.finished.token.absorb(work.token);
  if (stream.blocking()) device.finished_blocking.token.absorb(work.token);
  for (Task* waiter : std::exchange(work.waiters, {})) scheduler().wake(*waiter);
}

void run(Stream& stream) {
  this_host_thread() = {.device = stream.device};
  FloatModes::reset();  // A card knows nothing of the host's fesetround, or its -ffast-math.
  for (;;) {
    const SharedWork work = stream.queue.front();
    perform(stream, *work);
    complete(stream, *work);
    stream.queue.pop_front();
    if (stream.queue.empty()) break;
    scheduler().step();
  }
  streams().busy.erase(stream.id);
}

void start(Stream& stream) try {
  streams().busy[stream.id] = stream.shared_from_this();
  Task& task = host_process::spawn_stream([&stream] { run(stream); });
  task.number = stream_mark | stream.id;
  task.device = stream.device;
  // The heap is device memory too, which a checked run must now look at.
  if (memory_changes == 0 && stream.device != this_process().heap_device) note_change_of_memory();
} catch (const UsageError& error) {
  backend::reject_usage(fmt::format("a busy stream needs a thread, but {}", error.what()));
}

}  // namespace

std::shared_ptr<Stream> stream_of(const Call& call, hipStream_t handle) {
  Streams& all = streams();
  handle = explicit_stream(handle);
  if (handle != hipStreamLegacy && handle != hipStreamPerThread) {
    const auto* entry = all.created.find(handle_of<StreamHandle>(handle));
    if (entry == nullptr || !entry->live)
      fatal_misuse(call, Rule::invalid_handle,
                   "the stream has been destroyed, or was never created");
    return entry->value;
  }
  const bool null = handle == hipStreamLegacy;
  DeviceStreams& device = all.devices[current_device()];
  std::shared_ptr<Stream>& stream = null ? device.null : device.by_thread[running_task->number];
  if (!stream) {
    stream = null ? new_stream(Stream::Role::null, "the null stream")
                  : new_stream(Stream::Role::per_thread, "a per-thread stream");
  }
  return stream;
}

hipStream_t create_stream(unsigned flags, int priority) {
  Streams& all = streams();
  const std::shared_ptr<Stream> stream =
      new_stream(Stream::Role::created, fmt::format("stream {}", ++all.created_count));
  stream->flags = flags;
  stream->priority = priority;
  stream->number = all.created_count;
  return new_handle<hipStream_t>(all.created, stream);
}

void destroy_stream(const Call& call, hipStream_t handle) {
  Streams& all = streams();
  const std::shared_ptr<Stream> stream = stream_of(call, handle);
  live_value(all.created, handle) = nullptr;
  all.created.erase(call, handle_of<StreamHandle>(handle));
  leave_capture(*stream);
}

void destroy_streams(const Call& call, int device) {
  const auto on_device = [&](const auto& stream) { return stream->device == device; };
  for (const StreamHandle handle : streams().created.live_handles(on_device)) {
    destroy_stream(call, pointer_of<hipStream_t>(handle));
  }
}

bool has_had_streams(int device) { return streams().devices.contains(device); }

Stream& branch_of(Stream& stream, std::size_t number) {
  if (stream.branches.size() < number) {
    Stream& branch = *stream.branches.emplace_back(new_stream(
        Stream::Role::branch, fmt::format("branch {} of a graph in {}", number, stream.name)));
    branch.device = stream.device;
    branch.flags = hipStreamNonBlocking;
    branch.number = ++streams().last_branch;
  }
  return *stream.branches[number - 1];
}

SharedWork append(const Call& call, Stream& stream, Delay delay, std::function<void()> action,
                  std::vector<SharedWork> after) {
  Streams& all = streams();
  auto work = std::make_shared<Work>(Work{call, std::move(action), ahead_of_new_work(stream)});
  std::ranges::move(after, std::back_inserter(work->after.pending));
  work->after.token.release();
  TimeModel& time = scheduler().time();
  work->earliest =
      later(time.now(), delay == Delay::none ? Time{} : time.stream_delay(delay == Delay::mostly));
  if (all.serial) work->queued_behind = std::exchange(all.devices[stream.device].newest, work);
  work->stream = &stream;
  stream.queue.push_back(work);
  if (stream.queue.size() == 1) start(stream);
  return work;
}

void hand_over(const Call& call, const Stream& stream, bool launches) {
  while (stream.queue.size() > max_queue)
    wait_for(call, *SharedWork(stream.queue.front()), "; its queue is full");
  if (launches) charge([](const timing::Cluster& machine) { return machine.gpu.launch; });
  scheduler().step();
}

void submit(const Call& call, Stream& stream, Delay delay, std::function<void()> action) {
  append(call, stream, delay, std::move(action));
  hand_over(call, stream, delay != Delay::none);
}

Backlog backlog_of(const Stream& stream) {
  Backlog backlog;
  if (stream.role != Stream::Role::null) {
    add_to(backlog, stream);
    return backlog;
  }
  backlog = streams().devices[stream.device].finished_blocking;
  for (const auto& [id, other] : streams().busy) {
    if (other->device == stream.device && other->blocking()) add_to(backlog, *other);
  }
  return backlog;
}

Backlog backlog_of_device(int device) {
  Backlog backlog = streams().devices[device].finished;
  for (const auto& [id, stream] : streams().busy) {
    if (stream->device == device) add_to(backlog, *stream);
  }
  return backlog;
}

Backlog backlog_of_all_devices() {
  Backlog backlog;
  for (const auto& [number, device] : streams().devices)
    backlog.token.absorb(device.finished.token);
  for (const auto& [id, stream] : streams().busy) add_to(backlog, *stream);
  return backlog;
}

void synchronize(const Call& call, const Backlog& backlog) {
  if (is_done(backlog)) count_read(call.name, nullptr, 0);
  come_after(call, backlog).acquire();
}

hipError_t query(const Call& call, const Backlog& backlog) {
  const bool done = is_done(backlog);
  if (done) {
    synchronize(call, backlog);
  } else {
    idle_call(call.name);
  }
  return done ? hipSuccess : hipErrorNotReady;
}

bool is_clear(const Stream& stream) {
  const SharedWork& newest = streams().devices[stream.device].newest;
  return is_done(ahead_of_new_work(stream)) && (!newest || newest->done());
}

void wait_until_clear(const Call& call, const Stream& stream) {
  const SharedWork ahead = streams().devices[stream.device].newest;
  come_after(call, ahead_of_new_work(stream)).acquire();
  wait_for_serial_order(call, ahead);
}

void let_streams_run() {
  constexpr Time longest = 100ms;
  const Streams* all = PerProcess<Streams>::if_used(this_process());
  if (all == nullptr || is_stream(*running_task)) return;
  const Time deadline = later(scheduler().now(), longest);
  const auto what = [] { return std::string("waiting for its streams' last work to be checked"); };
  for (Time nap = 50us; !all->busy.empty() && scheduler().now() < deadline; nap *= 2)
    scheduler().block({"exit", what}, later(scheduler().now(), nap));
}

bool is_stream(const Task& task) { return (task.number & stream_mark) != 0; }

std::uint32_t stream_id(const Task& task) { return task.number & ~stream_mark; }

std::string stream_name(const Task& task) { return stream_run_by(task)->name; }

std::uint32_t stream_number(const Task& task) {
  return static_cast<std::uint32_t>(stream_run_by(task)->number);
}

}  // namespace shmemlab::sim::hip
