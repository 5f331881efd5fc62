// Reads the ELF structures of an object that the loader has mapped.
#pragma once

#include <link.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace shmemlab {

class LoadedObject {
 public:
  struct Relocation {
    std::string_view symbol;
    std::span<std::byte> copy;  ///< Where an executable holds its copy of a library's variable.
  };

  static std::vector<LoadedObject> all();

  /// Empty for the executable.
  [[nodiscard]] const char* path() const { return info_.dlpi_name; }
  /// The same for one object in every call of all().
  [[nodiscard]] const void* identity() const { return info_.dlpi_phdr; }
  [[nodiscard]] bool is_called(std::string_view needed_name) const;
  [[nodiscard]] std::vector<std::string_view> needed() const;
  [[nodiscard]] bool contains(const void* address) const;

  [[nodiscard]] std::span<const ElfW(Phdr)> headers() const {
    return {info_.dlpi_phdr, info_.dlpi_phnum};
  }
  [[nodiscard]] std::span<std::byte> memory(const ElfW(Phdr) & header) const;
  /// Empty if there is none.
  [[nodiscard]] std::span<std::byte> memory_of_type(ElfW(Word) type) const;
  [[nodiscard]] std::span<std::byte> thread_block() const;
  /// The table in which the loader notes the addresses of the functions that the object calls.
  [[nodiscard]] std::span<std::byte> function_slots() const;

  /// What the notes of one type point to. Each holds a 32-bit distance.
  [[nodiscard]] std::vector<const void*> notes(std::string_view owner, unsigned type) const;
  /// The names of its dynamic symbols and its libraries, each ending in a zero byte.
  [[nodiscard]] std::string_view names() const { return {strings(), value_of(DT_STRSZ)}; }
  /// The relocations that name data.
  [[nodiscard]] std::vector<Relocation> data_relocations() const;

  template <class T>
  [[nodiscard]] std::span<T> table(ElfW(Sxword) address_tag, ElfW(Sxword) size_tag) const {
    return {reinterpret_cast<T*>(address_in(address_tag)), value_of(size_tag) / sizeof(T)};
  }

 private:
  explicit LoadedObject(const dl_phdr_info& info) : info_(info) {}

  [[nodiscard]] std::span<const ElfW(Dyn)> dynamic() const;
  [[nodiscard]] std::size_t value_of(ElfW(Sxword) tag) const;
  [[nodiscard]] std::byte* address_in(ElfW(Sxword) tag) const;
  [[nodiscard]] std::byte* at(ElfW(Addr) offset) const;
  [[nodiscard]] const char* strings() const;

  dl_phdr_info info_;
};

}  // namespace shmemlab
