#include "hw/trace/kernel_trace.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <set>

#include "hw/device/trace_ring.hpp"
#include "hw/process/endings.hpp"
#include "hw/trace/capture.hpp"
#include "src/pe/recording.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;

/// A kernel waits for room while the host takes anything, and this long when it does not.
constexpr auto kernels_patience = 10s;

/// A recorder knows a name by its address, for as long as the process lives.
const char* lasting_name(std::string_view name) {
  static auto& names = *new std::set<std::string, std::less<>>;
  const auto known = names.find(name);
  return (known != names.end() ? known : names.emplace(name).first)->c_str();
}

}  // namespace

KernelTrace::KernelTrace(Gpu* gpu, HostAccess& access, std::size_t bytes, bool keeps_payloads)
    : access_(access), arrays_(gpu) {
  // Without a GPU each part is taken at once.
  if (gpu == nullptr) bytes = settings::trace_buffer.min;
  const std::size_t slots = std::bit_floor(bytes / sizeof(device::TraceSlot));
  const double tick = gpu != nullptr ? clock_.emplace(*gpu).nanoseconds_a_tick() : 1;
  ring_ = {arrays_.make<device::TraceSlot>(Gpu::Memory::pinned, slots),
           slots,
           arrays_.make<device::TraceMailbox>(Gpu::Memory::pinned, 1),
           arrays_.make<device::TraceCounters>(Gpu::Memory::device, 1),
           static_cast<std::int64_t>(kernels_patience / 1.0ns / tick),
           keeps_payloads};
  if (gpu != nullptr) thread_.start("shmemlab-trace", [this] { keep_taking(); });
}

KernelTrace::~KernelTrace() {
  thread_.stop();
  take();
}

// After a loss there is only counting to do, and each count is a note.
void KernelTrace::keep_taking() {
  constexpr unsigned pauses_between_counts = 4096;
  for (unsigned pauses = 0; !thread_.stopping();) {
    const bool counts = platform::load_relaxed(&ring_.mailbox->abandoned) != 0;
    if ((!counts || pauses++ % pauses_between_counts == 0) && take()) continue;
    std::this_thread::sleep_for(100us);
  }
}

// The thread that ends the job may be the one that was in here.
bool KernelTrace::take() {
  const std::unique_lock lock(mutex_, 1s);
  if (!lock.owns_lock()) return false;
  const bool abandoned = platform::load_acquire(&ring_.mailbox->abandoned) != 0;
  const bool found = lost_calls_ == 0 && take_parts(ring_, [this](const device::TraceSlot& slot) {
                                           record(slot);
                                         }) != 0;
  if (abandoned) count_loss();
  return found;
}

void KernelTrace::record(const device::TraceSlot& slot) {
  using Kind = device::TracePart::Kind;
  using capture::Side;
  const device::TracePart& part = slot.part;
  const auto words = std::span(slot.words).first(at_most(part.words, std::size(slot.words)));
  if (part.kind == Kind::list) {
    std::vector<std::uint64_t>& list = lists_[part.call];
    list.insert(list.end(), words.begin(), words.end());
    return;
  }
  trace::Entry entry;
  if (auto list = lists_.extract(part.call)) entry.list = std::move(list.mapped());
  const std::int64_t time =
      capture::time_of(clock_ ? std::min(clock_->time_of(part.clock), monotonic_time())
                              : static_cast<std::int64_t>(part.clock));
  if (part.kind == Kind::begin) {
    device::TracedCall call;
    std::memcpy(static_cast<void*>(&call), words.data(), at_most(words.size_bytes(), sizeof call));
    entry.request = call.request;
    entry.abridge();
    open_calls_[part.call] =
        capture::begin(Side::device, time, call.actor, {lasting_name(call.name), call.site},
                       entry.request, entry.list);
  } else if (const auto call = open_calls_.extract(part.call)) {
    capture::end(Side::device, time, call.mapped(), {slot.words[0], slot.words[1]}, entry.list);
    ++ended_calls_;
  }
}

void KernelTrace::count_loss() {
  std::uint64_t calls = 0;
  access_.copy(Aperture::CopyQueue::program, &calls, &ring_.counters->calls, {sizeof calls});
  const std::uint64_t more = calls - ended_calls_ - lost_calls_;
  if (more == 0) return;
  if (lost_calls_ == 0) {
    report({Finding::Kind::warning,
            fmt::format("{}: the trace could not be written for {} s while the kernels' buffer "
                        "was full ({}), so their calls are only counted from now on\n",
                        own_name(), kernels_patience.count(), settings::trace_buffer.name)});
  }
  lost_calls_ += more;
  capture::add_note(trace::note_of_loss(more));
}

}  // namespace shmemlab::hw
