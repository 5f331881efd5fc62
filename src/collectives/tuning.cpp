#include "src/collectives/tuning.hpp"

#include <algorithm>
#include <initializer_list>

#include "src/settings/settings.hpp"

namespace shmemlab::algorithms {
namespace {

/// `choices` are those of the setting that follow `auto`.
Algorithm chosen(const Setting& setting, std::initializer_list<Algorithm> choices) {
  const std::uint64_t position = setting.value();
  return position == 0 ? Algorithm::automatic : std::data(choices)[position - 1];
}

}  // namespace

Tuning Tuning::from_environment() {
  using enum Algorithm;
  const auto is_forced = [](const Setting* setting) {
    return setting->kind == Setting::Kind::choice ? setting->value() != 0
                                                  : setting->text().has_value();
  };
  return {.broadcast = chosen(settings::broadcast, {adapt, binomial, linear, eager}),
          .reduce = chosen(settings::reduce, {adapt, binomial, linear, eager, direct, two_level}),
          .alltoall = chosen(settings::alltoall, {eager, direct}),
          .collect = chosen(settings::collect, {eager, direct, two_level}),
          .barrier = chosen(settings::barrier, {dissemination, two_level}),
          .tree = static_cast<TreeShape>(settings::tree.value()),
          .forced = std::ranges::any_of(settings::algorithms, is_forced),
          .syncs_by_mpi = settings::barrier.value() == 0,
          .radix = static_cast<unsigned>(settings::radix.value()),
          .window = static_cast<unsigned>(settings::segments_in_flight.value()),
          .segment_bytes = settings::segment_size.value()};
}

Tuning Tuning::suited_to(Mover mover) const {
  Tuning suited = *this;
  suited.copies_overlap = mover == Mover::engines;
  if (mover == Mover::processor) {
    // One thread takes a while over each flagged word, and does better with few signals than few
    // rounds.
    suited.near_eager_bytes = 256;
    if (barrier == Algorithm::automatic) suited.barrier = Algorithm::dissemination;
  } else if (mover == Mover::kernel) {
    // The threads share out the flagged words, but each one to a far PE is a command.
    suited.near_eager_bytes = 8 * kib;
    suited.far_eager_bytes = 8;
    suited.linear_bytes = 1024 * kib;
  }
  return suited;
}

}  // namespace shmemlab::algorithms
