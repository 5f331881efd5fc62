#include "src/support/loaded_object.hpp"

#include <algorithm>
#include <array>

#include "src/support/bits.hpp"

extern "C" void* __tls_get_addr(void* module_and_offset);

namespace shmemlab {
std::vector<LoadedObject> LoadedObject::all() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<LoadedObject>*>(list)->push_back(LoadedObject(*info));
        return 0;
      },
      &objects);
  return objects;
}

bool LoadedObject::is_called(std::string_view needed_name) const {
  const std::string_view file(path());
  if (file == needed_name || file.substr(file.rfind('/') + 1) == needed_name) return true;
  return value_of(DT_SONAME) != 0 && needed_name == strings() + value_of(DT_SONAME);
}

std::vector<std::string_view> LoadedObject::needed() const {
  std::vector<std::string_view> names;
  for (const ElfW(Dyn) & entry : dynamic()) {
    if (entry.d_tag == DT_NEEDED) names.emplace_back(strings() + entry.d_un.d_val);
  }
  return names;
}

bool LoadedObject::contains(const void* address) const {
  return std::ranges::any_of(headers(), [&](const ElfW(Phdr) & header) {
    return header.p_type == PT_LOAD && overlap(at(header.p_vaddr), header.p_memsz, address, 1);
  });
}

std::span<std::byte> LoadedObject::memory(const ElfW(Phdr) & header) const {
  return {at(header.p_vaddr), header.p_memsz};
}

std::span<std::byte> LoadedObject::memory_of_type(ElfW(Word) type) const {
  const auto header = std::ranges::find(headers(), type, &ElfW(Phdr)::p_type);
  return header == headers().end() ? std::span<std::byte>() : memory(*header);
}

std::span<std::byte> LoadedObject::thread_block() const {
  if (info_.dlpi_tls_modid == 0) return {};
  // Not dlpi_tls_data: after dlopen, the block is only allocated when it is first asked for.
  std::array<std::size_t, 2> start{info_.dlpi_tls_modid, 0};
  return {static_cast<std::byte*>(__tls_get_addr(start.data())), memory_of_type(PT_TLS).size()};
}

std::span<std::byte> LoadedObject::function_slots() const {
  constexpr std::size_t loaders_own = 3;
  std::byte* first = address_in(DT_PLTGOT);
  if (first == nullptr) return {};
  std::byte* end = first + (loaders_own * sizeof(void*));
  for (const ElfW(Rela) & relocation : table<const ElfW(Rela)>(DT_JMPREL, DT_PLTRELSZ))
    end = std::max(end, at(relocation.r_offset) + sizeof(void*));
  return {first, end};
}

std::vector<const void*> LoadedObject::notes(std::string_view owner, unsigned type) const {
  std::vector<const void*> targets;
  for (const ElfW(Phdr) & header : headers()) {
    if (header.p_type != PT_NOTE) continue;
    const std::size_t alignment = std::max<std::size_t>(header.p_align, 4);
    const std::byte* notes = at(header.p_vaddr);
    for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= header.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + offset);
      const auto* name = reinterpret_cast<const char*>(&note + 1);
      const std::size_t payload = align_up(offset + sizeof note + note.n_namesz, alignment);
      if (note.n_type == type && note.n_namesz == owner.size() + 1 && name == owner) {
        targets.push_back(notes + payload +
                          *reinterpret_cast<const std::int32_t*>(notes + payload));
      }
      offset = align_up(payload + note.n_descsz, alignment);
    }
  }
  return targets;
}

std::vector<LoadedObject::Relocation> LoadedObject::data_relocations() const {
  std::vector<Relocation> found;
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address_in(DT_SYMTAB));
  for (const ElfW(Rela) & relocation : table<const ElfW(Rela)>(DT_RELA, DT_RELASZ)) {
    const std::size_t index = ELF64_R_SYM(relocation.r_info);
    if (index == 0) continue;
    const ElfW(Sym)& symbol = symbols[index];
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC) continue;
    const bool copies = ELF64_R_TYPE(relocation.r_info) == R_X86_64_COPY;
    found.push_back(
        {strings() + symbol.st_name, {at(relocation.r_offset), copies ? symbol.st_size : 0}});
  }
  return found;
}

std::span<const ElfW(Dyn)> LoadedObject::dynamic() const {
  const std::span<std::byte> section = memory_of_type(PT_DYNAMIC);
  return {reinterpret_cast<const ElfW(Dyn)*>(section.data()), section.size() / sizeof(ElfW(Dyn))};
}

std::size_t LoadedObject::value_of(ElfW(Sxword) tag) const {
  const auto entry = std::ranges::find(dynamic(), tag, &ElfW(Dyn)::d_tag);
  return entry == dynamic().end() ? 0 : entry->d_un.d_val;
}

// The loader has added the load address to some entries, and not to others.
std::byte* LoadedObject::address_in(ElfW(Sxword) tag) const {
  const std::size_t value = value_of(tag);
  if (value == 0) return nullptr;
  return at(value < info_.dlpi_addr ? value : value - info_.dlpi_addr);
}

std::byte* LoadedObject::at(ElfW(Addr) offset) const {
  return reinterpret_cast<std::byte*>(info_.dlpi_addr + offset);
}

const char* LoadedObject::strings() const {
  return reinterpret_cast<const char*>(address_in(DT_STRTAB));
}

}  // namespace shmemlab
