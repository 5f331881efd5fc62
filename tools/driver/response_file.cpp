#include "tools/driver/response_file.hpp"

#include <fmt/core.h>

#include <cctype>
#include <fstream>
#include <sstream>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

void expand(const Words& words, int depth, Words& expanded) {
  constexpr int max_depth = 32;
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      expanded.push_back(word);
      continue;
    }
    const std::ifstream file(word.substr(1));
    if (!file) throw UsageError(fmt::format("cannot read the response file '{}'", word.substr(1)));
    if (depth == max_depth) throw UsageError(fmt::format("'{}' includes itself", word.substr(1)));
    std::ostringstream text;
    text << file.rdbuf();
    expand(split_response(text.str()), depth + 1, expanded);
  }
}

}  // namespace

Words split_response(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Words words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (letter == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == '\0' ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == '\0' ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  return words;
}

Words expand_response_files(const Words& words) {
  Words expanded;
  expand(words, 0, expanded);
  return expanded;
}

}  // namespace shmemlab::tools
