#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <regex>

#include "sim/timing/machine_file.hpp"
#include "sim/timing/working_set.hpp"
#include "tests/support/programs.hpp"
#include "tests/unit/texts.hpp"

namespace shmemlab::test {
namespace {

using namespace sim::timing;
using sim::FineTime;

std::string fixture() {
  std::ostringstream text;
  text << std::ifstream(source_path("tests/machines/version1.json")).rdbuf();
  return text.str();
}

Cluster parsed(const std::string& text) { return parse_machine(text, "m.json"); }

std::string complaint_about(const std::string& text) {
  return complaint_of([&] { return parsed(text); });
}

FineTime draw_time() { return FineTime(draw(0, 1'000'000) / 7.0); }

Rate draw_rate() {
  Rate rate;
  double bytes = 0;
  for (int left = draw(0, 4); left > 0; --left)
    rate.points.push_back({bytes += draw(1, 100'000), draw(1, 100'000) / 300.0});
  return rate;
}

Cluster draw_cluster() {
  Cluster cluster = presets()[draw<std::size_t>(0, presets().size() - 1)];
  cluster.notes = draw_text("a \"\\/\n\t{}*");
  cluster.pes_per_node = draw(1, 5000);
  for (Rate* rate : {&cluster.node.link, &cluster.network.total, &cluster.far.get.copy})
    *rate = draw_rate();
  for (FineTime* time : {&cluster.node.latency, &cluster.proxy.command, &cluster.kernel.fence})
    *time = draw_time();
  if (draw(0, 1) == 0) cluster.kernel.near.atomic.delivery = draw_time();
  if (draw(0, 1) == 0) cluster.node.links.push_back({draw(0, 3), draw(4, 7), draw_rate()});
  return cluster;
}

TEST_CASE("a machine comes back from its file") {
  check_property(
      [] {
        const Cluster cluster = draw_cluster();
        RC_ASSERT(parsed(to_json(cluster, Layout::for_people)) == cluster);
        RC_ASSERT(parsed(to_json(cluster, Layout::one_line)) == cluster);
      },
      100);
}

TEST_CASE("a file of version 1 gives each of its figures") {
  const std::string text = fixture();
  const std::string written = to_json(parsed(text), Layout::one_line);
  // Keys may be added, but these must keep their order, places and values.
  const std::regex key_and_value(R"("\w+": (\{|[^{,}\n]+))");
  std::size_t at = 0;
  for (std::sregex_iterator it(text.begin(), text.end(), key_and_value), end; it != end; ++it) {
    if (it->str().starts_with("\"base\"") || it->str().starts_with("\"version\"")) continue;
    at = written.find(it->str(), at);
    REQUIRE_MESSAGE(at != std::string::npos, it->str());
  }
  CHECK(parsed(text).node.link.time_for(1024) == FineTime(1024 / 5.0));
}

TEST_CASE("what a file leaves out is its base's") {
  Cluster expected = *find_preset("mi250x");
  expected.name = expected.notes = "";
  expected.network.latency = FineTime(9);
  CHECK(parsed(R"({"network": {"latency_ns": 9}, "base": "MI250X", "version": 1})") == expected);
  CHECK(parsed(R"({"version": 1})").node == find_preset("mi300x")->node);
}

TEST_CASE("line ends, a byte order mark and letter case change nothing") {
  const std::string text = fixture();
  const Cluster expected = parsed(text);
  CHECK(parsed("\xef\xbb\xbf" + std::regex_replace(text, std::regex("\n"), "\r\n")) == expected);
  CHECK(parsed(std::regex_replace(text, std::regex("\n"), "\r")) == expected);
  CHECK(parsed(text.substr(0, text.size() - 1)) == expected);
  std::string loud = std::regex_replace(text, std::regex("_ns"), "_NS");
  loud = std::regex_replace(loud, std::regex("version\""), "Version\"");
  CHECK(parsed(std::regex_replace(loud, std::regex("mi250x"), "MI250X")) == expected);
}

TEST_CASE("an error names the line, the key and what would do") {
  const auto complaint = [](const std::string& line) {
    return complaint_about("{\"version\": 1,\r\n" + line + "\r\n}");
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("pes_per_node": 0)", "pes_per_node is 0, but must be a whole number from 1 to"},
      {R"("pes_per_node": 2.5)", "must be a whole number"},
      {R"("node": {"latency_ns": -1})", "node.latency_ns is -1, but must be a number of nano"},
      {R"("node": {"latency_ns": "1us"})", R"(node.latency_ns is "1us", but must be a number)"},
      {R"("node": {"latency_ns": 1e999})", "number overflow"},
      {R"("node": {"link_gb_per_s": 0})", "node.link_gb_per_s is 0, but must be a number of GB/s"},
      {R"("node": {"pe_gb_per_s": [[9, 1], [8, 1]]})", "node.pe_gb_per_s[1][0] is 8, but must"},
      {R"("node": {"links": [{"between": [1, 1]}]})", "two different places"},
      {R"("node": {"links": [{"between": [0, 1]}]})", R"(needs the key "gb_per_s")"},
      {R"("node": {"latency": 1})", R"(node has no key "latency"; its keys are latency_ns, )"},
      {R"("node": 8)", "must be an object"},
      {R"("base": "h100")", "must be one of mi300x, mi250x, mi355x"},
      {R"("gpu": {"model": 7})", "gpu.model is 7, but must be one of"},
      {R"("name": "a", "name": "b")", "given twice"},
      {R"("name": "a", "NAME": "b")", "given twice"},
      {R"(name: "a")", "this is not JSON"},
      {R"("name": )" + std::string(9999, '['), "nested too deeply"},
  };
  for (const auto& [line, part] : cases) check_contains(complaint(line), {"m.json:2: ", part});
  check_contains(complaint_about(R"({"version": 99})"), {"version 99", "use a later shmemlab"});
  check_contains(complaint_about("{}"), {R"(needs the key "version")"});
  check_contains(complaint_about("[]"), {"must be an object"});
  check_contains(complaint_about(" \r\n"), {"m.json is empty"});
  check_contains(complaint_about(std::string("\xff\xfe{\0}\0", 6)), {"UTF-16"});
  check_contains(complaint_about(std::string(100'000, ' ')), {"at most 96"});
}

TEST_CASE("a damaged file is refused by name, or is a machine that can be written") {
  const std::string whole = fixture();
  check_property([&] {
    std::string text = whole;
    for (int edits = draw(1, 3); edits > 0; --edits) {
      text.replace(draw<std::size_t>(0, text.size() - 1), draw<std::size_t>(0, 4),
                   draw_text("09.-e,:[]{}\" \xc3"));
    }
    const std::string complaint = complaint_about(text);
    if (!complaint.empty()) return RC_ASSERT(complaint.starts_with("m.json:"));
    RC_ASSERT(parsed(to_json(parsed(text), Layout::one_line)) == parsed(text));
  });
}

TEST_CASE("a rate gives its own points, and lies between them elsewhere") {
  check_property([] {
    const Rate rate = draw_rate();
    for (std::size_t i = 1; i < rate.points.size(); ++i) {
      const auto [low, high] = std::pair(rate.points[i - 1], rate.points[i]);
      const auto time = [&](double bytes) {
        return rate.time_for(static_cast<std::size_t>(bytes)).count();
      };
      RC_ASSERT(std::abs((time(high.bytes) * high.gb_per_s / high.bytes) - 1) < 1e-9);
      const double middle = time((low.bytes + high.bytes) / 2);
      RC_ASSERT(middle >= 0.999 * std::min(time(low.bytes), time(high.bytes)));
      RC_ASSERT(middle <= 1.001 * std::max(time(low.bytes), time(high.bytes)));
    }
  });
}

TEST_CASE("a working set counts each buffer since the last use once") {
  check_property(
      [] {
        WorkingSet set;
        std::vector<std::pair<std::uintptr_t, std::size_t>> newest_first;
        for (int touch = 0; touch < 700; ++touch) {
          const auto start = draw<std::uintptr_t>(0, 30);
          const auto bytes = draw<std::size_t>(1, 9000);
          std::size_t since = 0;
          const auto last = std::ranges::find_if(newest_first, [&](const auto& buffer) {
            since += buffer.second;
            return buffer.first == start;
          });
          RC_ASSERT(set.touch(start, bytes) == (last != newest_first.end() ? since : 0));
          if (last != newest_first.end()) newest_first.erase(last);
          newest_first.insert(newest_first.begin(), {start, bytes});
        }
      },
      10);
}

}  // namespace
}  // namespace shmemlab::test
