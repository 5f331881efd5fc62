// The copies of `shmemlab explore` that mpirun or srun has started, which share one search.
#pragma once

#include <cstring>
#include <filesystem>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

/// All ranks must make the same calls in the same order. A process on its own is rank 0 of 1.
class Ranks {
 public:
  /// Thrown by a call that another rank will not make, because it has ended.
  struct Ended {};

  /// Joins the ranks that have the same command line and settings, through the `relay` program.
  /// Call it before a run's options go into the environment.
  explicit Ranks(const std::filesystem::path& relay);
  /// Waits until the other ranks know that this one has ended.
  ~Ranks() { leave(); }
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The cores that this process may use, divided among the ranks that may use the same.
  [[nodiscard]] std::size_t own_cores() const { return own_cores_; }

  /// Returns every rank's message, in the order of the ranks.
  [[nodiscard]] Words gather(const std::string& message) const;
  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] std::vector<Value> gather_values(const Value& value) const {
    std::vector<Value> values;
    for (const std::string& bytes : gather({reinterpret_cast<const char*>(&value), sizeof value}))
      std::memcpy(&values.emplace_back(), bytes.data(), std::min(bytes.size(), sizeof value));
    return values;
  }
  /// Ends the other ranks' part. This process is then on its own.
  void leave();

 private:
  /// Returns whether the relay has found that many ranks.
  bool start_relay(const std::filesystem::path& relay, int expected);

  Descriptor socket_;
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  std::size_t own_cores_ = 1;
};

}  // namespace shmemlab::tools
