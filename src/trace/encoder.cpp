#include "src/trace/encoder.hpp"

#include <atomic>
#include <cstring>

namespace shmemlab::trace {
namespace {

constexpr std::size_t max_number_bytes = 10;
/// With a word to spare, which seal() may read.
constexpr std::size_t max_record_bytes = (actor_words + request_words + 5) * max_number_bytes;

std::byte* put_number(std::byte* at, std::uint64_t number) {
  for (; number >= 0x80U; number >>= 7U) *at++ = static_cast<std::byte>(number | 0x80U);
  *at = static_cast<std::byte>(number);
  return at + 1;
}

/// Small differences of either sign give small numbers.
std::uint64_t zigzag(std::uint64_t difference) {
  return (difference << 1U) ^ (0 - (difference >> 63U));
}

template <std::size_t size>
std::uint32_t changed_bits(const std::array<std::uint64_t, size>& before,
                           const std::array<std::uint64_t, size>& now) {
  std::uint32_t bits = 0;
#pragma GCC unroll 16
  for (std::size_t index = 0; index < size; ++index)
    bits |= static_cast<std::uint32_t>(before[index] != now[index]) << index;
  return bits;
}

template <std::size_t size>
std::byte* put_changes(std::byte* at, std::uint32_t bits, std::array<std::uint64_t, size>& before,
                       const std::array<std::uint64_t, size>& now) {
  for (; bits != 0; bits &= bits - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(bits));
    at = put_number(at, zigzag(now[index] - before[index]));
    before[index] = now[index];
  }
  return at;
}

JournalHeader& header_of(std::span<std::byte> journal) {
  return *reinterpret_cast<JournalHeader*>(journal.data());
}

}  // namespace

Encoder::Encoder(Output& output, std::uint32_t stream)
    : output_(output),
      stream_(stream),
      journal_(output.open_stream(stream)),
      records_(journal_.data() + sizeof(JournalHeader)),
      next_(records_) {}

std::byte* Encoder::reserve() {
  if (next_ + max_record_bytes > journal_.data() + journal_.size()) [[unlikely]]
    flush();
  return next_;
}

std::byte* Encoder::start_record(Tag tag, std::int64_t time) {
  std::byte* at = reserve();
  *at = static_cast<std::byte>(tag);
  const std::int64_t passed = time > time_ ? time - time_ : 0;
  time_ += passed;
  return put_number(at + 1, static_cast<std::uint64_t>(passed));
}

void Encoder::add_list(Words list) {
  next_ = put_number(reserve(), list.size());
  for (const std::uint64_t word : list) next_ = put_number(reserve(), word);
}

void Encoder::add_text(std::string_view text) {
  text = text.substr(0, max_site_text);
  next_ = put_number(reserve(), text.size());
  for (const char letter : text) {
    *reserve() = static_cast<std::byte>(letter);
    ++next_;
  }
}

std::uint32_t Encoder::add_site(const Site& site) {
  next_ = start_record(Tag::site, 0);
  for (const std::string* text : {&site.call, &site.place, &site.function}) add_text(*text);
  last_requests_.emplace_back();
  return static_cast<std::uint32_t>(last_requests_.size() - 1);
}

std::uint64_t Encoder::begin(std::int64_t time, const Actor& actor, std::uint32_t site,
                             const Request& request, const Words& list) {
  const auto who = words_of(actor);
  const auto what = std::bit_cast<std::array<std::uint64_t, request_words>>(request);
  const std::uint32_t actor_bits = changed_bits(last_actor_, who);
  const std::uint32_t request_bits = changed_bits(last_requests_[site], what);
  const std::uint32_t list_bit = list.empty() ? 0 : 1U << (actor_words + request_words);
  std::byte* at = put_number(start_record(Tag::begin, time), site);
  at = put_number(at, actor_bits | (request_bits << actor_words) | list_bit);
  at = put_changes(at, actor_bits, last_actor_, who);
  next_ = put_changes(at, request_bits, last_requests_[site], what);
  if (!list.empty()) add_list(list);
  seal();
  return calls_++;
}

void Encoder::conclude(Tag tag, std::int64_t time, std::uint64_t call, const Outcome& outcome,
                       Words list, bool in_flight) {
  const auto bit_if = [](bool wanted, unsigned bit) { return wanted ? bit : 0U; };
  std::byte* at = put_number(start_record(tag, time), calls_ - 1 - call);
  *at++ = static_cast<std::byte>(bit_if(outcome.digest != 0, OutcomeBits::digest) |
                                 bit_if(outcome.result != 0, OutcomeBits::result) |
                                 bit_if(!list.empty(), OutcomeBits::list) |
                                 bit_if(outcome.from_trace, OutcomeBits::from_trace) |
                                 bit_if(in_flight, OutcomeBits::in_flight));
  if (outcome.digest != 0) at = put_number(at, outcome.digest);
  if (outcome.result != 0) at = put_number(at, outcome.result);
  next_ = at;
  if (!list.empty()) add_list(list);
  seal();
}

void Encoder::end(std::int64_t time, std::uint64_t call, const Outcome& outcome, Words list,
                  bool in_flight) {
  conclude(Tag::end, time, call, outcome, list, in_flight);
}

void Encoder::deliver(std::int64_t time, std::uint64_t call, const Outcome& outcome) {
  conclude(Tag::delivery, time, call, outcome, {}, false);
}

void Encoder::seal() {
  const auto length = static_cast<std::size_t>(next_ - records_);
  const auto word = [&](std::size_t index) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, records_ + (index * word_bytes), word_bytes);
    return bits;
  };
  // Most records fill one word or none, at random, so the first is added without a branch.
  const std::size_t whole_words = length / word_bytes;
  const std::uint64_t fills_one = summed_words_ < whole_words ? 1 : 0;
  sum_ += term_of(word(summed_words_), summed_words_) & (0 - fills_one);
  for (summed_words_ += fills_one; summed_words_ < whole_words; ++summed_words_)
    sum_ += term_of(word(summed_words_), summed_words_);
  const std::uint64_t rest = (std::uint64_t{1} << (8 * (length % word_bytes))) - 1;
  const std::uint64_t last_term = term_of(word(whole_words) & rest, whole_words);
  const std::uint64_t sum = sum_ + (last_term & (0 - (rest & 1U)));
  std::atomic_ref(header_of(journal_).seal)
      .store(JournalHeader::seal_of(sum, length), std::memory_order_release);
}

// Between the chunk and the new position, a reader sees that the journal is stale.
void Encoder::flush() {
  if (next_ == records_) return;
  output_.add_records(stream_, {records_, next_});
  JournalHeader& header = header_of(journal_);
  std::atomic_ref(header.seal).store(0, std::memory_order_release);
  std::atomic_ref(header.position)
      .store(header.position + static_cast<std::size_t>(next_ - records_),
             std::memory_order_release);
  next_ = records_;
  summed_words_ = 0;
  sum_ = 0;
}

void Encoder::close() {
  flush();
  closed_at_ = header_of(journal_).position;
  output_.close_stream(journal_);
}

void Encoder::reopen() {
  journal_ = output_.reopen_stream(stream_);
  header_of(journal_).position = closed_at_;
  next_ = records_ = journal_.data() + sizeof(JournalHeader);
}

}  // namespace shmemlab::trace
