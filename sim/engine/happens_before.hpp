#pragma once

#include <cstdint>
#include <utility>

#include "sim/engine/events.hpp"

namespace shmemlab::sim {

/// Tells the race detector that those who acquire it happen after those who have released into it.
/// It stays empty in a run that is not checked.
class HappensBeforeToken {
 public:
  HappensBeforeToken() = default;
  HappensBeforeToken(const HappensBeforeToken& other) { absorb(other); }
  HappensBeforeToken(HappensBeforeToken&& other) noexcept
      : number_(std::exchange(other.number_, 0)) {}
  HappensBeforeToken& operator=(HappensBeforeToken other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~HappensBeforeToken() {
    if (number_ != 0) publish(events::TokenDiscarded{number_});
  }

  /// A token that holds all that the running task has done.
  static HappensBeforeToken from_here() {
    HappensBeforeToken token;
    token.release();
    return token;
  }

  void release() { publish(events::TokenReleased{number_}); }
  void acquire() const {
    if (number_ != 0) publish(events::TokenAcquired{number_});
  }
  void absorb(const HappensBeforeToken& other) {
    if (other.number_ != 0) publish(events::TokenMerged{number_, other.number_});
  }

  /// Zero while it is empty.
  [[nodiscard]] std::uint32_t number() const { return number_; }

 private:
  std::uint32_t number_ = 0;
};

}  // namespace shmemlab::sim
