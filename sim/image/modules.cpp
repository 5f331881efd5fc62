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

/// The system's libraries have one state for the whole job.
bool belongs_to_program(const LoadedObject& object) {
  if (*object.path() == '\0' || markers_of(object) != nullptr ||
      !notes_of(object, abi::Note::unit).empty())
    return true;
  constexpr std::array system_folders{"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
                                      "/usr/libexec/"};
  const std::string_view path(object.path());
  return path.find('/') != std::string_view::npos &&
         path.find("/libclang_rt.") == std::string_view::npos &&
         std::ranges::none_of(system_folders,
                              [&](const char* folder) { return path.starts_with(folder); });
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

void claim_modules() {
  const Objects objects = LoadedObject::all();
  const bool at_start = registry == nullptr;
  if (at_start) {
    registry = new Registry;
    // The emulator and all that it needs are shared, wherever they are installed.
    for (const LoadedObject& object : objects) {
      if (object.contains(static_cast<const void*>(&registry))) {
        visit_after_dependencies(objects, object, registry->seen, [](const LoadedObject&) {});
      }
    }
  }
  // Backwards, so that preloaded libraries come before the executable.
  for (auto object = objects.rbegin(); object != objects.rend(); ++object) {
    visit_after_dependencies(objects, *object, registry->seen, [&](const LoadedObject& next) {
      if (belongs_to_program(next)) registry->claimed.push_back(claim(next, at_start));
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

/// An executable that another compiler linked holds copies of the system's variables among its own.
void add_unmarked_data(Module& module, const LoadedObject& object, std::byte* begin,
                       std::byte* end) {
  std::vector<LoadedObject::Relocation> relocations = object.data_relocations();
  std::ranges::sort(relocations, {}, [](const auto& relocation) { return relocation.copy.data(); });
  for (const auto& [symbol, copy] : relocations) {
    if (copy.empty() || copy.data() < begin || copy.data() >= end) continue;
    if (begin < copy.data()) module.data.emplace_back(begin, copy.data());
    begin = copy.data() + copy.size();
  }
  if (begin < end) module.data.emplace_back(begin, end);
}

Module describe(const LoadedObject& object, Claimed claimed) {
  Module module{.name = name_for_user(object),
                .constructors = std::move(claimed.constructors),
                .destructors = std::move(claimed.destructors)};
  for (const void* unit : notes_of(object, abi::Note::unit)) {
    module.units.push_back(static_cast<const abi::Unit*>(unit));
  }
  const shmemlab_module* markers = markers_of(object);
  module.has_markers = markers != nullptr;
  const Bytes sealed = object.memory_of_type(PT_GNU_RELRO);
  if (!sealed.empty()) module.code_and_constants.push_back(sealed);
  for (const ElfW(Phdr) & header : object.headers()) {
    if (header.p_type != PT_LOAD) continue;
    const Bytes memory = object.memory(header);
    if ((header.p_flags & PF_X) != 0) registry->code.push_back(memory);
    if ((header.p_flags & PF_W) == 0) {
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
    void* handle = dlopen(library.path(), RTLD_LAZY | RTLD_NOLOAD);
    const Bytes sealed = executable.memory_of_type(PT_GNU_RELRO);
    if (handle != nullptr &&
        library.contains(dlsym(handle, std::string(relocation.symbol).c_str())) &&
        !overlap(sealed.data(), sealed.size(), relocation.copy.data(), 1)) {
      module.data.push_back(relocation.copy);
    }
  }
}

}  // namespace

std::vector<Module> take_new_modules() {
  claim_modules();
  const Objects objects = LoadedObject::all();
  std::vector<Module> modules;
  for (Claimed& claimed : std::exchange(registry->claimed, {})) {
    const auto object = std::ranges::find(objects, claimed.identity, &LoadedObject::identity);
    modules.push_back(describe(*object, std::move(claimed)));
    if (object != objects.begin()) add_copied_variables(modules.back(), *object, objects.front());
  }
  return modules;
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
  return std::ranges::any_of(
      registry->code, [&](Bytes code) { return overlap(code.data(), code.size(), address, 1); });
}

}  // namespace shmemlab::sim

void shmemlab_claim_modules() { shmemlab::sim::claim_modules(); }
