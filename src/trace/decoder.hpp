// Reads one stream of records.
#pragma once

#include "src/trace/encoder.hpp"
#include "src/trace/input.hpp"

namespace shmemlab::trace {

struct Record {
  Tag tag = Tag::begin;
  std::int64_t time = 0;
  std::uint64_t call = 0;  ///< Its number in the stream.
  Actor actor;
  std::uint32_t site = 0;  ///< Its number in the stream.
  Request request;
  Outcome outcome;
  bool in_flight = false;
  std::vector<std::uint64_t> list;
  Site new_site;
};

class Decoder {
 public:
  Decoder(const Input& input, std::size_t stream) : input_(input), stream_(stream) {}

  /// Returns false at the end. Each field of the record is within its range.
  bool advance();
  /// Ends the stream, or throws UsageError.
  void reject(std::string_view what);

  [[nodiscard]] std::uint64_t bytes_read() const { return earlier_bytes_ + next_; }

  Record record;

 private:
  /// The stream has no more bytes, or those that it has are wrong.
  struct Stop {
    const char* what;
  };

  bool refill();
  std::uint8_t byte();
  std::uint64_t number();
  std::uint64_t long_number();
  std::string text();
  void read_list();
  void read_begin();
  void read_outcome();

  const Input& input_;
  std::size_t stream_;
  std::size_t parts_read_ = 0;
  std::vector<std::byte> part_;
  std::size_t next_ = 0;
  std::uint64_t earlier_bytes_ = 0;
  bool ended_ = false;

  std::uint64_t calls_ = 0;
  std::array<std::uint64_t, actor_words> last_actor_{};
  std::vector<std::array<std::uint64_t, request_words>> last_requests_;  ///< By site.
};

}  // namespace shmemlab::trace
