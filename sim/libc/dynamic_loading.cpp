// dlopen and dlsym. A library is loaded once, and each PE that opens it runs its constructors on
// variables of its own.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim::libc {
namespace {

link_map* object_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return object;
}

/// The folders in which the loader looks for the libraries that `object` asks for.
std::vector<std::string> search_path_of(link_map* object) {
  Dl_serinfo sizes{};
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage((sizes.dls_size / sizeof sizes) + 1, sizes);
  if (dlinfo(object, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  std::vector<std::string> folders;
  for (const Dl_serpath& path : std::span(&storage.front().dls_serpath[0], sizes.dls_cnt))
    folders.emplace_back(path.dls_name);
  return folders;
}

/// The system's dlopen takes us for its caller, so this applies the real caller's run path and
/// `$ORIGIN`.
std::string as_found_by(const void* caller, std::string name) {
  if (name.starts_with('/')) return name;
  link_map* object = object_at(caller);
  link_map* ours = object_at(reinterpret_cast<const void*>(object_at));
  if (object == nullptr || object == ours) return name;
  for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
    if (!name.starts_with(origin)) continue;
    const std::filesystem::path file = *object->l_name != '\0' ? object->l_name : "/proc/self/exe";
    std::error_code ignored;
    return canonical(file, ignored).parent_path().string() + name.substr(origin.size());
  }
  if (name.find('/') != std::string::npos ||
      SHMEMLAB_SYSTEM(dlopen)(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr)
    return name;
  std::vector<std::string> folders = search_path_of(object);
  // Both lists end in the system's folders, which the loader searches only after its cache.
  for (auto common = search_path_of(ours);
       !folders.empty() && !common.empty() && folders.back() == common.back(); common.pop_back())
    folders.pop_back();
  for (const std::string& folder : folders) {
    if (std::string path = std::filesystem::path(folder) / name; access(path.c_str(), R_OK) == 0)
      return path;
  }
  return name;
}

/// The emulator stands in for these, whatever their folder and version. Python asks for them by
/// name.
bool is_emulated_library(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return std::ranges::any_of(std::array{"libamdhip64.so", "libhiprtc.so", "librocshmem.so"},
                             [&](const char* start) { return name.starts_with(start); });
}

void* open_for_pe(const char* name, int flags) {
  void* handle = nullptr;
  claim_modules_during([&] {
    // No other task may run while the loader holds its lock.
    const OutsideEmulation outside;
    // One PE's dlclose must not take the code from the others.
    handle = SHMEMLAB_SYSTEM(dlopen)(name, flags | RTLD_NODELETE);
  });
  if (handle == nullptr) return nullptr;
  EmulatedJob& job = this_job();
  try {
    job.image.load();
  } catch (const UsageError& error) {
    backend::reject_usage(error.what());
  }
  job.image.construct_library(*running_task, static_cast<link_map*>(handle)->l_ld);
  return handle;
}

using Dlsym = void* (*)(void*, const char*);

/// The result of dlsym, or else the function that must find it on behalf of the first caller.
struct Lookup {
  void* address;
  Dlsym delegate;
};

}  // namespace

// AddressSanitizer calls dlsym before it has set up its shadow memory.
extern "C" [[gnu::used, gnu::no_sanitize_address]] Lookup shmemlab_look_up(void* handle,
                                                                           const char* name) {
  static constinit void* system = nullptr;
  if (system == nullptr) system = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  const auto system_dlsym = reinterpret_cast<Dlsym>(system);
  void* linked =
      running_task != nullptr && handle != RTLD_NEXT ? system_dlsym(handle, name) : nullptr;
  return {linked != nullptr ? own_copy(linked) : nullptr, system_dlsym};
}

}  // namespace shmemlab::sim::libc

// What RTLD_NEXT and RTLD_DEFAULT mean depends on dlsym's return address, so this ends in a jump.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  .irp saved, rdi, rsi, rdx
  push %\saved
  .cfi_adjust_cfa_offset 8
  .endr
  call shmemlab_look_up
  .irp saved, rcx, rsi, rdi
  pop %\saved
  .cfi_adjust_cfa_offset -8
  .endr
  test %rax, %rax
  jnz 1f
  jmp *%rdx
1:
  ret
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

SHMEMLAB_EXPORT void* dlopen(const char* file, int flags) noexcept {
  using namespace shmemlab::sim;
  if (file == nullptr || *file == '\0') return SHMEMLAB_SYSTEM(dlopen)(file, flags);
  if (running_task != nullptr && libc::is_emulated_library(file))
    file = shmemlab::sim::abi::library_name.data();
  const std::string name = libc::as_found_by(__builtin_return_address(0), file);
  return running_task != nullptr ? libc::open_for_pe(name.c_str(), flags)
                                 : SHMEMLAB_SYSTEM(dlopen)(name.c_str(), flags);
}
