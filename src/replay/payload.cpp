#include "src/replay/payload.hpp"

#include <cstring>

namespace shmemlab::replay {
namespace {

using trace::Flags;

constexpr std::uint64_t unscramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 31U) ^ (bits >> 62U)) * 0x319642b2d24d8ec3U;
  bits = (bits ^ (bits >> 27U) ^ (bits >> 54U)) * 0x96de1b173f119089U;
  return bits ^ (bits >> 30U) ^ (bits >> 60U);
}
static_assert(unscramble(scramble(0x0123456789abcdefU)) == 0x0123456789abcdefU);

void store_word(const StridedRange& data, std::size_t index, std::uint64_t bits) {
  const std::size_t begin = index * trace::word_bytes;
  if (data.dense() && begin + trace::word_bytes <= data.bytes()) {
    std::memcpy(byte_at(const_cast<void*>(data.first), begin), &bits, sizeof bits);
    return;
  }
  for (std::size_t at = begin; at < at_most(begin + trace::word_bytes, data.bytes()); ++at) {
    *byte_at(const_cast<void*>(data.first), data.offset_of(at)) = static_cast<std::byte>(bits);
    bits >>= 8U;
  }
}

}  // namespace

void restore_payload(const trace::Event& event, const StridedRange& data) {
  const std::size_t words = trace::words_in(data);
  if (words <= 1) return store_word(data, 0, event.request.digest);
  if (event.has(Flags::keeps_payload) && event.list.size() >= words) {
    const trace::Words kept = trace::Words(event.list).last(words);
    for (std::size_t index = 0; index < words; ++index) store_word(data, index, kept[index]);
    return;
  }
  const std::uint64_t sum = unscramble(event.request.digest) - data.bytes();
  const std::uint64_t salt = unscramble(trace::term_of(0, 0));
  store_word(data, 0, unscramble(sum - trace::sum_of(data, 1)) - salt);
}

std::optional<BlockArrays> blocks_of(const trace::Catalog& catalog, const trace::Event& event) {
  const auto members = static_cast<std::size_t>(catalog.teams[event.team].members.size);
  if (event.kind() != trace::Kind::alltoallv || event.list.size() < 4 * members)
    return std::nullopt;
  const auto array = [&](std::size_t index) { return event.list.data() + (index * members); };
  return BlockArrays{{array(0), array(1)}, {array(2), array(3)}};
}

bool meets(const trace::Event& condition, std::size_t index, std::uint64_t bits) {
  const trace::Request& request = condition.request;
  if (request.quantifier == trace::Quantifier::fetch) return true;
  const std::vector<std::uint64_t>& list = condition.list;
  if (request.has(Flags::excludes) && !list.empty() &&
      list[list.size() - request.blocks + index] != 0)
    return false;
  const bool has_own = request.has(Flags::value_each) && !list.empty();
  const Condition test{.type = request.type,
                       .comparison = static_cast<Comparison>(request.op),
                       .values = has_own ? &list[index] : &request.operand};
  return test.met_by(0, bits);
}

}  // namespace shmemlab::replay
