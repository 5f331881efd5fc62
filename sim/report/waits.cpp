#include "sim/report/waits.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "sim/report/places.hpp"
#include "sim/transport/world.hpp"

namespace shmemlab::sim {
namespace {

std::string show(Process& process, Scalar type, const void* array, std::size_t index) {
  return visit_scalar(type, [&]<class T>(T value) -> std::string {
    std::memcpy(&value, (memory_of(process, array) + (index * sizeof value)).resident(),
                sizeof value);
    if constexpr (is_ordered<T>) return fmt::format("{}", +value);
    return {};
  });
}

std::string show_test(Process& process, const Condition& condition, std::size_t index) {
  constexpr std::array operators{"==", "!=", ">", ">=", "<", "<="};
  return fmt::format(
      "{} {}", operators.at(static_cast<std::size_t>(condition.comparison)),
      show(process, condition.type, condition.values, condition.value_each ? index : 0));
}

std::size_t first_unmet(const Condition& condition) {
  std::size_t index = 0;
  while (index + 1 < condition.count && (!condition.includes(index) || condition.met_at(index)))
    ++index;
  return index;
}

}  // namespace

std::string describe_values(Process& process, const Condition& condition) {
  if (condition.count == 0) return "an empty set";
  const std::string place = describe_address(process, condition.variables);
  if (condition.count > 1) return fmt::format("{} elements of {}", condition.count, place);
  return fmt::format("{}, which stays {}", place,
                     show(process, condition.type, condition.variables, 0));
}

std::string describe_wait(Process& process, const Awaited& awaited) {
  const Condition& condition = awaited.condition;
  const int peer = process.world->member(awaited.peer).rank;
  if (awaited.purpose == Awaited::Purpose::peer)
    return fmt::format("waiting for PE {} to get this far", peer);
  if (awaited.purpose == Awaited::Purpose::lock) {
    // The queue's state is in the lock's upper half.
    const void* lock = byte_at(condition.variables, 0) - sizeof(std::uint32_t);
    return fmt::format("waiting behind PE {} for the lock in {}", peer,
                       describe_address(process, lock));
  }
  const std::size_t index = first_unmet(condition);
  const std::string test = show_test(process, condition, index);
  const std::string now = show(process, condition.type, condition.variables, index);
  if (condition.count == 1) {
    return fmt::format("waiting for {} to be {}; it is {}",
                       describe_address(process, condition.variables), test, now);
  }
  return fmt::format("waiting for {} of {}; element {} is {}, not {}",
                     awaited.purpose == Awaited::Purpose::any ? "any" : "all",
                     describe_values(process, condition), index, now, test);
}

}  // namespace shmemlab::sim
