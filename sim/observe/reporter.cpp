#include "sim/observe/reporter.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <ranges>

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

/// The user's frames of an access that the running task has made.
std::vector<SourceFrame> frames_with_callers(const void* instruction) {
  Backtrace whole = capture_backtrace();
  std::erase_if(whole, [](const void* each) { return frames_at(each).back().is_script; });
  // The access may have been made a little earlier in its function, or on another stack.
  const std::string function = frames_at(instruction).back().function;
  const auto own = std::ranges::find_if(
      whole, [&](const void* each) { return frames_at(each).back().function == function; });
  Backtrace backtrace{instruction};
  if (own != whole.end()) backtrace.insert(backtrace.end(), own + 1, whole.end());
  return users_frames(own == whole.end() && users_frames(backtrace).empty() ? whole : backtrace);
}

RaceDetails::Access describe_access(const Race::Side& side, bool is_running) {
  const check::Site site = side.access.site;
  auto [native, script] = split_instruction(instruction_before(site.code));
  if (side.access.label && side.access.label->launch_site != nullptr)
    script = split_instruction(instruction_before(side.access.label->launch_site)).script;
  std::vector<SourceFrame> frames;
  if (native != nullptr) frames = is_running ? frames_with_callers(native) : users_frames({native});
  if (frames.empty() && script == nullptr) frames = frames_at(native);
  if (script != nullptr) std::ranges::copy(frames_at(script), std::back_inserter(frames));
  RaceDetails::Access access{static_cast<int>(side.identity.slot.pe),
                             side.access.label ? name_of(side) : "", action_of(side.access),
                             site.call, side.access.kind.writes};
  for (const SourceFrame& frame : frames) access.frames.push_back({frame.function, frame.place});
  access.own_frame = std::min<std::size_t>(site.helpers, frames.size() - 1);
  access.trace_step = side.access.trace_step;
  if (const check::Lane lane = side.identity.lane; lane.in_kernel())
    access.in_kernel = {lane.group(), (lane.wave() * side.access.label->wave_size) + lane.lane()};
  access.script_frames = script != nullptr ? frames_at(script).size() : 0;
  return access;
}

/// Such as "ring.hip:12", or "atomics.hpp:3, for ring.hip:12" in a helper.
std::string describe_place(const check::AccessInfo& info) {
  const RaceDetails::Access access = describe_access({info, {}}, false);
  const std::string& own = access.frame().place;
  return access.own_frame == 0 ? own : fmt::format("{}, for {}", access.frames[0].place, own);
}

/// The races that have the same one go away with the same edit.
std::string cause_of(const Race& race, const RaceDetails& details) {
  using check::RaceCause;
  const check::AccessInfo& earlier = race.earlier.access;
  const check::AccessInfo& later = race.later.access;
  if (race.conflict == check::Conflict::poll_scope || race.conflict == check::Conflict::coarse_poll)
    return "poll " + describe_place(later.kind.writes ? earlier : later);
  if (race.conflict == check::Conflict::store_scope)
    return "flag " + describe_place(later.kind.writes ? later : earlier);
  if (race.flag) {
    return race.cause == RaceCause::unacquired ? "poll " + describe_place(*race.flag->read)
                                               : "flag " + describe_place(*race.flag->write);
  }
  if (details.kind == "missing-stream-order" && earlier.label->wave_size != 0)
    return fmt::format("streams {} {}", earlier.label->name, later.label->name);
  // Otherwise it is the write that needs an order, or the operation that needs to be completed.
  const bool blames_earlier = race.cause == RaceCause::incomplete ||
                              race.cause == RaceCause::outlived ||
                              (earlier.kind.writes && race.cause != RaceCause::unshared &&
                               race.cause != RaceCause::unready);
  return fmt::format("{} {}", details.kind, details.accesses[blames_earlier ? 0 : 1].place());
}

bool is_debugged() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

/// Empty if the memory is not a variable.
std::string_view variable_in(std::string_view memory) {
  const std::size_t open = memory.find('`');
  if (open == std::string_view::npos) return {};
  return memory.substr(open + 1, memory.rfind('`') - open - 1);
}

}  // namespace

Reporter::Reporter(const Objects& objects) : objects_(objects) {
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
  if (race.earlier.access.timing == check::Timing::at_once) {
    // A wave's lanes use one stack in turn.
    if (running_task != nullptr && is_waves_own(place.pointer)) return true;
    // AddressSanitizer moves local variables to memory that it reuses without telling.
    if (is_on_fake_stack(place.pointer)) return race.predates_actor;
  }
  if (scheduler().is_stack(place.pointer) || backend::is_device_memory(place.pointer)) return false;
  if (system_addresses_.contains(race.address)) return true;
  return is_in_system_library(place.pointer) && system_addresses_.insert(race.address).second;
}

std::string Reporter::describe_memory(const Race& race) const {
  const Place place = place_of(race.address);
  const int owner = place.owner != no_pe ? place.owner : this_process().rank;
  return fmt::format("{} on PE {}", objects_.describe(this_job().process(owner), place.pointer),
                     owner);
}

std::vector<std::string> Reporter::notes_on(const Race& race) const {
  std::vector<std::string> notes;
  if (const std::optional<Race::Flag>& flag = race.flag) {
    notes.push_back(
        fmt::format("The flag between the two is the {} at {}; the {} at {} saw its value {}",
                    action_of(*flag->write), describe_place(*flag->write), action_of(*flag->read),
                    describe_place(*flag->read), flag->value));
  }
  if (race.early_member != check::every_pe) {
    notes.push_back(fmt::format(
        "PE {} can make its call of {} before the first access, and then writes PE {}'s dest",
        race.early_member, race.later.access.site.call, race.later.identity.slot.pe));
  }
  if (std::string calls = objects_.describe_allocation(place_of(race.address).pointer);
      !calls.empty())
    notes.push_back(std::move(calls));
  return notes;
}

bool Reporter::is_suppressed(const RaceDetails& race) const {
  std::vector<check::Trait> traits;
  if (const std::string_view name = variable_in(race.memory); !name.empty())
    traits.push_back({TraitKind::variable, name});
  for (const RaceDetails::Access& access : race.accesses) {
    if (access.call != nullptr) traits.push_back({TraitKind::call, access.call});
    for (const RaceDetails::Frame& frame : std::span(access.frames).first(access.own_frame + 1)) {
      traits.push_back({TraitKind::file, frame.place});
      traits.push_back({TraitKind::function, frame.function});
    }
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
      std::minmax({details.accesses[0].place(), details.accesses[1].place()});
  std::uint64_t*& counter = by_lines_[lines];
  if (counter != nullptr) return *counter;
  RaceDetails*& first = by_cause_[cause_of(race, details)];
  if (first != nullptr) {
    first->other_sites.push_back(std::move(details.accesses));
    return *(counter = &first->count);
  }
  if (races_.size() == max_findings) return unlisted_;
  details.notes = notes_on(race);
  details.relies_on_practice = race.flag || race.conflict != check::Conflict::plain ||
                               race.cause == check::RaceCause::unacquired ||
                               race.cause == check::RaceCause::lock_step;
  first = &races_.emplace_back(std::move(details));
  this_job().found_race = true;
  const OutsideEmulation outside;
  // A trace gets it now, at its place in the run.
  publish(events::ReportPrinted{finding_of(*first, this_job().repeat_command)});
  if (is_debugged()) print_held();
  stop_in_debugger();
  return *(counter = &first->count);
}

std::string Reporter::describe_unwritten(const UnwrittenRead& read) const {
  const auto& [address, bytes, copy, load, launch] = read;
  if (launch != nullptr) {
    return fmt::format(
        "it computes with an argument that the launch at {} took from memory that nothing has "
        "written\n",
        describe_place({{nullptr, launch}}));
  }
  const void* pointer = place_of(address).pointer;
  const std::string memory = objects_.describe(this_process(), pointer);
  return fmt::format(
      "{}{}\n{}",
      load ? fmt::format("it computes with a value that was loaded earlier, as at {}, and ",
                         describe_place({*load}))
           : "",
      copy
          ? fmt::format("{} is a copy of memory that nothing has written, made by {} at {}", memory,
                        copy->call != nullptr ? copy->call : "the store", describe_place({*copy}))
          : "nothing has written " + memory,
      objects_.describe_allocation(pointer));
}

void Reporter::add_use_of_unwritten(const check::Site& site, const UnwrittenRead& read) {
  const std::string what = describe_unwritten(read);
  uses_[site] = {read, finding_of_access(site.call, site.code, Rule::uninitialized, what)};
  note_uses();
  if (!is_debugged()) return;
  print_held();
  stop_in_debugger();
}

// If the write came later, and nothing ordered it, then the race is the better account.
void Reporter::drop_uses_in(const Race& race) {
  for (auto& [site, use] : uses_) {
    const bool is_its_read = site == race.earlier.access.site || site == race.later.access.site;
    if (use.finding && race.conflict == check::Conflict::plain &&
        (is_its_read || race.address - use.read.address < use.read.bytes)) {
      use.finding.reset();
      note_uses();
    }
  }
}

void Reporter::note_uses() const {
  this_job().found_misuse = std::ranges::any_of(std::views::values(uses_), [](const Use& use) {
    return use.finding && use.finding->is_defect();
  });
}

void Reporter::print_held() {
  std::set<std::string> headlines;
  for (Use& use : std::views::values(uses_)) {
    const std::optional<Finding> finding = std::exchange(use.finding, std::nullopt);
    if (!finding || !headlines.emplace(finding->headline()).second) continue;
    const Finding whole = finding->is_defect() ? with_reproduction(*finding) : *finding;
    print(whole);
    publish(events::ReportPrinted{whole});
  }
  for (const bool relies_on_practice : {false, true}) {
    for (const RaceDetails& race :
         std::views::drop(races_, static_cast<std::ptrdiff_t>(printed_))) {
      if (race.relies_on_practice == relies_on_practice)
        print(finding_of(race, this_job().repeat_command));
    }
  }
  printed_ = races_.size();
}

void Reporter::add(const Race& race) {
  const int saved = errno;
  if (withholds) {
    withheld += is_no_race(race) ? 0 : 1;
  } else if (!is_no_race(race)) {
    drop_uses_in(race);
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
    write_output(json_file_, races_json(races_, suppressed_, this_job().repeat_command));
  return true;
} catch (const UsageError& error) {
  report({Finding::Kind::error, fmt::format("{}\n", error.what())});
  return false;
}

bool Reporter::conclude() {
  if (std::exchange(concluded_, true)) return true;
  const OutsideEmulation outside;
  print_held();
  print_totals();
  std::ranges::stable_partition(races_, std::not_fn(&RaceDetails::relies_on_practice));
  return write_json();
}

void Reporter::print_totals() const {
  if (races_.empty()) return;
  std::uint64_t total = 0;
  for (const RaceDetails& race : races_) total += race.count;
  std::string text = fmt::format("found {}", count_of(races_.size(), "race"));
  if (total > races_.size()) text += fmt::format(", seen {} times in all", total);
  if (unlisted_ != 0)
    text += fmt::format("; {} more are past the limit of {} reports", unlisted_, max_findings);
  if (suppressed_ != 0) text += fmt::format("; {} suppressed", suppressed_);
  publish(events::RunFailed{});
  report({Finding::Kind::failure, text + "\n",
          this_job().started_by_explore ? "" : this_job().repeat_command});
}

}  // namespace shmemlab::sim::observe
