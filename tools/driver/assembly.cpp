#include "tools/driver/assembly.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <sstream>

namespace shmemlab::tools {
namespace {

/// The places of errors about an operand or a clobber, and those of their notes, which name the
/// macros that they come from.
std::set<std::string> files_with_assembly_errors(const std::string& messages) {
  static const std::regex colour("\x1b\\[[0-9;]*m");
  static const std::regex diagnostic(R"((.+?):\d+:\d+: (error|warning|note): (.*))");
  constexpr std::size_t longest = 2000;  // std::regex recurses for each character.
  std::set<std::string> files;
  std::istringstream lines(messages);
  bool is_about_assembly = false;
  for (std::string line; std::getline(lines, line);) {
    line = std::regex_replace(line.substr(0, longest), colour, "");
    std::smatch parts;
    if (!std::regex_match(line, parts, diagnostic)) continue;
    const std::string text = parts[3];
    if (parts[2] != "note")
      is_about_assembly =
          text.ends_with(" in asm") || text.find(" constraint '") != std::string::npos;
    if (is_about_assembly) files.insert(parts[1]);
  }
  return files;
}

/// Every line and column stays where it is.
void respell_for_cpu(std::string& text) {
  // Only in an operand does a parenthesis follow a string.
  static const std::regex constraint(R"re("([=+&%]*)([vsaIJABCD][vsanirIJABCD]*)"[\s\\]*\()re");
  static const std::regex clobbers(R"re(:([\s\\]*"[\w\[\]:]+"[\s\\]*,?)+\))re");
  static const std::regex amd_register(
      R"re("([vsa](\d+|\[\d+(:\d+)?\])|(vcc|exec|flat_scratch)(_lo|_hi)?|scc|m0)")re");
  const auto overwrite = [&](const std::ssub_match& part, const std::string& replacement) {
    text.replace(part.first, part.second, fmt::format("{:<{}}", replacement, part.length()));
  };
  constexpr std::size_t longest = 4000;
  for (std::size_t at = 0; (at = text.find_first_of("\":", at)) != std::string::npos; ++at) {
    const auto start = text.cbegin() + static_cast<std::ptrdiff_t>(at);
    const auto end = start + static_cast<std::ptrdiff_t>(std::min(longest, text.size() - at));
    std::smatch found;
    if (std::regex_search(start, end, found, constraint, std::regex_constants::match_continuous)) {
      const bool is_constant = found.str(2).find_first_of("vsa") == std::string::npos;
      overwrite(found[2], std::string(found.str(2).size(), is_constant ? 'n' : 'r'));
    } else if (std::regex_search(start, end, found, clobbers,
                                 std::regex_constants::match_continuous)) {
      for (std::sregex_iterator name(start, found[0].second, amd_register);
           name != std::sregex_iterator(); ++name)
        overwrite((*name)[0], "\"cc\"");
    }
  }
}

}  // namespace

bool AssemblyCopies::add(const std::string& messages) {
  const std::size_t before = copies_.size();
  for (const std::string& file : files_with_assembly_errors(messages)) {
    std::ifstream original(file, std::ios::binary);
    if (!original || file.find(';') != std::string::npos || !files_.insert(file).second) continue;
    std::string text(std::istreambuf_iterator<char>(original), {});
    respell_for_cpu(text);
    // Clang inherits the descriptor.
    const std::string copy =
        fmt::format("/proc/self/fd/{}", copies_.emplace_back(memfd_create("source", 0)).get());
    std::ofstream(copy, std::ios::binary) << text;
    append(flags_, {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)});
  }
  return copies_.size() != before;
}

}  // namespace shmemlab::tools
