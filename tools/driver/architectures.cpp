#include "tools/driver/architectures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/settings/settings.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

/// The processor of a target id: gfx90a for gfx90a:xnack-.
std::string processor_of(const std::string& name) { return name.substr(0, name.find(':')); }

void check_amd_name(const std::string& name) {
  if (name.starts_with("gfx") && name.size() >= 6 && name.size() <= 7 &&
      name.find_first_not_of("0123456789abcdef", 3) == std::string::npos) {
    return;
  }
  throw UsageError(
      fmt::format("--offload-arch is '{}', but must be an AMD GPU such as gfx942", name));
}

}  // namespace

std::string imitated_architecture(const Invocation& invocation) {
  for (const std::string& name : invocation.architectures) check_amd_name(processor_of(name));
  return invocation.architectures.empty() ? "gfx942" : processor_of(invocation.architectures[0]);
}

Words real_architectures(const Invocation& invocation) {
  Words built = toolchains::gpu_architectures();
  for (const std::string& name : invocation.architectures) {
    const std::string processor = processor_of(name);
    if (std::ranges::find(built, processor, processor_of) != built.end()) continue;
    if (toolchains::gpu_vendor == "amd") check_amd_name(processor);
    const bool same_vendor = built.front().starts_with(processor.substr(0, 3));
    throw UsageError(fmt::format(
        "--offload-arch is {}, but this shmemlab's device library was built for {}; build it again "
        "with {}",
        name, fmt::join(built, " and "),
        same_vendor
            ? fmt::format("-DSHMEMLAB_GPU_ARCHITECTURES={},{}", fmt::join(built, ","), processor)
            : "another SHMEMLAB_GPU_VENDOR"));
  }
  return invocation.architectures.empty() ? built : invocation.architectures;
}

}  // namespace shmemlab::tools
