// The hooks that the plugin's code calls; see sim/abi/abi.hpp.

#include "sim/hooks/polling.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/abi/abi.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim {
namespace {

/// The sample stands for that many `reads`, each of that `weight`.
void sample_read(Task& self, const char* call, const void* address, std::size_t bytes,
                 std::uint64_t weight, std::uint32_t reads) {
  Scheduler& scheduler = *self.process->scheduler;
  const std::uint64_t value = peek(address, bytes);
  const auto what = [&] {
    if (address == nullptr) return std::string("in a loop");
    return fmt::format("reading {}, which stays {}", describe_address(*self.process, address),
                       value);
  };
  // The loop may read other addresses too, so any delivery to this PE wakes it.
  scheduler.poll({address, value, weight * std::max(reads, 1U), false, false, bytes},
                 {self.process->watchers}, {call, what});
  if (peek(address, bytes) != value) scheduler.note_progress(self);
  scheduler.restart_countdown(self);
}

}  // namespace

// Not instrumented: the program is about to make the same access, and should get the sanitizer's
// report itself.
[[gnu::no_sanitize_address]] std::uint64_t peek(const void* address, std::size_t bytes) {
  std::uint64_t value = 0;
  if (address == nullptr) return value;
  if (bytes >= sizeof value && address_of(address) % sizeof value == 0)
    return *static_cast<const volatile std::uint64_t*>(address);
  for (std::size_t i = 0; i < std::min(bytes, sizeof value); ++i) {
    value |= std::uint64_t{static_cast<const volatile std::uint8_t*>(address)[i]} << (8 * i);
  }
  return value;
}

void count_read(const char* call, const void* address, std::size_t bytes) {
  if (--shmemlab_poll_countdown >= 0) return;
  Task& self = *running_task;
  sample_read(self, call, address, bytes, 2 * Idleness::read_weight, self.sampled_reads);
}

void idle_call(const char* call) {
  const auto what = [] { return std::string("in a loop"); };
  scheduler().poll({.weight = Idleness::library_call_weight}, {this_process().watchers},
                   {call, what});
}

Time read_clock(const char* call) {
  const auto what = [] { return std::string("reading the clock"); };
  return scheduler().time().read_clock(*running_task, {this_process().watchers}, {call, what});
}

}  // namespace shmemlab::sim

using namespace shmemlab::sim;

#pragma GCC visibility push(default)
extern "C" {

void shmemlab_poll(const void* address, std::uint32_t bytes, std::uint32_t site) {
  if (running_task == nullptr) return;
  const bool counted = site == static_cast<std::uint32_t>(shmemlab::sim::abi::PollSite::counted);
  Task& self = *running_task;
  sample_read(self, nullptr, address, bytes,
              counted ? Idleness::counted_read_weight : Idleness::read_weight, self.sampled_reads);
}

void shmemlab_spin(const void* address, std::uint32_t bytes, std::uint32_t first) {
  if (running_task == nullptr) return;
  Process& process = this_process();
  // To enter such a loop, the thread must have left the last one, and so have seen a change.
  if (first != 0) scheduler().note_progress();
  const auto what = [&] {
    if (address == nullptr) return std::string("in a loop that nothing can end");
    return fmt::format("reading {}, which holds {} and which nothing changes",
                       describe_address(process, address), peek(address, bytes));
  };
  // A delivery to another word that the loop reads is seen at the thread's next turn.
  scheduler().watch(
      {process.watchers, address, address != nullptr ? sizeof(std::uint64_t) : SIZE_MAX},
      {nullptr, what}, true);
}

// A loop with no volatile read and no call of the library would otherwise keep the processor.
void shmemlab_loop_repeats(std::uint32_t loop, std::uint32_t input, const void* flag,
                           std::uint32_t bytes) {
  using shmemlab::sim::abi::LoopInput;
  using shmemlab::sim::abi::repeats_a_call;
  if (running_task == nullptr) return;
  Idleness& idleness = running_task->idleness;
  const std::uint64_t calls = idleness.record_repeats(loop);
  if (LoopInput(input) == LoopInput::polled || idleness.was_sampled()) return;
  const bool only_waits = LoopInput(input) == LoopInput::foreign;
  if (!only_waits) {
    scheduler().share_processor(Time(repeats_a_call));
    constexpr std::uint64_t calls_a_controlled_sample = 4096;
    const bool is_due = std::has_single_bit(calls) || calls % calls_a_controlled_sample == 0;
    if (!scheduler().policy().controls_every_step || !is_due) return;
  }
  sample_read(*running_task, nullptr, flag, bytes, only_waits ? Idleness::read_weight : 0,
              repeats_a_call);
  idleness.forget_sample();
}

void shmemlab_loop_ended(std::uint32_t loop) {
  if (running_task != nullptr) running_task->idleness.record_loop_end(loop);
}

void shmemlab_point() {
  if (running_task != nullptr) scheduler().policy().before_store(*running_task);
}

/// One cycle a nanosecond.
std::uint64_t shmemlab_cycles() {
  return running_task == nullptr ? 0 : static_cast<std::uint64_t>(read_clock("rdtsc").count());
}
}
#pragma GCC visibility pop
