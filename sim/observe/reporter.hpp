// Puts the detector's races into words, once for each pair of source lines.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/check/advice.hpp"
#include "sim/launch/suppressions.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::sim::observe {

class Reporter {
 public:
  /// Throws UsageError.
  Reporter();

  /// Called while the task that made the later access is running.
  void add(const check::Race& race);
  /// Returns false if the file of races was lost.
  [[nodiscard]] bool conclude();

  bool withholds = false;
  std::uint64_t withheld = 0;

  // The blocks from malloc and its like, so that a report can name one.
  void note_block(const void* block, std::size_t bytes, const void* code);
  void forget_block(const void* block);

 private:
  struct Block {
    std::size_t bytes = 0;
    const void* code = nullptr;
  };

  bool is_no_race(const check::Race& race);
  [[nodiscard]] std::string describe_memory(const check::Race& race) const;
  [[nodiscard]] bool is_suppressed(const RaceDetails& race) const;
  std::uint64_t& counter_for(const check::Race& race);
  void print_totals() const;
  [[nodiscard]] bool write_json() const;

  std::vector<check::Suppression> suppressions_;
  std::string json_file_;
  std::deque<Finding> findings_;
  std::uint64_t suppressed_ = 0;
  std::uint64_t unlisted_ = 0;
  /// The memory is part of the key only if a suppression may depend on it.
  std::map<std::tuple<check::Site, check::Site, std::string>, std::uint64_t*> by_sites_;
  std::map<std::pair<std::string, std::string>, std::uint64_t*> by_lines_;
  std::set<check::Address> system_addresses_;
  std::map<std::uintptr_t, Block> blocks_;
  bool changing_blocks_ = false;
  bool concluded_ = false;
};

}  // namespace shmemlab::sim::observe
