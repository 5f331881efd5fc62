// The words that a replay will have right although it lacks the program: those that a traced call
// has written or read, and that nothing has changed since. It forgets rather than grows.
#pragma once

#include <algorithm>
#include <vector>

#include "src/trace/digest.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::sim::tracing {

class KnownWords {
 public:
  [[gnu::always_inline]] void learn(Remote at, std::size_t bytes, std::uint64_t value) {
    if (!is_in_one_word(at, bytes)) return forget(at, bytes);
    Entry& entry = entry_for(at);
    if (!is_for(entry, at)) {
      entry = {key_of(at), at.pe, era_};
      last_use_of_line(at) = era_;
    }
    entry.known |= mask_of(at, bytes);
    entry.bits =
        (entry.bits & ~mask_of(at, bytes)) | ((value << shift_of(at)) & mask_of(at, bytes));
  }

  [[nodiscard]] bool holds(Remote at, std::size_t bytes, std::uint64_t value) {
    if (!is_in_one_word(at, bytes)) return false;
    const Entry& entry = entry_for(at);
    const std::uint64_t mask = mask_of(at, bytes);
    return is_for(entry, at) && (entry.known & mask) == mask &&
           (entry.bits & mask) == value << shift_of(at);
  }

  void forget(Remote at, std::size_t bytes) {
    constexpr std::size_t most_bytes = 2 * kib;
    if (at.at.segment == Segment::none) return;
    if (bytes > most_bytes) return forget_all();
    const std::size_t end = at.at.offset + bytes;
    std::size_t& offset = at.at.offset;
    for (offset = align_down(offset, trace::word_bytes); offset < end;) {
      const std::size_t line_end = std::min(align_down(offset, line_bytes) + line_bytes, end);
      if (last_use_of_line(at) != era_) offset = line_end;
      for (; offset < line_end; offset += trace::word_bytes) {
        if (Entry& entry = entry_for(at); is_for(entry, at)) entry.known = 0;
      }
    }
  }

  void forget_all() { ++era_; }

 private:
  struct Entry {
    trace::Spot word{};
    WorldPe pe{};
    std::uint64_t era = 0;
    std::uint64_t known = 0;
    std::uint64_t bits = 0;
  };

  static bool is_in_one_word(Remote at, std::size_t bytes) {
    return at.at.segment != Segment::none && bytes != 0 &&
           (at.at.offset % trace::word_bytes) + bytes <= trace::word_bytes;
  }
  static trace::Spot key_of(Remote at) {
    return trace::spot_of({at.at.segment, align_down(at.at.offset, trace::word_bytes)});
  }
  static std::size_t shift_of(Remote at) { return 8 * (at.at.offset % trace::word_bytes); }
  static std::uint64_t mask_of(Remote at, std::size_t bytes) {
    return (UINT64_MAX >> (64 - (8 * bytes))) << shift_of(at);
  }
  [[nodiscard]] bool is_for(const Entry& entry, Remote at) const {
    return entry.era == era_ && entry.word == key_of(at) && entry.pe == at.pe;
  }
  static std::size_t index_of(Remote at, std::size_t unit) {
    const std::uint64_t place = static_cast<std::uint64_t>(key_of(at)) / unit;
    return scramble(place + (static_cast<std::uint64_t>(at.pe) << 36U)) % size;
  }
  Entry& entry_for(Remote at) { return entries_[index_of(at, 1)]; }
  std::uint64_t& last_use_of_line(Remote at) { return line_eras_[index_of(at, line_bytes)]; }

  static constexpr std::size_t size = 4096;
  static constexpr std::size_t line_bytes = 256;
  std::vector<Entry> entries_{size};
  /// Most long puts go where no word is known, and need not look at each of theirs.
  std::vector<std::uint64_t> line_eras_ = std::vector<std::uint64_t>(size);
  std::uint64_t era_ = 1;
};

}  // namespace shmemlab::sim::tracing
