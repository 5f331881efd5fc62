// What the lanes of a wave do together: shuffles, votes, matches and reductions. The lanes run
// in lock-step, so all put their values in a buffer, and then each reads what it wants.
#ifndef SHMEMLAB_HIP_WAVE_HPP
#define SHMEMLAB_HIP_WAVE_HPP

#include <hip/hip_common.h>
#include <shmemlab/gpu.h>

#include <shmemlab/hip/grid.hpp>
#include <shmemlab/hip/integers.hpp>
#include <type_traits>

SHMEMLAB_ON_DEVICE unsigned __lane_id() { return shmemlab_wave_lane(); }
SHMEMLAB_ON_DEVICE uint64_t __lanemask_eq() { return uint64_t{1} << __lane_id(); }
SHMEMLAB_ON_DEVICE uint64_t __lanemask_lt() { return __lanemask_eq() - 1; }

namespace shmemlab_hip {

SHMEMLAB_ON_DEVICE uint64_t whole_wave() { return ~uint64_t{0} >> (64 - warpSize); }

/// Whichever lanes are active.
struct AnyLanes {
  SHMEMLAB_ON_DEVICE uint64_t among(uint64_t active) const { return active; }
};

/// The lanes that a `_sync` call names. As in HIP, the check is an assertion.
struct NamedLanes {
  template <class Mask>
  SHMEMLAB_ON_DEVICE explicit NamedLanes(Mask mask) : lanes(mask & whole_wave()) {
    static_assert(std::is_integral<Mask>::value && sizeof(Mask) == 8,
                  "in HIP a lane mask must be a 64-bit integer");
  }
  SHMEMLAB_ON_DEVICE uint64_t among(uint64_t active) const {
#ifndef NDEBUG
    if ((lanes & __lanemask_eq()) == 0 || (lanes & ~active) != 0) {
      __assert_fail("the mask names the calling lane, and only lanes that make this call", __FILE__,
                    __LINE__, "a _sync function");
    }
#endif
    return lanes & active;
  }
  uint64_t lanes;
};

// The buffer is the emulator's own, so the race detector leaves it out.
#define SHMEMLAB_UNCHECKED __attribute__((disable_sanitizer_instrumentation))

/// The values that the active lanes have brought to one place.
template <class Value>
class Exchange {
 public:
  static_assert(sizeof(Value) <= 8, "a wave exchanges at most 8 bytes a lane");
  using Word = std::conditional_t<sizeof(Value) <= 4, uint32_t, uint64_t>;

  SHMEMLAB_UNCHECKED SHMEMLAB_ON_DEVICE explicit Exchange(const Value& value)
      : words_(static_cast<Word*>(shmemlab_wave_buffer(0))) {
    Word word = 0;
    __builtin_memcpy(&word, &value, sizeof(Value));
    words_[__lane_id()] = word;
    shmemlab_wave_join();
    active = shmemlab_wave_active();
  }

  /// As on the hardware, lane numbers wrap and an inactive lane gives zero.
  SHMEMLAB_UNCHECKED SHMEMLAB_ON_DEVICE Word word_of(unsigned lane) const {
    lane &= warpSize - 1;
    return words_[lane] & -static_cast<Word>(active >> lane & 1);
  }
  SHMEMLAB_ON_DEVICE Value value_of(unsigned lane, Value like) const {
    const Word word = word_of(lane);
    __builtin_memcpy(static_cast<void*>(&like), &word, sizeof(Value));
    return like;
  }

  uint64_t active;

 private:
  Word* words_;
};

template <class Lanes, class Value, std::enable_if_t<sizeof(Value) <= 8, int> = 0>
SHMEMLAB_ON_DEVICE Value read_lane(Lanes lanes, Value value, unsigned lane) {
  const Exchange<Value> wave(value);
  lanes.among(wave.active);
  return wave.value_of(lane, value);
}
template <class Lanes, class Value, std::enable_if_t<(sizeof(Value) > 8), int> = 0>
SHMEMLAB_ON_DEVICE Value read_lane(Lanes lanes, Value value, unsigned lane) {
  uint64_t words[(sizeof(Value) + 7) / 8] = {};
  __builtin_memcpy(words, &value, sizeof(Value));
  for (uint64_t& word : words) word = read_lane(lanes, word, lane);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(Value));
  return value;
}

template <class Value>
SHMEMLAB_ON_DEVICE Value read_first_lane(Value value) {
  const Exchange<Value> wave(value);
  return wave.value_of(__builtin_ctzll(wave.active), value);
}

// A shuffle splits the wave into segments of `width` lanes. These give its source lane.
SHMEMLAB_ON_DEVICE unsigned segment_start(unsigned width) { return __lane_id() & ~(width - 1); }
SHMEMLAB_ON_DEVICE unsigned source(unsigned index, unsigned width) {
  return segment_start(width) + (index & (width - 1));
}
SHMEMLAB_ON_DEVICE unsigned source_up(unsigned delta, unsigned width) {
  const int lane = static_cast<int>(__lane_id() - delta);
  return lane < static_cast<int>(segment_start(width)) ? __lane_id() : lane;
}
SHMEMLAB_ON_DEVICE unsigned unless_past_segment(unsigned lane, unsigned width) {
  return static_cast<int>(lane) >= static_cast<int>(segment_start(width) + width) ? __lane_id()
                                                                                  : lane;
}
SHMEMLAB_ON_DEVICE unsigned source_down(unsigned delta, unsigned width) {
  return unless_past_segment(__lane_id() + delta, width);
}
SHMEMLAB_ON_DEVICE unsigned source_xor(unsigned bits, unsigned width) {
  return unless_past_segment(__lane_id() ^ bits, width);
}

template <class Lanes>
SHMEMLAB_ON_DEVICE uint64_t ballot(Lanes lanes, bool predicate) {
  const uint64_t votes = shmemlab_wave_ballot(predicate);
  return votes & lanes.among(shmemlab_wave_active());
}

struct Match {
  uint64_t same;  ///< The lanes whose value has the caller's bits.
  uint64_t all;

  SHMEMLAB_ON_DEVICE uint64_t if_unanimous(int* unanimous) const {
    *unanimous = same == all;
    return same == all ? all : 0;
  }
};
template <class Lanes, class Value>
SHMEMLAB_ON_DEVICE Match match(Lanes lanes, Value value) {
  const Exchange<Value> wave(value);
  Match found{0, lanes.among(wave.active)};
  const auto mine = wave.word_of(__lane_id());
  for (uint64_t left = found.all; left != 0; left &= left - 1) {
    if (wave.word_of(__builtin_ctzll(left)) == mine) found.same |= left & -left;
  }
  return found;
}

/// Combines the lanes' values in the order of the lanes.
template <class Lanes, class Value, class Combine>
SHMEMLAB_ON_DEVICE Value reduce(Lanes lanes, Value value, Combine combine) {
  const Exchange<Value> wave(value);
  uint64_t left = lanes.among(wave.active);
  Value result = wave.value_of(__builtin_ctzg(left, 0), value);
  while ((left &= left - 1) != 0)
    result = combine(result, wave.value_of(__builtin_ctzll(left), value));
  return result;
}

/// Integers wrap.
template <class Value, std::enable_if_t<std::is_integral<Value>::value, int> = 0>
SHMEMLAB_ON_DEVICE Value sum(Value x, Value y) {
  return static_cast<Value>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y));
}
template <class Value, std::enable_if_t<!std::is_integral<Value>::value, int> = 0>
SHMEMLAB_ON_DEVICE Value sum(Value x, Value y) {
  return x + y;
}

}  // namespace shmemlab_hip

SHMEMLAB_ON_DEVICE uint64_t __lanemask_gt() {
  return shmemlab_hip::whole_wave() & ~(__lanemask_lt() | __lanemask_eq());
}

#define SHMEMLAB_SHUFFLE(suffix, Operand) \
  template <class Value> \
  SHMEMLAB_ON_DEVICE Value __shfl##suffix(Value value, Operand operand, int width = warpSize) { \
    return shmemlab_hip::read_lane(shmemlab_hip::AnyLanes{}, value, \
                                   shmemlab_hip::source##suffix(operand, width)); \
  } \
  template <class Mask, class Value> \
  SHMEMLAB_ON_DEVICE Value __shfl##suffix##_sync(Mask mask, Value value, Operand operand, \
                                                 int width = warpSize) { \
    return shmemlab_hip::read_lane(shmemlab_hip::NamedLanes(mask), value, \
                                   shmemlab_hip::source##suffix(operand, width)); \
  }
SHMEMLAB_SHUFFLE(, int)
SHMEMLAB_SHUFFLE(_up, unsigned)
SHMEMLAB_SHUFFLE(_down, unsigned)
SHMEMLAB_SHUFFLE(_xor, int)

#define SHMEMLAB_VOTE(name, Result, counted, outcome) \
  SHMEMLAB_ON_DEVICE Result name(int predicate) { \
    const uint64_t votes = shmemlab_hip::ballot(shmemlab_hip::AnyLanes{}, counted); \
    return outcome; \
  } \
  template <class Mask> \
  SHMEMLAB_ON_DEVICE Result name##_sync(Mask mask, int predicate) { \
    const uint64_t votes = shmemlab_hip::ballot(shmemlab_hip::NamedLanes(mask), counted); \
    return outcome; \
  }
SHMEMLAB_VOTE(__ballot, unsigned long long, predicate != 0, votes)
SHMEMLAB_VOTE(__any, int, predicate != 0, votes != 0)
SHMEMLAB_VOTE(__all, int, predicate == 0, votes == 0)

SHMEMLAB_ON_DEVICE unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE unsigned long long __activemask() { return __ballot(1); }

SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE void __syncwarp() { shmemlab_wave_join(); }
template <class Mask>
SHMEMLAB_ON_DEVICE void __syncwarp(Mask mask) {
  __ballot_sync(mask, 1);
}

template <class Value>
SHMEMLAB_ON_DEVICE unsigned long long __match_any(Value value) {
  return shmemlab_hip::match(shmemlab_hip::AnyLanes{}, value).same;
}
template <class Mask, class Value>
SHMEMLAB_ON_DEVICE unsigned long long __match_any_sync(Mask mask, Value value) {
  return shmemlab_hip::match(shmemlab_hip::NamedLanes(mask), value).same;
}
template <class Value>
SHMEMLAB_ON_DEVICE unsigned long long __match_all(Value value, int* unanimous) {
  return shmemlab_hip::match(shmemlab_hip::AnyLanes{}, value).if_unanimous(unanimous);
}
template <class Mask, class Value>
SHMEMLAB_ON_DEVICE unsigned long long __match_all_sync(Mask mask, Value value, int* unanimous) {
  return shmemlab_hip::match(shmemlab_hip::NamedLanes(mask), value).if_unanimous(unanimous);
}

// X(name, x and y combined)
#define SHMEMLAB_WAVE_REDUCTIONS(X) \
  X(add, shmemlab_hip::sum(x, y)) \
  X(min, y < x ? y : x) \
  X(max, x < y ? y : x) \
  X(and, (x) & (y)) \
  X(or, x | y) \
  X(xor, x ^ y)
#define SHMEMLAB_REDUCE(name, combined) \
  template <class Mask, class Value> \
  SHMEMLAB_ON_DEVICE Value __reduce_##name##_sync(Mask mask, Value value) { \
    return shmemlab_hip::reduce(shmemlab_hip::NamedLanes(mask), value, \
                                [](Value x, Value y) -> Value { return combined; }); \
  }
SHMEMLAB_WAVE_REDUCTIONS(SHMEMLAB_REDUCE)

#endif
