#include "src/trace/decoder.hpp"

#include <utility>

#include "src/trace/validity.hpp"

namespace shmemlab::trace {
namespace {

constexpr std::size_t max_sites = mib;
constexpr const char* unfinished_record = "its last record is unfinished";

}  // namespace

bool Decoder::refill() {
  while (next_ == part_.size()) {
    earlier_bytes_ += std::exchange(next_, 0);
    if (input_.read_part(stream_, parts_read_, part_)) {
      ++parts_read_;
    } else {
      part_ = {};
      return false;
    }
  }
  return true;
}

[[gnu::always_inline]] inline std::uint8_t Decoder::byte() {
  if (next_ == part_.size() && !refill()) [[unlikely]]
    throw Stop{unfinished_record};
  return static_cast<std::uint8_t>(part_[next_++]);
}

[[gnu::always_inline]] inline std::uint64_t Decoder::number() {
  const std::uint8_t first = byte();
  return first < 0x80U ? first : (first & 0x7fU) | long_number();
}

// The bits after the first seven.
std::uint64_t Decoder::long_number() {
  std::uint64_t value = 0;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    const std::uint8_t next = byte();
    value |= std::uint64_t{next & 0x7fU} << shift;
    if (next < 0x80U) return value;
  }
  throw Stop{"a number is too long"};
}

std::string Decoder::text() {
  const std::uint64_t length = number();
  if (length > max_site_text) throw Stop{"a name is too long"};
  std::string letters(length, ' ');
  for (char& letter : letters) letter = static_cast<char>(byte());
  return letters;
}

void Decoder::read_list() {
  const std::uint64_t length = number();
  if (length > max_list_words) throw Stop{"a list is too long"};
  for (std::uint64_t index = 0; index < length; ++index) record.list.push_back(number());
}

void Decoder::read_begin() {
  const std::uint64_t site = number();
  if (site >= last_requests_.size()) throw Stop{"a call has no known site"};
  const std::uint64_t changes = number();
  constexpr std::uint64_t list_bit = 1U << (actor_words + request_words);
  if (changes >= 2 * list_bit) throw Stop{"a call has unknown fields"};
  auto& request = last_requests_[site];
  for (std::uint64_t bits = changes % list_bit; bits != 0; bits &= bits - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(bits));
    const std::uint64_t zigzag = number();
    (index < actor_words ? last_actor_[index] : request[index - actor_words]) +=
        (zigzag >> 1U) ^ (0 - (zigzag & 1U));
  }
  if (changes >= list_bit) read_list();
  const int pes = input_.description().pes;
  const auto [pe, thread, block] = last_actor_;
  const std::uint64_t role = thread >> 32U;
  if (pe >= static_cast<std::uint64_t>(pes) || role > static_cast<unsigned>(Actor::Role::kernel))
    throw Stop{"a call has no such caller"};
  record.actor = {static_cast<int>(pe), static_cast<Actor::Role>(role),
                  static_cast<std::uint32_t>(thread), block};
  record.site = static_cast<std::uint32_t>(site);
  record.request = std::bit_cast<Request>(request);
  if (!is_valid(record.request, record.list, pes)) throw Stop{"a call has impossible arguments"};
  record.call = calls_++;
}

void Decoder::read_outcome() {
  const std::uint64_t distance = number();
  if (distance >= calls_) throw Stop{"a call ends that never began"};
  record.call = calls_ - 1 - distance;
  const std::uint8_t bits = byte();
  record.outcome.digest = (bits & OutcomeBits::digest) != 0 ? number() : 0;
  record.outcome.result = (bits & OutcomeBits::result) != 0 ? number() : 0;
  record.outcome.from_trace = (bits & OutcomeBits::from_trace) != 0;
  record.in_flight = (bits & OutcomeBits::in_flight) != 0;
  if ((bits & OutcomeBits::list) != 0) read_list();
}

bool Decoder::advance() try {
  ended_ = ended_ || !refill();
  if (ended_) return false;
  record.tag = static_cast<Tag>(byte());
  const std::uint64_t passed = number();
  if (passed > static_cast<std::uint64_t>((INT64_MAX / 2) - record.time))
    throw Stop{"a time is too late"};
  record.time += static_cast<std::int64_t>(passed);
  record.list.clear();
  if (record.tag == Tag::begin) {
    read_begin();
  } else if (record.tag == Tag::end || record.tag == Tag::delivery) {
    read_outcome();
  } else if (record.tag == Tag::site && last_requests_.size() < max_sites) {
    record.new_site = {text(), text(), text()};
    last_requests_.emplace_back();
  } else {
    throw Stop{"a record is of no known kind"};
  }
  return true;
} catch (const Stop& stop) {
  ended_ = true;
  // A long record may span chunks, and the rest of it have been lost with its process.
  if (stop.what != unfinished_record || input_.whole()) reject(stop.what);
  return false;
}

void Decoder::reject(std::string_view what) {
  ended_ = true;
  input_.reject_part(stream_, parts_read_ - 1, what);
}

}  // namespace shmemlab::trace
