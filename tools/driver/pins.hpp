#pragma once

#include <filesystem>
#include <vector>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

/// Arguments that link in the note of the names that foreign objects among `inputs` use (see
/// sim/abi/abi.hpp); none if there is no such object.
Words pin_arguments(const std::vector<std::filesystem::path>& inputs);

}  // namespace shmemlab::tools
