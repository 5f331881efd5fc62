#include "src/settings/settings.hpp"
#include "tests/unit/property.hpp"
#include "tools/common/junit.hpp"
#include "tools/common/mpirun.hpp"

namespace shmemlab::test {
namespace {

using namespace tools;

Words translated(const Words& words) {
  return translate_mpirun(words,
                          [](const std::string& flag) {
                            return flag == "--seed" ? OwnOption::takes_value : OwnOption::none;
                          })
      .run_arguments;
}

TEST_CASE("mpirun's options mean the same in any order, and the program's stay its own") {
  const std::vector<std::pair<Words, Words>> meanings{{{"--oversubscribe"}, {}},
                                                      {{"-mca", "btl", "-n"}, {}},
                                                      {{"--bind-to=core"}, {}},
                                                      {{"--map-by", "ppr:9:node"}, {}},
                                                      {{"-x", "PATH"}, {}},
                                                      {{"-x", "A=b=c"}, {"--env", "A=b=c"}},
                                                      {{"-genv", "A", "b"}, {"--env", "A=b"}},
                                                      {{"-env", "A=b"}, {"--env", "A=b"}},
                                                      {{"--seed=3"}, {"--seed", "3"}}};
  check_property([&] {
    Words typed;
    Words wanted;
    const int count = draw(1, 6);
    for (int i = 0, place = draw(0, count - 1); i < count; ++i) {
      if (i == place)
        append(typed, {*rc::gen::element<std::string>("-n", "-np", "--np", "-c"), "4"});
      const auto& [given, meant] = meanings[draw<std::size_t>(0, meanings.size() - 1)];
      append(typed, given);
      append(wanted, meant);
    }
    append(typed, {"app", "-np", "7"});
    append(wanted, {"-n", "4", "app", "-np", "7"});
    RC_ASSERT(translated(typed) == wanted);
  });
}

TEST_CASE("any words give a launch or a usage error") {
  check_property([] {
    const auto words = *rc::gen::resize(
        6, rc::gen::container<Words>(rc::gen::element<std::string>(
               "", "-", "--", "-=", "-x", "-env", "--map-by", "ppr:", "-n", "--seed", ":", "app")));
    try {
      RC_ASSERT(translated(words).back() == words.back());
    } catch (const UsageError& error) {
      RC_ASSERT(*error.what() != '\0');
    }
  });
}

TEST_CASE("escaped text holds no markup, and good text is kept") {
  check_property([] {
    const std::string escaped = xml_escaped(*rc::gen::arbitrary<std::string>());
    RC_ASSERT(escaped.find_first_of(std::string_view("<>\"\0\x1b\xc0\xff", 7)) ==
              std::string::npos);
  });
  CHECK(xml_escaped("\u00b5s \u6f22 \U0001f600\n") == "\u00b5s \u6f22 \U0001f600\n");
  CHECK(xml_escaped("\xed\xa0\x80&\xe2\x82") == "\ufffd\ufffd\ufffd&#38;\ufffd\ufffd");
}

TEST_CASE("a finding survives a flood of messages on both sides") {
  JunitCase run{.status = finding_exit_status};
  run.add_finding({Finding::Kind::race, "on `x`\n"});
  const std::string chatter = std::string(4000, 'x') + "\n";
  for (const char* line : {"shmemlab: race: on `x`\n", "the end\n"}) {
    for (int i = 0; i < 700; ++i) run.add_messages(chatter);
    run.add_messages(line);
  }
  CHECK(run.messages.size() <= mib);
  CHECK(run.messages.ends_with("the end\n"));
  CHECK(run.messages.starts_with("shmemlab: race: on `x`\n"));
  CHECK(junit_xml(run).find(R"(type="race" message="race: on `x`")") != std::string::npos);
}

TEST_CASE("JUnit's verdict comes from the findings, whatever the program prints") {
  JunitCase run{.status = 1};
  run.add_messages("shmemlab: race: only the program says so\n");
  run.add_finding({Finding::Kind::warning, "of no weight\n"});
  const auto says = [&](const char* text) {
    return junit_xml(run).find(text) != std::string::npos;
  };
  CHECK(says(R"(<failure type="failure" message="the run ended with status 1">)"));
  run.add_finding({Finding::Kind::error, "no memory\n"});
  CHECK(says(R"(<error type="error" message="error: no memory">)"));
  run.add_finding({Finding::Kind::deadlock, "first\n"});
  run.add_finding({Finding::Kind::race, "second\n"});
  CHECK(says(R"(<failure type="deadlock" message="deadlock: first">)"));
}

}  // namespace
}  // namespace shmemlab::test
