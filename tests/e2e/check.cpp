// `shmemlab check`: a racy program and its clean twin for each rule, and the reports.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "tests/support/checking.hpp"

namespace shmemlab::test::check_cases {
namespace {

using namespace checking;

Program host(const char* level = "-O2") {
  return Program("races_host.c", {level, "-fsanitize=shmem"});
}

std::string text_of(const std::filesystem::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

std::string file_with(const std::string& name, const std::string& text) {
  const std::filesystem::path file = scratch_folder("check") / name;
  std::ofstream(file) << text;
  return file;
}

TEST_CASE("each of OpenSHMEM's rules of order is checked") {
  for (const char* level : {"-O0", "-O2"}) {
    check_pairs(host(level), {
                                 {"late_zero", "`signal_word` on PE 1"},
                                 {"no_fence", "Missing: a fence or a quiet"},
                                 {"wiped_flag", "atomic write by shmem_long_atomic_inc"},
                                 {"early_pointer", "allocated at", 4},
                                 {"flag_by_put", "between it and a flag"},
                                 {"volatile_poll", "`data` on PE 1"},
                                 {"volatile_data", "`polled`"},
                                 {"one_add_short", "`flag` on PE 1"},
                                 {"one_signal_short", "`data` on PE 0"},
                                 {"adds_to_two_pes", "a fence", 3},
                                 {"fence_and_other_target", "`data` on PE 2", 3},
                                 {"fence_and_other_context", "its own context"},
                                 {"barrier_and_other_context", "default context"},
                                 {"sync_without_quiet", "still be in flight"},
                                 {"quiet_of_other_pe", "still be in flight", 3},
                                 {"two_puts", "Missing: a fence:"},
                                 {"get_after_put", "Missing: a quiet"},
                                 {"busy_source", "a local variable"},
                                 {"busy_dest", "byte 16 of the 32 bytes allocated at"},
                                 {"busy_fetch", "a non-blocking call uses its buffers"},
                                 {"earlier_put_and_signal", "`other`"},
                                 {"last_element", "`dest` on PE 1"},
                                 {"count_too_low", "byte 8 of `dest`"},
                                 {"signal_too_low", "byte 8 of `dest`"},
                                 {"no_hand_back", "byte 56 of `dest`"},
                                 {"wait_for_any", "`source`", 3},
                                 {"strided", "on PE 2", 3},
                                 {"one_byte", "byte 300 of `dest`"},
                                 {"unlocked", "a synchronisation between the PEs"},
                                 {"lock_and_other_context", "`data` on PE 0"},
                                 {"atomic_lock", "`data` on PE 1", 3},
                                 {"store_as_flag", "Missing: a fence"},
                                 {"atomic_and_put", "`data`"},
                                 {"mixed_types", "a common type"},
                                 {"mixed_domains", "the shared team"},
                                 {"mixed_agents", "the processor's"},
                                 {"mixed_operators", "a common operator"},
                                 {"one_late_reader", "PE 50: read by shmem_long_g", 100},
                             });
  }
}

TEST_CASE("collectives order what the specification says, whatever their algorithm") {
  for (const char* algorithms : {"native", "portable"}) {
    check_pairs(host(),
                {
                    {"cleared_dest", "dest must be ready"},
                    {"reused_dest", "dest must be ready", 4},
                    {"put_into_source", "read by shmem_long_sum_reduce"},
                    {"peers_result", "write by shmem_long_collect"},
                    {"broadcast_as_barrier", "`data` on PE 1"},
                    {"reduce_as_quiet", "a fence or a quiet"},
                    {"before_split", "`data`"},
                    {"other_team", "PE 2: read", 3},
                },
                {std::string("SHMEMLAB_COLLECTIVES=") + algorithms});
  }
}

TEST_CASE("threads, OpenMP and MPI give order") {
  const Program program("races_threads.cpp", {"-std=c++17", "-O0", "-fopenmp", "-fsanitize=shmem"});
  check_pairs(program, {
                           {"no_join", "thread 1 of PE 0: store", 1},
                           {"no_mutex", "between the threads", 1},
                           {"write_under_read_lock", "`data`", 1},
                           {"relaxed_store", "`data`", 1},
                           {"no_acquire_fence", "Missing: an acquire", 1},
                           {"early_post", "`data`", 1},
                           {"one_barrier_a_round", "`data`", 1},
                           {"quiet_by_other_thread", "write by shmem_long_p"},
                           // ASan does not say which memory holds another thread's locals.
                           {"omp_nowait", sanitized() ? "the threads" : "a local variable", 1},
                           {"omp_two_criticals", "`data`", 1},
                           {"omp_unordered", "`data`", 1},
                           {"omp_no_taskwait", "a task on thread", 1},
                           {"omp_no_depend", "a task on thread", 1},
                           {"mpi_barrier_as_quiet", "read by MPI_Allreduce"},
                           {"mpi_send_as_barrier", "`data` on PE 1"},
                           {"mpi_broadcast_as_barrier", "`data` on PE 1"},
                           {"mpi_busy_send", "Missing: a wait for the request"},
                           {"mpi_busy_receive", "an MPI request of PE"},
                           {"mpi_busy_result", "write by MPI_Iallreduce"},
                       });
  for (const char* name :
       {"library_objects", "reused_stacks", "omp_constructs", "mpi_freed_request"})
    check_clean(program, {{name}}, 5);
}

TEST_CASE("streams, barriers and scopes give order in kernels") {
  const Program program("races_kernels.hip",
                        {"-O2", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
  check_pairs(program, {
                           {"cheap_fence", "at system scope"},
                           {"agent_fence_for_peer", "at system scope"},
                           {"narrow_release", "at agent scope"},
                           {"narrow_acquire", "a scope that includes the writer"},
                           {"narrow_counter", "a scope that includes both"},
                           {"no_group_barrier", "shared `tile`"},
                           {"write_after_reads", "between the waves"},
                           {"last_block", "between the blocks"},
                           {"no_grid_barrier", "no_grid_barrier_kernel, block 0, thread"},
                           {"unfilled_source", "__syncthreads"},
                           {"quiet_before_barrier", "a fence or a quiet"},
                           {"one_waiter", "write by rocshmem_long_put_signal_wg"},
                           {"busy_local", "a local variable"},
                           {"group_sync_as_barrier", "a fence or a quiet"},
                           {"no_event", "between the streams"},
                           {"no_stream_wait", "hipStreamSynchronize"},
                           {"copy_in_other_stream", "read by hipMemcpy"},
                           {"barrier_before_kernel_ends", "read by hipMemcpy"},
                           {"late_memset", "write by hipMemsetAsync"},
                       });
  check_clean(program, {{"idioms"}});

  const Result unordered = check(program.path(), {{"unordered_barriers"}});
  CHECK(unordered.status == 66);
  check_contains(unordered.err, {"shmemlab: misuse:", "--allow unordered-collectives"});
  check_clean(program, {{"unordered_barriers", "fixed"}});
}

TEST_CASE("a build without -fsanitize=shmem has its library calls checked") {
  const Program program("races_host.c");
  check_pairs(program, {{"two_puts", "`data`"},
                        {"fence_and_other_target", "`data`", 3},
                        {"put_into_source", "`data`"}});
  for (const char* name : {"no_fence", "volatile_poll", "store_as_flag"})
    check_clean(program, {{name, "fixed"}});
}

TEST_CASE("memory that is freed is checked once more, and then forgotten") {
  const Program program = host();
  check_race(check(program.path(), {{"freed_source"}}),
             {"freeing by free", program.line("freed_source.1"), program.line("freed_source.2")});
  check_clean(program, {{"freed_source", "fixed"}});
  check_clean(program, {{"reused_blocks"}});
}

TEST_CASE("--delivery changes what needs an order") {
  const Program program = host();
  const auto under = [](const char* name, const char* delivery, int pes = 2) {
    return Run{{name}, pes, 1, {"--delivery", delivery}};
  };
  for (const char* name :
       {"flag_by_put", "two_puts", "get_after_put", "last_element", "cleared_dest"})
    check_clean(program, under(name, "ordered"));
  check_race(check(program.path(), under("fence_and_other_target", "ordered", 3)),
             {"--delivery ordered"});
  check_clean(program, under("fence_and_other_target", "eager", 3));
  check_race(check(program.path(), under("unlocked", "eager")), {"`data`"});
}

TEST_CASE("--strict reports a flag that a put writes") {
  const Program program = host();
  check_race(check(program.path(), {{"flag_by_put", "fixed"}, 2, 1, {"--strict"}}),
             {"`flag`", program.line("put_of_flag"), " --strict "});
  check_clean(program, {{"no_fence", "fixed"}, 2, 1, {"--strict"}});
}

TEST_CASE("--strict reports lanes that exchange data with no __syncwarp") {
  const Program program("races_kernels.hip",
                        {"-O2", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
  check_race(check(program.path(), {{"no_wave_barrier"}, 2, 1, {"--strict"}}),
             {program.line("no_wave_barrier.1"), program.line("no_wave_barrier.2"), "__syncwarp"});
  check_clean(program, {{"no_wave_barrier", "fixed"}, 2, 1, {"--strict"}}, 1);
  check_clean(program, {{"no_wave_barrier"}}, 1);
}

TEST_CASE("a race is reported whatever follows it, and its last line repeats it") {
  const Program program = host();
  check_race(check(program.path(), {{"then_deadlock"}}), {"\nshmemlab: deadlock:"});
  check_race(check(program.path(), {{"then_crash"}}), {"crashed with SIGABRT"});
  const Result first = check(program.path(), {{"no_fence"}, 2, 7});
  CHECK(execute({"/bin/sh", "-c", lines_of(first.err).back()}).err == first.err);
}

// In an emulator built with ASan, that warns of each switch away from a signal's stack.
TEST_CASE("after a crash the other PEs go on to the race that caused it" *
          doctest::skip(sanitized())) {
  const Program program = host();
  check_pairs(program, {{"crash_first", "crashed with SIGABRT", 3}});
  // With no race the crash is all there is, whether the others fail, wait or never stop.
  for (const Words& arguments : {Words{"crash_alone"}, Words{"crash_alone", "fixed"}}) {
    const Result result = check(program.path(), {arguments, 4});
    CHECK(result.status == 134);
    CHECK_MESSAGE(result.err.starts_with("shmemlab: PE 1 crashed"), result.err);
    CHECK(result.err.rfind("shmemlab: ") == 0);
    check_contains(result.err, {program.line("crash_alone")});
  }
}

TEST_CASE("checking does not change the schedule") {
  const Program program = host();
  std::set<std::string> outputs;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const Run run{{"interleaving"}, 4, seed};
    const Result checked = check(program.path(), run);
    CHECK(checked.status == 66);
    CHECK(checked.out == program.run(run).out);
    outputs.insert(checked.out);
  }
  CHECK(outputs.size() == 6);
}

TEST_CASE("repeats are merged, and can be suppressed") {
  const Program program = host();
  const auto with = [&](const std::string& text) {
    return check(program.path(),
                 {{"two_variables"}, 1, 1, {"--suppress", file_with("known.supp", text)}});
  };
  const Result all = with("# nothing\n");
  check_race(all, {"found 1 race, seen 98 times", " --suppress "});
  CHECK(count_races(all) == 1);
  check_race(with("\xef\xbb\xbfVariable: data  # known\r\n"), {"on `other`", "49 suppressed"});
  for (const std::string& entry :
       Words{"call:shmem_*_p", "FUNCTION:two_variables", "file:programs/races_host.c",
             "race:" + program.line("two_variables")}) {
    const Result result = with(entry);
    CHECK_MESSAGE(result.status == 0, entry, result.err);
  }
  CHECK(with("file:host.c\nfunction:main\nvariable:dat").status == 66);

  const Result bad = with("call:x\r\nshmem_long_p\r\n");
  CHECK(bad.status == 2);
  check_contains(bad.err, {"known.supp:2: 'shmem_long_p' must be KIND:PATTERN"});
  const Result missing =
      check(program.path(), {{"two_puts"}, 2, 1, {"--suppress", "no such file"}});
  CHECK(missing.status == 2);
  check_contains(missing.err, {"'no such file': No such file"});
}

TEST_CASE("--json writes the races, with the user's text as text") {
  const std::string source =
      file_with("a \"b\" \xff.c", text_of(source_path("tests/programs/races_host.c")));
  const std::string json = scratch_folder("check") / "races.json";
  const Program program(source, {"-O0", "-I", source_path("tests/programs")});
  CHECK(check(program.path(), {{"then_crash"}, 2, 1, {"--json", json}}).status == 66);
  check_contains(text_of(json), {R"("kind": "missing-fence")", R"("call": "shmem_long_p")",
                                 "a \\\"b\\\" \xef\xbf\xbd.c\"", R"("function": "two_puts")"});
  check_clean(program, {{"two_puts", "fixed"}, 2, 1, {"--json", json}}, 1);
  check_contains(text_of(json), {R"("races": [])"});
  CHECK(check(program.path(), {{"two_puts"}, 2, 1, {"--json", json + "/inside"}}).status == 2);
}

TEST_CASE("memory does not grow with the length of a run" * doctest::skip(sanitized())) {
  const auto resident_kib = [](const Words& arguments) {
    return std::stol(check(host().path(), {arguments}).out);
  };
  CHECK(resident_kib({"rounds", "fixed"}) - resident_kib({"rounds"}) < 512);
}

TEST_CASE("the example of a race is reported") {
  const Program example(source_path("examples/early_reuse.hip"),
                        {"-O3", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
  example.passes({}, 1);
  check_race(check(example.path(), {}), {"read by rocshmem_float_put_nbi_wg", "Missing: a quiet"});
}

TEST_CASE("the examples are clean, and none of their fences and barriers can go unnoticed") {
  const Words flags{"-O0", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"};
  for (const char* name : {"ring.hip", "jacobi.hip", "experts.hip"}) {
    // Each step is made conditional, so that one build serves for all.
    std::string text;
    int steps = 0;
    for (std::string line : lines_of(text_of(source_path("examples") / name))) {
      for (const char* step :
           {"  rocshmem_fence();", "  __syncthreads();", "  if (i == 0) rocshmem_uint64_wait_until",
            "  if (hipDeviceSynchronize()"}) {
        if (line.starts_with(step)) line = fmt::format("if (left_out != {}) {}", ++steps, line);
      }
      if (line.starts_with("int main")) line += "left_out = atoi(getenv(\"LEFT_OUT\"));";
      // A count that is read too early must not send its loop through all of memory.
      if (line.ends_with("received_plus_one - 1;")) line.insert(line.size() - 1, " & 63");
      text += line + "\n";
    }
    const Program program(file_with(name, "__managed__ int left_out;\n" + text), flags);
    check_clean(program, {{}, 4, 1, {}, {"LEFT_OUT=0"}}, 1);
    REQUIRE(steps != 0);
    for (int step = 1; step <= steps; ++step) {
      INFO(std::string(name), ", step ", step);
      // Jacobi's blocks are one wave here, whose lanes meet in the call that follows.
      if (name == std::string_view("jacobi.hip") && step == 1) continue;
      const Result result =
          check(program.path(), {{}, 4, 1, {}, {fmt::format("LEFT_OUT={}", step)}});
      // Kernels that nobody waits for may outlive their memory or the library before they race.
      CHECK((count_races(result) != 0 || result.err.find("use-after-") != std::string::npos ||
             result.err.find("ended by rocshmem_finalize") != std::string::npos));
    }
  }
}

}  // namespace
}  // namespace shmemlab::test::check_cases
