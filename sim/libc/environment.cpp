#include "sim/libc/environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

#include "sim/launch/rank_variables.hpp"
#include "sim/libc/attributes.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Where each entry starts in a PE's text, and last the size of that.
constexpr auto rank_offsets = [] {
  std::array<std::size_t, rank_variables.size() + 1> offsets{};
  for (std::size_t i = 0; i < rank_variables.size(); ++i) {
    offsets[i + 1] = offsets[i] + rank_variables[i].name.size() + sizeof "=1234567";
  }
  return offsets;
}();
static_assert(settings::pes.max <= 9'999'999);

struct JobEnvironment {
  char** original = nullptr;
  std::vector<std::string> sizes;
  std::vector<char*> entries;

  [[nodiscard]] bool is_shared(const char* entry) const {
    return std::find(entries.begin() + rank_variables.size(), entries.end(), entry) !=
           entries.end();
  }
};
constinit JobEnvironment* job = nullptr;

struct OwnEnvironment {
  std::vector<char*> entries;
  /// The PE's copies of the variables that it inherited, by their first values. They are kept,
  /// because the program may still point into them.
  std::map<std::string, std::string, std::less<>> texts;

  char* keep(const std::string& entry) {
    std::string& text = texts[entry];
    text.assign(entry);
    return text.data();
  }
};

bool has_name(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
}

bool is_launch_option(std::string_view entry) {
  return std::ranges::any_of(settings::launch_options,
                             [&](const Setting* option) { return has_name(entry, option->name); });
}

bool is_inherited(const char* entry) {
  const auto names_it = [&](std::string_view name) { return has_name(entry, name); };
  return std::ranges::none_of(rank_variables, names_it, &RankVariable::name) &&
         std::ranges::none_of(size_variables, names_it) && !is_launch_option(entry);
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.find('=') == std::string_view::npos;
}

/// Lets `change` edit the running PE's entries. The system's setenv would free another PE's array.
template <class Change>
void edit(const Change& change) {
  std::vector<char*> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.push_back(*entry);
  }
  change(entries);
  std::vector<char*>& own = PerProcess<OwnEnvironment>::current().entries;
  // In place where it fits, for a loop over `environ` that removes entries.
  entries.push_back(nullptr);
  own.assign(entries.begin(), entries.end());
  environ = own.data();
}

void put(std::string_view name, char* entry) {
  if (name == "TZ") note_own_time_zone();
  edit([&](std::vector<char*>& entries) {
    const auto old = std::ranges::find_if(entries, [&](char* e) { return has_name(e, name); });
    (old != entries.end() ? *old : entries.emplace_back()) = entry;
  });
}

}  // namespace

void prepare_environment() {
  job = new JobEnvironment{.original = environ};
  for (const std::string_view name : size_variables) {
    job->sizes.push_back(fmt::format("{}={}", name, this_job().options.pes));
  }
  job->entries.resize(rank_variables.size());
  for (std::string& entry : job->sizes) job->entries.push_back(entry.data());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_inherited(*entry)) job->entries.push_back(*entry);
  }
  job->entries.push_back(nullptr);
}

// One block holds the argument vector, the arguments and the rank entries.
void create_environment(Process& process) {
  std::span arguments = this_job().program.arguments();
  std::vector<char*> own_arguments;
  ScriptedPe* scripted = this_job().program.scripts.find(process.rank);
  if (scripted != nullptr) {
    for (std::string& argument : scripted->arguments) own_arguments.push_back(argument.data());
    arguments = own_arguments;
  }
  std::size_t text_bytes = rank_offsets.back();
  for (const char* argument : arguments) text_bytes += std::strlen(argument) + 1;
  process.arguments = new char*[arguments.size() + 2 + (text_bytes / sizeof(char*))]();

  char* text = reinterpret_cast<char*>(process.arguments + arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    process.arguments[i] = text;
    text = stpcpy(text, arguments[i]) + 1;
  }
  for (std::size_t i = 0; i < rank_variables.size(); ++i) {
    char* equals = std::ranges::copy(rank_variables[i].name, text + rank_offsets[i]).out;
    *equals = '=';
    std::to_chars(equals + 1, text + rank_offsets[i + 1],
                  rank_variables[i].value_for(process.rank, this_job().options));
  }
  process.libc.rank_entries = text;
  process.libc.environment = job->entries.data();
  if (scripted == nullptr) return;
  std::vector<char*>& own = PerProcess<OwnEnvironment>::of(process).entries;
  for (std::string& entry : scripted->environment)
    if (!is_launch_option(entry)) own.push_back(entry.data());
  own.push_back(nullptr);
  process.libc.environment = own.data();
}

void enter_environment(const LibcVariables& variables) {
  environ = variables.environment;
  // Each switch between PEs comes here.
  char** entries = job->entries.data();
  char* text = variables.rank_entries;
#pragma GCC unroll 32
  for (std::size_t i = 0; i < rank_variables.size(); ++i) entries[i] = text + rank_offsets[i];
}

void restore_environment() { environ = job->original; }

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

// Programs cut the result up with strtok, so each PE gets a copy of what it inherited.
SHMEMLAB_EXPORT char* getenv(const char* name) noexcept {
  char* value = SHMEMLAB_SYSTEM(getenv)(name);
  if (running_task == nullptr || value == nullptr) return value;
  const std::size_t name_bytes = std::strlen(name) + 1;
  const char* entry = value - name_bytes;
  // The emulator reads its settings on every PE, and changes none.
  const auto is_setting = [&](std::string_view setting) { return setting == name; };
  if (std::ranges::any_of(shmemlab::settings::tunables, is_setting, &shmemlab::Setting::name) ||
      !job->is_shared(entry)) {
    return value;
  }
  auto& texts = PerProcess<OwnEnvironment>::current().texts;
  return texts.try_emplace(entry, entry).first->second.data() + name_bytes;
}

SHMEMLAB_EXPORT int setenv(const char* name, const char* value, int replace) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(setenv)(name, value, replace);
  if (!is_valid_name(name)) return fail_with(EINVAL);
  if (replace != 0 || SHMEMLAB_SYSTEM(getenv)(name) == nullptr) {
    put(name, PerProcess<OwnEnvironment>::current().keep(fmt::format("{}={}", name, value)));
  }
  return 0;
}

SHMEMLAB_EXPORT int unsetenv(const char* name) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(unsetenv)(name);
  if (!is_valid_name(name)) return fail_with(EINVAL);
  if (std::string_view(name) == "TZ") note_own_time_zone();
  edit([&](std::vector<char*>& entries) {
    std::erase_if(entries, [&](const char* entry) { return has_name(entry, name); });
  });
  return 0;
}

SHMEMLAB_EXPORT int putenv(char* entry) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(putenv)(entry);
  const char* equals = std::strchr(entry, '=');
  if (equals == nullptr) return unsetenv(entry);
  put({entry, static_cast<std::size_t>(equals - entry)}, entry);
  return 0;
}

SHMEMLAB_EXPORT int clearenv() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(clearenv)();
  environ = nullptr;
  return 0;
}
