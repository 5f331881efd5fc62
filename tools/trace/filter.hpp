// Picks the calls that a command looks at.
#pragma once

#include <bitset>

#include "src/trace/catalog.hpp"
#include "tools/trace/commands.hpp"

namespace shmemlab::trace::inspect {

/// It caches its verdicts by the catalog's numbers, so it serves only one trace.
class Filter {
 public:
  Filter() = default;
  Filter(const FilterOptions& options, int pes);

  [[nodiscard]] bool is_set() const { return is_set_; }
  [[nodiscard]] std::uint64_t last_number() const { return last_; }
  bool passes(const Catalog& catalog, const Event& event);

 private:
  bool passes_site(const Catalog& catalog, std::uint32_t site);
  bool passes_object(const Catalog& catalog, Place place);

  FilterOptions options_;
  bool is_set_ = false;
  std::uint64_t first_ = 1;
  std::uint64_t last_ = UINT64_MAX;
  std::bitset<kind_count> kinds_;
  // Each is empty if its option was not given.
  std::vector<bool> pes_;
  std::vector<bool> peers_;
  std::vector<bool> sites_;
  std::vector<bool> objects_;
};

}  // namespace shmemlab::trace::inspect
