// The data that one-sided calls move between PEs.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace shmemlab::trace::inspect {

/// A sparse matrix of PE pairs. When it has too many, it joins neighbouring PEs in groups.
class Traffic {
 public:
  static constexpr std::size_t most_pairs = std::size_t{1} << 18U;

  struct Pair {
    std::uint32_t from = 0;  ///< `from` and `to` are groups.
    std::uint32_t to = 0;
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
  };

  void add(int from, int to, std::uint64_t bytes);

  /// The PEs in a group: a power of two.
  [[nodiscard]] std::uint32_t group() const { return 1U << shift_; }
  /// In rising order.
  [[nodiscard]] std::vector<Pair> pairs() const;

 private:
  void insert(const Pair& pair);

  std::unordered_map<std::uint64_t, Pair> pairs_;
  unsigned shift_ = 0;
};

}  // namespace shmemlab::trace::inspect
