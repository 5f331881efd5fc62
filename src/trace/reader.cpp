#include "src/trace/reader.hpp"

#include <algorithm>

#include "src/trace/validity.hpp"

namespace shmemlab::trace {
namespace {

/// A job of the most PEs and threads that the emulator takes has fewer.
constexpr std::size_t max_open_calls = 8 * mib;
constexpr std::size_t max_waiting_words = 4 * mib;
/// About this many of the newest slots are still in the processor's cache.
constexpr std::uint64_t cached_slots = 64;
constexpr const char* ends_twice = "a call ends twice";

/// What an operation reads is known at its delivery, but for a wait or a blocking get at its end.
bool reads_on_delivery(const Event& event) {
  return event.is_one_sided() && (event.kind() != Kind::get || event.has(Flags::nbi));
}

bool has_outcome(const Record& record, bool is_read_on_delivery, bool is_delivered) {
  const bool ends = record.tag == Tag::end;
  return is_read_on_delivery ? !ends || !is_delivered : ends;
}

}  // namespace

bool Reader::Progress::advance(const Record& record) {
  const bool ends = record.tag == Tag::end;
  if (!open || (ends ? has_ended : is_delivered)) return false;
  open = ends ? record.in_flight && !is_delivered : !has_ended;
  has_ended = has_ended || ends;
  is_delivered = is_delivered || !ends;
  return true;
}

Reader::Progress Reader::progress_of(const Slot& slot) {
  const Event& event = slot.event;
  return {event.number, event.ended.has_value(), event.delivered.has_value(), slot.open};
}

Reader::Reader(const Input& input)
    : input_(input),
      catalog_(input.description().pes),
      window_(1),
      most_waiting_((8 * kib) + (4 * static_cast<std::size_t>(input.description().pes))) {
  for (const Variable& variable : input.notes().variables) catalog_.add_variable(variable);
  for (std::size_t number = 0; number < input.streams(); ++number) {
    Decoder& decoder = streams_.emplace_back(Decoder(input, number)).decoder;
    if (decoder.advance()) due_.emplace_back(decoder.record.time, number);
  }
  std::ranges::make_heap(due_, std::greater{});
}

double Reader::progress() const {
  std::uint64_t bytes = 0;
  for (const Stream& stream : streams_) bytes += stream.decoder.bytes_read();
  return static_cast<double>(bytes) / static_cast<double>(std::max(input_.record_bytes(), 1UL));
}

bool Reader::read_record() {
  if (due_.empty()) return false;
  if (due_.size() > 1) std::ranges::pop_heap(due_, std::greater{});
  Stream& stream = streams_[due_.back().second];
  const Record& record = stream.decoder.record;
  now_ = {record.time, now_.order + (record.tag != Tag::site ? 1 : 0)};
  if (record.tag == Tag::site) {
    stream.sites.push_back(catalog_.add_site(record.new_site));
  } else if (record.tag == Tag::begin) {
    begin(stream);
  } else {
    conclude(stream);
  }
  if (stream.decoder.advance()) {
    due_.back().first = record.time;
    if (due_.size() > 1) std::ranges::push_heap(due_, std::greater{});
  } else {
    due_.pop_back();
  }
  return true;
}

Reader::Slot& Reader::add_slot() {
  if (end_ - first_ == window_.size()) {
    std::vector<Slot*> wider(2 * window_.size());
    for (std::uint64_t number = first_; number != end_; ++number)
      wider[number & (wider.size() - 1)] = place_of(number);
    window_ = std::move(wider);
  }
  if (spare_slots_.empty()) return *(place_of(end_) = &slots_.emplace_back());
  place_of(end_) = spare_slots_.back();
  spare_slots_.pop_back();
  return *place_of(end_);
}

void Reader::begin(Stream& stream) {
  if (overdue_.size() + open_operations_ >= max_open_calls)
    return stream.decoder.reject("too many calls never end");
  Record& record = stream.decoder.record;
  Slot& slot = add_slot();
  slot.open = true;
  Event& event = slot.event;
  event.ended = event.delivered = std::nullopt;
  event.outcome = {};
  event.results.clear();
  event.number = end_++;
  event.begun = now_;
  event.actor = record.actor;
  event.site = stream.sites[record.site];
  event.request = record.request;
  event.list = std::move(record.list);
  waiting_words_ += event.list.size();
  catalog_.begin(event);
  if (streams_.size() > 1) stream.open_calls.emplace(record.call, event.number);
}

void Reader::conclude(Stream& stream) {
  Record& record = stream.decoder.record;
  std::uint64_t number = record.call + 1;
  if (streams_.size() > 1) {
    const auto known = stream.open_calls.find(record.call);
    number = known != stream.open_calls.end() ? known->second : 0;
  }
  const auto late = number < first_ ? overdue_.find(number) : overdue_.end();
  Slot* slot = number >= first_ ? place_of(number) : nullptr;
  if (late != overdue_.end()) slot = &late->second;
  if (slot == nullptr) {
    const std::optional<std::size_t> operation = find_overdue_operation(number);
    return operation ? conclude_operation(stream, *operation) : stream.decoder.reject(ends_twice);
  }
  Progress progress = progress_of(*slot);
  if (!progress.advance(record)) return stream.decoder.reject(ends_twice);
  const bool ends = record.tag == Tag::end;
  Event& event = slot->event;
  if (ends &&
      !is_valid_result(event.request, record.outcome, record.list, input_.description().pes))
    return stream.decoder.reject("a call has impossible results");

  (ends ? event.ended : event.delivered) = now_;
  slot->open = progress.open;
  if (has_outcome(record, reads_on_delivery(event), progress.is_delivered))
    event.outcome = record.outcome;
  if (ends) {
    event.results = std::move(record.list);
    if (number >= first_) waiting_words_ += event.results.size();
    if (Catalog::learns_from(event.kind())) catalog_.end(event);
  }
  if (late != overdue_.end() && looks_ahead_) found_[number] = event;
  if (slot->open) return;
  if (streams_.size() > 1) stream.open_calls.erase(record.call);
  if (late != overdue_.end()) overdue_.erase(late);
}

// The numbers are spread rather evenly, so interpolation misses the cache far less often than
// bisection. Every third step bisects, in case they are not.
std::optional<std::size_t> Reader::find_overdue_operation(std::uint64_t number) const {
  const auto number_at = [&](std::size_t index) -> std::uint64_t {
    return overdue_operations_[index].number;
  };
  for (std::size_t low = 0, end = overdue_operations_.size(), step = 1; low < end; ++step) {
    const std::uint64_t least = number_at(low);
    const std::uint64_t most = number_at(end - 1);
    if (number < least || number > most) break;
    const double part =
        step % 3 == 0 ? 0.5
                      : static_cast<double>(number - least) / static_cast<double>(most - least + 1);
    const std::size_t guess =
        std::min(low + static_cast<std::size_t>(part * static_cast<double>(end - low)), end - 1);
    if (number_at(guess) == number) return guess;
    number_at(guess) < number ? low = guess + 1 : end = guess;
  }
  return std::nullopt;
}

void Reader::conclude_operation(Stream& stream, std::size_t index) {
  const Record& record = stream.decoder.record;
  Progress& progress = overdue_operations_[index];
  if (!progress.advance(record)) return stream.decoder.reject(ends_twice);
  if (looks_ahead_) {
    OperationEnd& end = found_operations_[index];
    (record.tag == Tag::end ? end.ended : end.delivered) = now_;
    if (record.tag == Tag::end && !record.list.empty())
      found_[progress.number].results = record.list;
    if (has_outcome(record, end.reads_on_delivery, progress.is_delivered)) {
      end.result = record.outcome.result;
      end.digest = record.outcome.digest;
      end.from_trace = record.outcome.from_trace;
    }
  }
  if (progress.open) return;
  --open_operations_;
  if (streams_.size() > 1) stream.open_calls.erase(record.call);
  while (!looks_ahead_ && !overdue_operations_.empty() && !overdue_operations_.front().open)
    overdue_operations_.pop_front();
}

void Reader::keep_overdue(const Slot& slot) {
  const Event& event = slot.event;
  if (!event.is_one_sided()) {
    overdue_.emplace(event.number, slot).first->second.event.list = {};
    return;
  }
  overdue_operations_.push_back(progress_of(slot));
  ++open_operations_;
  if (!looks_ahead_) return;
  const auto [result, digest, from_trace] = event.outcome;
  found_operations_.push_back({event.ended.value_or(Moment{}), event.delivered.value_or(Moment{}),
                               result, digest, from_trace, reads_on_delivery(event)});
}

// Both readers find the same calls overdue, and are asked for them in order.
void Reader::complete(Event& event) {
  const auto is_open = [&] {
    if (first_ <= event.number) return true;
    return event.is_one_sided() ? !overdue_operations_.empty() && overdue_operations_.front().open
                                : overdue_.contains(event.number);
  };
  while (is_open() && take() != nullptr) {
  }
  if (!event.is_one_sided()) {
    if (auto completion = found_.extract(event.number))
      static_cast<CallCompletion&>(event) = std::move(completion.mapped());
    return;
  }
  if (found_operations_.empty()) return;  // The file has changed between the two readings.
  const OperationEnd& end = found_operations_.front();
  if (end.ended.order != 0) event.ended = end.ended;
  if (end.delivered.order != 0) event.delivered = end.delivered;
  event.outcome = {end.result, end.digest, end.from_trace};
  if (auto listed = found_.extract(event.number))
    event.results = std::move(listed.mapped().results);
  found_operations_.pop_front();
  overdue_operations_.pop_front();
}

Reader::Slot* Reader::take() {
  while (first_ == end_ || (place_of(first_)->open && end_ - first_ < most_waiting_ &&
                            waiting_words_ < max_waiting_words)) {
    if (!read_record()) break;
  }
  if (first_ == end_) return nullptr;
  Slot& slot = *place_of(first_++);
  // No call begins before the caller is done with this one.
  spare_slots_.push_back(&slot);
  for (std::size_t line = 0; end_ - first_ > cached_slots && line < sizeof(Slot); line += 64)
    __builtin_prefetch(byte_at(place_of(first_ + 2), line));
  waiting_words_ -= slot.event.list.size() + slot.event.results.size();
  slot.open = slot.open && !due_.empty();
  if (slot.open) keep_overdue(slot);
  return &slot;
}

Event* Reader::next() {
  Slot* slot = take();
  if (slot == nullptr) return nullptr;
  Event& event = slot->event;
  if (!slot->open) return &event;
  if (!look_ahead_) {
    look_ahead_ = std::make_unique<Reader>(input_);
    look_ahead_->looks_ahead_ = true;
  }
  look_ahead_->complete(event);
  return &event;
}

}  // namespace shmemlab::trace
