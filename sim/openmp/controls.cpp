#include "sim/openmp/controls.hpp"

#include <fmt/core.h>

#include <cctype>
#include <string>

#include "sim/machine/emulated_job.hpp"
#include "src/backend/misuse.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::openmp {
namespace {

/// Removes and returns the text before the first separator, or all of it.
std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

int number(const Setting& setting) { return static_cast<int>(setting.value()); }

std::vector<int> read_thread_counts() {
  const Setting& setting = settings::omp_num_threads;
  std::vector<int> counts;
  for (std::string_view list = setting.text().value_or(""); !list.empty();) {
    counts.push_back(static_cast<int>(setting.parse(take_field(list, ','), setting.name)));
  }
  return counts;
}

/// `[modifier:]kind[,chunk]`
Schedule read_schedule() {
  constexpr auto choice = Setting::Kind::choice;
  constexpr Setting modifier{.name = "", .kind = choice, .choices = "nonmonotonic|monotonic"};
  constexpr Setting kind{.name = "", .kind = choice, .choices = "static|dynamic|guided|auto"};
  constexpr Setting chunk{"", "", Setting::Kind::count, 0, 1, INT_MAX};
  const auto part = [](const Setting& grammar, std::string_view text, const char* name) {
    return grammar.parse(text, fmt::format("the {} in {}", name, settings::omp_schedule.name));
  };

  Schedule schedule;
  std::string_view text = settings::omp_schedule.text().value_or("static");
  if (text.find(':') != std::string_view::npos) {
    schedule.monotonic = part(modifier, take_field(text, ':'), "modifier") != 0;
  }
  schedule.kind =
      static_cast<omp_sched_t>(omp_sched_static + part(kind, take_field(text, ','), "kind"));
  if (!text.empty()) schedule.chunk = part(chunk, text, "chunk size");
  return schedule;
}

int read_max_active_levels(std::size_t listed_levels) {
  if (settings::omp_max_active_levels.text()) {
    return std::min(number(settings::omp_max_active_levels), supported_levels);
  }
  const bool nested =
      settings::omp_nested.text() ? settings::omp_nested.value() != 0 : listed_levels > 1;
  return nested ? supported_levels : 1;
}

void check_stack_size() {
  const Setting& setting = settings::omp_stacksize;
  if (running_task == nullptr || !setting.text()) return;
  std::string text(trimmed(*setting.text()));
  std::erase(text, ' ');
  const auto last = static_cast<unsigned char>(text.back());
  // A bare number counts KiB.
  if (std::isdigit(last) != 0) text += 'K';
  if (std::toupper(last) == 'B') text.pop_back();
  const std::size_t wanted = setting.parse(text, setting.name);
  const std::size_t have = this_job().options.stack_bytes;
  if (wanted <= have || !backend::first_warning(&setting)) return;
  backend::warn({"OpenMP", __builtin_return_address(0)}, Severity::warning,
                fmt::format("{} asks for stacks of {}, and threads get {} ({})", setting.name,
                            format_size(wanted), format_size(have), settings::stack_size.name));
}

}  // namespace

Environment::Environment() {
  try {
    threads_by_level = read_thread_counts();
    if (!threads_by_level.empty()) initial.threads = threads_by_level.front();
    initial.thread_limit = number(settings::omp_thread_limit);
    initial.max_active_levels = read_max_active_levels(threads_by_level.size());
    initial.default_device = number(settings::omp_default_device);
    initial.dynamic = settings::omp_dynamic.value() != 0;
    initial.schedule = read_schedule();
    cancellation = settings::omp_cancellation.value() != 0;
    max_task_priority = number(settings::omp_max_task_priority);
    teams = number(settings::omp_num_teams);
    teams_thread_limit = number(settings::omp_teams_thread_limit);
    check_stack_size();
  } catch (const UsageError& error) {
    backend::reject_usage(error.what());
  }
}

Environment& environment() {
  if (running_task != nullptr) return PerProcess<Environment>::current();
  static auto* const outside = new Environment;
  return *outside;
}

}  // namespace shmemlab::sim::openmp
