#include "sim/launch/options.hpp"

#include <algorithm>

#include "sim/launch/recorded_options.hpp"
#include "sim/timing/machine_file.hpp"
#include "src/collectives/tuning.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {
namespace {

std::string allowable_names() {
  std::string names;
  for (const RuleInfo& rule : all_rules()) {
    if (rule.survivable) names += fmt::format("{}{}", names.empty() ? "" : ", ", rule.name);
  }
  return names;
}

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
}

}  // namespace

Options Options::from_environment() {
  Options options;
  options.pes = static_cast<int>(settings::pes.value());
  options.seed = settings::seed.value();
  options.schedule = settings::schedule.text().value_or("");
  options.delivery = static_cast<Delivery>(settings::delivery.value());
  options.checking = static_cast<Checking>(settings::check.value());
  options.allowed = parse_allowed(settings::allow.text().value_or(""), settings::allow.name);
  if (const auto text = settings::timeout.text()) {
    options.timeout_seconds = parse_seconds(*text, settings::timeout.name);
  }
  if (const auto text = settings::machine.text()) {
    timing::MachineChoice choice = timing::choose_machine(*text, settings::machine.name);
    options.gpu = choice.gpu;
    // A run that follows a trace's order has the trace's nodes, and no time of its own.
    const tracing::ReplayMode mode = tracing::chosen_replay_mode();
    if (mode != tracing::ReplayMode::order && mode != tracing::ReplayMode::calls) {
      options.cluster = std::move(choice.cluster);
      options.machine = std::move(choice.spelling);
    } else if (choice.gpu != Options{}.gpu) {
      options.machine = choice.gpu->name;
    }
  }
  options.node_size = static_cast<int>(settings::pes_per_node.value());
  options.stack_bytes = settings::stack_size.value();
  options.kernel_stack_bytes = settings::kernel_stack_size.value();
  options.max_resident_groups = settings::max_resident_groups.value();
  options.max_threads = settings::max_threads.value();
  options.max_pending_bytes = settings::max_pending.value();
  options.max_memory_bytes = settings::max_memory.value();
  options.progress_seconds = settings::explorer.text() ? 0 : settings::progress.value();
  options.serial_streams = settings::streams.value() != 0;
  options.poll_budget = settings::poll_budget.value();
  algorithms::Tuning tuning = algorithms::Tuning::from_environment();
  tuning.node_size = static_cast<unsigned>(options.pes_per_node());
  using algorithms::Mover;
  const bool host_copies = options.cluster && !options.cluster->has_heap_on_gpu();
  options.host_tuning = std::make_shared<algorithms::Tuning>(
      tuning.suited_to(host_copies ? Mover::processor : Mover::engines));
  options.kernel_tuning = std::make_shared<algorithms::Tuning>(tuning.suited_to(Mover::kernel));
  options.portable_collectives =
      settings::collectives.value() != 0 || tuning.forced || options.cluster;
  options.audits_collectives = settings::collectives.value() == 2;
  return options;
}

Triplet Options::node_of(int rank) const {
  const int first = rank - (rank % pes_per_node());
  return {first, 1, std::min(pes_per_node(), pes - first)};
}

int Options::pes_per_node() const {
  return std::min(cluster ? cluster->pes_per_node : node_size, pes);
}

RuleSet parse_allowed(std::string_view text, std::string_view label) {
  RuleSet allowed;
  for (const std::string_view item : split(text, ',')) {
    const std::string_view name = trimmed(item);
    if (name.empty()) continue;
    const std::optional<Rule> rule = find_rule(name);
    if (!rule || !info(*rule).survivable) {
      throw UsageError(fmt::format("{} names '{}', which {}; it takes {}", label, name,
                                   rule ? "no program can survive" : "is no misuse",
                                   allowable_names()));
    }
    allowed.set(static_cast<std::size_t>(*rule));
  }
  return allowed;
}

std::string shell_quoted(std::string_view word) {
  constexpr std::string_view plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=./,:@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(word);
  }
  const bool escaped = std::ranges::any_of(word, is_control);
  std::string quoted = escaped ? "$'" : "'";
  for (const char letter : word) {
    if (escaped && (is_control(letter) || letter == '\'' || letter == '\\')) {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else if (letter == '\'') {
      quoted += "'\\''";
    } else {
      quoted += letter;
    }
  }
  return quoted + "'";
}

std::string command_text(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words)
    command += (command.empty() ? "" : " ") + shell_quoted(word);
  return command;
}

std::string repeat_command(const Options& options, const std::vector<std::string>& program) {
  // `shmemlab replay` passes its own command line as the replayer's.
  if (tracing::chosen_replay_mode() >= tracing::ReplayMode::calls) return command_text(program);
  std::string command = fmt::format(
      "{} {} -n {} --seed {}", shell_quoted(settings::launcher.text().value_or("shmemlab")),
      options.checking == Checking::off ? "run" : "check", options.pes, options.seed);
  if (options.checking == Checking::strict) command += " --strict";
  if (const auto file = settings::suppressions.text(); file && options.checking != Checking::off)
    command += " --suppress " + shell_quoted(*file);
  if (const auto file = settings::replay.text();
      file && tracing::chosen_replay_mode() == tracing::ReplayMode::order)
    command += " --steer --replay " + shell_quoted(*file);
  if (!options.schedule.empty()) command += " --schedule " + shell_quoted(options.schedule);
  if (!options.machine.empty()) command += " --machine " + shell_quoted(options.machine);
  if (options.delivery != Delivery::any) {
    command += options.delivery == Delivery::ordered ? " --delivery ordered" : " --delivery eager";
  }
  for (const RuleInfo& rule : all_rules()) {
    if (options.allows(rule.rule)) command += fmt::format(" --allow {}", rule.name);
  }
  if (options.timeout_seconds > 0) command += fmt::format(" --timeout {}", options.timeout_seconds);
  for (const Setting* setting : settings::tunables) {
    if (const auto text = setting->text()) {
      command += " --env " + shell_quoted(fmt::format("{}={}", setting->name, *text));
    }
  }
  for (const std::string& word : program) command += " " + shell_quoted(word);
  return command;
}

}  // namespace shmemlab::sim
