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

#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim::libc {
namespace {

/// A variable whose value depends on the PE's rank.
struct RankVariable {
  enum Meaning : std::uint8_t { rank_in_job, rank_in_node, node_size };

  std::string_view name;
  Meaning meaning;

  [[nodiscard]] int value_for(const Process& process) const {
    if (meaning == rank_in_job) return process.rank;
    const Triplet node = node_of(process);
    return meaning == rank_in_node ? node.rank_of(process.rank) : node.size;
  }
};

constexpr auto rank_variables = std::to_array<RankVariable>({
    {"OMPI_COMM_WORLD_RANK", RankVariable::rank_in_job},
    {"PMI_RANK", RankVariable::rank_in_job},
    {"PMIX_RANK", RankVariable::rank_in_job},
    {"SLURM_PROCID", RankVariable::rank_in_job},
    {"OMPI_COMM_WORLD_LOCAL_RANK", RankVariable::rank_in_node},
    {"OMPI_COMM_WORLD_NODE_RANK", RankVariable::rank_in_node},
    {"MPI_LOCALRANKID", RankVariable::rank_in_node},
    {"SLURM_LOCALID", RankVariable::rank_in_node},
    {"OMPI_COMM_WORLD_LOCAL_SIZE", RankVariable::node_size},
    {"MPI_LOCALNRANKS", RankVariable::node_size},
});
constexpr auto size_names = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_SIZE", "OMPI_UNIVERSE_SIZE", "PMI_SIZE", "SLURM_NTASKS", "SLURM_NPROCS"});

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

bool is_inherited(const char* entry) {
  const auto names_it = [&](std::string_view name) { return has_name(entry, name); };
  return std::ranges::none_of(rank_variables, names_it, &RankVariable::name) &&
         std::ranges::none_of(size_names, names_it) &&
         std::ranges::none_of(settings::launch_options, names_it, &Setting::name);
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
  edit([&](std::vector<char*>& entries) {
    const auto old = std::ranges::find_if(entries, [&](char* e) { return has_name(e, name); });
    (old != entries.end() ? *old : entries.emplace_back()) = entry;
  });
}

}  // namespace

void prepare_environment() {
  job = new JobEnvironment{.original = environ};
  for (const std::string_view name : size_names) {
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
  const Program& program = this_job().program;
  const std::span arguments(program.argv, static_cast<std::size_t>(program.argc));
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
    std::to_chars(equals + 1, text + rank_offsets[i + 1], rank_variables[i].value_for(process));
  }
  process.libc.rank_entries = text;
  process.libc.environment = job->entries.data();
}

void enter_environment(const LibcVariables& variables) {
  environ = variables.environment;
  for (std::size_t i = 0; i < rank_variables.size(); ++i) {
    job->entries[i] = variables.rank_entries + rank_offsets[i];
  }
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
