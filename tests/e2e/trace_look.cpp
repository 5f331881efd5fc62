#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"

namespace shmemlab::test::trace_look_cases {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Program subject() { return Program("trace_look.c"); }

std::string recorded(Run run, const Program& program = subject(), int status = 0) {
  std::string path = scratch_folder("look") / "run.trace";
  run.options.insert(run.options.end(), {"--trace", path});
  const Result result = program.run(run);
  REQUIRE_MESSAGE(result.status == status, result.err);
  return path;
}

std::string tour(const Words& options = {}) {
  return recorded({.arguments = {"tour"}, .pes = 4, .options = options});
}
std::string ring(const std::string& twist = "", std::uint64_t seed = 1) {
  return recorded({.arguments = {"ring", "5", twist}, .pes = 4, .seed = seed});
}
std::string hang() {
  return recorded({.arguments = {"hang", "<b>\x1b\xff"}, .pes = 4}, subject(), 66);
}
std::string kernels() {
  return recorded({.pes = 2}, Program(source_path("examples/experts.hip"), {"-O2"}));
}
Words timed() { return {"--machine", source_path("tests/machines/round.json")}; }

Result look(Words words) {
  words.insert(words.begin(), {tool("shmemlab"), "trace"});
  return execute(words);
}

std::string shown_by(Words words) {
  words.insert(words.begin(), {tool("shmemlab"), "trace"});
  return output_of(words);
}

std::vector<Json> events_of(const std::string& trace, Words filter = {}) {
  filter.insert(filter.begin(), {"dump", "--json", trace});
  std::vector<Json> events;
  for (const std::string& line : lines_of(shown_by(filter))) events.push_back(Json::parse(line));
  return events;
}

Json entry_of(const Json& list, const char* key, const Json& value) {
  for (const Json& entry : list) {
    if (entry.at(key) == value) return entry;
  }
  FAIL("there is no ", key, " ", value.dump(), " in ", list.dump());
  return {};
}

std::size_t count_in(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

void check_refusal(const Result& result, const Words& parts) {
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  check_contains(result.err, parts);
}

TEST_CASE("dump gives each call with its caller, source line, arguments and results") {
  const std::string trace = tour();
  check_contains(shown_by({"dump", trace}),
                 {"PE 3: shmem_long_put at ", subject().line("put"),
                  "(peer=0 dest=heap#1+512 source=private bytes=256 data=#"});
  const std::vector<Json> events = events_of(trace);
  CHECK(events.size() == lines_of(shown_by({"dump", trace})).size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    CHECK(events[index].at("event") == index + 1);
    CHECK(events[index].at("begin_step") < events[index].at("end_step"));
  }
  const Json get = events_of(trace, {"--pe", "1", "--at", subject().line("team_get")}).at(0);
  CHECK(get.at("context") == 1);
  CHECK(get.at("function") == "tour");
  CHECK(get.at("arguments").at("peer") == 3);
  CHECK(get.at("results").at("received") == fmt::format("{:#x}", 103));
  int expected = 0;
  for (const Json& add : events_of(trace, {"--object", "counter"}))
    CHECK(add.at("results").at("result") == expected++);
  CHECK(expected == 4);
}

TEST_CASE("dump shows the data that a trace has kept") {
  const std::string trace = recorded({.arguments = {"ring", "2"}, .options = {"--payloads"}});
  CHECK(events_of(trace, {"--kind", "put"}).back().at("payload") == "01" + std::string(126, '0'));
}

TEST_CASE("each filter picks its calls, and several pick what they share") {
  const std::string trace = tour();
  const std::vector<std::pair<Words, std::size_t>> counts{
      {{"--kind", "put,GET"}, 12},
      {{"--kind", "put", "--kind", "wait", "--pe", "0,2-3"}, 6},
      {{"--kind", "collective"}, 8},
      {{"--peer", "0", "--kind", "atomic"}, 5},
      {{"--call", "shmem_*_lock"}, 8},
      {{"--at", subject().line("wait")}, 4},
      {{"--at", "look.c"}, 0},
      {{"--object", "heap#1"}, 16},
      {{"--team", "team#*", "--kind", "reduce"}, 4},
      {{"--from", "3", "--to", "9"}, 7},
      {{"--unfinished"}, 0}};
  for (const auto& [filter, count] : counts) {
    const std::size_t found = events_of(trace, filter).size();
    const std::string option = filter[0];
    CHECK_MESSAGE(found == count, option);
  }
  CHECK(events_of(hang(), {"--unfinished"}).size() == 4);
}

TEST_CASE("a bad option is named") {
  const std::string trace = ring();
  check_refusal(look({"dump", "--pe", "4", trace}), {"--pe", "PEs 0 to 3"});
  check_refusal(look({"dump", "--pe", "2-1", trace}), {"--pe", "'2-1'"});
  check_refusal(look({"dump", "--kind", "putt", trace}), {"'putt'", "barrier"});
  check_refusal(look({"stats", "--top", "-1", trace}), {"--top"});
  check_refusal(look({"diff", "--ignore", "all", trace, trace}), {"--ignore", "payloads"});
  check_refusal(look({"export", "--format", "pdf", "-o", "x", trace}), {"'pdf'", "otf2"});
  check_refusal(look({}), {"shmemlab trace --help"});
}

TEST_CASE("stats counts calls, data, traffic and teams") {
  const std::string trace = tour();
  const Json stats = Json::parse(shown_by({"stats", "--json", trace}));
  CHECK(stats.at("calls") == events_of(trace).size());
  CHECK(entry_of(stats.at("by_kind"), "kind", "get").at("bytes") == 4 * (512 + 8));
  CHECK(entry_of(stats.at("by_size"), "up_to", 256).at("calls") == 4);
  std::map<std::pair<int, int>, int> bytes;
  for (const Json& pair : stats.at("traffic"))
    bytes[{pair.at("from"), pair.at("to")}] = pair.at("bytes");
  CHECK(bytes[{1, 2}] == 256 + 8);
  CHECK(bytes[{2, 1}] == 512);  // A get's data flows to its caller.
  CHECK(stats.at("teams").size() == 2 + 4 + 2);
  const Json parent =
      entry_of(stats.at("teams"), "name", entry_of(stats.at("teams"), "size", 1).at("parent"));
  CHECK(parent.at("stride") == 2);
  CHECK(parent.at("parent") == "world");
  check_contains(shown_by({"stats", trace}), {"sim, seed 1", "status 0", subject().line("wait")});
}

TEST_CASE("stats sums the waiting at each line, and tells how a run that hung ended") {
  const std::string trace = tour(timed());
  std::int64_t waited = 0;
  for (const Json& wait : events_of(trace, {"--kind", "wait"}))
    waited += wait.at("end_ns").get<std::int64_t>() - wait.at("begin_ns").get<std::int64_t>();
  CHECK(waited > 0);
  const Json stats = Json::parse(shown_by({"stats", "--json", trace}));
  CHECK(entry_of(stats.at("by_site"), "kind", "wait").at("time_ns") == waited);

  const Json hung = Json::parse(shown_by({"stats", "--json", hang()}));
  CHECK(hung.at("status") == 66);
  CHECK(entry_of(hung.at("unfinished"), "call", "shmem_long_wait_until").at("pes") == Json{1, 3});
  CHECK(hung.at("reports").at(0).at("kind") == "deadlock");
}

TEST_CASE("diff is silent for equal runs, and names the first difference of others") {
  const std::string plain = ring();
  CHECK(shown_by({"diff", plain, ring()}).empty());
  const auto check_difference = [&](const std::string& other, const Words& parts) {
    for (const Result& result : {look({"diff", plain, other}), look({"diff", other, plain})}) {
      CHECK(result.status == 1);
      check_contains(result.out, parts);
    }
  };
  check_difference(ring("data"), {"PE 1 passes other", "data: #", subject().line("ring_put")});
  check_difference(ring("peer"), {"PE 1 passes other", "peer: "});
  check_difference(ring("call"), {"PE 1 makes another", subject().line("extra_fence")});
  check_difference(ring("call", 2),
                   {"PE 1 makes another", subject().line("extra_fence"), "SHMEMLAB_SEED"});
  check_difference(ring("", 2), {"first difference: in order"});
  check_difference(recorded({.arguments = {"ring", "5"}, .pes = 3}), {"PEs: "});
  CHECK(look({"diff", "--ignore", "order", plain, ring("", 2)}).status == 0);
  CHECK(look({"diff", "--ignore", "payloads", plain, ring("data")}).status == 0);
  CHECK(look({"diff", "--ignore", "order", "--pe", "0", plain, ring("call")}).status == 0);
}

TEST_CASE("diff finds the atomic whose result another schedule changes") {
  const std::string first = tour();
  int found = 0;
  for (std::uint64_t seed = 2; seed < 6; ++seed) {
    const std::string other = recorded({.arguments = {"tour"}, .pes = 4, .seed = seed});
    const Result result = look({"diff", "--ignore", "order", first, other});
    if (result.status != 0)
      check_contains(result.out, {"gets another result", subject().line("count")});
    found += result.status;
    CHECK(look({"diff", "--ignore", "order,results", first, other}).status == 0);
  }
  CHECK(found != 0);
}

TEST_CASE("the Perfetto export has a slice for each call, and an arrow to each delivery") {
  for (const std::string& trace : {tour(timed()), kernels(), hang()}) {
    const Json page = Json::parse(
        shown_by({"export", "--format", "perfetto", "--clock", "time", "-o", "-", trace}));
    std::map<std::pair<std::string, int>, Json> entries;
    std::map<int, std::int64_t> busy_until;
    const auto nanoseconds = [](const Json& time) {
      return std::llround(1000 * time.get<double>());
    };
    for (const Json& entry : page.at("traceEvents")) {
      const std::string phase = entry.at("ph");
      if (phase == "s" || phase == "f") entries[{phase, entry.at("id")}] = entry;
      if ((phase != "X" && phase != "B") || entry.at("cat") == "arrival") continue;
      entries[{"call", entry.at("args").at("event")}] = entry;
      const std::int64_t begun = nanoseconds(entry.at("ts"));
      const std::int64_t ended = begun + nanoseconds(entry.value("dur", Json(1e9)));
      CHECK(std::exchange(busy_until[entry.at("tid")], ended) <= begun);
    }
    for (const Json& event : events_of(trace)) {
      const auto entry = [&](const char* phase) { return entries.at({phase, event.at("event")}); };
      CHECK(entry("call").at("name") == event.at("call"));
      CHECK(nanoseconds(entry("call").at("ts")) == event.at("begin_ns"));
      if (event.at("kind") != "put" && event.at("kind") != "atomic") continue;
      CHECK(entry("s").at("tid") == entry("call").at("tid"));
      CHECK(entry("f").at("pid") == event.at("arguments").at("peer"));
      CHECK(nanoseconds(entry("f").at("ts")) == event.at("delivery_ns"));
    }
  }
}

#ifdef SHMEMLAB_HAS_OTF2
TEST_CASE("otf2-print accepts the OTF2 export, and finds each call in it") {
  const fs::path folder = scratch_folder("otf2") / "archive";
  for (const std::string& trace : {tour(timed()), kernels(), hang()}) {
    shown_by({"export", "--format", "otf2", "-o", folder, trace});
    const Result printed = execute({"otf2-print", "--show-all", "-Werror", folder / "traces.otf2"});
    CHECK(printed.status == 0);
    CHECK(printed.err == "");
    CHECK(count_in(printed.out, "\nENTER ") == events_of(trace).size());
    CHECK(count_in(printed.out, "\nLEAVE ") == events_of(trace).size());
    CHECK(count_in(printed.out, "\nRMA_PUT ") == events_of(trace, {"--kind", "put"}).size());
    CHECK(count_in(printed.out, "INVALID") == 0);
  }
  std::ofstream(folder / "traces" / "notes.txt") << "mine";
  check_refusal(look({"export", "--format", "otf2", "-o", folder, ring()}), {"is taken"});
  CHECK(contents_of(folder / "traces" / "notes.txt") == "mine");
}
#endif

TEST_CASE("the program's own text cannot command a terminal or a page") {
  const std::string trace = hang();
  for (const Words& command : {Words{"dump", trace},
                               {"stats", trace},
                               {"diff", trace, tour()},
                               {"report", "-o", "-", trace}}) {
    const std::string text = look(command).out;
    check_contains(text, {"\\x1b"});
    CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
    if (command[0] == "report") CHECK(count_in(text, "<img") == 0);
  }
  CHECK(events_of(trace, {"--kind", "wait"})
            .at(0)
            .at("file")
            .get<std::string>()
            .ends_with("<img src=x onerror=alert(1)>\"{{run}}\x1b[2J\uFFFD.c"));
}

TEST_CASE("each command refuses a bad file by name, and salvages the good part") {
  const std::string whole = recorded({.arguments = {"ring", "2000"}, .pes = 4});
  const std::string bytes = contents_of(whole);
  const fs::path folder = scratch_folder("bad");
  const std::string cut = folder / "cut.trace";
  const std::string out = folder / "out";
  std::ofstream(cut, std::ios::binary) << bytes.substr(0, bytes.size() * 3 / 4);
  for (Words command : {Words{"dump", "-o", out},
                        {"stats", "-o", out},
                        {"report", "-o", out},
                        {"export", "--format", "perfetto", "-o", out},
                        {"diff", cut}}) {
    fs::remove(out);
    command.push_back(whole);
    look(command);
    const std::string earlier = contents_of(out);
    command.back() = cut;
    check_refusal(look(command), {"cut.trace' is cut short at byte", "--salvage"});
    CHECK(contents_of(out) == earlier);
    command.emplace_back("--salvage");
    const Result salvaged = look(command);
    CHECK(salvaged.status == 0);
    check_contains(salvaged.err, {"shmemlab: warning: '" + cut});
  }
  const Words part = lines_of(shown_by({"dump", "--salvage", cut}));
  const Words all = lines_of(shown_by({"dump", whole}));
  CHECK(part.size() > all.size() / 3);
  CHECK(part.at(all.size() / 3) == all.at(all.size() / 3));
  check_refusal(look({"stats", folder / "none"}), {"none' cannot be read"});
  check_refusal(look({"stats", folder}), {"not a regular file"});
  check_refusal(look({"stats", subject().path()}), {"is not a trace"});
}

TEST_CASE("a command that takes long shows its progress") {
  const std::string trace = recorded({.arguments = {"ring", "1000"}, .pes = 4});
  const Result result =
      execute({"sh", "-c", R"("$0" trace dump "$1" | (head -c 1; sleep 1.1; cat) >/dev/null)",
               tool("shmemlab"), trace});
  check_contains(result.err, {"shmemlab: reading '" + trace + "': ", "%\n"});
}

TEST_CASE("a trace from MPI can be looked at, and compared with the emulator's" *
          doctest::skip(!has_mpi_backend())) {
  const std::string trace = scratch_folder("look") / "real.trace";
  const Result job =
      launch(Program("trace_look.c", {"-O1", "--backend=mpi"}).path(),
             {.arguments = {"tour"}, .pes = 4, .environment = {"SHMEMLAB_TRACE=" + trace}});
  REQUIRE_MESSAGE(job.status == 0, job.err);
  const std::string emulated = tour();
  CHECK(shown_by({"diff", "--ignore", "order,results", emulated, trace}).empty());
  check_contains(look({"diff", ring(), trace}).out, {"makes another call", "backend: sim in"});
  const auto traffic_of = [](const std::string& file) {
    return Json::parse(shown_by({"stats", "--json", file})).at("traffic");
  };
  CHECK(traffic_of(trace) == traffic_of(emulated));
  CHECK(count_in(shown_by({"export", "--format", "perfetto", "-o", "-", trace}), R"("ph":"f")") ==
        events_of(trace, {"--kind", "put,get,atomic"}).size());
  check_contains(shown_by({"report", "-o", "-", trace}), {"<dd>mpi</dd>", subject().line("wait")});
}

TEST_CASE("output never replaces a trace, and a failure to write is an error") {
  const std::string trace = ring();
  const std::string before = contents_of(trace);
  check_refusal(look({"report", "-o", trace, trace}), {"would be lost"});
  CHECK(contents_of(trace) == before);
  check_refusal(look({"dump", "-o", "/dev/full", trace}), {"/dev/full", "No space"});
  check_refusal(look({"report", "-o", trace + ".d/page.html", trace}), {"cannot write"});
  CHECK(shown_by({"report", trace}) == trace + ".html\n");
  execute({"sh", "-c", R"("$0" trace report "$1" >"$1.2.html")", tool("shmemlab"), trace});
  CHECK(contents_of(trace + ".html").starts_with("<!doctype html>"));
  CHECK(contents_of(trace + ".2.html") == contents_of(trace + ".html"));
}

}  // namespace
}  // namespace shmemlab::test::trace_look_cases
