#include "hw/job/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "hw/job/job.hpp"
#include "hw/process/endings.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr auto tick = 25ms;
/// How long a PE may wait once another has exited without finalizing.
constexpr auto patience_after_exit = 3s;
constexpr std::size_t max_report_lines = 64;

/// A line for each place, with the PEs that are there.
std::string merged(const std::map<int, std::string>& whereabouts) {
  std::map<std::string_view, std::vector<int>> pes_by_line;
  std::vector<std::string_view> lines;
  for (const auto& [pe, text] : whereabouts) {
    for (const std::string_view line : split(text, '\n')) {
      std::vector<int>& pes = pes_by_line[line];
      if (pes.empty()) lines.push_back(line);
      pes.push_back(pe);
    }
  }
  std::string report;
  for (std::size_t index = 0; index < std::min(lines.size(), max_report_lines); ++index) {
    report += fmt::format("  {}: {}\n", list_pes(pes_by_line[lines[index]]), lines[index]);
  }
  if (lines.size() > max_report_lines)
    report += fmt::format("  and {} more lines\n", lines.size() - max_report_lines);
  return report;
}

}  // namespace

Watchdog::Watchdog(Job& job)
    : job_(job),
      notices_(job.members.split(0)),
      talks_(job.members.least(job.members.messenger().takes_threads() ? 1 : 0) != 0) {
  thread_.start("shmemlab-watch", [this] { run(); });
}

void Watchdog::run() {
  while (thread_.sleep_for(tick)) {
    job_.kernels.report_misuses();
    if (untold_signal_ != 0) pass_crash_on();
    if (talks_) read_notices();
    const std::optional<Finding> cause = find_hang();
    if (!cause) continue;
    // If PE 0 does not end the job, it may be the one that is stuck.
    if (notices_.rank() == 0 || !talks_ || (told_of_hang_ && Clock::now() - *told_of_hang_ > 5s))
      report_hang(*cause);
    if (!told_of_hang_) {
      told_of_hang_ = Clock::now();
      send(0, cause->kind == Finding::Kind::time_out ? Notice::timed_out : Notice::hung,
           cause->message);
    }
  }
}

void Watchdog::send(int pe, Notice notice, std::string text) {
  notices_.messenger().notify(pe, static_cast<int>(notice), std::move(text));
}

void Watchdog::send_to_others(Notice notice, const std::string& text) {
  for (int pe = 0; pe < notices_.size(); ++pe) {
    if (pe != notices_.rank()) send(pe, notice, text);
  }
}

std::optional<Watchdog::Message> Watchdog::receive(Notice notice) {
  return notices_.messenger().take_notice(static_cast<int>(notice));
}

std::vector<Watchdog::Message> Watchdog::gather(Notice notice, Clock::duration patience) {
  std::vector<Message> messages;
  const Clock::time_point deadline = Clock::now() + patience;
  while (std::ssize(messages) + 1 < notices_.size() && Clock::now() < deadline) {
    if (std::optional<Message> message = receive(notice)) {
      messages.push_back(std::move(*message));
    } else {
      std::this_thread::sleep_for(1ms);
    }
  }
  return messages;
}

void Watchdog::flush_all_pes() {
  if (!talks_) return;
  send_to_others(Notice::flush);
  gather(Notice::flushed, 1s);
  std::this_thread::sleep_for(50ms);  // For the launcher to pass the output on.
}

// The handler cannot call MPI itself.
void Watchdog::tell_of_crash(int signal) {
  if (!talks_ || notices_.size() == 1) return;
  untold_signal_ = signal;
  constexpr timespec pause{.tv_nsec = 1'000'000};
  for (int left = 1000; left > 0 && untold_signal_ != 0; --left) nanosleep(&pause, nullptr);
}

// srun lets a job go on without a task by default, and the PE may have no neighbour to miss it.
void Watchdog::pass_crash_on() {
  send(notices_.rank() == 0 ? notices_.size() - 1 : 0, Notice::crashed,
       std::to_string(untold_signal_));
  for (int left = 1000; left > 0 && !receive(Notice::flushed); --left)
    std::this_thread::sleep_for(1ms);
  untold_signal_ = 0;
}

void Watchdog::read_notices() {
  if (const std::optional<Message> message = receive(Notice::crashed)) {
    if (job_.node.claim_ending()) {
      print_message(text_of({.message = fmt::format("{} ends the job, since PE {} has crashed\n",
                                                    own_name(), message->sender)}));
    }
    flush_output();
    send(message->sender, Notice::flushed);
    end_after_grace(128 + static_cast<int>(parse_count(message->text).value_or(0)));
  }
  while (const std::optional<Message> message = receive(Notice::flush)) {
    static_cast<void>(job_.node.claim_ending());
    flush_output();
    send(message->sender, Notice::flushed);
  }
  if (const std::optional<Message> message = receive(Notice::query))
    send(message->sender, Notice::answer, whereabouts());
  if (const std::optional<Message> message = receive(Notice::hung))
    report_hang({Finding::Kind::deadlock, message->text});
  if (const std::optional<Message> message = receive(Notice::timed_out))
    report_hang({Finding::Kind::time_out, message->text});

  // All PEs may be exiting, so only one that has had to wait says so, and PE 0 passes on the first.
  const Clock::time_point exited = exited_;
  if (exited != Clock::time_point{} && Clock::now() - exited > 1s &&
      !std::exchange(told_of_exit_, true)) {
    send(0, Notice::exited, own_name());
  }
  while (const std::optional<Message> message = receive(Notice::exited)) {
    if (first_exit_) continue;
    first_exit_ = {message->text, Clock::now()};
    if (notices_.rank() == 0) send_to_others(Notice::exited, message->text);
  }
}

std::optional<Finding> Watchdog::find_hang() {
  const Options& options = job_.options;
  const Clock::duration waited = std::max(longest_wait(), job_.kernels.longest_wait());
  if (options.timeout_seconds > 0 && Clock::now() - started_ > Seconds(options.timeout_seconds)) {
    return Finding{Finding::Kind::time_out,
                   fmt::format("the run did not end within {} s ({})\n", options.timeout_seconds,
                               settings::timeout.name)};
  }
  if (options.wait_timeout_seconds > 0 && waited > Seconds(options.wait_timeout_seconds)) {
    return Finding{Finding::Kind::deadlock,
                   fmt::format("{} has waited for {} s ({})\n", own_name(),
                               options.wait_timeout_seconds, settings::wait_timeout.name)};
  }
  if (first_exit_ && !job_.leaving &&
      std::min(waited, Clock::now() - first_exit_->second) > patience_after_exit) {
    return Finding{Finding::Kind::deadlock,
                   fmt::format("{} exited without finalizing, and left {} waiting\n",
                               first_exit_->first, own_name())};
  }
  return std::nullopt;
}

std::string Watchdog::whereabouts() const {
  std::vector<std::string> lines = describe_waits();
  std::ranges::move(job_.kernels.describe_waits(), std::back_inserter(lines));
  std::ranges::move(describe_streams(), std::back_inserter(lines));
  if (lines.empty())
    return "in no wait of the library's: computing, polling, or in another library";
  return fmt::format("{}", fmt::join(lines, "\n"));
}

void Watchdog::report_hang(Finding hang) {
  if (talks_) send_to_others(Notice::query);
  std::map<int, std::string> all{{notices_.rank(), whereabouts()}};
  if (talks_) {
    for (Message& message : gather(Notice::answer, 3s))
      all[message.sender] = std::move(message.text);
    for (int pe = 0; pe < notices_.size(); ++pe) all.try_emplace(pe, "no answer");
  }
  hang.message += merged(all);
  if (hang.kind == Finding::Kind::deadlock)
    hang.message += fmt::format("  Fix: {}.\n", deadlock_fix);
  end_job(finding_exit_status, hang);
}

}  // namespace shmemlab::hw
