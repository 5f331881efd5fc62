// The real backends' device library, queue and collectives, run on the emulator as the program
// under test. It has no race, and leaving out any one of its orderings gives it a race or a stale
// read.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <map>
#include <regex>

#include "tests/support/programs.hpp"

namespace shmemlab::test::transport_cases {
namespace {

namespace fs = std::filesystem;

/// A fence, a release or an acquire in the sources.
struct Ordering {
  std::string place;  ///< Such as "hw/device/queue.cpp:19".
  std::string line;
};

struct Build {
  fs::path program;
  std::vector<Ordering> orderings;
};

/// Copies a source, and makes each ordering in it ask whether the run leaves it out.
void copy_numbered(const fs::path& name, const fs::path& folder, std::vector<Ordering>& orderings) {
  static const std::regex fence(R"((\w+(::|\.))?\b(release|acquire|full_fence)\(\)(?=;))");
  static const std::regex load(R"((platform::)?\bload_acquire\()");
  static const std::regex store(R"((platform::)?\bstore_relaxed\()");
  fs::create_directories((folder / name).parent_path());
  std::ifstream source(source_path(name.string()));
  std::ofstream copy(folder / name);
  copy << "#include \"tests/programs/transport/omission.hpp\"\n#line 1\n";
  int number = 0;
  for (std::string line; std::getline(source, line);) {
    const std::size_t ordering = orderings.size();
    const std::string numbered = std::regex_replace(
        std::regex_replace(line, load, fmt::format("transport_test::load_acquire({}, ", ordering)),
        fence,
        fmt::format("(transport_test::omits({}) ? void() : (transport_test::on_$3(), $&))",
                    ordering));
    ++number;
    if (numbered != line) orderings.push_back({fmt::format("{}:{}", name.string(), number), line});
    copy << std::regex_replace(numbered, store, "transport_test::store_relaxed(") << '\n';
  }
}

Build build_job() {
  const fs::path folder = scratch_folder("transport");
  std::set<fs::path> names{"hw/platform/words.hpp",     "hw/proxy/queue_server.hpp",
                           "hw/memory/copy_kernel.cpp", "hw/memory/gpu_thread.cpp",
                           "hw/memory/heap_batch.cpp",  "hw/memory/service_kernel.cpp",
                           "hw/process/threads.cpp"};
  for (const char* part : {"hw/device", "src/collectives"}) {
    for (const fs::directory_entry& file : fs::directory_iterator(source_path(part))) {
      const std::string name = file.path().filename();
      const bool is_for_hosts =
          part[0] == 's' && (name.starts_with("host") || name.ends_with(".cpp"));
      if (!is_for_hosts && name != "table.cpp") names.insert(fs::path(part) / name);
    }
  }
  Build build;
  std::ofstream library(folder / "library.hip");
  for (const fs::path& name : names) {
    copy_numbered(name, folder, build.orderings);
    if (name.extension() == ".cpp") library << "#include " << name << '\n';
  }
  library.close();
  // One file, since the emulator takes a function of namespace shmemlab in another for its own.
  build.program = Program("transport/job.hip", {"-O1", "-fsanitize=shmem", "-iquote", folder,
                                                "-include", folder / "library.hip"})
                      .path();
  return build;
}

const Build& built() {
  static const Build build = build_job();
  return build;
}

struct Job {
  const char* scenario;
  int pes;
  int pes_per_node;
  bool is_explored = true;  ///< Not if some schedules take a minute over its polling.
};

// The quick ones come first.
const std::vector<Job> jobs{
    {"publish", 2, 2},
    {"publish", 2, 1},
    {"publish", 4, 2},
    {"reuse_slots", 2, 1},
    {"fetch_after_flag", 2, 1},
    {"serve", 1, 1},
    {"stream_slices", 2, 2},
    {"staging", 1, 1},
    {"read_reports", 1, 1, false},
    {"take_trace", 1, 1},
    {"offer_copy", 1, 1},
    {"count_together", 4, 2},
    {"eager", 4, 4},
    {"eager", 4, 2},
    {"direct", 3, 3},
    {"direct", 2, 1},
    {"two_level", 4, 2, false},
    {"adapt", 4, 4, false},
    {"adapt", 4, 2, false},
    {"adapt_uneven", 3, 3},
    {"move_data", 2, 2},
    {"move_data", 2, 1},
    {"withdraw_copy", 1, 1},
    {"cached_block", 2, 2},
    {"cached_misaligned_word", 2, 2},
};

Result run_job(const Job& job, Words command, const std::string& omitted = "-1") {
  command.insert(command.begin(), tool("shmemlab"));
  command.insert(command.end(), {"-n", std::to_string(job.pes), "--timeout", "60", built().program,
                                 job.scenario, std::to_string(job.pes_per_node), omitted});
  return execute(command);
}

bool has_race_or_stale_read(const Result& result) {
  return result.err.find("shmemlab: race: ") != std::string::npos ||
         result.out.find("the read is not stale") != std::string::npos;
}

TEST_CASE("the shipped transport has no race, and needs each of its orderings") {
  std::map<std::size_t, std::vector<Job>> reached_by;
  for (const Job& job : jobs) {
    const Result result = run_job(job, {"check"});
    INFO(std::string(job.scenario), " with ", job.pes_per_node, " PEs a node\n", result.out,
         result.err);
    REQUIRE(result.status == 0);
    CHECK(result.err.empty());
    const Words lines = lines_of(result.out);
    for (const std::string& line : std::set(lines.begin(), lines.end()))
      reached_by[std::stoul(line.substr(line.find(' ')))].push_back(job);
  }
  REQUIRE(built().orderings.size() > 30);
  for (std::size_t number = 0; number < built().orderings.size(); ++number) {
    const Ordering& ordering = built().orderings[number];

    bool is_caught = false;
    for (int seed = 1; seed <= 4 && !is_caught; ++seed) {
      is_caught = std::ranges::any_of(reached_by[number], [&](const Job& job) {
        return has_race_or_stale_read(
            run_job(job, {"check", "--seed", std::to_string(seed)}, std::to_string(number)));
      });
    }
    CHECK_MESSAGE(is_caught, "nothing misses ", ordering.place, " (", reached_by[number].size(),
                  " jobs reach it):", ordering.line);
  }
}

TEST_CASE("no schedule that explore tries breaks it") {
  for (const Job& job : jobs) {
    if (!job.is_explored) continue;
    // The job makes its own nodes, from pointers to all its PEs' heaps.
    const std::string one_node = fmt::format("SHMEMLAB_PES_PER_NODE={}", job.pes);
    const Result result = run_job(job, {"explore", "--check", "--runs", "8", "--env", one_node,
                                        "--env", "SHMEMLAB_STREAMS=concurrent"});
    CHECK_MESSAGE(result.status == 0, std::string(job.scenario), "\n", result.out, result.err);
  }
}

}  // namespace
}  // namespace shmemlab::test::transport_cases
