#include "src/core/lifetime.hpp"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "src/backend/misuse.hpp"
#include "src/core/collectives.hpp"
#include "src/core/context.hpp"
#include "src/core/requests.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

/// The first of the settings that is set, or else the default of the first.
Limit read_limit(std::initializer_list<const Setting*> names) {
  for (const Setting* setting : names) {
    if (setting->text()) return {setting->value(), setting};
  }
  return {(*names.begin())->fallback, *names.begin()};
}

// Read at init, not at start-up, because programs set these variables themselves.
void read_limits(Pe& pe, const Call& call) try {
  using namespace settings;
  pe.device_context_limit = read_limit({&rocshmem_max_contexts, &roc_shmem_max_contexts});
  if (call.rocshmem()) {
    pe.heap_limit = read_limit({&rocshmem_heap_size, &roc_shmem_heap_size});
    pe.team_limit = read_limit({&rocshmem_max_teams, &roc_shmem_max_teams, &max_teams});
    pe.context_limit =
        read_limit({&rocshmem_max_host_contexts, &roc_shmem_max_host_contexts, &max_contexts});
  } else {
    pe.heap_limit = read_limit({&symmetric_size, &sma_symmetric_size});
    pe.team_limit = read_limit({&max_teams});
    pe.context_limit = read_limit({&max_contexts});
  }
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

enum class Verbosity : std::uint8_t { version, info, calls };

bool asked_for(const Call& call, Verbosity wanted) {
  const auto position = static_cast<std::size_t>(wanted);
  if (!call.rocshmem()) {
    constexpr std::array names{"SHMEM_VERSION", "SHMEM_INFO", "SHMEM_DEBUG"};
    constexpr std::array old_names{"SMA_VERSION", "SMA_INFO", "SMA_DEBUG"};
    return std::getenv(names.at(position)) != nullptr ||
           std::getenv(old_names.at(position)) != nullptr;
  }
  // Each of rocSHMEM's levels includes those before it. Modifiers follow a colon.
  constexpr std::array levels{"version", "info", "api", "trace"};
  const std::string_view level = settings::rocshmem_debug_level.text().value_or("");
  return std::any_of(levels.begin() + position, levels.end(), [&](const char* name) {
    return same_word(level.substr(0, level.find(':')), name);
  });
}

void introduce(const Pe& pe, const Call& call) {
  if (asked_for(call, Verbosity::version)) {
    fmt::print(stderr, "shmemlab: version {}, OpenSHMEM 1.6\n", SHMEMLAB_VERSION);
  }
  if (!asked_for(call, Verbosity::info)) return;
  fmt::print(stderr,
             "shmemlab: {} = {}: the symmetric heap of each PE, in bytes\n"
             "shmemlab: {} = {}: live teams on each PE, the world included\n"
             "shmemlab: {} = {}: contexts that each PE may create\n"
             "shmemlab: SHMEM_VERSION, SHMEM_INFO and SHMEM_DEBUG print the version, this text "
             "and every call\n",
             pe.heap_limit.setting->name, pe.heap_limit.value, pe.team_limit.setting->name,
             pe.team_limit.value, pe.context_limit.setting->name, pe.context_limit.value);
}

std::string why_uninitialized(const Pe& pe) {
  if (pe.finalized.name == nullptr) return "the library has not been initialized";
  return fmt::format("the library was ended by {}", call_at(pe.finalized));
}

/// rocSHMEM answers at any time, and its own examples rely on that.
Membership position(const Call& call) {
  const Pe& pe = backend::this_pe(call);
  if (pe.init_depth > 0) return pe.job;
  if (!call.rocshmem()) misuse(call, Rule::before_init, "{}", why_uninitialized(pe));
  return backend::launch_position(call);
}

}  // namespace

void report_uninitialized(const Pe& pe, const Call& call) {
  fatal_misuse(call, Rule::before_init, "{}", why_uninitialized(pe));
}

void initialize(const Call& call, ThreadLevel level, const Bootstrap& bootstrap) {
  Pe& pe = backend::this_pe(call);
  if (pe.init_depth > 0) {
    if (call.rocshmem() && pe.initialized.rocshmem()) {
      warn_unportable(call, "rocSHMEM cannot be initialized twice without a finalize between");
    }
    ++pe.init_depth;
    pe.thread_level = std::max(pe.thread_level, level);
    return;
  }
  read_limits(pe, call);
  const auto describe = [&] {
    return trace::Entry{{.kind = trace::Kind::initialize,
                         .operand = static_cast<std::uint64_t>(level),
                         .bytes = pe.heap_limit.value}};
  };
  Recording recording(pe, call, describe);
  pe.job = backend::join(call, bootstrap, pe.heap_limit.value, scratch_bytes(pe));
  // A real job opens its trace as it starts.
  if (pe.traced && !recording) recording.begin(call, describe());
  pe.init_depth = 1;
  pe.initialized = call;
  pe.thread_level = level;
  pe.logs_events = asked_for(call, Verbosity::calls);
  pe.own_endpoint = &backend::open_endpoint();
  create_predefined_teams(pe);
  create_default_context(pe);
  if (pe.job.me == WorldPe{0}) introduce(pe, call);
  if (!recording) return;
  trace::Result joined{
      {.result = pe.job.serial},
      {static_cast<std::uint64_t>(pe.job.me), static_cast<std::uint64_t>(pe.job.size)}};
  add_triplet(joined.list, pe.job.node);
  recording.end(joined);
}

void finalize(const Call& call) {
  Pe& pe = backend::this_pe(call);
  if (pe.init_depth == 0) return misuse(call, Rule::before_init, "{}", why_uninitialized(pe));
  if (pe.init_depth > 1) {
    barrier(call, ContextHandle::predefined, TeamHandle::world);
    --pe.init_depth;
    return;
  }
  const Collective last{.kind = CollectiveKind::finalize,
                        .group = group_of(pe, call, TeamHandle::world)};
  emit(pe, call, {.operation = Operation::collective});
  const Recording recording(pe, call, [] {
    return trace::Entry{
        {.kind = trace::Kind::finalize, .team = trace::team_number(TeamHandle::world)}};
  });
  end_requests(pe, call);
  close_all_contexts(pe, call);
  pe.own_transport(call).quiet();
  backend::leave(call, last);
  backend::close_endpoint(*pe.own_endpoint);
  for (const TeamHandle team : pe.teams.live_handles([](const Team&) { return true; })) {
    pe.teams.erase(call, team);
  }
  pe.registered.clear();
  pe.init_depth = 0;
  pe.finalized = call;
}

void global_exit(const Call& call, int status) {
  const Pe& pe = backend::this_pe(call);
  if (pe.init_depth == 0) misuse(call, Rule::before_init, "{}", why_uninitialized(pe));
  Recording(pe, call, [&] {
    return trace::Entry{
        {.kind = trace::Kind::global_exit, .operand = static_cast<std::uint64_t>(status)}};
  }).returning(0);
  backend::end_job(status);
}

int my_pe(const Call& call) { return static_cast<int>(position(call).me); }

int n_pes(const Call& call) { return position(call).size; }

bool pe_accessible(const Call& call, int pe) { return pe >= 0 && pe < n_pes(call); }

bool address_accessible(const Call& call, const void* address, int target) {
  const Pe& pe = initialized_pe(call);
  return pe_accessible(call, target) && find_symmetric(pe, address).segment != Segment::none;
}

void print_statistics(const Call& call) {
  const Pe& pe = initialized_pe(call);
  std::string line = fmt::format("PE {} calls:", static_cast<int>(pe.job.me));
  for (std::size_t kind = 0; kind < operation_names.size(); ++kind) {
    line += fmt::format(" {} {}", operation_names.at(kind), pe.operation_counts.at(kind).load());
  }
  std::puts(line.c_str());
}

void reset_statistics(const Call& call) {
  for (auto& count : initialized_pe(call).operation_counts) count = 0;
}

}  // namespace shmemlab
