#include "sim/engine/idleness.hpp"

#include <algorithm>
#include <utility>

namespace shmemlab::sim {
namespace {

/// Most reads between two library calls are not polling, and should not pay for the table.
constexpr std::uint64_t free_samples = 4;
constexpr std::size_t max_addresses = 4096;
/// A loop over more addresses than this is less likely to be a wait, the more there are.
constexpr std::size_t usual_addresses = 16;

}  // namespace

Idleness::Verdict Idleness::record(const void* address, std::uint64_t value, std::uint64_t weight) {
  if (++samples_ <= free_samples) return Verdict::unseen;
  if (!last_values_) last_values_ = std::make_unique<decltype(last_values_)::element_type>();
  const auto known = last_values_->find(address);
  if (known == last_values_->end()) {
    if (last_values_->size() == max_addresses) last_values_->clear();
    last_values_->emplace(address, value);
    return Verdict::unseen;
  }
  if (std::exchange(known->second, value) != value) return Verdict::changed;
  spent_ += std::max<std::uint64_t>(weight / (1 + (last_values_->size() / usual_addresses)), 1);
  return Verdict::steady;
}

bool Idleness::record_clock_read(Time now) {
  if (clock_reads_++ == 0) first_clock_read_ = now;
  spent_at_clock_read_ = spent_;
  return waits_for_clock();
}

std::uint32_t Idleness::sample_interval(bool others_work) const {
  constexpr std::uint64_t shortest = 3;
  constexpr std::uint64_t longest = 1U << 16U;
  constexpr std::uint64_t reads_of_a_wait = 4096;
  if (exhausted || waits_for_clock()) return 16;
  // A loop that waits would spin through a long interval in vain, each time that it gets a turn.
  if (others_work && has_spent(reads_of_a_wait)) return may_end_by_itself() ? 256 : 16;
  return static_cast<std::uint32_t>(std::min(
      shortest + (std::min(samples_, longest) * std::min(samples_, longest) / 8), longest));
}

}  // namespace shmemlab::sim
