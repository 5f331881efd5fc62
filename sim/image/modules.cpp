// The first call into this file comes before any library's constructors, the emulator's own
// included. So it has no static objects that need them.

#include "sim/image/modules.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <set>

#include "sim/startup/module.h"
#include "sim/system/address_space.hpp"
#include "sim/system/interpose.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {
namespace {

using Objects = std::vector<LoadedObject>;

struct Claimed {
  const void* identity;
  std::vector<Constructor> constructors;
  std::vector<Constructor> destructors;
};

struct Registry {
  std::set<const void*> seen;
  std::vector<Claimed> claimed;  ///< Not yet taken.
  std::vector<Bytes> code;
  std::vector<Bytes> users_code;
  bool is_loading = false;  ///< The program's dlopen is in progress.
};
constinit Registry* registry = nullptr;

const char* name_for_user(const LoadedObject& object) {
  return *object.path() != '\0' ? object.path() : "the program";
}

const shmemlab_module* markers_of(const LoadedObject& object) {
  const std::vector<const void*> notes = notes_of(object, abi::Note::module);
  if (notes.empty()) return nullptr;
  const auto* markers = static_cast<const shmemlab_module*>(notes.front());
  if (markers->abi_version == shmemlab_abi_version) return markers;
  dprintf(STDERR_FILENO,
          "shmemlab: error: %s was built by another release of shmemlab; rebuild it\n",
          name_for_user(object));
  _exit(usage_exit_status);
}

/// Visits what `object` needs, then `object`, each at most once.
template <class Action>
void visit_after_dependencies(const Objects& objects, const LoadedObject& object,
                              std::set<const void*>& seen, const Action& action) {
  if (!seen.insert(object.identity()).second) return;
  for (const std::string_view name : object.needed()) {
    for (const LoadedObject& other : objects) {
      if (other.is_called(name)) visit_after_dependencies(objects, other, seen, action);
    }
  }
  action(object);
}

bool is_built_by_drivers(const LoadedObject& object) {
  return markers_of(object) != nullptr || !notes_of(object, abi::Note::unit).empty();
}

bool is_in_system_folder(const LoadedObject& object) {
  constexpr std::array folders{"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/"};
  return std::ranges::any_of(folders, [&](const char* folder) {
    return std::string_view(object.path()).starts_with(folder);
  });
}

/// Whether it is a part of the C library, or a run-time that watches, patches or serves the whole
/// process.
bool serves_whole_job(const LoadedObject& object) {
  constexpr std::array names{"linux-vdso.", "libpthread.",  "libdl.",    "librt.",
                             "libutil.",    "libresolv.",   "libmvec.",  "libnss_",
                             "libatomic.",  "libomp.",      "libgomp",   "libiomp",
                             "libasan.",    "libclang_rt",  "libubsan.", "liblsan.",
                             "vgpreload_",  "libshmemlab_", "libucm.",   "libucs."};
  const std::string_view path(object.path());
  const std::string_view file = path.substr(path.rfind('/') + 1);
  if (file.empty() || is_built_by_drivers(object)) return false;
  return std::ranges::any_of(names, [&](const char* name) { return file.starts_with(name); }) ||
         object.contains(dlsym(RTLD_DEFAULT, "malloc"));
}

/// Marks as seen what has one state for the job from its start: the emulator, a preloaded tool of
/// the system's, and all that those need.
void set_aside_shared_objects(const Objects& objects) {
  const auto ignore = [](const LoadedObject&) {};
  std::set<const void*> linked;
  visit_after_dependencies(objects, objects.front(), linked, ignore);
  for (const LoadedObject& object : objects) {
    if (object.contains(static_cast<const void*>(&registry)) ||
        (!linked.contains(object.identity()) && is_in_system_folder(object) &&
         !is_built_by_drivers(object))) {
      visit_after_dependencies(objects, object, registry->seen, ignore);
    }
  }
}

/// Takes functions out of a table that the loader is about to call.
std::vector<Constructor> take_over(const LoadedObject& object, std::span<Constructor> table) {
  if (table.empty()) return {};
  const Bytes sealed = object.memory_of_type(PT_GNU_RELRO);
  std::byte* first_page = sealed.data() - (address_of(sealed.data()) % page_size());
  const std::size_t sealed_bytes =
      align_down(address_of(sealed.data()) + sealed.size(), page_size()) - address_of(first_page);
  std::vector<Constructor> functions(table.begin(), table.end());
  mprotect(first_page, sealed_bytes, PROT_READ | PROT_WRITE);
  std::ranges::fill(table, [](int, char**, char**) {});
  mprotect(first_page, sealed_bytes, PROT_READ);
  return functions;
}

std::span<Constructor> between(void* first, void* last) {
  return {static_cast<Constructor*>(first) + 1, static_cast<Constructor*>(last)};
}

Claimed claim(const LoadedObject& object, bool before_constructors) {
  Claimed claimed{object.identity()};
  if (const shmemlab_module* markers = markers_of(object)) {
    claimed.constructors =
        take_over(object, between(markers->first_constructor, markers->last_constructor));
    claimed.destructors =
        take_over(object, between(markers->first_destructor, markers->last_destructor));
  } else if (before_constructors) {
    claimed.constructors =
        take_over(object, object.table<Constructor>(DT_INIT_ARRAY, DT_INIT_ARRAYSZ));
    claimed.destructors =
        take_over(object, object.table<Constructor>(DT_FINI_ARRAY, DT_FINI_ARRAYSZ));
  }
  std::ranges::reverse(claimed.destructors);
  return claimed;
}

void claim_modules(bool before_constructors) {
  const Objects objects = LoadedObject::all();
  if (registry == nullptr) {
    registry = new Registry;
    set_aside_shared_objects(objects);
  }
  // Backwards, so that preloaded libraries come before the executable.
  for (auto object = objects.rbegin(); object != objects.rend(); ++object) {
    visit_after_dependencies(objects, *object, registry->seen, [&](const LoadedObject& next) {
      if (!serves_whole_job(next)) registry->claimed.push_back(claim(next, before_constructors));
    });
  }
}

void add_span(std::vector<Bytes>& spans, const shmemlab_span& span) {
  // A linker may order common symbols by size or name; then there is no telling what is between.
  if (span.last <= span.first + 1) return;
  spans.emplace_back(reinterpret_cast<std::byte*>(span.first + 1),
                     reinterpret_cast<std::byte*>(span.last));
}

void add_marked_data(Module& module, const shmemlab_module& markers) {
  for (const shmemlab_span& span : {markers.data, markers.bss, *markers.common})
    add_span(module.data, span);
  std::array<shmemlab_span, 2> thread_spans{};
  markers.find_thread_spans(thread_spans.data(), &thread_spans[1]);
  for (const shmemlab_span& span : thread_spans) add_span(module.thread_data, span);
}

/// Leaves out what lies among a module's variables and is not its own: the loader's tables, and an
/// executable's copies of other modules' variables.
void add_unmarked_data(Module& module, const LoadedObject& object, std::byte* begin,
                       std::byte* end) {
  std::vector<Bytes> holes{object.memory_of_type(PT_DYNAMIC), object.function_slots()};
  for (const LoadedObject::Relocation& relocation : object.data_relocations())
    if (!relocation.copy.empty()) holes.push_back(relocation.copy);
  std::ranges::sort(holes, {}, &Bytes::data);
  for (const Bytes hole : holes) {
    if (hole.data() + hole.size() <= begin || hole.data() >= end) continue;
    if (begin < hole.data()) module.data.emplace_back(begin, hole.data());
    begin = hole.data() + hole.size();
  }
  if (begin < end) module.data.emplace_back(begin, end);
}

/// The end of the module's variables. patchelf, which wheels and conda use, moves the loader's
/// tables to writable segments after that.
const std::byte* end_of_variables(const LoadedObject& object) {
  const std::byte* end = nullptr;
  for (const ElfW(Phdr) & header : object.headers()) {
    if (header.p_type == PT_LOAD && header.p_memsz > header.p_filesz)
      end = object.memory(header).data() + header.p_memsz;
  }
  return end;
}

bool is_among(const std::vector<Bytes>& ranges, const void* address) {
  return std::ranges::any_of(
      ranges, [&](Bytes range) { return overlap(range.data(), range.size(), address, 1); });
}

bool needs_emulator(const LoadedObject& object) {
  return std::ranges::count(object.needed(), abi::library_name) != 0;
}

Module describe(const LoadedObject& object, const LoadedObject& executable, Claimed claimed) {
  Module module{.name = name_for_user(object),
                .identity = object.identity(),
                .is_host_only = !needs_emulator(object) && !is_built_by_drivers(object) &&
                                (is_in_system_folder(object) || !needs_emulator(executable)),
                .constructors = std::move(claimed.constructors),
                .destructors = std::move(claimed.destructors)};
  for (const void* unit : notes_of(object, abi::Note::unit)) {
    module.units.push_back(static_cast<const abi::Unit*>(unit));
  }
  const shmemlab_module* markers = markers_of(object);
  module.has_markers = markers != nullptr;
  const Bytes sealed = object.memory_of_type(PT_GNU_RELRO);
  if (!sealed.empty()) module.code_and_constants.push_back(sealed);
  const std::byte* last = end_of_variables(object);
  for (const ElfW(Phdr) & header : object.headers()) {
    if (header.p_type != PT_LOAD) continue;
    const Bytes memory = object.memory(header);
    if ((header.p_flags & PF_X) != 0) {
      registry->code.push_back(memory);
      if (!module.is_host_only) registry->users_code.push_back(memory);
    }
    if ((header.p_flags & PF_W) == 0 || (last != nullptr && memory.data() >= last)) {
      module.code_and_constants.push_back(memory);
      continue;
    }
    module.zero_from = memory.data() + header.p_filesz;
    std::byte* begin = std::max(memory.data(), sealed.data() + sealed.size());
    std::byte* end = memory.data() + memory.size();
    if (markers == nullptr) add_unmarked_data(module, object, begin, end);
  }
  if (markers != nullptr) {
    add_marked_data(module, *markers);
  } else if (!object.thread_block().empty()) {
    module.thread_data.push_back(object.thread_block());
  }
  return module;
}

/// An executable may hold the one live copy of a library's variable.
void add_copied_variables(Module& module, const LoadedObject& library,
                          const LoadedObject& executable) {
  for (const LoadedObject::Relocation& relocation : executable.data_relocations()) {
    if (relocation.copy.empty()) continue;
    void* handle = SHMEMLAB_SYSTEM(dlopen)(library.path(), RTLD_LAZY | RTLD_NOLOAD);
    const Bytes sealed = executable.memory_of_type(PT_GNU_RELRO);
    if (handle != nullptr &&
        library.contains(dlsym(handle, std::string(relocation.symbol).c_str())) &&
        !overlap(sealed.data(), sealed.size(), relocation.copy.data(), 1)) {
      module.data.push_back(relocation.copy);
    }
  }
}

}  // namespace

void claim_modules_during(FunctionRef<void()> load) {
  // What the C library has opened for itself, such as a name service, stays the whole job's.
  for (const LoadedObject& object : LoadedObject::all()) registry->seen.insert(object.identity());
  registry->is_loading = true;
  load();
  registry->is_loading = false;
  claim_modules(false);
}

std::vector<Module> take_new_modules() {
  if (registry->claimed.empty()) return {};
  const Objects objects = LoadedObject::all();
  const bool at_start = registry->code.empty();
  std::vector<Module> modules;
  for (Claimed& claimed : std::exchange(registry->claimed, {})) {
    const auto object = std::ranges::find(objects, claimed.identity, &LoadedObject::identity);
    modules.push_back(describe(*object, objects.front(), std::move(claimed)));
    if (at_start && object != objects.begin())
      add_copied_variables(modules.back(), *object, objects.front());
  }
  return modules;
}

std::vector<const void*> dependencies_of(const void* address) {
  const Objects objects = LoadedObject::all();
  std::set<const void*> seen;
  std::vector<const void*> identities;
  for (const LoadedObject& object : objects) {
    if (!object.contains(address)) continue;
    visit_after_dependencies(objects, object, seen, [&](const LoadedObject& next) {
      identities.push_back(next.identity());
    });
  }
  return identities;
}

void for_each_foreign_reference(FunctionRef<void(std::string_view)> action) {
  for (const LoadedObject& object : LoadedObject::all()) {
    for (const void* names : notes_of(object, abi::Note::pins)) {
      for (const auto* name = static_cast<const char*>(names); *name != '\0';
           name += std::strlen(name) + 1) {
        action(name);
      }
    }
    // The driver has listed the foreign references of what it linked.
    if (markers_of(object) != nullptr) continue;
    for (const LoadedObject::Relocation& relocation : object.data_relocations())
      action(relocation.symbol);
  }
}

bool is_program_code(const void* address) {
  return registry != nullptr && is_among(registry->code, address);
}

bool is_users_code(const void* address) {
  return registry != nullptr && is_among(registry->users_code, address);
}

}  // namespace shmemlab::sim

void shmemlab_claim_modules() { shmemlab::sim::claim_modules(true); }

void shmemlab_module_loaded() {
  using namespace shmemlab::sim;
  if (registry != nullptr && registry->is_loading) claim_modules(true);
}

// The start-up code of a shared library calls this profiling hook, if it is defined, after the
// loader has relocated all new libraries and before it reads their tables of constructors.
SHMEMLAB_EXPORT void __gmon_start__() { shmemlab_module_loaded(); }
