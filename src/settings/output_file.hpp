// The rule for every file that a command or a run writes: it never takes the place of an input, or
// of a file of another kind.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab {

enum class OutputKind : std::uint8_t {
  trace,
  junit,
  races,
  machine,
  probe,
  dump,
  statistics,
  critical_path,
  perfetto,
  otf2,
  page,
};

struct OutputFile {
  std::filesystem::path path;
  OutputKind kind;
};

[[noreturn]] void refuse_output(const std::filesystem::path& path, std::string_view cause);

/// Whether writing to it replaces nothing, as with a pipe, a device or /dev/stdout.
bool is_stream(const std::filesystem::path& path);

/// Names in `inputs` that are not files do no harm.
void refuse_if_input(const std::filesystem::path& path, std::span<const std::string> inputs);

/// Throws a UsageError unless the output can be written without loss. It changes no file.
void check_output(const OutputFile& output, std::span<const std::string> inputs = {});

/// The same for a run of `command`: for `outputs`, and for those that its settings name.
void check_outputs_of_run(std::vector<std::string> command, std::vector<OutputFile> outputs = {});

/// Replaces the file's text, or adds to a stream. Throws a UsageError if any of it is lost.
void write_output(const std::filesystem::path& path, std::string_view text);

}  // namespace shmemlab
