// Writes one stream of records.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "src/trace/output.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::trace {

/// A place in the program from which one function is called.
struct Site {
  std::string call;      ///< For a kernel, its name.
  std::string place;     ///< "file:line"; empty if it is not known.
  std::string function;  ///< The program's own.
};

using Words = std::span<const std::uint64_t>;

/// Times are in nanoseconds, and one that runs back is taken to stand still. One thread may use it
/// at a time. It throws UsageError.
class Encoder {
 public:
  Encoder(Output& output, std::uint32_t stream);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  /// Returns the site's number.
  std::uint32_t add_site(const Site& site);
  /// Returns the call's number.
  std::uint64_t begin(std::int64_t time, const Actor& actor, std::uint32_t site,
                      const Request& request, const Words& list);
  /// `in_flight` promises a delivery that is still to come.
  void end(std::int64_t time, std::uint64_t call, const Outcome& outcome, Words list,
           bool in_flight = false);
  void deliver(std::int64_t time, std::uint64_t call, const Outcome& outcome);
  void close();
  /// Goes on after close().
  void reopen();

 private:
  void conclude(Tag tag, std::int64_t time, std::uint64_t call, const Outcome& outcome, Words list,
                bool in_flight);
  /// Room for a record without its list.
  std::byte* reserve();
  std::byte* start_record(Tag tag, std::int64_t time);
  void add_list(Words list);
  void add_text(std::string_view text);
  /// Makes what has been written outlive the process.
  void seal();
  void flush();

  Output& output_;
  std::uint32_t stream_;
  std::span<std::byte> journal_;
  std::byte* records_;
  std::byte* next_;
  std::size_t summed_words_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t closed_at_ = 0;  ///< The position, which closing wipes from the journal.

  std::int64_t time_ = 0;
  std::uint64_t calls_ = 0;
  std::array<std::uint64_t, actor_words> last_actor_{};
  std::vector<std::array<std::uint64_t, request_words>> last_requests_;  ///< By site.
};

constexpr std::array<std::uint64_t, actor_words> words_of(const Actor& actor) {
  return {static_cast<std::uint64_t>(actor.pe),
          (std::uint64_t{static_cast<std::uint8_t>(actor.role)} << 32U) | actor.thread,
          actor.block};
}

inline constexpr std::size_t max_site_text = 4 * kib;

}  // namespace shmemlab::trace
