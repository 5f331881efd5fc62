#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::timing {
namespace {

std::string gpu_only_names() {
  std::string names;
  for (const gpu::Model& model : gpu::all_models()) {
    names += names.empty() ? "" : ", ";
    names += find_preset(model.name) != nullptr ? model.architecture : model.name;
  }
  return names;
}

/// It stops just above the limit, since the file may have no end.
std::string read_machine_file(const std::string& path, std::string_view label) {
  std::string text(max_machine_file_bytes + 1, '\0');
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  int error = errno;
  if (file != nullptr) {
    text.resize(std::fread(text.data(), 1, text.size(), file));
    error = std::ferror(file) != 0 ? errno : 0;
    std::fclose(file);
  }
  if (error == ENOENT) {
    throw UsageError(
        fmt::format("{} is '{}', but must be a machine file or one of {}, or for a GPU alone {}",
                    label, path, preset_names(), gpu_only_names()));
  }
  if (error != 0)
    throw UsageError(
        fmt::format("cannot read the machine file {}: {}", path, std::strerror(error)));
  return text;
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
