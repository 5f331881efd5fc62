#include "hw/process/roster.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <mutex>
#include <thread>

#include "hw/process/endings.hpp"
#include "hw/process/waiting.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::hw {
namespace {

constexpr int most_ranks = 2048;
/// One file has the rosters of all ids of a process. Only those in use take memory.
constexpr std::uint64_t roster_bytes = 256 * kib;

/// What UniqueId::place holds.
struct MeetingPlace {
  Shareable::Ticket file;
  std::uint64_t system;  ///< See this_system().
  std::array<char, 40> host;
};

/// The same for processes that can see each other in /proc.
std::uint64_t this_system() {
  const std::string boot = read_start("/proc/sys/kernel/random/boot_id", 64).value_or("");
  struct stat processes{};
  stat("/proc/self/ns/pid", &processes);
  std::uint64_t hash = processes.st_ino;
  for (const char letter : boot) hash = hash_of(hash, letter);
  return hash;
}

Descriptor open_place(const Call& call, const UniqueId& id) {
  const auto place = std::bit_cast<MeetingPlace>(id.place);
  if (place.system != this_system()) {
    backend::reject_usage(fmt::format(
        "the unique id is from another node or container, '{}'. Without MPI's launcher a job "
        "must stay within one; across nodes, start the ranks with mpirun or srun",
        std::string_view(place.host.data(), strnlen(place.host.data(), place.host.size()))));
  }
  try {
    return SharedFile::open_descriptor(place.file);
  } catch (const Unreachable& error) {
    fatal_misuse(call, Rule::bad_argument,
                 "the unique id is stale, or another user's: the process that made it must live "
                 "until all ranks have joined ({})",
                 error.what());
  }
}

/// How long the ranks wait for one more to come.
struct Patience {
  double seconds = 30;
  const Setting* setting = &settings::rocshmem_bootstrap_timeout;
};

Patience read_patience() try {
  for (const Setting* setting : {&settings::rocshmem_bootstrap_timeout, &settings::wait_timeout}) {
    if (const auto text = setting->text()) return {parse_seconds(*text, setting->name), setting};
  }
  return {};
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

void check_roster(bool succeeded) {
  if (!succeeded) fail(fmt::format("cannot use the list of ranks: {}", std::strerror(errno)));
}

/// This kind of lock ends with its process, and a forked child does not keep it alive.
flock apply_lock(const Descriptor& file, int command, short type, off_t offset) {
  flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  check_roster(TEMP_FAILURE_RETRY(fcntl(file.get(), command, &lock)) == 0);
  return lock;
}

/// What nobody has written yet is zero.
template <class Record>
Record read_record(const Descriptor& file, off_t offset) {
  Record record{};
  check_roster(pread(file.get(), &record, sizeof record, offset) >= 0);
  return record;
}

template <class Record>
void write_record(const Descriptor& file, off_t offset, const Record& record) {
  check_roster(pwrite(file.get(), &record, sizeof record, offset) == sizeof record);
}

}  // namespace

struct Roster::Header {
  enum class State : std::uint8_t { open, complete, mismatch, overdue, death };

  void close(State why, const std::string& text) {
    state = why;
    text.copy(cause.data(), cause.size() - 1);
  }

  State state = State::open;
  int arrived = 0;
  int size = 0;  ///< As `first_rank` gave it.
  int first_rank = 0;
  std::array<char, 512> cause{};  ///< Of a failure, so that every rank can tell it.
};

UniqueId Roster::new_id() {
  // The file is never closed: that would drop this process's locks on it.
  static constinit std::mutex mutex;
  static constinit const SharedFile* file = nullptr;
  static constinit pid_t owner = 0;
  static constinit std::uint64_t made = 0;
  const std::lock_guard lock(mutex);
  if (std::exchange(owner, getpid()) != getpid()) file = new SharedFile(1, 1, "unique ids");
  MeetingPlace place{file->ticket(), this_system(), {}};
  gethostname(place.host.data(), place.host.size());
  return {made++, std::bit_cast<decltype(UniqueId::place)>(place)};
}

Roster::Roster(const Call& call, const Bootstrap& bootstrap, const Shareable::Ticket& ticket)
    : rank_(bootstrap.rank),
      size_(bootstrap.size),
      start_(static_cast<off_t>(bootstrap.unique_id.number * roster_bytes)),
      file_(open_place(call, bootstrap.unique_id)) {
  static_assert(sizeof(Header) + (most_ranks * sizeof(Entry)) <= roster_bytes);
  using enum Header::State;
  if (size_ > most_ranks) {
    backend::reject_usage(fmt::format(
        "nranks is {}, but a job without MPI's launcher has at most {}", size_, most_ranks));
  }
  const Patience patience = read_patience();
  Header header = update([&](Header& now) { sign_in(call, now, ticket); });
  for (Clock::time_point last_arrival = Clock::now(); header.state == open;) {
    // A roll call takes longer in a larger job, and all ranks make them.
    std::this_thread::sleep_for(std::chrono::milliseconds(2 + size_));
    header = update([&](Header& now) {
      if (now.arrived != header.arrived) last_arrival = Clock::now();
      if (now.state != open) return;
      const std::vector<int> missing = call_roll(now);
      if (now.state == open &&
          Clock::now() - last_arrival > std::chrono::duration<double>(patience.seconds)) {
        now.close(overdue,
                  fmt::format("no rank has joined for {} s ({}); of {}, {} never came",
                              patience.seconds, patience.setting->name, size_, list_pes(missing)));
      }
    });
  }
  const std::string_view cause = header.cause.data();
  if (header.state == mismatch) fatal_misuse(call, Rule::collective_mismatch, "{}", cause);
  if (header.state == death) fail(cause);
  if (header.state == overdue) {
    end_job(finding_exit_status,
            Finding{Finding::Kind::deadlock,
                    fmt::format("{} is in {}, and {}\n", own_name(), call.name, cause)});
  }
}

void Roster::sign_in(const Call& call, Header& header, const Shareable::Ticket& ticket) const {
  using enum Header::State;
  if (header.state == complete) {
    // The job that has the id is sound, so this process fails alone.
    apply_lock(file_, F_SETLK, F_UNLCK, start_);
    fatal_misuse(call, Rule::bad_argument,
                 "the unique id is stale: a job of {} has all its ranks by it, so rank {} cannot "
                 "join; make a new id for each init",
                 header.size, rank_);
  }
  if (header.state != open) return;
  if (header.arrived == 0) header = {.size = size_, .first_rank = rank_};
  if (header.size != size_) {
    return header.close(mismatch, fmt::format("nranks is {} in rank {}, but {} in rank {}",
                                              header.size, header.first_rank, size_, rank_));
  }
  if (const pid_t rival = entry_of(rank_).process; rival != 0) {
    return header.close(
        mismatch, fmt::format("processes {} and {} both claim rank {}", rival, getpid(), rank_));
  }
  apply_lock(file_, F_SETLK, F_WRLCK, offset_of(rank_));
  write_record(file_, offset_of(rank_), Entry{getpid(), ticket});
  if (++header.arrived < size_) return;
  header.state = complete;
  call_roll(header);
}

std::vector<int> Roster::call_roll(Header& header) const {
  std::vector<int> missing;
  for (int rank = 0; rank < size_; ++rank) {
    if (entry_of(rank).process == 0) {
      missing.push_back(rank);
    } else if (rank != rank_ && !is_present(rank)) {
      header.close(Header::State::death,
                   fmt::format("PE {} died while it waited for the others to join", rank));
      break;
    }
  }
  return missing;
}

bool Roster::is_present(int rank) const {
  return apply_lock(file_, F_GETLK, F_WRLCK, offset_of(rank)).l_type != F_UNLCK;
}

Roster::Header Roster::update(FunctionRef<void(Header&)> change) const {
  apply_lock(file_, F_SETLKW, F_WRLCK, start_);
  auto header = read_record<Header>(file_, start_);
  change(header);
  write_record(file_, start_, header);
  apply_lock(file_, F_SETLK, F_UNLCK, start_);
  return header;
}

off_t Roster::offset_of(int rank) const {
  return start_ +
         static_cast<off_t>(sizeof(Header) + (static_cast<std::size_t>(rank) * sizeof(Entry)));
}

Roster::Entry Roster::entry_of(int rank) const {
  return read_record<Entry>(file_, offset_of(rank));
}

}  // namespace shmemlab::hw
