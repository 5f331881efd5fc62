// The flags that each PE has lately seen. They give no order. A report names the one that was most
// likely meant to order a race, since that is the line to edit.
#pragma once

#include <array>

#include "sim/check/access_table.hpp"
#include "sim/check/id_map.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::check {

class Sightings {
 public:
  explicit Sightings(AccessTable& accesses) : accesses_(accesses) {}

  void add(AccessRef write, AccessRef read, std::uint64_t value) {
    const Record& record = accesses_[write];
    Table& table = by_reader_[accesses_[read].actor.slot.pe];
    table[(slot_for(address_of(record.site.code), table.size()) + record.actor.slot.pe) %
          table.size()] = {{accesses_, write}, {accesses_, read}, value};
  }

  /// A flag that the first access's PE wrote after that access, and that was read before the
  /// second.
  std::optional<Race::Flag> between(const Record& first, const Record& second,
                                    FunctionRef<bool(AccessRef)> is_before_second) {
    const auto distance = [&](const Sighting& each) {
      const Record& write = accesses_[each.write];
      return std::tuple(write.label != first.label, accesses_[each.read].label != second.label,
                        write.tick);
    };
    const Sighting* best = nullptr;
    for (const Sighting& each : by_reader_[second.actor.slot.pe]) {
      if (!AccessRef(each.write)) continue;
      const Record& write = accesses_[each.write];
      if (write.actor.slot == first.actor.slot && write.tick >= first.tick &&
          write.site != first.site && is_before_second(each.read) &&
          (best == nullptr || distance(each) < distance(*best)))
        best = &each;
    }
    if (best == nullptr) return std::nullopt;
    return Race::Flag{&accesses_[best->write], &accesses_[best->read], best->value};
  }

 private:
  struct Sighting {
    AccessTable::Owned write;
    AccessTable::Owned read;
    std::uint64_t value = 0;
  };
  using Table = std::array<Sighting, 32>;

  AccessTable& accesses_;
  IdMap<std::uint32_t, Table> by_reader_;
};

}  // namespace shmemlab::sim::check
