// Puts the detector's races into words, one report for each cause.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/check/advice.hpp"
#include "sim/launch/suppressions.hpp"
#include "sim/observe/objects.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::sim::observe {

/// A read of bytes that nothing has written.
struct UnwrittenRead {
  check::Address address = 0;
  std::size_t bytes = 0;
  std::optional<check::Site> copy;  ///< It has brought them there.
  std::optional<check::Site> load;  ///< If the value is used somewhere else.
  const void* launch = nullptr;     ///< For a kernel's argument, in place of all the rest.
};

class Reporter {
 public:
  /// Throws UsageError.
  explicit Reporter(const Objects& objects);

  /// Called while the task that made the later access is running.
  void add(const check::Race& race);
  /// Called while the task that uses the memory is running.
  void add_use_of_unwritten(const check::Site& site, const UnwrittenRead& read);
  [[nodiscard]] bool has_use_at(const check::Site& site) const { return uses_.contains(site); }
  /// Reports are held back until the run ends, so that each has all its sites and the worst are
  /// first.
  void print_held();
  /// Returns false if the file of races was lost.
  [[nodiscard]] bool conclude();

  bool withholds = false;
  std::uint64_t withheld = 0;

 private:
  struct Use {
    UnwrittenRead read;
    std::optional<Finding> finding;  ///< Until it is printed or dropped.
  };

  void drop_uses_in(const check::Race& race);
  void note_uses() const;
  bool is_no_race(const check::Race& race);
  [[nodiscard]] std::string describe_memory(const check::Race& race) const;
  [[nodiscard]] std::string describe_unwritten(const UnwrittenRead& read) const;
  [[nodiscard]] std::vector<std::string> notes_on(const check::Race& race) const;
  [[nodiscard]] bool is_suppressed(const RaceDetails& race) const;
  std::uint64_t& counter_for(const check::Race& race);
  void print_totals() const;
  [[nodiscard]] bool write_json() const;

  const Objects& objects_;
  std::vector<check::Suppression> suppressions_;
  std::string json_file_;
  std::deque<RaceDetails> races_;
  std::size_t printed_ = 0;
  std::map<check::Site, Use> uses_;
  std::uint64_t suppressed_ = 0;
  std::uint64_t unlisted_ = 0;
  /// The memory is part of the key only if a suppression may depend on it.
  std::map<std::tuple<check::Site, check::Site, std::string>, std::uint64_t*> by_sites_;
  std::map<std::pair<std::string, std::string>, std::uint64_t*> by_lines_;
  std::map<std::string, RaceDetails*> by_cause_;
  std::set<check::Address> system_addresses_;
  bool concluded_ = false;
};

}  // namespace shmemlab::sim::observe
