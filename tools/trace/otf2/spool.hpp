// Sorts calls by their locations through a file. OTF2 keeps megabytes and a descriptor for each
// location that is being written, so they are written one after another.
#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

#include "src/support/function_ref.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::trace::inspect {

/// What an archive holds of an event. Times are readings of the chosen clock.
struct SpooledCall {
  static constexpr std::uint64_t unknown = UINT64_MAX;

  std::uint64_t number = 0;
  std::uint64_t begun = 0;
  std::uint64_t ended = unknown;
  std::uint64_t delivered = unknown;
  std::uint64_t sent = 0;  ///< `sent` and `received` are bytes.
  std::uint64_t received = 0;
  std::uint64_t lock = 0;
  std::uint32_t site = 0;
  std::uint32_t window = 0;  ///< Its team's window, if it is a collective.
  std::int32_t peer = no_pe;
  Kind kind{};
  std::uint8_t op = 0;
  bool nbi = false;
  bool succeeded = false;  ///< Whether it took its lock.
};

class Spool {
 public:
  explicit Spool(const std::filesystem::path& file);

  void add(std::size_t location, const SpooledCall& call);
  /// In the order in which they were added.
  void for_each(std::size_t location, FunctionRef<void(const SpooledCall&)> action);

 private:
  struct Extent {
    std::streamoff offset;
    std::size_t calls;
  };
  struct Queue {
    std::vector<Extent> stored;
    std::vector<SpooledCall> recent;
  };

  void store();

  std::filesystem::path path_;
  std::fstream file_;
  std::vector<Queue> queues_;
  std::size_t recent_calls_ = 0;
};

}  // namespace shmemlab::trace::inspect
