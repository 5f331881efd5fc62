#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::sim::timing {
namespace {

std::string gpu_only_names() {
  return comma_separated(gpu::all_models(), [](const gpu::Model& model) {
    return find_preset(model.name) != nullptr ? model.architecture : model.name;
  });
}

std::string read_machine_file(const std::string& path, std::string_view label) {
  if (auto text = read_start(path, max_machine_file_bytes + 1)) return std::move(*text);
  if (errno == ENOENT) {
    throw UsageError(
        fmt::format("{} is '{}', but must be a machine file or one of {}, or for a GPU alone {}",
                    label, path, preset_names(), gpu_only_names()));
  }
  throw UsageError(fmt::format("cannot read the machine file {}: {}", path, std::strerror(errno)));
}

MachineChoice choice_of(Cluster cluster, std::string spelling) {
  const gpu::Model* model = cluster.gpu.model;
  return {model, std::make_shared<const Cluster>(std::move(cluster)), std::move(spelling)};
}

}  // namespace

MachineChoice choose_machine(std::string_view value, std::string_view label) {
  if (const Cluster* preset = find_preset(value)) return choice_of(*preset, preset->name);
  if (const gpu::Model* model = gpu::find_model(value))
    return {model, nullptr, std::string(trimmed(value))};

  const std::string path(value);
  std::error_code error;
  const bool is_file = std::filesystem::is_regular_file(path, error);
  if (!is_file && trimmed(value).starts_with('{'))
    return choice_of(parse_machine(value, label), path);
  Cluster cluster = parse_machine(read_machine_file(path, label), path);
  // A pipe can be read only once.
  std::string spelling = is_file ? std::filesystem::canonical(path, error).string() : "";
  if (spelling.empty()) spelling = to_json(cluster, Layout::one_line);
  return choice_of(std::move(cluster), std::move(spelling));
}

}  // namespace shmemlab::sim::timing
