#include "src/symbols/symbols.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "src/support/bits.hpp"

namespace shmemlab {
namespace {

namespace fs = std::filesystem;

/// A C++ name in words, or else the symbol itself.
std::string demangled(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&free)> name(
      __cxxabiv1::__cxa_demangle(symbol, nullptr, nullptr, nullptr), free);
  return name ? name.get() : symbol;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return file.string().starts_with((folder / "").string());
}

bool is_library_header(const fs::path& file) {
  static const fs::path own_folder = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&demangled), &self);
    return fs::path(self.dli_fname).parent_path();
  }();
  return is_inside(file, own_folder / "include") ||
         is_inside(file, own_folder.parent_path().parent_path() / "include") ||
         is_inside(file, "/usr/include") || is_inside(file, "/usr/lib") ||
         std::ranges::any_of(file.parent_path(), [](const fs::path& folder) {
           return folder == "pybind11" || folder == "nanobind";
         });
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

/// Adds the functions that hold `pc`, outermost first.
void find_functions(Dwarf_Die scope, Dwarf_Addr pc, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool holds = dwarf_haspc(&child, pc) == 1;
    if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
      functions.push_back(child);
    if (holds || tag == DW_TAG_namespace) find_functions(child, pc, functions);
    if (holds) return;
  }
}

SourceFrame make_frame(Dwarf_Die& unit, const char* file, Dwarf_Word line, std::string function) {
  const char* folder = text_of(unit, DW_AT_comp_dir);
  const fs::path path = (fs::path(folder != nullptr ? folder : "") / (file != nullptr ? file : "?"))
                            .lexically_normal();
  const bool is_users = line != 0 && !is_library_header(path);
  return {std::move(function), place_text(path, line), is_users};
}

/// Optimised code has instructions of no line; the one before is the best guess.
Dwarf_Line* line_at(Dwarf_Die& unit, Dwarf_Addr pc, int& number) {
  Dwarf_Line* line = dwarf_getsrc_die(&unit, pc);
  while (line != nullptr && dwarf_lineno(line, &number) == 0 && number == 0 &&
         dwarf_lineaddr(line, &pc) == 0) {
    line = dwarf_getsrc_die(&unit, pc - 1);
  }
  return line;
}

std::vector<SourceFrame> frames_in(Dwarf_Die& unit, Dwarf_Addr pc, const std::string& outermost) {
  int number = 0;
  Dwarf_Line* line = line_at(unit, pc, number);
  Dwarf_Files* files = nullptr;
  if (line == nullptr || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  std::vector<Dwarf_Die> functions;
  find_functions(unit, pc, functions);

  std::vector<SourceFrame> frames;
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  auto at = static_cast<Dwarf_Word>(number);
  for (; functions.size() > 1; functions.pop_back()) {
    const char* name = text_of(functions.back(), DW_AT_name);
    frames.push_back(make_frame(unit, file, at, name != nullptr ? name : "?"));
    file = dwarf_filesrc(files, number_of(functions.back(), DW_AT_call_file), nullptr, nullptr);
    at = number_of(functions.back(), DW_AT_call_line);
  }
  frames.push_back(make_frame(unit, file, at, outermost));
  return frames;
}

Dwfl_Module* open_module(const link_map& object) {
  // No search for separate debug files: libdw's own would ask servers on the network.
  static constexpr Dwfl_Callbacks callbacks{
      .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                           GElf_Word, char**) { return -1; }};
  static auto& modules = *new std::map<const link_map*, std::pair<Dwfl*, Dwfl_Module*>>;
  auto& [session, module] = modules[&object];
  if (session != nullptr) return module;
  session = dwfl_begin(&callbacks);
  const char* path = *object.l_name != '\0' ? object.l_name : "/proc/self/exe";
  module = dwfl_report_elf(session, path, path, -1, object.l_addr, true);
  dwfl_report_end(session, nullptr, nullptr);
  return module;
}

std::vector<SourceFrame> look_up(const void* instruction) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(instruction, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) {
    return {{"?", fmt::format("{}", instruction)}};
  }
  const Dwarf_Addr address = address_of(instruction);
  Dwfl_Module* module = open_module(*object);
  const std::string function = function_name(dwfl_module_addrname(module, address));
  // Clang writes no table of the units' addresses, so each unit is asked.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias); unit != nullptr;
       unit = dwfl_module_nextcu(module, unit, &bias)) {
    if (dwarf_haspc(unit, address - bias) != 1) continue;
    std::vector<SourceFrame> frames = frames_in(*unit, address - bias, function);
    if (!frames.empty()) return frames;
  }
  return {{function, fmt::format("{}+{:#x}", fs::path(info.dli_fname).filename().string(),
                                 address - object->l_addr)}};
}

std::map<const void*, std::vector<SourceFrame>>& known_frames() {
  static auto& known = *new std::map<const void*, std::vector<SourceFrame>>;
  return known;
}

/// The address of an entry stands for it.
struct Joined {
  std::set<ScriptedInstruction> entries;
  std::set<const void*> addresses;
};

Joined& joined() {
  static auto& all = *new Joined;
  return all;
}

}  // namespace

std::string place_text(const fs::path& file, unsigned long line) {
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  const bool is_near = here.has_filename() && is_inside(file, here);
  return fmt::format("{}:{}", (is_near ? file.lexically_relative(here) : file).string(), line);
}

const void* define_script(std::vector<SourceFrame> frames) {
  static auto& scripts = *new std::set<std::vector<SourceFrame>>;
  const auto [entry, is_new] = scripts.insert(std::move(frames));
  if (is_new) known_frames()[&*entry] = *entry;
  return &*entry;
}

const void* join_instruction(ScriptedInstruction parts) {
  if (parts.script == nullptr) return parts.native;
  const auto [entry, is_new] = joined().entries.insert(parts);
  if (is_new) joined().addresses.insert(&*entry);
  return &*entry;
}

ScriptedInstruction split_instruction(const void* instruction) {
  if (!joined().addresses.contains(instruction)) return {instruction};
  return *static_cast<const ScriptedInstruction*>(instruction);
}

void define_frame(const void* instruction, SourceFrame frame) {
  known_frames()[instruction] = {std::move(frame)};
}

const std::vector<SourceFrame>& frames_at(const void* instruction) {
  std::vector<SourceFrame>& frames = known_frames()[instruction];
  if (!frames.empty()) return frames;
  const auto [native, script] = split_instruction(instruction);
  if (script == nullptr) return frames = look_up(instruction);
  if (native != nullptr) frames = frames_at(native);
  std::ranges::copy(frames_at(script), std::back_inserter(frames));
  return frames;
}

const SourceFrame& users_frame(const std::vector<SourceFrame>& frames) {
  const auto users = std::ranges::find_if(frames, &SourceFrame::is_users);
  return users != frames.end() ? *users : frames.front();
}

NamedPlace variable_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return {};
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name = dwfl_module_addrinfo(open_module(*object), address_of(address), &offset,
                                          &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return {};
  return {demangled(name), offset, symbol.st_size, name};
}

std::string function_name(const char* symbol) {
  // What follows a dot marks a device function, or a copy that the optimiser made.
  const std::string_view whole = symbol != nullptr ? symbol : "?";
  std::string name = demangled(std::string(whole.substr(0, whole.find('.', 1))).c_str());
  if (constexpr std::string_view result = "void "; name.starts_with(result))
    name.erase(0, result.size());
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(unnamed, at)) < name.find('<');)
    name.erase(at, unnamed.size());
  // Template arguments may hold parentheses too, as a lambda's name does.
  int depth = 0;
  const auto parameters = std::ranges::find_if(name, [&](char letter) {
    depth += (letter == '<' ? 1 : 0) - (letter == '>' ? 1 : 0);
    return letter == '(' && depth <= 0;
  });
  return {name.begin(), parameters};
}

// Clang calls a C function's static `function.name`, perhaps with a number.
std::string variable_name(const char* symbol) {
  const std::string_view whole(symbol);
  std::string name = demangled(
      std::string(whole.substr(0, whole.starts_with("_Z") ? whole.find('.') : whole.size()))
          .c_str());
  if (const std::size_t scope = name.rfind("::");
      scope != std::string::npos && name.back() != '>') {
    return name.substr(scope + 2);
  }
  const std::size_t last = name.find_last_not_of("0123456789");
  if (name[last] == '.') name.erase(last);
  return name.substr(name.rfind('.') + 1);
}

}  // namespace shmemlab
