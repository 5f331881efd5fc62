#include "tools/driver/backend.hpp"

#include <fmt/format.h>

#include <array>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tools/common/elf_file.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

struct KnownBackend {
  std::string_view name;
  std::string_view missing;
};

constexpr std::array<KnownBackend, 3> known_backends{
    {{"sim", toolchains::sim_missing},
     // The mpi backend needs the emulator's plugin.
     {"mpi", toolchains::sim_missing.empty() ? toolchains::mpi_missing : toolchains::sim_missing},
     {"hip", toolchains::hip_missing}}};

/// The backend that an object was compiled for, if it shows that. Others, such as a C file's from
/// gcc, suit any backend.
std::optional<Backend> made_for(const std::filesystem::path& file) {
  const ObjectMarks marks = marks_of(file);
  if (marks.gpu_code) return Backend::hip;
  if (marks.private_globals) return Backend::sim;
  return marks.cpu_kernels ? std::optional(Backend::mpi) : std::nullopt;
}

}  // namespace

std::string_view name_of(Backend backend) {
  return known_backends.at(static_cast<std::size_t>(backend)).name;
}

std::string describe(Backend backend) {
  const std::string_view missing = known_backends.at(static_cast<std::size_t>(backend)).missing;
  if (!missing.empty()) return fmt::format("left out: {}", missing);
  if (backend == Backend::sim) return fmt::format("the emulator, with {}", toolchains::clang);
  if (backend == Backend::mpi)
    return fmt::format("MPI processes, with {}", fmt::join(toolchains::mpi_libraries(), " "));
  return fmt::format("GPUs ({}), with {}", fmt::join(toolchains::gpu_architectures(), ", "),
                     toolchains::gpu_compiler);
}

Backend backend_named(std::string_view name) {
  for (std::size_t index = 0; index < known_backends.size(); ++index) {
    const KnownBackend& known = known_backends[index];
    if (!same_word(name, known.name)) continue;
    if (known.missing.empty()) return static_cast<Backend>(index);
    throw UsageError(fmt::format("this shmemlab has no {} backend: {}", known.name, known.missing));
  }
  throw UsageError(fmt::format("--backend is '{}', but must be one of sim|mpi|hip", name));
}

void check_objects(const Invocation& invocation) {
  for (const std::filesystem::path& input : invocation.inputs) {
    const Backend found = made_for(input).value_or(invocation.backend);
    if (found == invocation.backend) continue;
    throw UsageError(
        fmt::format("'{}' was compiled for the {} backend, but this link is for {}; give the same "
                    "--backend when compiling and when linking",
                    input.string(), name_of(found), name_of(invocation.backend)));
  }
}

}  // namespace shmemlab::tools
