#include "tools/trace/json.hpp"

#include <utf8.h>

#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {

Json& Json::operator[](std::string_view name) {
  writer_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size()));
  return *this;
}

void Json::add(std::string_view words) {
  if (!utf8::is_valid(words.begin(), words.end())) return add(utf8::replace_invalid(words));
  writer_.String(words.empty() ? "" : words.data(), static_cast<rapidjson::SizeType>(words.size()));
}

void Json::add_number(std::string_view digits) {
  writer_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
}

void Json::end_object() {
  writer_.EndObject();
  // A `<` can only be in a string, where it could end a script element.
  std::string_view rest(buffer_.GetString(), buffer_.GetSize());
  for (std::size_t at = 0; (at = rest.find('<')) != rest.npos; rest.remove_prefix(at + 1))
    text_.append(rest.substr(0, at)).append("\\u003c");
  text_ += rest;
  buffer_.Clear();
  if (writer_.IsComplete()) writer_.Reset(buffer_);
}

void Json::add_members(const std::vector<Field>& fields) {
  for (const Field& field : fields)
    field.is_number ? (*this)[field.name].add_number(field.text)
                    : (*this)[field.name].add(field.text);
}

void Json::add_members(const Site& site) {
  const auto if_known = [](std::string_view name) {
    return name.empty() ? std::nullopt : std::optional(name);
  };
  const SourceLine source(site.place);
  (*this)["call"].add(site.call);
  (*this)["file"].add(if_known(source.file));
  (*this)["line"].add(source.line);
  (*this)["function"].add(if_known(site.function));
}

}  // namespace shmemlab::trace::inspect
