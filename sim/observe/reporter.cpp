#include "sim/observe/reporter.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>

#include "sim/hooks/host_process.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/debugger.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/symbols.hpp"
#include "sim/system/sanitizer.hpp"
#include "src/findings/json.hpp"
#include "src/settings/output_file.hpp"
#include "src/support/loaded_object.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::observe {
namespace {

using check::Race;
using TraitKind = check::Suppression::Kind;

constexpr std::size_t max_findings = 100;

/// Whether the memory is a system library's, such as `errno`, which all emulated threads share.
bool is_in_system_library(const void* pointer) {
  return std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& object) {
    const std::span<std::byte> locals = object.thread_block();
    return object.contains(pointer) || overlap(locals.data(), locals.size(), pointer, 1);
  });
}

std::vector<SourceFrame> users_frames(const Backtrace& backtrace) {
  std::vector<SourceFrame> frames;
  for (const void* instruction : backtrace)
    std::ranges::copy_if(frames_at(instruction), std::back_inserter(frames),
                         &SourceFrame::is_users);
  const auto repeats = std::ranges::unique(frames, {}, &SourceFrame::place);
  frames.erase(repeats.begin(), repeats.end());
  return frames;
}

const void* instruction_before(const void* code) { return byte_at(code, 0) - 1; }

RaceDetails::Access describe_access(const Race::Side& side, bool is_running) {
  const check::Site site = side.access.site;
  std::vector<SourceFrame> frames = users_frames({instruction_before(site.code)});
  if (is_running) {
    // A stream's or a group's call may have been made on another stack.
    std::vector<SourceFrame> whole = users_frames(capture_backtrace());
    const auto start = frames.empty()
                           ? whole.begin()
                           : std::ranges::find(whole, frames[0].place, &SourceFrame::place);
    if (start != whole.end()) frames.assign(start, whole.end());
  }
  if (frames.empty()) frames = frames_at(instruction_before(site.code));
  RaceDetails::Access access{static_cast<int>(side.identity.slot.pe), name_of(side),
                             action_of(side.access), site.call, side.access.kind.writes};
  for (const SourceFrame& frame : frames) access.frames.push_back({frame.function, frame.place});
  return access;
}

/// Empty if the memory is not a variable.
std::string_view variable_in(std::string_view memory) {
  const std::size_t open = memory.find('`');
  if (open == std::string_view::npos) return {};
  return memory.substr(open + 1, memory.rfind('`') - open - 1);
}

}  // namespace

Reporter::Reporter() {
  if (const auto file = settings::suppressions.text())
    suppressions_ = check::read_suppressions(std::string(*file));
  if (const auto file = settings::json.text()) {
    // A PE may change its folder.
    std::error_code ignored;
    json_file_ = std::filesystem::absolute(*file, ignored);
  }
}

// Leaves out races that only the emulator has: the PEs of a real job share no private memory, and
// its threads no `errno`.
bool Reporter::is_no_race(const Race& race) {
  const Place place = place_of(race.address);
  if (place.owner != no_pe) return false;
  // A replay makes up its private buffers.
  if (running_task != nullptr && running_task->replay_thread != nullptr) return true;
  if (race.earlier.identity.slot.pe != race.later.identity.slot.pe) return true;
  // AddressSanitizer moves local variables to memory that it reuses without telling.
  if (is_on_fake_stack(place.pointer) && race.earlier.access.timing == check::Timing::at_once)
    return race.predates_actor || race.later.identity.lane.in_kernel();
  if (scheduler().is_stack(place.pointer) || backend::is_device_memory(place.pointer)) return false;
  if (system_addresses_.contains(race.address)) return true;
  return is_in_system_library(place.pointer) && system_addresses_.insert(race.address).second;
}

std::string Reporter::describe_memory(const Race& race) const {
  const Place place = place_of(race.address);
  const int owner = place.owner != no_pe ? place.owner : this_process().rank;
  std::string words = describe_address(this_job().process(owner), place.pointer);
  const auto above = blocks_.upper_bound(address_of(place.pointer));
  const auto block = above != blocks_.begin() ? std::prev(above) : blocks_.end();
  if (scheduler().is_stack(place.pointer) || is_on_fake_stack(place.pointer)) {
    words = "a local variable";
  } else if (block != blocks_.end() && race.address - block->first < block->second.bytes) {
    words = fmt::format("byte {} of the {} bytes allocated at {}", race.address - block->first,
                        block->second.bytes, backend::describe_site({nullptr, block->second.code}));
  }
  return fmt::format("{} on PE {}", words, owner);
}

bool Reporter::is_suppressed(const RaceDetails& race) const {
  std::vector<check::Trait> traits;
  if (const std::string_view name = variable_in(race.memory); !name.empty())
    traits.push_back({TraitKind::variable, name});
  for (const RaceDetails::Access& access : race.accesses) {
    if (access.call != nullptr) traits.push_back({TraitKind::call, access.call});
    traits.push_back({TraitKind::file, access.frames[0].place});
    traits.push_back({TraitKind::function, access.frames[0].function});
  }
  return std::ranges::any_of(suppressions_, [&](const check::Suppression& suppression) {
    return std::ranges::any_of(traits,
                               [&](check::Trait each) { return matches(suppression, each); });
  });
}

std::uint64_t& Reporter::counter_for(const Race& race) {
  const check::Advice advice = advise(race);
  RaceDetails details{
      .kind = advice.kind,
      .memory = describe_memory(race),
      .accesses = {describe_access(race.earlier, false), describe_access(race.later, true)},
      .missing = advice.missing,
      .fix = advice.fix};
  if (is_suppressed(details)) return suppressed_;
  const std::pair<std::string, std::string> lines =
      std::minmax(details.accesses[0].frames[0].place, details.accesses[1].frames[0].place);
  if (const auto known = by_lines_.find(lines); known != by_lines_.end()) return *known->second;
  if (findings_.size() == max_findings) return unlisted_;
  const OutsideEmulation outside;
  Finding& finding =
      findings_.emplace_back(finding_of(std::move(details), this_job().repeat_command));
  this_job().found_race = true;
  report(finding);
  stop_in_debugger();
  return *(by_lines_[lines] = &finding.race->count);
}

void Reporter::add(const Race& race) {
  const int saved = errno;
  if (withholds) {
    withheld += is_no_race(race) ? 0 : 1;
  } else if (!is_no_race(race)) {
    const auto asks_for_variable = [](const check::Suppression& suppression) {
      return suppression.kind == TraitKind::variable || suppression.kind == TraitKind::any;
    };
    std::string variable;
    if (std::ranges::any_of(suppressions_, asks_for_variable))
      variable = variable_in(describe_memory(race));
    const auto [first, second] = std::minmax(race.earlier.access.site, race.later.access.site);
    std::uint64_t*& counter = by_sites_[{first, second, std::move(variable)}];
    if (counter == nullptr) counter = &counter_for(race);
    ++*counter;
  }
  errno = saved;
}

bool Reporter::write_json() const try {
  if (!json_file_.empty())
    write_output(json_file_, races_json(findings_, suppressed_, this_job().repeat_command));
  return true;
} catch (const UsageError& error) {
  report({Finding::Kind::error, fmt::format("{}\n", error.what())});
  return false;
}

bool Reporter::conclude() {
  if (std::exchange(concluded_, true)) return true;
  const OutsideEmulation outside;
  print_totals();
  return write_json();
}

void Reporter::print_totals() const {
  if (findings_.empty()) return;
  std::uint64_t total = 0;
  for (const auto& [lines, count] : by_lines_) total += *count;
  std::string text = fmt::format("found {}", count_of(findings_.size(), "race"));
  if (total > findings_.size()) text += fmt::format(", seen {} times in all", total);
  if (unlisted_ != 0)
    text += fmt::format("; {} more are past the limit of {} reports", unlisted_, max_findings);
  if (suppressed_ != 0) text += fmt::format("; {} suppressed", suppressed_);
  publish(events::RunFailed{});
  report({Finding::Kind::failure, text + "\n",
          this_job().started_by_explore ? "" : this_job().repeat_command});
}

void Reporter::note_block(const void* block, std::size_t bytes, const void* code) {
  blocks_[address_of(block)] = {bytes, code};
}

// Erasing frees memory, and so comes back here.
void Reporter::forget_block(const void* block) {
  if (std::exchange(changing_blocks_, true)) return;
  blocks_.erase(address_of(block));
  changing_blocks_ = false;
}

}  // namespace shmemlab::sim::observe
