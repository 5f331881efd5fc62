// A thread that looks round a few dozen times a second: for a kernel's misuse, for a time-out, and
// for word from the other PEs' watchdogs. PE 0 gathers the report on a hang.
#pragma once

#include <atomic>
#include <optional>

#include "hw/process/communicator.hpp"
#include "hw/process/threads.hpp"
#include "hw/process/waiting.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::hw {

struct Job;

class Watchdog {
 public:
  /// All PEs must call it together.
  explicit Watchdog(Job& job);

  /// This PE exits without having finalized, so others may wait for it in vain.
  void note_exit() { exited_ = Clock::now(); }
  /// For the handler of a fatal signal. Returns when another PE knows of it, or after a second.
  void tell_of_crash(int signal);
  /// Returns when every PE has flushed its output, or after a second.
  void flush_all_pes();

 private:
  /// Its value is the topic of its messages.
  enum class Notice : std::uint8_t {
    flush,
    flushed,
    exited,
    hung,
    timed_out,
    query,
    answer,
    crashed
  };
  using Message = Messenger::Notice;

  void run();
  void send(int pe, Notice notice, std::string text = {});
  void send_to_others(Notice notice, const std::string& text = {});
  std::optional<Message> receive(Notice notice);
  /// One from each other PE, or as many as come in time.
  std::vector<Message> gather(Notice notice, Clock::duration patience);
  void read_notices();
  void pass_crash_on();
  [[nodiscard]] std::optional<Finding> find_hang();
  [[nodiscard]] std::string whereabouts() const;
  [[noreturn]] void report_hang(Finding hang);

  Job& job_;
  Communicator notices_;
  bool talks_;  ///< Whether this thread may use `notices_`.
  Clock::time_point started_ = Clock::now();
  std::atomic<Clock::time_point> exited_{};
  std::atomic<int> untold_signal_ = 0;
  bool told_of_exit_ = false;
  std::optional<std::pair<std::string, Clock::time_point>> first_exit_;  ///< A PE's name, and when.
  std::optional<Clock::time_point> told_of_hang_;

  BackgroundThread thread_;
};

}  // namespace shmemlab::hw
