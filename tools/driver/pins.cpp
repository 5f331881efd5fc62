#include "tools/driver/pins.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/abi/abi.hpp"
#include "tools/common/elf_file.hpp"

namespace shmemlab::tools {
namespace {

std::string assembly_for(const std::set<std::string>& names) {
  namespace abi = sim::abi;
  std::string text = fmt::format(
      ".section .note.GNU-stack, \"\", %progbits\n"
      ".section {}, \"a\", %note\n.balign 4\n.long {}, 4, {}\n.asciz \"{}\"\n.balign 4\n"
      ".long .Lnames - .\n.section .rodata\n.Lnames:\n",
      abi::note_section, abi::note_owner.size() + 1, static_cast<int>(abi::Note::pins),
      abi::note_owner);
  for (const std::string& name : names) {
    const std::vector<int> bytes(name.begin(), name.end());
    text += fmt::format(".byte {}, 0\n", fmt::join(bytes, ","));
  }
  return text + ".byte 0\n";
}

}  // namespace

Words pin_arguments(const std::vector<std::filesystem::path>& inputs) {
  std::set<std::string> names;
  for (const std::filesystem::path& input : inputs) add_foreign_names(input, names);
  if (names.empty()) return {};
  // Clang inherits the descriptor, and nothing is left to clean up.
  const int file = memfd_create("pins", 0);
  const std::string text = assembly_for(names);
  if (write(file, text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    throw_errno("cannot make a temporary file");
  }
  return {"-x", "assembler", fmt::format("/proc/self/fd/{}", file)};
}

}  // namespace shmemlab::tools
