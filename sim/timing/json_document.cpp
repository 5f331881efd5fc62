#include "sim/timing/json_document.hpp"

#include <fmt/core.h>

#include <sstream>
#include <vector>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::timing {

/// Follows the parser, and notes the line of each key and each nested element.
class JsonDocument::Indexer {
 public:
  using Event = Json::parse_event_t;

  Indexer(JsonDocument& document, std::string_view text)
      : document_(document), text_(text), stream_(std::string(text)) {}

  Json parse() try {
    const auto follow = [this](int /*depth*/, Event event, const Json& value) {
      return note(event, value), true;
    };
    return Json::parse(stream_, follow, true, true);
  } catch (const Json::exception& error) {
    // The library's own prefix and its echo of the input are of no use to the reader.
    std::string_view problem = error.what();
    for (const std::string_view mark : {"] ", " - "}) {
      if (const auto end = problem.find(mark); end != std::string_view::npos)
        problem.remove_prefix(end + mark.size());
    }
    fail(fmt::format("this is not JSON: {}", problem.substr(0, problem.find("; last read"))));
  }

 private:
  static constexpr std::size_t max_depth = 16;
  static constexpr std::size_t max_key_bytes = 100;

  struct Container {
    std::string path;
    bool is_array = false;
    std::size_t elements = 0;
    std::string key;
  };

  std::size_t line() {
    const auto read =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  [[noreturn]] void fail(std::string_view problem) {
    throw UsageError(fmt::format("{}:{}: {}", document_.source_, line(), problem));
  }

  std::string next_path() {
    if (open_.empty()) return {};
    Container& parent = open_.back();
    return parent.is_array ? path_of(parent.path, parent.elements++)
                           : path_of(parent.path, parent.key);
  }

  void note(Event event, const Json& value) {
    if (event == Event::object_end || event == Event::array_end) return open_.pop_back();
    if (event == Event::key) {
      open_.back().key = value.get<std::string>();
      if (open_.back().key.size() > max_key_bytes) fail("a key is too long to be one of ours");
      if (!document_.lines_.try_emplace(next_path(), line()).second)
        fail(fmt::format("the key {} is given twice", value.dump()));
      return;
    }
    std::string path = next_path();
    document_.lines_.try_emplace(path, line());
    if (event == Event::value) return;
    if (open_.size() == max_depth) fail("the values are nested too deeply");
    open_.push_back({std::move(path), event == Event::array_start});
  }

  JsonDocument& document_;
  std::string_view text_;
  std::istringstream stream_;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
  std::vector<Container> open_;
};

JsonDocument::JsonDocument(std::string_view text, std::string_view source) : source_(source) {
  if (trimmed(text).empty()) throw UsageError(fmt::format("{} is empty", source));
  if (text.find('\0') != std::string_view::npos) {
    throw UsageError(fmt::format(
        "{} holds zero bytes, as UTF-16 or binary data does; save it as UTF-8", source));
  }
  root_ = Indexer(*this, text).parse();
}

void JsonDocument::reject(const std::string& path, std::string_view problem) const {
  const auto found = lines_.find(path);
  throw UsageError(
      fmt::format("{}:{}: {}", source_, found != lines_.end() ? found->second : 1, problem));
}

}  // namespace shmemlab::sim::timing
