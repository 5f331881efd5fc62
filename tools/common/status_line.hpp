// What a long command tells its user on standard error while it works.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "src/findings/finding.hpp"

namespace shmemlab::tools {

/// Writes a line of ours.
void say(std::string_view text);
/// Gives the finding to the process that started this one, if that has an inbox.
void send_to_parent(const Finding& finding);
/// Writes the finding's text too.
void report(const Finding& finding);

/// A line that a terminal keeps redrawing, and that a log gets once for each call.
void show_status(std::string_view text);
void erase_status();
bool status_is_redrawn();
/// Call it before writing to standard output. If that may end up on the terminal, as through a
/// pager, no more status is drawn.
void make_way_for_output();

/// Shows how far a task has come, such as "shmemlab: reading 'a.trace': 40%", once it has taken a
/// second. A log gets a line every five seconds.
class Meter {
 public:
  explicit Meter(std::string task) : task_(std::move(task)) {}
  ~Meter() { erase_status(); }
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  /// Reads the clock.
  [[nodiscard]] bool is_due() const { return Clock::now() >= due_; }
  /// `done` runs from 0 to 1.
  void show(double done);

 private:
  using Clock = std::chrono::steady_clock;

  std::string task_;
  Clock::time_point due_ = Clock::now() + std::chrono::seconds(1);
};

}  // namespace shmemlab::tools
