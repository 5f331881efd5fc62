#include <fmt/format.h>

#include "sim/launch/options.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tests/support/programs.hpp"
#include "tests/unit/texts.hpp"
#include "tools/driver/response_file.hpp"

namespace shmemlab::test {
namespace {

std::string padded(const std::string& text) { return draw_text(" \t") + text + draw_text(" \r\n"); }

TEST_CASE("sizes follow OpenSHMEM's examples") {
  CHECK(parse_size("3.1M") == 3250586);
  CHECK(parse_size("20kk") == 20 * 1024);
  CHECK(parse_size(".5m") == 512 * 1024);
  CHECK(parse_size("20m") == 20971520);
  CHECK(parse_size("1T") == std::uint64_t{1} << 40U);
  CHECK(parse_size("0") == 0);
  CHECK(parse_size("0.000000000000000000000000000001k") == 1);
  for (const char* bad :
       {"", ".", "k", "-1", "1x", "1.2.3", "16777216T", "18446744073709551615.5"}) {
    CHECK_MESSAGE(!parse_size(bad), bad);
  }
}

TEST_CASE("a size with a fraction is rounded up") {
  check_property([] {
    const auto thousandths = draw<std::uint64_t>(0, 9'999'999);
    const auto power = draw<std::size_t>(1, 4);
    const char suffix = (draw(0, 1) == 0 ? " kmgt" : " KMGT")[power];
    const std::string text = fmt::format("{}.{:03}{}{}", thousandths / 1000, thousandths % 1000,
                                         suffix, draw_text("kiB1"));
    RC_ASSERT(parse_size(padded(text)) == ((thousandths << (10 * power)) + 999) / 1000);
  });
}

TEST_CASE("a printed size is exact") {
  CHECK(format_size(1) == "1 byte");
  CHECK(format_size(1U << 30U) == "1 GiB");
  check_property([] {
    const std::uint64_t bytes = draw<std::uint64_t>(0, 5000) << draw(0, 50);
    const std::string text = format_size(bytes);
    RC_ASSERT(parse_size(text.substr(0, text.find(" byte"))) == bytes);
  });
}

TEST_CASE("counts are decimal or hexadecimal, with nothing after them") {
  check_property([](std::uint64_t count) {
    RC_ASSERT(parse_count(padded(std::to_string(count))) == count);
    RC_ASSERT(parse_count(padded(fmt::format("{:#x}", count))) == count);
    RC_ASSERT(!parse_count(fmt::format("{}{}", count, *rc::gen::element("k", ".0", " 1", "-"))));
  });
  CHECK(parse_count("010") == 10);
  for (const char* bad : {"", " ", "0x", "-1", "18446744073709551616"}) {
    CHECK_MESSAGE(!parse_count(bad), bad);
  }
}

TEST_CASE("a setting takes exactly its range, and a refusal names the label and the text") {
  check_property([] {
    const Setting setting{"NAME", "", Setting::Kind::count, 0, draw(0U, 9U), draw(10U, 19U)};
    const std::uint64_t value = draw(0U, 25U);
    const auto parse = [&] { return setting.parse(std::to_string(value), "--label"); };
    if (value >= setting.min && value <= setting.max) return RC_ASSERT(parse() == value);
    RC_ASSERT(complaint_of(parse).starts_with(fmt::format("--label is '{}'", value)));
  });
  CHECK(settings::delivery.parse(" Eager ", "") == 2);
  CHECK(settings::stack_size.parse("1M", "") == 1U << 20U);
  check_contains(complaint_of([] { return settings::delivery.parse("order", ""); }),
                 {"any|ordered|eager"});
  check_contains(complaint_of([] { return settings::stack_size.parse("1", ""); }), {"64 KiB"});
}

TEST_CASE("exactly the survivable rules can be allowed") {
  check_property(
      [] {
        std::string list;
        sim::RuleSet expected;
        for (const RuleInfo& rule : all_rules()) {
          if (!rule.survivable || draw(0, 2) != 0) continue;
          list += padded(std::string(rule.name)) + ",";
          expected.set(static_cast<std::size_t>(rule.rule));
        }
        RC_ASSERT(sim::parse_allowed(list, "").to_ullong() == expected.to_ullong());
      },
      50);
  CHECK(sim::parse_allowed("Use_After_Free", "") == sim::parse_allowed("use-after-free", ""));
  for (const RuleInfo& rule : all_rules()) {
    CHECK(complaint_of([&] { return sim::parse_allowed(rule.name, ""); }).empty() ==
          rule.survivable);
  }
  check_contains(complaint_of([] { return sim::parse_allowed("overlap,typo", "--allow"); }),
                 {"--allow names 'typo'", "out-of-bounds"});
}

TEST_CASE("seconds are positive and finite") {
  check_property([] {
    const double seconds = draw(1, 1'000'000) / static_cast<double>(draw(1, 100'000));
    RC_ASSERT(parse_seconds(padded(fmt::format("{}", seconds)), "") == seconds);
  });
  for (const char* bad : {"", "0", "-1", "nan", "inf", "1e400", "5s", "1,5"}) {
    check_contains(complaint_of([&] { return parse_seconds(bad, "--timeout"); }),
                   {fmt::format("--timeout is '{}'", bad)});
  }
}

void check_round_trip(const std::string& shell, const std::string& letters) {
  check_property(
      [&] {
        std::string command = "printf '%s\\0'";
        std::string expected;
        for (int count = 0; count < 20; ++count) {
          const std::string word = draw_text(letters);
          command += " " + sim::shell_quoted(word);
          expected += word + '\0';
        }
        RC_ASSERT(command.find('\n') == std::string::npos);
        RC_ASSERT(execute({shell, "-c", command}).out == expected);
      },
      20);
}

TEST_CASE("a shell reads a quoted word back") {
  // None of these letters spells a command, should the quoting fail.
  const std::string letters = "q07 '\"\\$*?[]{}()~#!=%@,;&\xc3\xa9";
  check_round_trip("sh", letters);
  check_round_trip("bash", letters + "\n\t\r\x01\x7f");
}

TEST_CASE("a response file gives back its words, however they are quoted") {
  check_property([] {
    Words words;
    std::string text;
    for (int count = draw(0, 6); count > 0; --count) {
      const std::string quote = *rc::gen::element("", "'", "\"");
      const std::string special = quote.empty() ? " \n\t'\"\\" : quote + "\\";
      words.push_back((quote.empty() ? "-" : "") + draw_text("ab/ \n\t'\"\\"));
      std::string escaped = quote;
      for (const char letter : words.back()) {
        if (special.find(letter) != std::string::npos) escaped += '\\';
        escaped += letter;
      }
      text += padded(escaped + quote) + "\n";
    }
    RC_ASSERT(tools::split_response(text) == words);
  });
  CHECK(tools::split_response("\xEF\xBB\xBF-DA=\"b c\"d\r\n-c") == Words{"-DA=b cd", "-c"});
}

}  // namespace
}  // namespace shmemlab::test
