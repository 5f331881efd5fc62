#include "hw/memory/imports.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "src/support/function_ref.hpp"

namespace shmemlab::hw {
namespace {

/// Each loaded module's names_if_linked(). The executable's come first.
std::vector<std::string_view> names_by_module() {
  std::vector<std::string_view> all;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* found) {
        static_cast<std::vector<std::string_view>*>(found)->push_back(names_if_linked(*module));
        return 0;
      },
      &all);
  return all;
}

/// Whether `test` holds for a name that has `start` in it. It is given the name from there on.
bool any_name(std::string_view start, FunctionRef<bool(std::string_view)> test) {
  return std::ranges::any_of(names_by_module(), [&](std::string_view names) {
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

std::string_view names_if_linked(const dl_phdr_info& module) {
  const std::span headers(module.dlpi_phdr, module.dlpi_phnum);
  const auto dynamic = std::ranges::find(headers, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == headers.end()) return {};
  const auto* entries = reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + dynamic->p_vaddr);
  const char* names = nullptr;
  std::size_t length = 0;
  for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRSZ) length = entry->d_un.d_val;
    if (entry->d_tag != DT_STRTAB) continue;
    // The loader relocates this entry, unless the section is read-only.
    const ElfW(Addr) address = entry->d_un.d_ptr;
    names = reinterpret_cast<const char*>(address < module.dlpi_addr ? module.dlpi_addr + address
                                                                     : address);
  }
  for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    if (std::string_view(names + entry->d_un.d_val).find("libshmemlab_") != std::string_view::npos)
      return {names, length};
  }
  return {};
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

bool program_may_load_code() { return names_by_module().front().empty() || any_name("dlopen"); }

}  // namespace shmemlab::hw
