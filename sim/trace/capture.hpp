// Records the emulator's run.
#pragma once

#include "sim/trace/known_words.hpp"
#include "sim/trace/live_call.hpp"
#include "src/trace/recorder.hpp"

namespace shmemlab::sim::tracing {

/// A failure to write ends the job.
class Capture {
 public:
  /// Throws UsageError.
  explicit Capture(const std::string& path);

  void begin(LiveCall& live, const Call& call, const trace::Entry& entry);
  void take_effect(LiveCall& live, std::uint64_t old);
  void deliver(LiveCall& live, std::uint64_t old, const void* dest);
  void end(LiveCall& live, const trace::Result& result);
  void note(const Finding& finding);
  void close(int status);

 private:
  template <class Action>
  void write(const Action& action);
  /// Adds the present value of the call's one word to the known words. Returns whether it was
  /// known.
  bool read_word(const LiveCall& live);
  void note_update(Remote word, const Atomic& atomic, std::uint64_t old);
  void forget_buffers(const LiveCall& live);

  trace::Output output_;
  trace::Recorder recorder_;
  KnownWords known_words_;
  pid_t process_;
  std::size_t warnings_ = 0;
  bool open_ = true;
};

}  // namespace shmemlab::sim::tracing
