// SHMEMLAB_TRACE on the mpi backend, whose kernels record through the GPU's device library.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "src/trace/reader.hpp"
#include "src/trace/words.hpp"
#include "tests/support/traces.hpp"

namespace shmemlab::test::backend_traces_cases {
namespace {

namespace fs = std::filesystem;
using trace::Event;
using trace::Flags;
using trace::Kind;
using Role = trace::Actor::Role;

struct Trace {
  explicit Trace(const fs::path& path) : input(path), reader(input) {
    while (const Event* event = reader.next()) events.push_back(*event);
  }

  [[nodiscard]] std::string words_for(const Event& event) const {
    return describe(reader.catalog(), event);
  }
  [[nodiscard]] std::vector<Event> calls_of(std::string_view name) const {
    std::vector<Event> found = events;
    std::erase_if(found,
                  [&](const Event& e) { return reader.catalog().sites[e.site].call != name; });
    return found;
  }
  /// A line for each call that never returned.
  [[nodiscard]] std::string unfinished() const {
    std::string lines;
    for (const Event& event : events) lines += event.ended ? "" : words_for(event) + "\n";
    return lines;
  }
  [[nodiscard]] std::string reports() const {
    std::string text;
    for (const Finding& finding : input.notes().findings) text += text_of(finding);
    return text;
  }

  trace::Input input;
  trace::Reader reader;
  std::vector<Event> events;
};

/// Launchers differ in the status that they give for a signal.
constexpr int any_failure = -1;

Trace captured(const Program& program, const Job& job, int status = 0) {
  const Recorded recorded = record(program, job);
  const Result& result = recorded.result;
  REQUIRE_MESSAGE((status == any_failure ? result.status != 0 : result.status == status),
                  result.err);
  return Trace(recorded.trace);
}

Program on_mpi(const std::string& source) { return portable(source, "mpi"); }

/// All that does not depend on the backend or on the schedule.
std::multiset<std::string> calls_in(const Trace& recorded) {
  std::multiset<std::string> calls;
  for (Event event : recorded.events) {
    const trace::Request& request = event.request;
    if (request.has(Flags::nbi)) event.ended.reset();
    calls.insert(fmt::format("{} {} {} {} {} {} {}", recorded.words_for(event),
                             static_cast<int>(request.type), request.op,
                             request.flags & ~Flags::heard, request.element_bytes, request.operand,
                             fmt::join(event.list, ",")));
  }
  return calls;
}

void has_the_emulators_calls(const std::string& source, const Job& job) {
  INFO(fmt::format("{} {}", source, fmt::join(job.environment, " ")));
  const Recorded emulated =
      record(portable(source, "sim"),
             Run{.arguments = job.arguments, .pes = job.pes, .environment = job.environment});
  REQUIRE_MESSAGE(emulated.result.status == 0, emulated.result.err);
  const auto wanted = calls_in(Trace(emulated.trace));
  const Trace real = captured(on_mpi(source), job);
  CHECK(real.input.whole());
  CHECK(real.input.notes().status == 0);
  CHECK(real.input.description().backend == "mpi");
  CHECK_FALSE(real.input.notes().uses_mpi);
  CHECK(real.unfinished().empty());

  const auto found = calls_in(real);
  Words different;
  std::ranges::set_symmetric_difference(wanted, found, std::back_inserter(different));
  std::string shown;
  for (const std::string& call : std::span(different).first(at_most(different.size(), 20)))
    shown += fmt::format("{} {}\n", found.contains(call) ? "mpi:" : "sim:", call);
  CHECK(wanted.size() > 100);
  CHECK_MESSAGE(different.empty(), shown);
}

/// Nobody leaves a barrier before all have come, and each ticket is drawn after the one before.
void has_true_times(const Job& job, std::chrono::nanoseconds tolerance = {}) {
  const Trace real = captured(on_mpi("rocshmem.hip"), job);
  std::map<int, std::size_t> counts;
  std::map<std::size_t, std::vector<Event>> barriers;
  for (const Event& event : real.calls_of("rocshmem_sync_all"))
    barriers[counts[event.actor.pe]++].push_back(event);
  CHECK_FALSE(barriers.empty());
  std::size_t impossible = 0;
  const auto check_before = [&](const Event& cause, const Event& effect) {
    if (cause.begun.time - tolerance.count() > effect.ended.value_or(trace::Moment{}).time)
      ++impossible;
  };
  for (const auto& [number, members] : barriers) {
    for (const Event& one : members) {
      for (const Event& other : members) check_before(one, other);
    }
  }
  std::vector<Event> draws = real.calls_of("rocshmem_long_atomic_fetch_inc");
  std::ranges::sort(draws, {}, [](const Event& event) { return event.outcome.digest; });
  REQUIRE(draws.size() == 276 * static_cast<std::size_t>(job.pes));
  for (std::size_t ticket = 1; ticket < draws.size(); ++ticket) {
    REQUIRE(draws[ticket].outcome.digest == ticket);
    check_before(draws[ticket - 1], draws[ticket]);
  }
  CHECK(impossible == 0);
}

void is_refused(const std::string& path, const Words& parts, const Words& wrapper = {}) {
  const Result result = launch(
      on_mpi("faults.hip").path(),
      {.arguments = {"nothing"}, .environment = {"SHMEMLAB_TRACE=" + path}, .wrapper = wrapper});
  CHECK(result.status == 2);
  check_contains(result.err, {"shmemlab: error: PE ", "cannot write "});
  check_contains(result.err, parts);
}

/// A wrapper that runs `script` on all ranks but the first.
Words on_other_ranks(const std::string& script) {
  return {"sh", "-c",
          R"(if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 0 ]; then )" + script +
              R"(; fi; exec "$0" "$@")"};
}

TEST_SUITE("mpi" * doctest::skip(!has_mpi_backend())) {
  TEST_CASE("the host's calls are those that the emulator records") {
    has_the_emulators_calls("openshmem.c", {{"--globals", "puts_and_gets", "collectives"}, 3});
  }

  TEST_CASE("so are those of kernels and streams, near and far") {
    has_the_emulators_calls(
        "rocshmem.hip",
        {{"private_buffers", "ordering", "host_meets_kernel", "direct_pointers", "flood",
          "contexts", "uneven_collectives", "barriers", "streams", "tiles", "short_floats"},
         3});
    has_the_emulators_calls("rocshmem.hip",
                            {{"kernel_transfers", "collectives"}, 2, {"SHMEMLAB_PATH=proxy"}});
  }

  TEST_CASE("payloads that are kept go through the smallest buffer") {
    const Job job{{"private_buffers", "uneven_collectives", "streams", "tiles"},
                  2,
                  {"SHMEMLAB_TRACE_PAYLOADS=keep", "SHMEMLAB_TRACE_BUFFER=4K"}};
    has_the_emulators_calls("rocshmem.hip", job);
    const Trace real = captured(on_mpi("rocshmem.hip"), job);
    const std::vector<Event> puts = real.calls_of("rocshmem_int_put_wg");
    REQUIRE(puts.size() == 2);
    REQUIRE(puts[0].list.size() == 750);
    CHECK((puts[0].list.back() >> 32U) == static_cast<unsigned>(puts[0].actor.pe) + 1499);
  }

  TEST_CASE("a kernel's waits on sets have the elements that they found") {
    const Trace real = captured(on_mpi("rocshmem.hip"), {{"wait_sets"}, 3});
    const std::vector<Event> waits = real.calls_of("rocshmem_int_wait_until_any_vector");
    CHECK(waits.size() == 3);
    for (const Event& wait : waits) {
      CHECK(wait.list == std::vector<std::uint64_t>{1, 2, 3});
      CHECK(wait.results == std::vector{wait.outcome.result, wait.outcome.result + 1});
    }
    std::uint64_t found = 0;
    for (const Event& wait : real.calls_of("rocshmem_int_wait_until_some")) {
      CHECK(wait.results.size() == 2 * wait.outcome.result);
      found += wait.outcome.result;
    }
    CHECK(found == 3 * 2);
    const std::vector<Event> tests = real.calls_of("rocshmem_int_test");
    CHECK(std::ranges::count(tests, 1, [](const Event& test) { return test.outcome.result; }) == 3);
  }

  TEST_CASE("times agree between PEs") { has_true_times({{"atomics"}, 3}); }

  TEST_CASE("and between two hosts whose clocks differ" *
            doctest::skip(!can_make_hosts() ||
                          execute({"sh", "-c", "unshare --time true"}).status != 0)) {
    // On a busy machine even the best round trip may be long.
    has_true_times({.arguments = {"atomics"},
                    .on_two_hosts = true,
                    .wrapper = on_other_ranks(R"(exec unshare --time --monotonic 5000 "$0" "$@")")},
                   std::chrono::milliseconds(250));
  }

  TEST_CASE("threads have their own numbers") {
    const Trace real = captured(on_mpi("threads.c"), {});
    std::set<std::uint32_t> threads;
    for (const Event& event : real.events) threads.insert(event.actor.thread);
    CHECK(threads.size() > 2);
    CHECK(real.calls_of("shmem_finalize").at(0).actor.thread == 0);
    CHECK(real.unfinished().empty());
  }

  TEST_CASE("several jobs of one run share its trace") {
    const Program program = on_mpi("beside_mpi.cpp");
    const Trace real = captured(program, {{"mpi_first"}, 4});
    CHECK(real.input.whole());
    CHECK(real.input.notes().uses_mpi);
    std::map<std::uint64_t, std::set<int>> jobs;
    for (const Event& event : real.events) {
      if (event.kind() == Kind::initialize) jobs[event.outcome.result].insert(event.actor.pe);
    }
    std::multiset<std::set<int>> members;
    for (const auto& [serial, pes] : jobs) members.insert(pes);
    CHECK(members == std::multiset<std::set<int>>{{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 2}, {1, 3}});

    // Jobs that have never met find one file, and not that of the run before.
    const Job halves{{"halves_only"}, 4, {"SHMEMLAB_TRACE=" + real.input.path()}};
    REQUIRE(launch(program.path(), halves).status == 0);
    const Trace again(real.input.path());
    CHECK(again.input.whole());
    CHECK(again.calls_of("rocshmem_init_attr").size() == 4);
    CHECK(again.calls_of("rocshmem_init").empty());
  }

  TEST_CASE("a hang leaves its open calls, and its report") {
    const Program program = on_mpi("faults.hip");
    const Trace real = captured(program, {{"kernel_wait"}, 2, {"SHMEMLAB_WAIT_TIMEOUT=1"}}, 66);
    CHECK(real.input.whole());
    CHECK(real.input.notes().status == 66);
    check_contains(real.reports(), {"shmemlab: deadlock:"});
    check_contains(real.unfinished(),
                   {"PE 0: rocshmem_barrier_all", "kernel wait_for_ever",
                    "PE 1, block 0, thread 0: rocshmem_long_wait_until", program.line("waits")});
  }

  TEST_CASE("a crash or a kill loses no call that had begun") {
    const Program program = on_mpi("faults.hip");
    const auto has_all_puts = [](const Trace& real) {
      const std::vector<Event> puts = real.calls_of("rocshmem_long_p");
      REQUIRE(puts.size() == 5000);
      CHECK(puts.back().request.digest == 4999);
      CHECK(puts.back().actor.role == Role::kernel);
    };
    const Trace killed = captured(program, {{"killed_kernel"}}, any_failure);
    has_all_puts(killed);
    check_contains(killed.input.warnings().at(0).message, {"killed"});
    const Trace crashed = captured(program, {{"crashed_kernel"}}, any_failure);
    has_all_puts(crashed);
    CHECK(crashed.input.notes().status == 139);
    check_contains(crashed.reports(), {"PE 1 was ended by SIGSEGV"});
  }

  TEST_CASE("misuse and an early end are recorded") {
    const Program program = on_mpi("faults.hip");
    check_contains(captured(program, {{"kernel_misuse"}}, 66).reports(),
                   {"shmemlab: misuse:", "99"});
    check_contains(captured(program, {{"survivable"}}).reports(), {"shmemlab: warning:"});
    const Trace ended = captured(program, {{"global_exit"}}, 5);
    CHECK(ended.input.notes().status == 5);
    CHECK(ended.calls_of("rocshmem_global_exit").size() == 1);
  }

  TEST_CASE("one PE's setting is enough") {
    const Trace real =
        captured(on_mpi("faults.hip"),
                 {.arguments = {"nothing"}, .wrapper = on_other_ranks("unset SHMEMLAB_TRACE")});
    CHECK(real.calls_of("rocshmem_finalize").size() == 2);
  }

  TEST_CASE("a file that cannot be written, or is not shared") {
    const fs::path folder = scratch_folder("refused");
    is_refused(folder / "missing/run.trace", {"missing/run.trace", "No such file"});
    is_refused(folder, {"a directory"});
    std::ofstream(folder / "notes.txt") << "Precious";
    is_refused(folder / "notes.txt", {"is not a trace"});
    CHECK(fs::file_size(folder / "notes.txt") == 8);
    // This name leads each process to its own folder.
    fs::create_directory(folder / "other");
    Words wrapper = on_other_ranks("cd other");
    wrapper.insert(wrapper.begin(), {"env", "-C", folder});
    is_refused("/proc/self/cwd/run.trace", {"PE 1", "all PEs must see the same file"}, wrapper);
  }
}

}  // namespace
}  // namespace shmemlab::test::backend_traces_cases
