#include "src/trace/notes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <span>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "src/support/posix.hpp"
#include "src/trace/layout.hpp"

namespace shmemlab::trace {
namespace {

/// Words that each end in a zero byte.
template <class... Values>
std::string note_words(const Values&... values) {
  return ((fmt::format("{}", values) + '\0') + ...);
}

bool read_description(Description& description, const std::vector<std::string>& words) {
  constexpr std::size_t fixed = 6;
  if (words.size() < fixed || description.pes != 0) return false;
  const auto pes = parse_count(words[3]);
  const auto hash = parse_count(words[4]);
  const auto arguments = parse_count(words[5]);
  if (!pes || *pes == 0 || *pes > settings::pes.max || !hash || !arguments ||
      *arguments > words.size() - fixed)
    return false;
  const auto settings = words.begin() + static_cast<std::ptrdiff_t>(fixed + *arguments);
  description = {words[1],
                 words[2],
                 static_cast<int>(*pes),
                 *hash,
                 {words.begin() + fixed, settings},
                 {settings, words.end()}};
  return true;
}

/// The accesses that end a race's note. Older files have none.
bool read_accesses(Finding& finding, std::span<const std::string> words) {
  constexpr std::size_t fields = 7;
  for (; words.size() >= fields && finding.accesses.size() < 2; words = words.subspan(fields)) {
    const auto pe = parse_count(words[1]);
    const auto block = parse_count(words[2]);
    const auto thread = parse_count(words[3]);
    const auto step = parse_count(words[4]);
    if (!pe || *pe >= settings::pes.max || !step) return false;
    finding.accesses.push_back(
        {words[0], static_cast<int>(*pe),
         block && thread ? std::optional(KernelThread{*block, *thread}) : std::nullopt, *step,
         words[5], words[6]});
  }
  return true;
}

/// The migration of the `message` notes of older files, which hold a report as it was printed.
Finding finding_from_text(std::string_view text) {
  using enum Finding::Kind;
  Finding finding;
  if (text.starts_with(report_prefix)) text.remove_prefix(report_prefix.size());
  for (const Finding::Kind kind :
       {race, deadlock, time_out, misuse, warning, error, failed_check}) {
    const std::string label = fmt::format("{}: ", label_of(kind));
    if (!text.starts_with(label)) continue;
    finding.kind = kind;
    text.remove_prefix(label.size());
    break;
  }
  if (const std::size_t heading = text.find(fmt::format("\n{}", repeat_heading));
      heading != text.npos) {
    finding.repeat_command = text.substr(heading + 1 + repeat_heading.size());
    if (finding.repeat_command.ends_with('\n')) finding.repeat_command.pop_back();
    text = text.substr(0, heading + 1);
  }
  finding.message = text;
  return finding;
}

}  // namespace

// A machine that times the run is recorded as JSON, and a mere GPU by its name.
bool Description::timed() const {
  return !emulated() || setting(settings::machine.name).value_or("").starts_with('{');
}

std::optional<std::string> Description::setting(std::string_view name) const {
  for (const std::string& entry : settings) {
    if (entry.starts_with(name) && entry.size() > name.size() && entry[name.size()] == '=')
      return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

bool Notes::add(std::string_view note) {
  const std::vector<std::string_view> parts = split(note, '\0');
  const std::vector<std::string> words(parts.begin(), parts.end() - 1);
  if (words.empty()) return false;
  const auto number = [&](std::size_t index) {
    return index < words.size() ? parse_count(words[index]) : std::nullopt;
  };
  const std::string& kind = words[0];
  if (kind == "run") return read_description(description, words);
  if (kind == "variable") {
    if (!number(2) || !number(3)) return false;
    variables.push_back({words[1], Spot{*number(2)}, *number(3)});
  } else if (kind == "finding") {
    if (words.size() < 4) return false;
    findings.push_back(
        {find_finding_kind(words[1]).value_or(Finding::Kind::failure), words[2], words[3]});
    return read_accesses(findings.back(), std::span(words).subspan(4));
  } else if (kind == "message") {
    if (words.size() < 2) return false;
    findings.push_back(finding_from_text(words[1]));
  } else if (kind == "status") {
    if (!number(1) || *number(1) > UINT8_MAX) return false;
    if (status.value_or(0) == 0) status = static_cast<int>(*number(1));
  } else if (kind == "lost") {
    if (!number(1)) return false;
    lost_calls = saturating_add(lost_calls, *number(1));
  } else if (kind == "mpi") {
    uses_mpi = true;
  }
  return true;
}

std::string note_of(const Description& description) {
  std::string note = note_words("run", description.release, description.backend, description.pes,
                                description.program_hash, description.command.size());
  for (const std::string& word : description.command) note += note_words(word);
  for (const std::string& entry : description.settings) note += note_words(entry);
  return note;
}

std::string note_of(const Variable& variable) {
  return note_words("variable", variable.name.substr(0, 4 * kib),
                    static_cast<std::uint64_t>(variable.start), variable.bytes);
}

std::string note_of(const Finding& finding) {
  // A word ends at its first zero byte, and the note must fit in a chunk.
  const auto word = [](const std::string& text, std::size_t most) {
    return text.substr(0, at_most(text.find('\0'), most));
  };
  std::string note =
      note_words("finding", name_of(finding.kind), word(finding.message, max_chunk_bytes / 2),
                 word(finding.repeat_command, max_chunk_bytes / 4));
  for (const auto& [description, pe, in_kernel, step, call, place] : finding.accesses) {
    constexpr std::size_t most = 8 * kib;
    note += note_words(word(description, most), pe);
    note += in_kernel ? note_words(in_kernel->block, in_kernel->thread) : note_words("", "");
    note += note_words(step, word(call, most), word(place, most));
  }
  return note;
}

std::string note_of_status(int status) {
  return note_words("status", static_cast<unsigned>(static_cast<std::uint8_t>(status)));
}

std::string note_of_loss(std::uint64_t calls) { return note_words("lost", calls); }
std::string note_of_mpi_use() { return note_words("mpi"); }

std::uint64_t hash_of_file(const char* path) {
  const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  if (!file) return 0;
  std::array<std::byte, 16 * kib> block{};
  std::uint64_t hash = 0;
  for (ssize_t bytes = 0; (bytes = read(file.get(), block.data(), block.size())) > 0;)
    hash = hash_of(hash, checksum(block.data(), static_cast<std::size_t>(bytes)));
  return hash;
}

}  // namespace shmemlab::trace
