// Gives a trace's events in the order of their beginnings, each with its end and its results, in
// memory that does not grow with the length of the trace.
//
//   const Input input(path);
//   Reader reader(input);
//   while (const Event* event = reader.next()) ...
#pragma once

#include <deque>
#include <unordered_map>

#include "src/trace/catalog.hpp"
#include "src/trace/decoder.hpp"

namespace shmemlab::trace {

class Reader {
 public:
  explicit Reader(const Input& input);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Null at the end. The event is the caller's until the next call. Throws UsageError.
  Event* next();
  /// It holds all that the events so far refer to.
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// From 0 to 1.
  [[nodiscard]] double progress() const;

 private:
  struct Stream {
    Decoder decoder;
    std::vector<std::uint32_t> sites;
    std::unordered_map<std::uint64_t, std::uint64_t> open_calls;  ///< From call to event number.
  };
  struct Slot {
    Event event;
    bool open = true;
  };
  using CallCompletions = std::unordered_map<std::uint64_t, CallCompletion>;

  bool read_record();
  void begin(Stream& stream);
  void conclude(Stream& stream);
  Slot& slot_of(std::uint64_t number) { return *window_[number & (window_.size() - 1)]; }
  void widen();
  Slot* take();

  const Input& input_;
  Catalog catalog_;
  std::deque<Stream> streams_;
  std::vector<std::pair<std::int64_t, std::size_t>> due_;  ///< A heap of times and streams.
  Moment now_;

  // The events from `first_` to before `end_` wait here for their ends. One that takes too long
  // goes out with the completion that a look-ahead reader, in a second pass, has found for it.
  std::vector<std::unique_ptr<Slot>> window_;
  std::uint64_t first_ = 1;
  std::uint64_t end_ = 1;
  std::size_t most_waiting_;
  std::size_t waiting_words_ = 0;
  std::unordered_map<std::uint64_t, Slot> overdue_;
  std::optional<CallCompletions> found_ahead_;
  CallCompletions* found_ = nullptr;  ///< Where a look-ahead reader keeps what it finds.
};

}  // namespace shmemlab::trace
