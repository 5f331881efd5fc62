#include "sim/report/monitor.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>

#include "sim/gpu/launch.hpp"
#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/memory_use.hpp"
#include "sim/transport/world.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {
namespace {

/// A smaller job is not to blame if the system runs short.
constexpr std::size_t blameless_bytes = 128 * mib;

constinit std::size_t used_at_the_end = 0;

double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9);
}

void tell_progress(double seconds, std::size_t used) {
  const EmulatedJob& job = this_job();
  std::array<char, 512> line{};
  char* end = fmt::format_to(
      line.data(), "shmemlab: progress: {:.0f} s, {} MiB: {} of {} PEs have ended; {} steps",
      seconds, used / mib, job.ended_pes, job.options.pes, job.scheduler.progress());
  if (const gpu::Tally& blocks = gpu::tally; blocks.launched != 0)
    end = fmt::format_to(end, "; {} of {} blocks have run", blocks.finished, blocks.launched);
  *end++ = '\n';
  libc::write_message({line.data(), end});
}

}  // namespace

void check_room_for_pes(const Options& options) {
  constexpr std::size_t least_bytes_a_pe = 14 * kib;
  const std::size_t need = static_cast<std::size_t>(options.pes) * least_bytes_a_pe;
  if (need > options.max_memory_bytes) {
    throw UsageError(fmt::format("-n {} needs at least {} MiB of memory, and {} is {}", options.pes,
                                 need / mib, settings::max_memory.name,
                                 format_size(options.max_memory_bytes)));
  }
  if (need <= blameless_bytes) return;
  if (const std::size_t spare = spare_memory(); need > spare) {
    throw UsageError(fmt::format("-n {} needs at least {} MiB of memory, and {} MiB are free",
                                 options.pes, need / mib, spare / mib));
  }
}

bool look_at_job() {
  static constinit std::uint64_t lines_told = 0;
  const OutsideEmulation outside;
  const Options& options = this_job().options;
  const std::size_t used = used_memory();
  if (used > options.max_memory_bytes || (used > blameless_bytes && spare_memory() == 0)) {
    used_at_the_end = used;
    return false;
  }
  if (options.progress_seconds == 0) return true;
  const double seconds = processor_seconds();
  const auto lines_due = static_cast<std::uint64_t>(seconds) / options.progress_seconds;
  if (std::exchange(lines_told, lines_due) != lines_due) tell_progress(seconds, used);
  return true;
}

std::string describe_lack_of_memory() {
  if (used_at_the_end == 0) return {};
  EmulatedJob& job = this_job();
  const Options& options = job.options;
  std::string text =
      fmt::format("the job has grown to {} MiB, {}. That holds:\n", used_at_the_end / mib,
                  used_at_the_end > options.max_memory_bytes
                      ? fmt::format("and {} is {}", settings::max_memory.name,
                                    format_size(options.max_memory_bytes))
                      : "and the system has no more memory for it");
  const auto add = [&](const std::string& what, const char* setting) {
    text += fmt::format("  {} ({})\n", what, setting);
  };
  add(fmt::format("the globals and malloc's blocks of {}", count_of(options.pes, "PE")), "-n");
  add(fmt::format("stacks of up to {}", format_size(options.stack_bytes)),
      settings::stack_size.name);
  const Process& any = job.resident != nullptr ? *job.resident : job.process(0);
  if (any.world && any.pe.heap_limit.setting != nullptr && any.world->heap.used() != 0) {
    add(fmt::format("{} of symmetric heap on each PE", format_size(any.world->heap.used())),
        any.pe.heap_limit.setting->name);
  }
  if (const std::size_t waiting = job.scheduler.light_tasks(); waiting != 0)
    add(fmt::format("{} resident waves", waiting), settings::max_resident_groups.name);
  return text;
}

}  // namespace shmemlab::sim
