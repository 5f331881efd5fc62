#include "sim/hip/transfers.hpp"

#include <cstring>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/views.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"

namespace shmemlab::sim::hip {
namespace {

/// HIP takes a small copy from pageable memory into a buffer of its own, and returns.
constexpr std::size_t max_staged_copy = mib;
constexpr std::size_t max_staged_bytes = 4 * mib;
/// From this size on it pays to leave untouched pages untouched.
constexpr std::size_t sparse_bytes = mib;
/// A program may poll a flag with copies up to this size.
constexpr std::size_t flag_bytes = 256;

struct Staging {
  std::size_t bytes = 0;
};

/// One end of a transfer, checked.
struct End {
  Rows rows;
  std::size_t span = 0;
  Allocation memory;

  [[nodiscard]] std::byte* row(std::size_t y, std::size_t z) const {
    return byte_at(const_cast<void*>(rows.first), (y * rows.pitch) + (z * rows.slice));
  }
  /// Its pages read as zero until they are written, and can be given back to the system. A network
  /// card may have the addresses of a real heap's.
  [[nodiscard]] bool sparse() const {
    if (memory.kind == MemoryKind::symmetric) return host_process::identity().emulated;
    return memory.in_arena();
  }
};

bool is_empty(hipExtent box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

End checked_end(const Call& call, std::string_view name, Rows rows, hipExtent box) {
  require(box.width <= rows.pitch, hipErrorInvalidPitchValue);
  const std::size_t plane =
      saturating_add(saturating_multiply(box.height - 1, rows.pitch), box.width);
  require(box.depth == 1 || plane <= rows.slice);
  const std::size_t span = saturating_add(saturating_multiply(box.depth - 1, rows.slice), plane);
  return {rows, span, checked_range(call, name, rows.first, span)};
}

template <class Action>
void for_each_row(hipExtent box, const Action& action) {
  for (std::size_t z = 0; z < box.depth; ++z) {
    for (std::size_t y = 0; y < box.height; ++y) action(y, z);
  }
}

void publish_access(const Call& call, const End& end, hipExtent box, bool writes) {
  if (end.memory.origin == Origin::mapping && is_observed<events::BufferAccessed>()) {
    // Mappings that lie side by side are not neighbours to the race detector.
    return for_each_row(box, [&](std::size_t y, std::size_t z) {
      for (std::size_t done = 0, part = 0; done < box.width; done += part) {
        std::byte* first = end.row(y, z) + done;
        const View view = view_of(first).value_or(View{});
        part = std::min(box.width - done, view.first + view.bytes - address_of(first));
        publish(events::BufferAccessed{call, {first, part}, writes});
      }
    });
  }
  for (std::size_t z = 0; z < box.depth; ++z)
    publish(events::BufferAccessed{
        call, {end.row(0, z), box.width, box.height, end.rows.pitch}, writes});
}

void publish_arrival(const Call& call, const End& to, const End& from, hipExtent box) {
  publish_access(call, to, box, true);
  for (std::size_t z = 0; z < box.depth; ++z)
    publish(events::BufferCopied{{to.row(0, z), box.width, box.height, to.rows.pitch},
                                 {from.row(0, z), box.width, box.height, from.rows.pitch}});
}

void publish_copy(const Call& call, const End& to, const End& from, hipExtent box) {
  publish_access(call, from, box, false);
  publish_arrival(call, to, from, box);
}

/// `from` is null for a fill.
void pay_for_transfer(const End& to, const End* from, hipExtent box, bool is_queued = true) {
  charge([&](const timing::Cluster& machine) {
    const timing::Cluster::Gpu& gpu = machine.gpu;
    const std::size_t bytes = box.width * box.height * box.depth;
    const bool on_device = to.memory.on_device() && (from == nullptr || from->memory.on_device());
    const FineTime fixed = is_queued ? gpu.queued_copy.value_or(gpu.copy) : gpu.copy;
    return fixed + (on_device ? gpu.memory.time_for(bytes) * (from != nullptr ? 2 : 1)
                              : gpu.host_link.time_for(bytes));
  });
}

void copy_now(const End& to, const End& from, hipExtent box) {
  const bool sparsely = box.width >= sparse_bytes && to.sparse() &&
                        !overlap(to.rows.first, to.span, from.rows.first, from.span);
  for_each_row(box, [&](std::size_t y, std::size_t z) {
    if (sparsely) return copy_sparsely(to.row(y, z), from.row(y, z), box.width);
    std::memmove(to.row(y, z), from.row(y, z), box.width);
  });
  host_process::note_write(to.rows.first, to.span);
}

void fill_now(const Call& call, const End& to, Pattern pattern, hipExtent box) {
  pay_for_transfer(to, nullptr, box);
  publish_access(call, to, box, true);
  for_each_row(box, [&](std::size_t y, std::size_t z) {
    std::byte* row = to.row(y, z);
    if (pattern.value == 0 && box.width >= sparse_bytes && to.sparse())
      return zero_sparsely(row, box.width);
    if (pattern.bytes == 1) {
      std::memset(row, static_cast<int>(pattern.value), box.width);
      return;
    }
    std::memcpy(row, &pattern.value, pattern.bytes);
    for (std::size_t done = pattern.bytes; done < box.width; done *= 2) {
      std::memcpy(row + done, row, std::min(done, box.width - done));
    }
  });
  host_process::note_write(to.rows.first, to.span);
}

bool try_staging(const Call& call, Stream& stream, const End& to, const End& from, hipExtent box) {
  std::size_t& staged = PerProcess<Staging>::current().bytes;
  if (from.span > max_staged_copy || staged + from.span > max_staged_bytes) return false;
  staged += from.span;
  publish_access(call, from, box, false);
  std::vector<std::byte> buffer(from.row(0, 0), from.row(0, 0) + from.span);
  publish(events::BufferCopied{{buffer.data(), from.span}, {from.row(0, 0), from.span}});
  submit(call, stream, Delay::always,
         [call, to, source = from, box, &staged, buffer = std::move(buffer)]() mutable {
           source.rows.first = buffer.data();
           pay_for_transfer(to, &source, box);
           publish_arrival(call, to, source, box);
           copy_now(to, source, box);
           staged -= buffer.size();
         });
  return true;
}

void copy_on_host(const Call& call, const Stream& stream, const End& to, const End& from,
                  hipExtent box) {
  wait_until_clear(call, stream);
  pay_for_transfer(to, &from, box, false);
  publish_copy(call, to, from, box);
  if (to.span == box.width && box.width <= flag_bytes &&
      std::memcmp(to.rows.first, from.rows.first, box.width) == 0) {
    return idle_call(call.name);
  }
  copy_now(to, from, box);
  scheduler().step();
}

/// Some calls without `Async` do not wait either. On an idle stream they are over before the host
/// can look, and programs have come to rely on that.
bool is_deferred(const Stream& stream, Queueing queueing, bool may_return_early) {
  return queueing.async || (may_return_early && !is_clear(stream));
}

void check_direction(hipMemcpyKind kind, const End& to, const End& from) {
  if (kind == hipMemcpyHostToHost || kind == hipMemcpyDefault) return;
  require(kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToHost ||
              kind == hipMemcpyDeviceToDevice || kind == hipMemcpyDeviceToDeviceNoCU,
          hipErrorInvalidMemcpyDirection);
  // HIP finds the direction from the pointers, but memory that `kind` calls the device's must be
  // known to it.
  if (kind == hipMemcpyHostToDevice) require(to.memory.known());
  if (kind == hipMemcpyDeviceToHost) require(from.memory.known());
  require(to.memory.known() || from.memory.known());
}

std::function<void()> copy_later(const Call& call, const End& to, const End& from, hipExtent box) {
  return [=] {
    pay_for_transfer(to, &from, box);
    publish_copy(call, to, from, box);
    copy_now(to, from, box);
  };
}

/// ROCm refuses the calls that take no stream while any capture is under way.
std::shared_ptr<Stream> transfer_stream(const Call& call, Queueing queueing) {
  if (!queueing.async && queueing.stream == nullptr)
    check_no_capture(hipErrorStreamCaptureImplicit);
  return stream_of(call, queueing.stream);
}

}  // namespace

Rows rows_of(const hipPitchedPtr& memory, hipPos at) {
  const std::size_t slice = saturating_multiply(memory.pitch, memory.ysize);
  const std::uintptr_t first =
      address_of(memory.ptr) + at.x + (at.y * memory.pitch) + (at.z * slice);
  return {memory.ptr != nullptr ? reinterpret_cast<const void*>(first) : nullptr, memory.pitch,
          slice};
}

std::function<void()> copy_action(const Call& call, Rows to_rows, Rows from_rows, hipExtent box,
                                  hipMemcpyKind kind) {
  if (is_empty(box)) return nullptr;
  const End to = checked_end(call, "the destination", to_rows, box);
  const End from = checked_end(call, "the source", from_rows, box);
  check_direction(kind, to, from);
  return copy_later(call, to, from, box);
}

std::function<void()> fill_action(const Call& call, Rows to_rows, Pattern pattern, hipExtent box) {
  const End to = checked_end(call, "the destination", to_rows, box);
  require(to.memory.known());
  return [=] { fill_now(call, to, pattern, box); };
}

void copy(const Call& call, Rows to_rows, Rows from_rows, hipExtent box, hipMemcpyKind kind,
          Queueing queueing) {
  const std::shared_ptr<Stream> stream = transfer_stream(call, queueing);
  if (is_empty(box)) return;
  const End to = checked_end(call, "the destination", to_rows, box);
  const End from = checked_end(call, "the source", from_rows, box);
  check_direction(kind, to, from);
  if (stream->capture != nullptr)
    return enqueue(call, *stream, op::Copy{to_rows, from_rows, box, kind});
  if (to.memory.known() && from.memory.known()) {
    const bool may_return_early = to.memory.on_device() && from.memory.on_device() &&
                                  !to.memory.syncs_transfers && !from.memory.syncs_transfers;
    if (is_deferred(*stream, queueing, may_return_early)) {
      submit(call, *stream, Delay::always, copy_later(call, to, from, box));
      return;
    }
  } else if (queueing.async && to.memory.on_device() && try_staging(call, *stream, to, from, box)) {
    return;
  }
  copy_on_host(call, *stream, to, from, box);
}

void fill(const Call& call, Rows to_rows, Pattern pattern, hipExtent box, Queueing queueing) {
  const std::shared_ptr<Stream> stream = transfer_stream(call, queueing);
  if (is_empty(box)) return;
  std::function<void()> action = fill_action(call, to_rows, pattern, box);
  if (stream->capture != nullptr) return enqueue(call, *stream, op::Fill{to_rows, pattern, box});
  const Allocation memory = find_allocation(to_rows.first);
  const bool whole_block = memory.kind == MemoryKind::device && memory.base == to_rows.first;
  // Programs that count on an ordered network also count on a set being quicker than a peer's put.
  const bool at_once = scheduler().options().delivery == Delivery::ordered && is_clear(*stream);
  if (!at_once && is_deferred(*stream, queueing, whole_block && !memory.syncs_transfers)) {
    submit(call, *stream, Delay::always, std::move(action));
    return;
  }
  wait_until_clear(call, *stream);
  action();
  scheduler().step();
}

}  // namespace shmemlab::sim::hip
