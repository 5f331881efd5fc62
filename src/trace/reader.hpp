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
  /// How far a call has come with its end and its delivery.
  struct Progress {
    std::uint64_t number : 61;
    bool has_ended : 1;
    bool is_delivered : 1;
    bool open : 1;

    /// Takes in an end or a delivery. Returns false if the call cannot have that one now.
    bool advance(const Record& record);
  };
  /// The CallCompletion of a one-sided call, in less room. A moment of order zero has not come.
  struct OperationEnd {
    Moment ended;
    Moment delivered;
    std::uint64_t result = 0;
    std::uint64_t digest = 0;
    bool from_trace = false;
    bool reads_on_delivery = false;
  };

  bool read_record();
  void begin(Stream& stream);
  void conclude(Stream& stream);
  [[nodiscard]] std::optional<std::size_t> find_overdue_operation(std::uint64_t number) const;
  void conclude_operation(Stream& stream, std::size_t index);
  static Progress progress_of(const Slot& slot);
  Slot*& place_of(std::uint64_t number) { return window_[number & (window_.size() - 1)]; }
  Slot& add_slot();
  Slot* take();
  void keep_overdue(const Slot& slot);
  /// For the look-ahead reader: reads on until it knows how the overdue event has ended.
  void complete(Event& event);

  const Input& input_;
  Catalog catalog_;
  std::deque<Stream> streams_;
  std::vector<std::pair<std::int64_t, std::size_t>> due_;  ///< A heap of times and streams.
  Moment now_;

  // The events from `first_` to before `end_` wait here for their ends. One that takes too long
  // goes out with the completion that a second reader finds by reading further ahead.
  std::vector<Slot*> window_;
  std::deque<Slot> slots_;
  std::vector<Slot*> spare_slots_;  ///< The last is the likeliest to be in the cache.
  std::uint64_t first_ = 1;
  std::uint64_t end_ = 1;
  std::size_t most_waiting_;
  std::size_t waiting_words_ = 0;
  // Of the overdue calls, the one-sided ones may be millions, and so are kept apart.
  std::unordered_map<std::uint64_t, Slot> overdue_;
  std::deque<Progress> overdue_operations_;  ///< By number.
  std::size_t open_operations_ = 0;
  std::unique_ptr<Reader> look_ahead_;

  // What a look-ahead reader has found, until it is asked for.
  bool looks_ahead_ = false;
  std::unordered_map<std::uint64_t, CallCompletion> found_;
  std::deque<OperationEnd> found_operations_;  ///< One for each of `overdue_operations_`.
};

}  // namespace shmemlab::trace
