// The environment variables that configure shmemlab. docs/settings.md explains them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "src/support/bits.hpp"

namespace shmemlab {

/// A bad option or setting. The message names it and says what is expected.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int usage_exit_status = 2;
inline constexpr int finding_exit_status = 66;

struct Setting {
  enum class Kind : std::uint8_t { count, size, choice, text };

  const char* name;
  const char* help = "";  ///< A few words, for `shmemlab info` and the man page.
  Kind kind = Kind::text;
  std::uint64_t fallback = 0;
  std::uint64_t min = 0;
  std::uint64_t max = UINT64_MAX;
  std::string_view choices{};  ///< Separated by `|`. A choice's value is its position.

  /// The variable's text, unless it is unset or blank.
  [[nodiscard]] std::optional<std::string_view> text() const;
  /// Throws a UsageError that calls the setting `label`.
  [[nodiscard]] std::uint64_t parse(std::string_view text, std::string_view label) const;
  [[nodiscard]] std::uint64_t value() const;
  /// Such as "8 MiB by default; from 64 KiB to 64 GiB". Empty for a setting that takes any text.
  [[nodiscard]] std::string default_and_limits() const;
};

/// Throws a UsageError that calls the value `label`.
double parse_seconds(std::string_view text, std::string_view label);

/// A line for each `SHMEMLAB_` variable that is set and means nothing.
std::vector<std::string> warnings_of_unknown_settings();

namespace settings {

using enum Setting::Kind;

/// The first of the choices is the default.
constexpr Setting one_of(const char* name, const char* help, std::string_view choices) {
  return {.name = name, .help = help, .kind = choice, .choices = choices};
}

// `shmemlab run` passes its options to the program in these.
inline constexpr Setting pes{"SHMEMLAB_PES", "The number of PEs", count, 1, 1, 1U << 20U};
inline constexpr Setting seed{"SHMEMLAB_SEED", "Picks the schedule", count, 1};
inline constexpr Setting delivery =
    one_of("SHMEMLAB_DELIVERY", "How weakly operations land", "any|ordered|eager");
inline constexpr Setting allow{"SHMEMLAB_ALLOW", "Misuses that only warn, with commas between"};
inline constexpr Setting timeout{"SHMEMLAB_TIMEOUT", "Seconds until the run is ended"};
inline constexpr Setting machine{"SHMEMLAB_MACHINE", "The machine to emulate"};
inline constexpr Setting launcher{"SHMEMLAB_LAUNCHER", "How reports spell the shmemlab command"};
inline constexpr Setting schedule{"SHMEMLAB_SCHEDULE", "A schedule that explore printed"};
inline constexpr Setting explorer{"SHMEMLAB_EXPLORER",
                                  "How a run reaches the explore that started it"};
inline constexpr Setting check =
    one_of("SHMEMLAB_CHECK", "Whether the race detector runs", "off|on|strict");
inline constexpr Setting suppressions{"SHMEMLAB_SUPPRESSIONS", "A file of races to leave out"};
inline constexpr Setting json{"SHMEMLAB_JSON", "A file to write the races to"};
inline constexpr Setting trace{"SHMEMLAB_TRACE", "A file to record the run in, on any backend"};
inline constexpr Setting trace_payloads = one_of(
    "SHMEMLAB_TRACE_PAYLOADS", "Whether a trace keeps the data that calls send", "hash|keep");
inline constexpr Setting replay{"SHMEMLAB_REPLAY", "A trace for the run to repeat"};
inline constexpr Setting replay_by = one_of(
    "SHMEMLAB_REPLAY_BY", "What of the trace a repeated run follows", "seed|order|calls|traffic");
inline constexpr Setting salvage =
    one_of("SHMEMLAB_SALVAGE", "Whether a replay takes the good part of a damaged trace", "no|yes");
inline constexpr Setting stop_at{"SHMEMLAB_STOP_AT", "The event at which a repeated run stops",
                                 count, 0, 1};

inline constexpr Setting max_teams{
    "SHMEMLAB_MAX_TEAMS", "Live teams on each PE, the world included", count, 1024, 1, 1U << 20U};
inline constexpr Setting max_contexts{
    "SHMEMLAB_MAX_CONTEXTS", "Contexts that each PE may create", count, 4096, 0, 1U << 20U};
inline constexpr Setting max_threads{"SHMEMLAB_MAX_THREADS",
                                     "Threads of the job, beside the PEs' own",
                                     count,
                                     1U << 17U,
                                     0,
                                     1U << 22U};
inline constexpr Setting stack_size{
    "SHMEMLAB_STACK_SIZE", "The stack of each PE and thread", size, 8 * mib, 64 * kib, 64 * gib};
inline constexpr Setting kernel_stack_size{"SHMEMLAB_KERNEL_STACK_SIZE",
                                           "The stack of each kernel thread",
                                           size,
                                           256 * kib,
                                           16 * kib,
                                           gib};
inline constexpr Setting pes_per_node{
    "SHMEMLAB_PES_PER_NODE", "Splits a machine into pretend nodes", count, 1U << 30U, 1, 1U << 30U};
inline constexpr Setting max_resident_groups{"SHMEMLAB_MAX_RESIDENT_GROUPS",
                                             "Lowers the blocks that a GPU holds at once",
                                             count,
                                             1U << 20U,
                                             1,
                                             1U << 20U};
inline constexpr Setting max_pending{"SHMEMLAB_MAX_PENDING",
                                     "What may be in flight in the job",
                                     size,
                                     64 * mib,
                                     4 * kib,
                                     1024 * gib};
inline constexpr Setting max_memory{"SHMEMLAB_MAX_MEMORY",
                                    "Memory that an emulated job may use, if less than is free",
                                    size,
                                    1024 * 1024 * gib,
                                    16 * mib,
                                    1024 * 1024 * gib};
inline constexpr Setting progress{"SHMEMLAB_PROGRESS",
                                  "Seconds between a long run's lines of progress; 0 for none",
                                  count,
                                  10,
                                  0,
                                  1U << 30U};
inline constexpr Setting poll_budget{"SHMEMLAB_POLL_BUDGET",
                                     "Unchanged reads until polling is endless",
                                     count,
                                     250'000'000,
                                     1000,
                                     1ULL << 56U};
inline constexpr Setting outside_wait{
    "SHMEMLAB_OUTSIDE_WAIT",
    "Seconds for another process to end a wait that stops the job",
    count,
    5,
    0,
    1ULL << 30U};
inline constexpr Setting collectives =
    one_of("SHMEMLAB_COLLECTIVES", "The emulator's collectives, or those that ship",
           "native|portable|audited");
// The choice of algorithms, on every backend.
inline constexpr Setting broadcast =
    one_of("SHMEMLAB_BCAST", "The algorithm of broadcasts", "auto|adapt|binomial|linear|eager");
inline constexpr Setting reduce = one_of("SHMEMLAB_REDUCE", "The algorithm of reductions",
                                         "auto|adapt|binomial|linear|doubling|direct|two-level");
inline constexpr Setting alltoall =
    one_of("SHMEMLAB_ALLTOALL", "The algorithm of all-to-alls", "auto|bruck|direct");
inline constexpr Setting collect =
    one_of("SHMEMLAB_COLLECT", "The algorithm of collects", "auto|bruck|direct|two-level");
inline constexpr Setting barrier = one_of("SHMEMLAB_BARRIER", "The algorithm of barriers and syncs",
                                          "auto|dissemination|two-level");
inline constexpr Setting tree = one_of("SHMEMLAB_TREE", "The tree that adapt's segments follow",
                                       "auto|chain|binary|binomial|knomial|two-level");
inline constexpr Setting radix{
    "SHMEMLAB_RADIX", "The k of k-nomial trees and of rounds", count, 8, 2, 16};
inline constexpr Setting segment_size{
    "SHMEMLAB_SEGMENT_SIZE", "Of adapt's segments; 0 goes by the length", size, 0, 0, gib};
inline constexpr Setting segments_in_flight{
    "SHMEMLAB_SEGMENTS_IN_FLIGHT", "The most on one edge of a tree", count, 8, 1, 32};
inline constexpr std::array algorithms{&broadcast, &reduce,       &alltoall,
                                       &collect,   &barrier,      &tree,
                                       &radix,     &segment_size, &segments_in_flight};

inline constexpr Setting streams =
    one_of("SHMEMLAB_STREAMS", "Whether a PE's streams overlap", "concurrent|serial");
inline constexpr Setting noise{"SHMEMLAB_NOISE", "Percent of time that a timed run loses to noise"};
inline constexpr Setting noise_period{"SHMEMLAB_NOISE_PERIOD",
                                      "Makes the noise one pause in each such time"};
inline constexpr Setting slow_pe{"SHMEMLAB_SLOW_PE", "PE:FACTOR, for a slow PE in a timed run"};
inline constexpr Setting test_call{"SHMEMLAB_TEST_CALL",
                                   "The call of on_pes that a test program runs"};
inline constexpr Setting compiler{"SHMEMLAB_CLANG", "The clang that the drivers run"};
inline constexpr Setting rocm{"SHMEMLAB_ROCM", "The ROCm that has rocPRIM, hipCUB and rocThrust"};

// The mpi and hip backends. They also obey `timeout`.
inline constexpr Setting wait_timeout{"SHMEMLAB_WAIT_TIMEOUT", "Seconds that one wait may last"};
inline constexpr Setting path =
    one_of("SHMEMLAB_PATH", "Whether near PEs go through the proxy too", "auto|proxy");
inline constexpr Setting network =
    one_of("SHMEMLAB_NETWORK", "What of MPI reaches other nodes", "auto|rma|messages");
inline constexpr Setting gpu_aware_mpi =
    one_of("SHMEMLAB_GPU_AWARE_MPI", "Whether MPI can use GPU memory", "auto|yes|no");
inline constexpr Setting gpu_memory =
    one_of("SHMEMLAB_GPU_MEMORY", "The kind of the heap's memory on AMD", "uncached|finegrained");
inline constexpr Setting heap_access = one_of(
    "SHMEMLAB_HEAP_ACCESS", "Whether the mpi backend treats its heap as a GPU's", "direct|bar");
inline constexpr Setting queue_size{
    "SHMEMLAB_QUEUE_SIZE", "Slots in the proxy's queue", count, 16384, 64, 1U << 20U};
inline constexpr Setting trace_buffer{
    "SHMEMLAB_TRACE_BUFFER",
    "Pinned memory for the calls of a GPU's kernels on their way to a trace",
    size,
    32 * mib,
    4 * kib,
    4 * gib};
inline constexpr Setting rocshmem_bootstrap_timeout{
    "ROCSHMEM_BOOTSTRAP_TIMEOUT",
    "Seconds that ranks without a launcher wait for one more to join"};
inline constexpr std::array production{&trace_buffer, &wait_timeout,  &path,
                                       &network,      &gpu_aware_mpi, &gpu_memory,
                                       &heap_access,  &queue_size,    &rocshmem_bootstrap_timeout};

constexpr Setting old_name_of(const Setting& now, const char* name) {
  return {name, "The old name of the one above", now.kind, now.fallback, now.min, now.max};
}

inline constexpr std::uint64_t max_heap = 1024 * gib;
inline constexpr Setting symmetric_size{
    "SHMEM_SYMMETRIC_SIZE", "Each PE's heap", size, gib, 0, max_heap};
inline constexpr Setting sma_symmetric_size = old_name_of(symmetric_size, "SMA_SYMMETRIC_SIZE");
inline constexpr Setting rocshmem_heap_size{
    "ROCSHMEM_HEAP_SIZE", "Each PE's heap, for rocSHMEM", size, gib, 0, max_heap};
inline constexpr Setting roc_shmem_heap_size =
    old_name_of(rocshmem_heap_size, "ROC_SHMEM_HEAP_SIZE");
inline constexpr Setting rocshmem_max_teams{
    "ROCSHMEM_MAX_NUM_TEAMS", "Live teams on each PE, for rocSHMEM", count, 40, 1, 1U << 20U};
inline constexpr Setting roc_shmem_max_teams =
    old_name_of(rocshmem_max_teams, "ROC_SHMEM_MAX_NUM_TEAMS");
inline constexpr Setting rocshmem_max_host_contexts{
    "ROCSHMEM_MAX_NUM_HOST_CONTEXTS", "Live contexts of each PE's host", count, 40, 0, 1U << 20U};
inline constexpr Setting roc_shmem_max_host_contexts =
    old_name_of(rocshmem_max_host_contexts, "ROC_SHMEM_MAX_NUM_HOST_CONTEXTS");
inline constexpr Setting rocshmem_max_contexts{
    "ROCSHMEM_MAX_NUM_CONTEXTS", "Live contexts of each PE's kernels", count, 1024, 0, 1U << 20U};
inline constexpr Setting roc_shmem_max_contexts =
    old_name_of(rocshmem_max_contexts, "ROC_SHMEM_MAX_NUM_CONTEXTS");
inline constexpr Setting rocshmem_debug_level{"ROCSHMEM_DEBUG_LEVEL",
                                              "version, info, or api to print every call"};

inline constexpr const char* only_read_back = "Can be read back, and has no effect";
inline constexpr std::uint64_t max_int = INT32_MAX;
inline constexpr Setting omp_num_threads{
    "OMP_NUM_THREADS", "Threads of a parallel region; 4 if it is not set", count, 0, 1, max_int};
inline constexpr Setting omp_thread_limit{
    "OMP_THREAD_LIMIT", "The most OpenMP threads of a PE", count, max_int, 1, max_int};
inline constexpr Setting omp_max_active_levels{
    "OMP_MAX_ACTIVE_LEVELS", "Nested parallel regions", count, 1, 0, max_int};
inline constexpr Setting omp_num_teams{
    "OMP_NUM_TEAMS", "Teams of a league; 1 if it is not set", count, 0, 1, max_int};
inline constexpr Setting omp_teams_thread_limit{"OMP_TEAMS_THREAD_LIMIT",
                                                "Threads of a team; any number if it is not set",
                                                count,
                                                0,
                                                1,
                                                max_int};
inline constexpr Setting omp_max_task_priority{
    "OMP_MAX_TASK_PRIORITY", only_read_back, count, 0, 0, max_int};
inline constexpr Setting omp_default_device{
    "OMP_DEFAULT_DEVICE", only_read_back, count, 0, 0, max_int};
inline constexpr Setting omp_nested =
    one_of("OMP_NESTED", "Whether parallel regions nest", "false|true");
inline constexpr Setting omp_dynamic = one_of("OMP_DYNAMIC", only_read_back, "false|true");
inline constexpr Setting omp_cancellation =
    one_of("OMP_CANCELLATION", "Whether cancel has an effect", "false|true");
inline constexpr Setting omp_schedule{"OMP_SCHEDULE", "The schedule of schedule(runtime)"};
inline constexpr Setting omp_stacksize{
    "OMP_STACKSIZE", "Only checked against SHMEMLAB_STACK_SIZE", size, 0, 1, 1024 * gib};

/// Those that can change a run, and so belong in the command that repeats it.
inline constexpr std::array tunables{&max_teams,
                                     &max_contexts,
                                     &max_threads,
                                     &stack_size,
                                     &kernel_stack_size,
                                     &max_resident_groups,
                                     &pes_per_node,
                                     &max_pending,
                                     &max_memory,
                                     &poll_budget,
                                     &outside_wait,
                                     &collectives,
                                     &broadcast,
                                     &reduce,
                                     &alltoall,
                                     &collect,
                                     &barrier,
                                     &tree,
                                     &radix,
                                     &segment_size,
                                     &segments_in_flight,
                                     &streams,
                                     &noise,
                                     &noise_period,
                                     &slow_pe,
                                     &test_call,
                                     &symmetric_size,
                                     &sma_symmetric_size,
                                     &rocshmem_heap_size,
                                     &roc_shmem_heap_size,
                                     &rocshmem_max_teams,
                                     &roc_shmem_max_teams,
                                     &rocshmem_max_host_contexts,
                                     &roc_shmem_max_host_contexts,
                                     &rocshmem_max_contexts,
                                     &roc_shmem_max_contexts,
                                     &omp_num_threads,
                                     &omp_thread_limit,
                                     &omp_max_active_levels,
                                     &omp_num_teams,
                                     &omp_teams_thread_limit,
                                     &omp_max_task_priority,
                                     &omp_default_device,
                                     &omp_nested,
                                     &omp_dynamic,
                                     &omp_cancellation,
                                     &omp_schedule};

inline constexpr std::array launch_options{
    &pes,      &seed,           &delivery, &allow,     &timeout,      &machine,
    &launcher, &schedule,       &explorer, &check,     &suppressions, &json,
    &trace,    &trace_payloads, &replay,   &replay_by, &stop_at,      &salvage};

/// Those that are in no other list.
inline constexpr std::array others{&compiler, &rocm, &progress, &rocshmem_debug_level,
                                   &omp_stacksize};

struct Group {
  const char* title;
  std::span<const Setting* const> members;
};

/// All settings, as `shmemlab info` and the man page list them.
inline constexpr std::array<Group, 4> groups{{
    {"Settings and limits of a run", tunables},
    {"Settings of the mpi and hip backends", production},
    {"Settings that the shmemlab command makes from its options", launch_options},
    {"Other settings", others},
}};

}  // namespace settings
}  // namespace shmemlab
