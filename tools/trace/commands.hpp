// The options of the `shmemlab trace` commands, and those commands that need no folder of their
// own. Each returns its exit status, or throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace shmemlab::trace::inspect {

/// The options that pick calls, as typed. A call must pass all that are given.
struct FilterOptions {
  std::vector<std::string> pes;
  std::vector<std::string> peers;
  std::vector<std::string> kinds;
  std::vector<std::string> calls;
  std::vector<std::string> places;
  std::vector<std::string> objects;
  std::vector<std::string> teams;
  std::optional<std::string> from;
  std::optional<std::string> to;
  bool unfinished = false;

  friend bool operator==(const FilterOptions&, const FilterOptions&) = default;
};

/// A command line, as typed. No command has all of these options.
struct Options {
  std::string file;
  std::string other_file;
  bool salvage = false;
  FilterOptions filter;
  bool json = false;
  std::optional<std::string> output;
  std::string format;
  std::optional<std::string> clock;
  std::optional<std::string> top;
  std::vector<std::string> ignored;
};

int dump(const Options& options);
int stats(const Options& options);
int diff(const Options& options);
int report(const Options& options);

}  // namespace shmemlab::trace::inspect
