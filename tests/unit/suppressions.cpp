#include "sim/launch/suppressions.hpp"

#include "src/settings/settings.hpp"
#include "tests/unit/property.hpp"

namespace shmemlab::test {
namespace {

using namespace sim::check;
using Kind = Suppression::Kind;

std::string draw_text(std::string_view letters, std::size_t shortest, std::size_t longest) {
  std::string text(draw(shortest, longest), ' ');
  for (char& letter : text) letter = letters[draw<std::size_t>(0, letters.size() - 1)];
  return text;
}

TEST_CASE("suppressions are read back however the file is laid out") {
  check_property([] {
    constexpr std::array names{"file", "function", "call", "variable", "race"};
    constexpr std::array endings{"\n", "\r\n", "\r"};
    std::vector<Suppression> written;
    std::string text = draw(0, 1) == 0 ? "" : "\xef\xbb\xbf";
    for (int lines = draw(0, 8); lines != 0; --lines) {
      if (draw(0, 3) != 0) {
        const auto kind = draw<std::size_t>(0, names.size() - 1);
        std::string name = names.at(kind);
        for (char& letter : name)
          letter = draw(0, 1) == 0 ? letter : static_cast<char>(std::toupper(letter));
        written.push_back(
            {static_cast<Kind>(kind), draw_text("a*?", 1, 1) + draw_text("aB:/.*#\xc3\xa9", 0, 9)});
        text += draw_text(" \t", 0, 2) + name + draw_text(" ", 0, 1) + ":" +
                draw_text(" \t", 0, 2) + written.back().pattern;
      }
      if (draw(0, 1) == 0) text += " #" + draw_text("a:# ", 0, 5);
      if (lines != 1 || draw(0, 1) == 0) text += endings.at(draw<std::size_t>(0, 2));
    }
    RC_ASSERT((parse_suppressions(text, "list") == written));
  });
}

TEST_CASE("any text gives suppressions, or an error that names the file") {
  check_property([] {
    const std::string text =
        draw_text("race:", 0, 1) + draw_text({"call:\r\n#* \0\xff", 12}, 0, 20);
    try {
      for (const Suppression& each : parse_suppressions(text, "list"))
        RC_ASSERT(!each.pattern.empty());
    } catch (const UsageError& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("list"));
    }
  });
}

/// Tries every split.
bool fits(std::string_view pattern, std::string_view name) {
  if (pattern.empty()) return name.empty();
  if (pattern[0] == '*')
    return fits(pattern.substr(1), name) || (!name.empty() && fits(pattern, name.substr(1)));
  return !name.empty() && (pattern[0] == '?' || pattern[0] == name[0]) &&
         fits(pattern.substr(1), name.substr(1));
}

TEST_CASE("patterns match as wildcards do") {
  check_property(
      [] {
        const std::string pattern = draw_text("ab*?", 1, 6);
        const std::string name = draw_text("ab", 1, 6);
        RC_ASSERT(matches({Kind::call, pattern}, {Kind::call, name}) == fits(pattern, name));
      },
      2000);
  CHECK(matches({Kind::file, "b/c.hip"}, {Kind::file, "/a/b/c.hip:12"}));
  CHECK_FALSE(matches({Kind::file, "c.hip:1"}, {Kind::file, "/a/b/c.hip:12"}));
  CHECK(matches({Kind::any, "send"}, {Kind::function, "net::send<float>"}));
  CHECK_FALSE(matches({Kind::call, "send"}, {Kind::function, "send"}));
}

}  // namespace
}  // namespace shmemlab::test
