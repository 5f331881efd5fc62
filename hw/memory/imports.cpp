#include "hw/memory/imports.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "src/support/function_ref.hpp"

namespace shmemlab::hw {
namespace {

/// Whether `test` holds for a name that has `start` in it. It is given the name from there on.
bool any_name(std::string_view start, FunctionRef<bool(std::string_view)> test) {
  return std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& module) {
    const std::string_view names = links_library(module) ? module.names() : "";
    for (std::size_t at = 0; (at = names.find(start, at)) != names.npos; ++at) {
      if (test(names.data() + at)) return true;
    }
    return false;
  });
}

bool any_name(std::string_view part) {
  return any_name(part, [](std::string_view /*name*/) { return true; });
}

}  // namespace

bool links_library(const LoadedObject& module) {
  return std::ranges::any_of(module.needed(), [](std::string_view library) {
    return library.find("libshmemlab_") != library.npos;
  });
}

bool program_calls_mpi() { return any_name("MPI_"); }

bool program_makes_host_atomics() {
  return any_name("shmem_", [](std::string_view name) {
    const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
    // The last five are also in OpenSHMEM's older spellings.
    constexpr std::array updates{"_atomic_", "_lock", "swap", "_add", "_fadd", "_inc", "_finc"};
    const bool signals = has("_put") && has("_signal") && !has("_on_stream");
    return signals || std::ranges::any_of(updates, has);
  });
}

bool program_may_load_code() {
  return !links_library(LoadedObject::all().front()) || any_name("dlopen");
}

}  // namespace shmemlab::hw
