// The record of what a run reports to its user. Every output format is rendered from it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab {

/// A kernel's thread, by its flat numbers in the grid and in the block.
struct KernelThread {
  std::uint64_t block = 0;
  std::uint64_t thread = 0;
};

/// The two accesses of a race, and what would order them.
struct RaceDetails {
  struct Frame {
    std::string function;
    std::string place;  ///< "file:line", or else "module+offset".
  };
  struct Access {
    int pe = 0;
    std::string actor;
    std::string action;
    const char* call = nullptr;  ///< Null for a load or a store.
    bool writes = false;
    std::vector<Frame> frames;  ///< Innermost first, and never empty.
    /// The first of the frames that is not a helper's, which only makes the access for its caller.
    std::size_t own_frame = 0;
    std::optional<KernelThread> in_kernel;
    std::uint64_t trace_step = 0;   ///< The steps that the run's trace had before it, if any.
    std::size_t script_frames = 0;  ///< How many of the frames, at their end, are an interpreter's.

    [[nodiscard]] const Frame& frame() const { return frames[own_frame]; }
    /// That frame's place. A library call also has its script's, since a binding makes all its
    /// calls from one line.
    [[nodiscard]] std::string place() const;
  };

  std::string_view kind;  ///< A fixed name, for programs that read reports.
  std::string memory;
  std::array<Access, 2> accesses;
  std::string_view missing;
  std::string_view fix;
  std::uint64_t count = 0;         ///< How often the run has seen it, at any of its sites.
  std::vector<std::string> notes;  ///< Sentences on the flag, the allocation or the collective.
  /// It breaks the rules, but in a way that common hardware often forgives.
  bool relies_on_practice = false;
  std::vector<std::array<Access, 2>> other_sites;  ///< Of races that the same edit removes.
};

struct Finding {
  enum class Kind : std::uint8_t {
    race,
    deadlock,
    time_out,
    misuse,
    warning,
    error,         ///< Of usage, or a limit that the run has met.
    failure,       ///< Any other report: a crash, a PE's exit status, or a run's summary.
    failed_check,  ///< In a body of <shmemlab/test.hpp>.
    body_started,  ///< A PE has come to such a body.
  };

  /// One of a race's two accesses, with what it takes to find it in the run's trace.
  struct Access {
    std::string description;  ///< Such as "PE 1: store at ring.c:12".
    int pe = 0;
    std::optional<KernelThread> in_kernel;
    std::uint64_t trace_step = 0;
    std::string call;  ///< Empty for a load or a store.
    std::string place;
  };

  Kind kind = Kind::failure;
  /// A headline, and then any indented lines. Each line ends in a newline.
  std::string message;
  std::string repeat_command;    ///< Empty if the report gives none.
  std::vector<Access> accesses;  ///< Only of a race, and not kept by an inbox.

  /// Whether it is a race, a deadlock, a time-out or a misuse, which give the run the status 66.
  [[nodiscard]] bool is_defect() const { return kind <= Kind::misuse; }
  [[nodiscard]] std::string_view headline() const {
    return std::string_view(message).substr(0, message.find('\n'));
  }
};

/// Such as "binding.cpp:12 from app.py:7".
std::string with_script(const std::string& place, const std::string& script_place);

Finding finding_of(const RaceDetails& race, std::string repeat_command);

/// The kind's name in traces and inboxes, which never changes.
const char* name_of(Finding::Kind kind);
std::optional<Finding::Kind> find_finding_kind(std::string_view name);
/// The word that follows "shmemlab: " in the text. It is empty for a failure.
std::string_view label_of(Finding::Kind kind);
/// The kind as the views of a trace show it: a defect's name, "warning", or else "failure".
std::string_view category_of(const Finding& finding);

// The text that the user sees.

inline constexpr std::string_view report_prefix = "shmemlab: ";
inline constexpr std::string_view repeat_heading = "  To repeat the run:\n";

/// The label and the headline, such as "deadlock: no PE can go on".
std::string title_of(const Finding& finding);
/// The lines after the headline.
std::string body_of(const Finding& finding);
std::string text_of(const Finding& finding);

}  // namespace shmemlab
