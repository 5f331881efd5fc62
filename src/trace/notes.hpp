// What a trace says beside its calls. Each note is a chunk of its own, so all are known as soon as
// the file is open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/findings/finding.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::trace {

struct Description {
  std::string release;  ///< The release of shmemlab that wrote the trace.
  std::string backend;  ///< "sim", "mpi" or "hip".
  int pes = 0;
  std::uint64_t program_hash = 0;  ///< Of the executable file.
  std::vector<std::string> command;
  std::vector<std::string> settings;  ///< NAME=VALUE.

  [[nodiscard]] bool emulated() const { return backend == "sim"; }
  /// Whether its times are real, or those of a described machine.
  [[nodiscard]] bool timed() const;
  [[nodiscard]] std::optional<std::string> setting(std::string_view name) const;
};

/// A global or static variable.
struct Variable {
  std::string name;
  Spot start{};
  std::uint64_t bytes = 0;
};

struct Notes {
  Description description;
  std::vector<Variable> variables;
  std::vector<Finding> findings;
  /// The first status that was not zero, if any process ended in a way that it could record.
  std::optional<int> status;
  std::uint64_t lost_calls = 0;
  bool uses_mpi = false;  ///< The program of a real backend may synchronise by MPI.

  /// Returns false if it makes no sense. A kind of note from a later release is passed over.
  bool add(std::string_view note);
};

std::string note_of(const Description& description);
std::string note_of(const Variable& variable);
std::string note_of(const Finding& finding);
std::string note_of_status(int status);
std::string note_of_loss(std::uint64_t calls);
std::string note_of_mpi_use();

/// The hash of a file's bytes, or zero if it cannot be read.
std::uint64_t hash_of_file(const char* path);

}  // namespace shmemlab::trace
