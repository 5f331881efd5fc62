// A PE has to itself what a process has, waits alone, and can be started by a script.

#include <csignal>

#include "tests/support/commands.hpp"

namespace shmemlab::test::processes_cases {
namespace {

namespace fs = std::filesystem;

Program isolation() { return Program("libc_isolation.cpp", {"-O0"}); }
Program waits() { return Program("libc_waits.c"); }
Program scripted() { return Program("scripted.c"); }

Run in_folder(const char* scenario, int pes = 2) {
  return {.arguments = {scenario, scratch_folder(scenario)}, .pes = pes};
}

TEST_CASE("a PE has its own umask, time zone, locales, hooks, flags and limits") {
  isolation().passes({.arguments = {"attributes"}, .pes = 3}, 3);
}

TEST_CASE("a PE has its own signal handlers and masks, and can signal another") {
  isolation().passes({.arguments = {"signals"}, .pes = 3}, 3);
  const Result result = isolation().run({{"unhandled"}});
  CHECK(result.status == 128 + SIGUSR1);
  check_contains(result.err, {"PE 1 has no handler for its SIGUSR1"});
}

TEST_CASE("a PE waits for its own children, and gets their signals") {
  isolation().passes({.arguments = {"children"}, .pes = 3}, 2);
}

TEST_CASE("a PE cannot replace the job's process") {
  check_finding(isolation().run({{"replace"}}), "misuse", {"execl", isolation().line("exec")});
}

TEST_CASE("a PE can ask for any descriptor number, and closes only its own") {
  isolation().passes(in_folder("numbers", 3), 3);
}

TEST_CASE("a library is a PE's own, whoever has built it and whoever opens it") {
  const std::string source = source_path("tests/programs/libc_plugin.c");
  for (const std::string& compiler : {std::string("gcc"), tool("shmemlab-cc")}) {
    const fs::path folder = scratch_folder("libraries");
    fs::create_directory(folder / "plugins");
    output_of({compiler, "-shared", "-fPIC", source, "-o", folder / "plugins/libplugin.so"});
    output_of({"gcc", "-shared", "-fPIC", "-DOPENER", source, "-Wl,-rpath,$ORIGIN/plugins", "-o",
               folder / "libopener.so"});
    // AddressSanitizer's own dlopen hides the caller, and so its run path.
    const Words path =
        sanitized() ? Words{"LD_LIBRARY_PATH=" + (folder / "plugins").string()} : Words{};
    isolation().passes(
        {.arguments = {"libraries", folder / "libopener.so"}, .pes = 3, .environment = path}, 2);
  }
}

TEST_CASE("locks on files exclude other PEs") {
  waits().passes(in_folder("locks", 3), 3);
  check_finding(waits().run(in_folder("lock_cycle")), "deadlock",
                {"PEs 0 and 1: in flock at", waits().line("cycle"), "/b, which PE 1 holds"});
}

TEST_CASE("a job whose files are too many to stay open is refused when a PE locks one") {
  check_refused({"sh", "-c", R"(ulimit -n 64 && "$@")", "sh", tool("shmemlab"), "run", "-n", "100",
                 waits().path(), "scarce_lock", scratch_folder("scarce")},
                {"cannot lock a file", "ulimit -Hn"});
}

TEST_CASE("a FIFO, a socket and a pipe hold up only their caller") {
  waits().passes(in_folder("fifo"), 2);
  waits().passes(in_folder("sockets", 3), 2);
  waits().passes(in_folder("readiness"), 2);
}

TEST_CASE("PEs and their children can wait in a file that each has mapped") {
  waits().passes(in_folder("shared_memory", 3), 2);
}

TEST_CASE("a child that waits for another PE holds up only its parent") {
  waits().passes(in_folder("slow_child"), 1);
}

TEST_CASE("a deadlock names the pipe or FIFO that is awaited") {
  check_finding(waits().run(in_folder("own_pipe")), "deadlock",
                {"in read at", waits().line("pipe"), "waiting for input from a pipe"});
  Run lonely = in_folder("lonely_fifo");
  lonely.environment = {"SHMEMLAB_OUTSIDE_WAIT=0"};
  check_finding(waits().run(lonely), "deadlock",
                {waits().line("lonely"), "a writer of the FIFO fifo", "SHMEMLAB_OUTSIDE_WAIT"});
}

TEST_CASE("a process outside the job can end a wait") {
  output_of({"sh", "-c", R"(mkfifo "$0/fifo"; (sleep 0.3; echo > "$0/fifo") & "$@" "$0")",
             scratch_folder("outside"), tool("shmemlab"), "run", "-n", "2", waits().path(),
             "lonely_fifo"});
}

/// In the script, $0 is the program, $1 a folder, and $PMI_RANK the PE.
Result run_script(const std::string& script, const fs::path& folder, const char* command = "run") {
  return execute(
      {tool("shmemlab"), command, "-n", "3", "sh", "-c", script, scripted().path(), folder});
}

TEST_CASE("a script runs once for each PE, which inherits what its own has set") {
  const fs::path folder = scratch_folder("script");
  const Result result = run_script(
      R"(mkdir "$1/at$PMI_RANK" && cd "$1/at$PMI_RANK" && GIVEN=gpu$OMPI_COMM_WORLD_LOCAL_RANK "$0" 7 > out; echo $? > status)",
      folder);
  CHECK(result.status == 0);
  for (int pe = 0; pe < 3; ++pe) {
    const fs::path own = folder / fmt::format("at{}", pe);
    CHECK(contents_of(own / "out") == fmt::format("{0} of 3: gpu{0} in at{0}\n", pe));
    CHECK(contents_of(own / "status") == (pe == 1 ? "7\n" : "0\n"));
  }
  CHECK(lines_of(run_script(R"("$0" && exec "$0")", folder).out).size() == 6);
}

TEST_CASE("a finding under a script has its status, and is repeated through the script") {
  const std::string script = R"(if [ $PMI_RANK = 2 ]; then exec "$0" skip; else exec "$0"; fi)";
  for (const char* command : {"run", "explore"}) {
    const Result result = run_script(script, "/", command);
    CHECK(result.status == 66);
    check_contains(result.err, {"deadlock", " sh -c "});
  }
}

TEST_CASE("scripts that do not start one job are refused by name") {
  const auto check_error = [](const std::string& script, const Words& parts) {
    const Result result = run_script(script, waits().path());
    CHECK(result.status == 2);
    check_contains(result.err, parts);
  };
  check_error(R"([ $PMI_RANK = 1 ] && exit 5; "$0")", {"script of PE 1 has ended with status 5"});
  check_error(R"([ $PMI_RANK = 1 ] && exec "$1"; "$0")", {"all PEs must run one program"});
  check_error(R"([ $PMI_RANK = 1 ] && exec 7</dev/null; "$0")",
              {"descriptors above 2", "7 (/dev/null)"});
}

}  // namespace
}  // namespace shmemlab::test::processes_cases
