#pragma once

#include <poll.h>

#include <filesystem>

#include "src/findings/inbox.hpp"
#include "tools/common/script_job.hpp"
#include "tools/explore/input.hpp"
#include "tools/explore/stopwatch.hpp"
#include "tools/explore/trial.hpp"

namespace shmemlab::tools {

/// A process of the program that forks one run at a time; see sim/launch/exchange.hpp.
class Worker {
 public:
  /// Its socket, and the run's two outputs.
  static constexpr std::size_t descriptors = 3;

  Worker(const JobCommand& program, const Input& input);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void start(const Trial& trial);
  [[nodiscard]] bool busy() const { return busy_; }
  /// Adds the descriptors whose state service() wants.
  void listen(std::vector<pollfd>& waits) const;
  /// Takes in what the run has written, and returns the verdict once it has ended. Throws
  /// UsageError if the program has ended without starting the emulator.
  std::optional<Verdict> service(std::span<const pollfd, descriptors> state);
  void cancel();

  [[nodiscard]] Exchange& exchange() const { return *exchange_; }
  [[nodiscard]] const Descriptor& input() const { return input_; }

 private:
  void spawn();
  void stop();
  void drain();
  Verdict conclude(int wait_status);

  const JobCommand& program_;
  Descriptor input_;
  Descriptor memory_;
  Exchange* exchange_;
  FindingInbox inbox_;
  pid_t pid_ = 0;
  Descriptor socket_;
  Descriptor out_;
  Descriptor errors_;

  bool busy_ = false;
  Stopwatch run_time_;
  double timeout_seconds_ = 0;
  Verdict verdict_;
};

}  // namespace shmemlab::tools
