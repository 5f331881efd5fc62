#include "src/settings/output_file.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "src/settings/settings.hpp"
#include "src/support/posix.hpp"

namespace shmemlab {
namespace {

namespace fs = std::filesystem;

struct Signature {
  OutputKind kind;
  std::string_view name;
  /// Matches the start of such a file, as the shell's extended patterns do; see start_of().
  const char* pattern;
};

constexpr auto signatures = std::to_array<Signature>({
    {OutputKind::trace, "a trace", ".shmtrc.\r\n*"},
    {OutputKind::junit, "JUnit XML", "?(<[?]xml*)<testsuite*"},
    {OutputKind::races, "a list of races", "{\n  \"command\": *"},
    {OutputKind::machine, "a machine file", "{*\"version\":?( )[0-9]*"},
    {OutputKind::probe, "the probe", "?ELF*shmemlab-probe *"},
    {OutputKind::dump, "a dump of a trace", "@({\"event\":|*( )+([0-9])+( )+([0-9.])  PE )*"},
    {OutputKind::statistics, "the statistics of a trace",
     "@({\"release\":|Program  *\nBackend  )*"},
    {OutputKind::critical_path, "a critical path", "[0-9]*: the critical path takes *"},
    {OutputKind::perfetto, "an export for Perfetto", "{\"displayTimeUnit\":*"},
    {OutputKind::otf2, "a part of an OTF2 archive", "\3B*"},
    {OutputKind::page, "a report of a trace", "<!doctype html>*shmemlab</title>*"},
});

/// The probe's mark may be anywhere in it, and the others are near the start.
std::string start_of(const OutputFile& file) {
  const std::size_t most = file.kind == OutputKind::probe ? 64 * mib : 64 * kib;
  std::optional<std::string> start = read_start(file.path, most);
  if (!start && errno != ENOENT) refuse_output(file.path, std::strerror(errno));
  std::string text = std::move(start).value_or("");
  // A pattern would stop at a zero, and in some locales at a byte that is no character.
  std::ranges::replace_if(text, [](unsigned char byte) { return byte == 0 || byte > 127; }, '.');
  return text;
}

void check_kind(const OutputFile& file) {
  const Signature& wanted = *std::ranges::find(signatures, file.kind, &Signature::kind);
  const std::string start = start_of(file);
  if (start.empty() || fnmatch(wanted.pattern, start.c_str(), FNM_EXTMATCH) == 0) return;
  refuse_output(file.path,
                fmt::format("it exists and is not {}, so it would be lost; choose another "
                            "name, or remove it first",
                            wanted.name));
}

/// The file that writing would change or create, behind any links.
fs::path destination_of(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int links = 0; links < most_links && fs::is_symlink(path, ignored); ++links)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  return fs::equivalent(first, second, ignored);
}

}  // namespace

void refuse_output(const fs::path& path, std::string_view cause) {
  throw UsageError(fmt::format("cannot write '{}': {}", path.string(), cause));
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || path == "/dev/stderr" || fs::is_other(path, ignored);
}

void refuse_if_input(const fs::path& path, std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    if (is_same_file(path, input))
      refuse_output(path, fmt::format("it is the input '{}', which would be lost", input));
  }
}

void check_output(const OutputFile& output, std::span<const std::string> inputs) {
  const fs::path& path = output.path;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse_output(path, "it is a directory");
  if (is_stream(path) && output.kind == OutputKind::trace)
    refuse_output(path, "a trace must be a regular file");
  if (is_stream(path)) return;
  refuse_if_input(path, inputs);
  check_kind(output);
  if (access(path.c_str(), W_OK) != 0 &&
      (errno != ENOENT || access(destination_of(path).parent_path().c_str(), W_OK) != 0))
    refuse_output(path, std::strerror(errno));
}

void check_outputs_of_run(std::vector<std::string> command, std::vector<OutputFile> outputs) {
  if (const auto file = settings::trace.text()) outputs.push_back({*file, OutputKind::trace});
  if (const auto file = settings::json.text()) outputs.push_back({*file, OutputKind::races});
  if (outputs.empty()) return;
  std::vector<std::string> inputs = std::move(command);
  // A word such as `--input=FILE` names a file too.
  for (std::size_t i = 0, words = inputs.size(); i < words; ++i)
    inputs.push_back(inputs[i].substr(inputs[i].find('=') + 1));
  for (const Setting* setting : {&settings::replay, &settings::suppressions, &settings::machine})
    inputs.emplace_back(setting->text().value_or(""));
  inputs.emplace_back("/dev/stdin");
  for (const OutputFile& output : outputs) {
    check_output(output, inputs);
    for (const OutputFile& other : outputs) {
      if (&other != &output && !is_stream(output.path) &&
          (is_same_file(output.path, other.path) ||
           destination_of(output.path) == destination_of(other.path)))
        refuse_output(output.path, "it is named for two outputs");
    }
  }
}

void write_output(const fs::path& path, std::string_view text) {
  std::ofstream file(path, is_stream(path) ? std::ios::app : std::ios::trunc);
  file << text;
  file.close();
  if (!file) refuse_output(path, std::strerror(errno));
}

}  // namespace shmemlab
