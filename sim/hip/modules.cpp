// Modules. The drivers' `--genco` makes a shared library in place of a code object.
//
// The system's loader is called from the program's own thread, which may hold the loader's lock.

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "sim/hip/launches.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/variables.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/system/memory_file.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/stream.hpp"

namespace shmemlab::sim::hip {
namespace {

struct Modules {
  std::set<hipModule_t> live;
  std::map<std::size_t, std::size_t> loads;  ///< By the hash of an image.
};

Modules& modules() { return PerProcess<Modules>::current(); }

/// Runs a part of a call that is otherwise made in place.
void on_task(FunctionRef<void()> part) {
  const hipError_t error = invoke([&] { return status_of(part); });
  require(error == hipSuccess, error);
}

std::string contents_of_file(const char* path) {
  require(given(path) != '\0');
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), hipErrorFileNotFound);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

[[noreturn]] void refuse_image(const Call& call, std::string_view what) {
  const bool emulated = host_process::identity().emulated;
  warn(call, "it fails: the image is {}; build its source with `shmemlab-hipcc {}--genco`", what,
       emulated ? "" : "--backend=mpi ");
  fail(hipErrorNoBinaryForGpu);
}

/// The size of the ELF file that starts there, which ends with its table of sections.
std::size_t image_bytes(const Call& call, const char* start) {
  const auto starts_with = [&](std::string_view magic) {
    return std::strncmp(start, magic.data(), magic.size()) == 0;
  };
  if (starts_with("__CLANG_OFFLOAD_BUNDLE__") || starts_with("CCOB"))
    refuse_image(call, "a bundle of code objects for real GPUs");
  require(starts_with(ELFMAG), hipErrorInvalidImage);
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  if (header.e_machine == EM_AMDGPU || header.e_machine == EM_CUDA)
    refuse_image(call, "a code object for a real GPU");
  require(header.e_type == ET_DYN && header.e_shnum != 0, hipErrorInvalidImage);
  return saturating_add(header.e_shoff, std::size_t{header.e_shnum} * header.e_shentsize);
}

std::string image_at(const Call& call, const void* image) {
  const char* start = &given(static_cast<const char*>(image));
  return {start, image_bytes(call, start)};
}

/// Each load of an image has variables of its own, and so needs a file of its own. The PEs of an
/// emulated job share those files, as they do any library's.
std::string file_for(const std::string& image) {
  static auto& files = *new std::map<std::pair<std::size_t, std::size_t>, MemoryFile>;
  const std::size_t hash = std::hash<std::string>{}(image);
  MemoryFile& file = files[{hash, modules().loads[hash]++}];
  if (!file) {
    MemoryFile made = MemoryFile::create(image.size());
    require(made && made.write(reinterpret_cast<const std::byte*>(image.data()), image.size()),
            hipErrorOutOfMemory);
    file = std::move(made);
  }
  return file.location().path();
}

hipModule_t load_module(const Call& call, std::string image) {
  const std::size_t bytes = image.size();
  image.resize(std::max(bytes, sizeof(Elf64_Ehdr)));
  require(image_bytes(call, image.data()) <= bytes, hipErrorInvalidImage);
  const bool emulated = host_process::identity().emulated;
  if (image.find(emulated ? "libshmemlab_sim.so" : "libshmemlab_mpi.so") == std::string::npos)
    refuse_image(call, "not built for this backend");
  std::string path;
  on_task([&] { path = file_for(image); });
  auto* module = static_cast<hipModule_t>(dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE));
  if (module == nullptr) {
    warn(call, "it fails: {}", dlerror());
    fail(hipErrorSharedObjectInitFailed);
  }
  on_task([&] { modules().live.insert(module); });
  return module;
}

// Its code stays, since graphs and reports may still refer to it.
void unload_module(const Call& call, hipModule_t module) {
  require(module != nullptr, hipErrorInvalidResourceHandle);
  require(modules().live.erase(module) != 0, hipErrorNotFound);
  synchronize(call, backlog_of_all_devices());
}

void* symbol_in(hipModule_t module, const char* name) {
  require(given(name) != '\0');
  on_task([&] { require(modules().live.contains(module), hipErrorInvalidResourceHandle); });
  void* symbol = dlsym(module, name);
  require(symbol != nullptr, hipErrorNotFound);
  return symbol;
}

void give_function(hipFunction_t& function, hipModule_t module, const char* name) {
  const abi::Kernel* kernel = gpu::find_kernel(symbol_in(module, name));
  require(kernel != nullptr, hipErrorNotFound);
  function = function_of(*kernel);
}

void give_global(void** pointer, std::size_t* bytes, hipModule_t module, const char* name) {
  require(pointer != nullptr || bytes != nullptr);
  const std::optional<DeviceVariable> variable = find_device_variable(symbol_in(module, name));
  require(variable.has_value(), hipErrorNotFound);
  if (pointer != nullptr) *pointer = variable->memory.data();
  if (bytes != nullptr) *bytes = variable->memory.size();
}

}  // namespace

SHMEMLAB_HIP_IN_PLACE(hipModuleLoad, (hipModule_t * module, const char* path),
                      given(module) = load_module(call, contents_of_file(path)))
SHMEMLAB_HIP_IN_PLACE(hipModuleLoadData, (hipModule_t * module, const void* image),
                      given(module) = load_module(call, image_at(call, image)))
SHMEMLAB_HIP_IN_PLACE(hipModuleLoadDataEx,
                      (hipModule_t * module, const void* image, unsigned /*count*/,
                       hipJitOption* /*options*/, void** /*values*/),
                      given(module) = load_module(call, image_at(call, image)))
SHMEMLAB_HIP(hipModuleUnload, (hipModule_t module), unload_module(call, module))
SHMEMLAB_HIP_IN_PLACE(hipModuleGetFunction,
                      (hipFunction_t * function, hipModule_t module, const char* name),
                      give_function(given(function), module, name))
SHMEMLAB_HIP_IN_PLACE(hipModuleGetGlobal,
                      (hipDeviceptr_t * pointer, size_t* bytes, hipModule_t module,
                       const char* name),
                      give_global(pointer, bytes, module, name))

}  // namespace shmemlab::sim::hip

// A module calls the same library as the program, so it has nothing to be told.
bool shmemlab::backend::prepare_module(const Call& /*call*/, void* module) {
  bool live = false;
  sim::host_process::run_on_task(
      [&] { live = sim::hip::modules().live.contains(static_cast<hipModule_t>(module)); });
  return live;
}
