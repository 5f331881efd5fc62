#include "tools/driver/queries.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "sim/include/hip/hip_version.h"
#include "sim/launch/options.hpp"
#include "src/settings/settings.hpp"
#include "tools/driver/flags.hpp"
#include "tools/driver/help.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

/// Every query may be typed with one dash or two.
std::string query_name(std::string_view flag) {
  std::string name(flag.substr(flag.starts_with("--") ? 2 : 1));
  std::ranges::replace(name, '_', '-');
  return name;
}

void print_help(Language language) {
  const DriverHelp help = help_for(language);
  fmt::print("{}\nUsage: {}\n\nOptions:\n", help.summary, help.usage);
  for (const auto& [flag, meaning] : help.options) fmt::print("  {:<27} {}\n", flag, meaning);
  fmt::print("\n{}\n", help.footer);
}

/// Build systems tell the compiler by clang's lines, and HIP's release by hipcc's first.
void print_version(const Invocation& invocation) {
  if (invocation.language == Language::hip && invocation.backend != Backend::hip) {
    fmt::print("HIP version: {}.{}.{}-shmemlab\n", HIP_VERSION_MAJOR, HIP_VERSION_MINOR,
               HIP_VERSION_PATCH);
  }
  std::fflush(stdout);
  const std::string compiler = invocation.backend == Backend::hip
                                   ? std::string(toolchains::gpu_compiler)
                                   : find_clang().string();
  run_and_capture({compiler, "--version"}, STDOUT_FILENO);
  fmt::print("shmemlab {}\n", SHMEMLAB_VERSION);
}

Words values_after(std::string_view flag, const Words& words) {
  Words values;
  for (const std::string& word : words) {
    if (word.starts_with(flag)) values.push_back(word.substr(flag.size()));
  }
  return values;
}

Words joined(std::initializer_list<Words> parts) {
  Words words;
  for (const Words& part : parts) append(words, part);
  return words;
}

void print_flags(const std::string& name, const Invocation& invocation) {
  if (invocation.backend != Backend::sim)
    throw UsageError(fmt::format("{} is only for the sim backend", invocation.query));
  const Words compiler{find_clang(), invocation.driver_mode()};
  const Words compile = header_flags(Backend::sim);
  const Words link = foreign_link_flags();
  const Words whole = joined({compiler, compile, invocation.arguments, link});
  const std::map<std::string, Words> answers{
      {"show", whole},
      {"showme", whole},
      {"link-info", whole},
      {"compile-info", joined({compiler, compile, invocation.arguments})},
      {"showme:command", compiler},
      {"showme:compile", compile},
      {"showme:link", link},
      {"showme:incdirs", values_after("-I", compile)},
      {"showme:libdirs", values_after("-L", link)},
      {"showme:libs", values_after("-l", link)},
      {"showme:version", {"shmemlab", SHMEMLAB_VERSION}}};
  if (!answers.contains(name))
    throw UsageError(fmt::format("{} is not supported", invocation.query));
  fmt::print("{}\n", sim::command_text(answers.at(name)));
}

}  // namespace

bool is_query(std::string_view flag) {
  const std::string name = query_name(flag);
  return name.starts_with("showme") ||
         is_one_of(name, {"help", "version", "show", "compile-info", "link-info"});
}

void answer_query(const Invocation& invocation) {
  const std::string name = query_name(invocation.query);
  if (name == "help") return print_help(invocation.language);
  if (name == "version") return print_version(invocation);
  print_flags(name, invocation);
}

}  // namespace shmemlab::tools
