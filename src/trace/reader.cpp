#include "src/trace/reader.hpp"

#include <algorithm>

#include "src/trace/validity.hpp"

namespace shmemlab::trace {
namespace {

/// A job of the most PEs and threads that the emulator takes has fewer.
constexpr std::size_t max_open_calls = 8 * mib;
constexpr std::size_t max_waiting_words = 4 * mib;

}  // namespace

Reader::Reader(const Input& input)
    : input_(input),
      catalog_(input.description().pes),
      window_(1),
      most_waiting_((64 * kib) + (4 * static_cast<std::size_t>(input.description().pes))) {
  window_[0] = std::make_unique<Slot>();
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

void Reader::widen() {
  std::vector<std::unique_ptr<Slot>> wider(2 * window_.size());
  for (std::uint64_t number = first_; number != end_; ++number)
    wider[number & (wider.size() - 1)] = std::move(window_[number & (window_.size() - 1)]);
  for (std::unique_ptr<Slot>& slot : wider) {
    if (!slot) slot = std::make_unique<Slot>();
  }
  window_ = std::move(wider);
}

void Reader::begin(Stream& stream) {
  if (overdue_.size() >= max_open_calls) return stream.decoder.reject("too many calls never end");
  if (end_ - first_ == window_.size()) widen();
  Record& record = stream.decoder.record;
  Slot& slot = slot_of(end_);
  slot.open = true;
  Event& event = slot.event;
  static_cast<CallCompletion&>(event) = {};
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
  Slot* slot = number >= first_ ? &slot_of(number) : nullptr;
  if (late != overdue_.end()) slot = &late->second;
  const bool ends = record.tag == Tag::end;
  if (slot == nullptr || !slot->open || (ends ? slot->event.ended : slot->event.delivered))
    return stream.decoder.reject("a call ends twice");
  Event& event = slot->event;
  if (ends &&
      !is_valid_result(event.request, record.outcome, record.list, input_.description().pes))
    return stream.decoder.reject("a call has impossible results");

  (ends ? event.ended : event.delivered) = now_;
  slot->open = ends ? record.in_flight && !event.delivered : !event.ended;
  // What an operation reads is known at its delivery, but for a wait or a blocking get at its end.
  const bool reads_on_delivery =
      event.is_one_sided() && (event.kind() != Kind::get || event.has(Flags::nbi));
  if (reads_on_delivery ? !ends || !event.delivered : ends) event.outcome = record.outcome;
  if (ends) {
    event.results = std::move(record.list);
    if (number >= first_) waiting_words_ += event.results.size();
    if (Catalog::learns_from(event.kind())) catalog_.end(event);
  }
  if (late != overdue_.end() && found_ != nullptr) (*found_)[number] = event;
  if (slot->open) return;
  if (streams_.size() > 1) stream.open_calls.erase(record.call);
  if (late != overdue_.end()) overdue_.erase(late);
}

Reader::Slot* Reader::take() {
  while (first_ == end_ || (slot_of(first_).open && end_ - first_ < most_waiting_ &&
                            waiting_words_ < max_waiting_words)) {
    if (!read_record()) break;
  }
  if (first_ == end_) return nullptr;
  Slot& slot = slot_of(first_++);
  waiting_words_ -= slot.event.list.size() + slot.event.results.size();
  slot.open = slot.open && !due_.empty();
  if (slot.open) overdue_.emplace(slot.event.number, slot).first->second.event.list = {};
  return &slot;
}

Event* Reader::next() {
  Slot* slot = take();
  if (slot == nullptr) return nullptr;
  Event& event = slot->event;
  if (!slot->open) return &event;
  if (!found_ahead_) {
    Reader look_ahead(input_);
    look_ahead.found_ = &found_ahead_.emplace();
    while (look_ahead.take() != nullptr) {
    }
  }
  if (auto completion = found_ahead_->extract(event.number))
    static_cast<CallCompletion&>(event) = std::move(completion.mapped());
  return &event;
}

}  // namespace shmemlab::trace
