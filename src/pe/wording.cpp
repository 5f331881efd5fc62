#include "src/pe/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

std::string show_bits(Scalar type, std::uint64_t bits) {
  return visit_scalar(type, [&]<class T>(T value) -> std::string {
    if constexpr (is_ordered<T> && sizeof(T) <= sizeof bits) {
      std::memcpy(&value, &bits, sizeof value);
      return fmt::format("{}", +value);
    }
    return {};
  });
}

std::uint64_t element_bits(const MemoryView& memory, const Condition& condition,
                           std::size_t index) {
  return memory.load(condition.element(index), size_of(condition.type));
}

std::uint64_t wanted_bits(const MemoryView& memory, const Condition& condition, std::size_t index) {
  const std::size_t bytes = size_of(condition.type);
  return memory.load(byte_at(condition.values, condition.value_each ? index * bytes : 0), bytes);
}

std::size_t first_unmet(const MemoryView& memory, const Condition& condition) {
  std::size_t index = 0;
  for (; index + 1 < condition.count; ++index) {
    const std::uint64_t wanted = wanted_bits(memory, condition, index);
    const Condition one{
        .type = condition.type, .comparison = condition.comparison, .values = &wanted};
    if (condition.includes(index) && !one.met_by(0, element_bits(memory, condition, index))) break;
  }
  return index;
}

}  // namespace

std::string list_pes(std::vector<int> ranks) {
  constexpr std::size_t most_parts = 12;
  constexpr std::size_t shortest_range = 4;
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  if (ranks.size() <= 1) return ranks.empty() ? "no PE" : fmt::format("PE {}", ranks.front());
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < ranks.size();) {
    if (parts.size() == most_parts) {
      parts.push_back(fmt::format("{} more", ranks.size() - first));
      break;
    }
    std::size_t end = first + 1;
    while (end < ranks.size() && ranks[end] == ranks[end - 1] + 1) ++end;
    const bool range = end - first >= shortest_range;
    parts.push_back(range ? fmt::format("{}-{}", ranks[first], ranks[end - 1])
                          : std::to_string(ranks[first]));
    first = range ? end : first + 1;
  }
  if (parts.size() == 1) return "PEs " + parts.front();
  return fmt::format("PEs {} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "),
                     parts.back());
}

std::string call_at(const Call& call) {
  return fmt::format("{} at {}", call.name, backend::describe_site(call));
}

std::string describe_event(const Pe& pe, const Call& call, const Event& event) {
  if (event.target.at.segment == Segment::none) return call_at(call);
  return fmt::format("{}: {} bytes, {} on PE {}", call_at(call), event.bytes,
                     describe(pe, event.target.at), static_cast<int>(event.target.pe));
}

std::string indented(std::string_view text) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? "\n  " : std::string(1, letter);
  return result;
}

std::string describe_values(const MemoryView& memory, const Condition& condition) {
  if (condition.count == 0) return "an empty set";
  const std::string place = memory.describe(condition.variables);
  if (condition.count > 1) return fmt::format("{} elements of {}", condition.count, place);
  return fmt::format("{}, which stays {}", place,
                     show_bits(condition.type, element_bits(memory, condition, 0)));
}

std::string describe_wait(const MemoryView& memory, const Awaited& awaited, int peer) {
  const Condition& condition = awaited.condition;
  if (awaited.purpose == Awaited::Purpose::peer)
    return fmt::format("waiting for PE {} to get this far", peer);
  if (awaited.purpose == Awaited::Purpose::lock) {
    // The queue's state is in the lock's upper half.
    const void* lock = byte_at(condition.variables, 0) - sizeof(std::uint32_t);
    return fmt::format("waiting behind PE {} for the lock in {}", peer, memory.describe(lock));
  }
  constexpr std::array operators{"==", "!=", ">", ">=", "<", "<="};
  const std::size_t index = first_unmet(memory, condition);
  const std::string test =
      fmt::format("{} {}", operators.at(static_cast<std::size_t>(condition.comparison)),
                  show_bits(condition.type, wanted_bits(memory, condition, index)));
  const std::string now = show_bits(condition.type, element_bits(memory, condition, index));
  if (condition.count == 1) {
    return fmt::format("waiting for {} to be {}; it is {}", memory.describe(condition.variables),
                       test, now);
  }
  return fmt::format("waiting for {} of {}; element {} is {}, not {}",
                     awaited.purpose == Awaited::Purpose::any ? "any" : "all",
                     describe_values(memory, condition), index, now, test);
}

}  // namespace shmemlab
