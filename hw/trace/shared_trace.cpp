#include "hw/trace/shared_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <filesystem>
#include <fstream>

#include "hw/process/mpi_messenger.hpp"
#include "hw/trace/capture.hpp"
#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::hw {
namespace {

namespace fs = std::filesystem;

constinit bool old_trace_is_gone = false;

template <class AnyClock>
std::int64_t nanoseconds_on() {
  return std::chrono::nanoseconds(AnyClock::now().time_since_epoch()).count();
}

std::int64_t calendar_time() { return nanoseconds_on<std::chrono::system_clock>(); }

/// The other PEs may have other working directories.
std::string path_of_trace(std::string_view name) {
  std::error_code error;
  const fs::path path = fs::absolute(name, error);
  return error ? std::string(name) : path.string();
}

std::uint64_t create_trace(const std::string& path, int processes, const std::string& note) {
  constexpr std::size_t journal_bytes = 16 * kib;
  constexpr std::uint32_t most_processes = trace::max_streams / capture::streams_a_process;
  if (static_cast<std::uint32_t>(processes) > most_processes)
    throw UsageError(fmt::format("a trace holds {} processes at most", most_processes));
  const auto identity = static_cast<std::uint64_t>(calendar_time());
  trace::Output::create(path, static_cast<std::uint32_t>(processes) * capture::streams_a_process,
                        journal_bytes, identity);
  trace::Output(path, identity).add_note(note);
  return identity;
}

/// Several jobs may come here at once. A link makes one's file appear, whole.
std::uint64_t find_or_create_trace(const std::string& path, int processes,
                                   const std::string& note) {
  if (!old_trace_is_gone) {
    throw UsageError(fmt::format(
        "cannot write the trace '{}': for a job on a part of the run, {} must be set before "
        "MPI_Init, and the library be linked before MPI",
        path, settings::trace.name));
  }
  const std::string draft = fmt::format("{}.{}", path, new_world_id().number);
  create_trace(draft, processes, note);
  std::error_code error;
  std::error_code ignored;
  fs::create_hard_link(draft, path, error);
  fs::remove(draft, ignored);
  if (error && error != std::errc::file_exists)
    throw UsageError(fmt::format("cannot write the trace '{}': {}", path, error.message()));
  trace::FileHeader header;
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (header.identity == 0)
    throw UsageError(
        fmt::format("cannot write the trace '{}': something else has that name", path));
  return header.identity;
}

/// Gives each member the moment that is `moment` on the first one's clock, on its own. Of several
/// round trips, the shortest leaves the least doubt about when the answer was given.
std::int64_t on_own_clock(const Communicator& machines, std::int64_t moment) {
  constexpr int round_trips = 32;
  const auto send = [&](std::int64_t value, int to) {
    SHMEMLAB_MPI(MPI_Send, &value, 1, MPI_INT64_T, to, 0, machines.handle());
  };
  const auto receive = [&](int from) {
    std::int64_t value = 0;
    SHMEMLAB_MPI(MPI_Recv, &value, 1, MPI_INT64_T, from, 0, machines.handle(), MPI_STATUS_IGNORE);
    return value;
  };
  if (machines.rank() == 0) {
    for (int other = 1; other < machines.size(); ++other) {
      for (int trip = 0; trip < round_trips; ++trip) {
        receive(other);
        send(monotonic_time() - moment, other);
      }
    }
    return moment;
  }
  for (std::int64_t trip = 0, shortest = INT64_MAX; trip < round_trips; ++trip) {
    const std::int64_t asked = monotonic_time();
    send(0, 0);
    const std::int64_t since = receive(0);
    const std::int64_t took = monotonic_time() - asked;
    if (took >= shortest) continue;
    shortest = took;
    moment = asked + (took / 2) - since;
  }
  return moment;
}

/// What one PE tells the others.
struct Announcement {
  std::array<char, PATH_MAX> path{};
  std::uint64_t identity = 0;
  bool keeps_payloads = false;
};

Announcement announce(const SharedTrace& file) {
  Announcement news{.identity = file.identity, .keeps_payloads = file.keeps_payloads};
  file.path.copy(news.path.data(), news.path.size() - 1);
  return news;
}

}  // namespace

std::int64_t monotonic_time() { return nanoseconds_on<std::chrono::steady_clock>(); }

std::vector<std::string> command_line() {
  std::ifstream line("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

void remove_old_trace() try {
  const std::optional<std::string_view> name = settings::trace.text();
  if (!name) return;
  check_outputs_of_run(command_line());
  old_trace_is_gone = true;
  std::error_code ignored;
  fs::remove(fs::canonical(*name, ignored), ignored);
} catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): share_trace() has one PE report it.
}

std::optional<SharedTrace> share_trace(const Communicator& job, const Node& node,
                                       const SharedTrace* known, int processes,
                                       FunctionRef<std::string()> first_note) {
  // A launcher may not pass the setting on to other machines. A PE that has the file open goes
  // first.
  const std::optional<std::string_view> name = settings::trace.text();
  const auto size = static_cast<std::uint64_t>(job.size());
  const std::uint64_t own_claim = (known != nullptr ? 0 : size) + job.rank();
  const std::uint64_t claim = job.least(known != nullptr || name ? own_claim : UINT64_MAX);
  if (claim == UINT64_MAX) return std::nullopt;

  Announcement news;
  if (claim == own_claim && known != nullptr) {
    news = announce(*known);
  } else if (claim == own_claim) {
    check_outputs_of_run(command_line());
    SharedTrace file{.path = path_of_trace(name.value_or("")),
                     .keeps_payloads = settings::trace_payloads.value() != 0};
    file.identity = (job.size() == processes ? create_trace : find_or_create_trace)(
        file.path, processes, first_note());
    news = announce(file);
  }
  news = job.from_rank(static_cast<int>(claim % size), news);
  // A file has room for the processes of one launch. Without MPI, those are the first job's.
  const bool is_stranger = known == nullptr || known->identity != news.identity;
  if (!job.uses_mpi() && claim < size && is_stranger) {
    throw UsageError(fmt::format(
        "cannot add to the trace '{}': it is of an earlier job, which this process was not in",
        news.path.data()));
  }

  const std::int64_t age = calendar_time() - static_cast<std::int64_t>(news.identity);
  std::int64_t origin = known != nullptr ? known->origin : monotonic_time() - std::max(age, 0L);
  const bool leads_machine = node.members().rank() == 0;
  const Communicator machines = job.split(leads_machine ? 0 : 1);
  if (leads_machine) origin = on_own_clock(machines, origin);
  return SharedTrace{news.path.data(), news.identity, node.members().from_rank(0, origin),
                     news.keeps_payloads};
}

}  // namespace shmemlab::hw
