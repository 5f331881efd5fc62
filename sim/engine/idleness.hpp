#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>

#include "sim/abi/abi.hpp"
#include "sim/timing/time.hpp"

namespace shmemlab::sim {

/// What a thread has done since it last made progress, from which the scheduler judges whether it
/// is polling, and whether it has done so for long enough to call it endless.
class Idleness {
 public:
  /// How much of the budget things use, in 32nds of one volatile read. They roughly follow the real
  /// time that each takes, so that every kind of endless loop is reported about as soon.
  static constexpr std::uint64_t counted_read_weight = 1;
  static constexpr std::uint64_t read_weight = 32;
  static constexpr std::uint64_t library_call_weight = 8 * read_weight;
  static constexpr std::uint64_t sleep_weight = 32 * read_weight;

  enum class Verdict : std::uint8_t { unseen, steady, changed };

  /// Compares a sampled read with the thread's earlier one of that address. Only a steady value
  /// uses the budget: a thread that streams through memory, or changes it, is working.
  Verdict record(const void* address, std::uint64_t value, std::uint64_t weight);
  /// A sample without a value.
  void record_access() { ++samples_; }
  void record_sleep() { spent_ += sleep_weight; }
  /// Whether the thread has now read the clock so often that it is probably waiting for it.
  bool record_clock_read(Time now);

  /// With each sample: how a loop that the plugin watches has turned since the last.
  void record_turn(abi::LoopTurn turn) {
    const bool turned = turn != abi::LoopTurn::none;
    sampled_ = true;
    if (turned) only_repeats_ = turn == abi::LoopTurn::repeats;
    samples_without_turn_ = turned ? 0 : std::min(samples_without_turn_ + 1, samples_of_a_turn);
  }
  /// The conditions of a loop keep finding the same values. Returns how often the thread has said
  /// so.
  std::uint64_t record_repeats(std::uint32_t loop) {
    if (repeating_loop_ == 0) repeating_loop_ = loop;
    return ++repeats_;
  }
  void record_loop_end(std::uint32_t loop) {
    if (repeating_loop_ == loop) repeating_loop_ = 0;
  }
  /// Whether the thread has been sampled or has slept since this or forget_sample() was last
  /// called.
  [[nodiscard]] bool was_sampled() { return std::exchange(sampled_, false); }
  void forget_sample() { sampled_ = false; }

  void forget_clock_reads() { clock_reads_ = 0; }

  void reset() {
    if ((samples_ | spent_ | clock_reads_ | repeats_) != 0) *this = {};
  }

  [[nodiscard]] std::uint64_t samples() const { return samples_; }
  [[nodiscard]] bool has_spent(std::uint64_t reads) const { return reads_spent() >= reads; }
  [[nodiscard]] bool waits_for_clock() const { return clock_reads_ > clock_reads_of_a_wait; }
  /// Whether each loop around the thread's reads is getting somewhere, as one with a counter is.
  /// A loop that only waits for a time that never comes is not.
  [[nodiscard]] bool may_end_by_itself() const {
    return samples_without_turn_ < samples_of_a_turn && repeating_loop_ == 0 && !waits_for_clock();
  }
  /// Whether its reads are as likely to be part of some work as of a wait. Code that the plugin has
  /// not seen may be working if all it does is take locks, which have no address here.
  [[nodiscard]] bool may_be_working() const {
    return (may_end_by_itself() && !only_repeats_) ||
           (repeating_loop_ == 0 && reads_one_address() && last_values_->contains(nullptr));
  }
  /// Whether its loop's latest turn was a LoopTurn::repeats.
  [[nodiscard]] bool only_repeats() const { return only_repeats_; }
  [[nodiscard]] std::uint64_t reads_spent() const { return spent_ / read_weight; }
  [[nodiscard]] Time first_clock_read() const { return first_clock_read_; }
  /// A loop that reads the clock may have a time-out of up to `longest`. One that has not read it
  /// for `patience` reads has none: it only follows the start of a measurement.
  [[nodiscard]] bool may_time_out(Time now, Time longest, std::uint64_t patience) const {
    return clock_reads_ != 0 && now - first_clock_read_ < longest &&
           (spent_ - spent_at_clock_read_) / read_weight <= patience;
  }
  /// Whether all of its sampled reads were of one address.
  [[nodiscard]] bool reads_one_address() const { return last_values_ && last_values_->size() == 1; }
  /// The most volatile reads until the next sample. It grows, so that long loops run at full speed.
  /// `others_work` says that other tasks have done something since the last sample.
  [[nodiscard]] std::uint32_t sample_interval(bool others_work) const;

  /// Set once the thread's share of the budget is spent; its turns are then short.
  bool exhausted = false;

 private:
  static constexpr std::uint64_t clock_reads_of_a_wait = 64;
  /// A thread with more samples than this between two turns is in code that the plugin has not
  /// seen.
  static constexpr std::uint32_t samples_of_a_turn = 256;

  std::uint64_t samples_ = 0;
  std::uint64_t spent_ = 0;
  std::uint64_t clock_reads_ = 0;
  std::uint64_t spent_at_clock_read_ = 0;
  std::uint64_t repeats_ = 0;
  bool sampled_ = false;
  bool only_repeats_ = false;
  std::uint32_t samples_without_turn_ = samples_of_a_turn;
  std::uint32_t repeating_loop_ = 0;  ///< The outermost. Zero if there is none.
  Time first_clock_read_{};
  std::unique_ptr<std::unordered_map<const void*, std::uint64_t>> last_values_;
};

}  // namespace shmemlab::sim
