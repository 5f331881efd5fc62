#include "tools/common/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <memory>

#include "sim/abi/abi.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::tools {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

/// Calls `action` with the file, or with each member if it is an archive.
template <class Action>
void for_each_object(const std::filesystem::path& path, const Action& action) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return;
  elf_version(EV_CURRENT);
  const ElfHandle whole(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  if (elf_kind(whole.get()) == ELF_K_ELF) action(whole.get());
  for (Elf_Cmd next = ELF_C_READ_MMAP; elf_kind(whole.get()) == ELF_K_AR;) {
    const ElfHandle member(elf_begin(file.get(), next, whole.get()), elf_end);
    if (!member) break;
    if (elf_kind(member.get()) == ELF_K_ELF) action(member.get());
    next = elf_next(member.get());
  }
}

template <class Action>
void for_each_section(Elf* object, GElf_Word type, const Action& action) {
  for (Elf_Scn* section = elf_nextscn(object, nullptr); section != nullptr;
       section = elf_nextscn(object, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    if (Elf_Data* data = elf_getdata(section, nullptr)) action(header, data);
  }
}

/// Calls `action` with the name and the entry of each symbol that is not local.
template <class Action>
void for_each_global(Elf* object, const Action& action) {
  for_each_section(object, SHT_SYMTAB, [&](const GElf_Shdr& table, Elf_Data* data) {
    GElf_Sym symbol;
    for (auto i = static_cast<int>(table.sh_info); gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (const char* name = elf_strptr(object, table.sh_link, symbol.st_name))
        action(name, symbol);
    }
  });
}

bool has_note(Elf* object, sim::abi::Note kind) {
  bool found = false;
  for_each_section(object, SHT_NOTE, [&](const GElf_Shdr&, Elf_Data* data) {
    GElf_Nhdr note;
    std::size_t owner = 0;
    std::size_t payload = 0;
    for (std::size_t at = 0; (at = gelf_getnote(data, at, &note, &owner, &payload)) != 0;) {
      const std::string_view name(static_cast<const char*>(data->d_buf) + owner, note.n_namesz);
      found = found || (note.n_type == static_cast<unsigned>(kind) &&
                        name.starts_with(sim::abi::note_owner));
    }
  });
  return found;
}

bool is_relocatable(Elf* object) {
  GElf_Ehdr header;
  return gelf_getehdr(object, &header) != nullptr && header.e_type == ET_REL;
}

}  // namespace

bool linked_for_emulator(const std::filesystem::path& file) {
  bool found = false;
  for_each_object(file, [&](Elf* object) {
    for_each_section(object, SHT_DYNAMIC, [&](const GElf_Shdr& table, Elf_Data* data) {
      GElf_Dyn entry;
      for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
        const char* name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(object, table.sh_link, entry.d_un.d_val)
                               : nullptr;
        found = found || (name != nullptr && name == sim::abi::library_name);
      }
    });
  });
  return found;
}

bool is_dynamic_executable(const std::filesystem::path& file) {
  bool found = false;
  for_each_object(file, [&](Elf* object) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(object, i, &header) != nullptr; ++i)
      found = found || header.p_type == PT_INTERP;
  });
  return found;
}

ObjectMarks marks_of(const std::filesystem::path& file) {
  ObjectMarks marks;
  for_each_object(file, [&](Elf* object) {
    if (!is_relocatable(object)) return;
    marks.private_globals = marks.private_globals || has_note(object, sim::abi::Note::unit);
    for_each_global(object, [&](std::string_view name, const GElf_Sym&) {
      marks.cpu_kernels = marks.cpu_kernels || name.starts_with("shmemlab_gpu_");
      marks.gpu_code = marks.gpu_code || name.starts_with("__hip_fatbin") ||
                       name.starts_with("__cudaRegisterLinkedBinary");
    });
  });
  return marks;
}

void add_foreign_names(const std::filesystem::path& file, std::set<std::string>& names) {
  for_each_object(file, [&](Elf* object) {
    if (!is_relocatable(object) || has_note(object, sim::abi::Note::unit)) return;
    // An undefined symbol does not say whether it is data.
    for_each_global(object, [&](std::string_view name, const GElf_Sym& symbol) {
      if (!name.empty() && GELF_ST_TYPE(symbol.st_info) != STT_FUNC) names.emplace(name);
    });
  });
}

}  // namespace shmemlab::tools
