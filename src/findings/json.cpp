#include "src/findings/json.hpp"

#include <nlohmann/json.hpp>
#include <span>

#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const RaceDetails::Frame& frame) {
  const std::size_t colon = frame.place.rfind(':');
  const std::optional<std::uint64_t> line =
      colon != std::string::npos ? parse_count(frame.place.substr(colon + 1)) : std::nullopt;
  return {{"function", frame.function},
          {"file", line ? frame.place.substr(0, colon) : frame.place},
          {"line", line ? Json(*line) : Json()}};
}

Json json_of(const RaceDetails::Access& access) {
  Json json{{"pe", access.pe},
            {"actor", access.actor},
            {"action", access.action},
            {"call", access.call != nullptr ? Json(access.call) : Json()},
            {"writes", access.writes}};
  json.update(json_of(access.frame()));
  for (const RaceDetails::Frame& frame : std::span(access.frames).last(access.script_frames))
    json["python"].push_back(json_of(frame));
  return json;
}

Json json_of(const std::array<RaceDetails::Access, 2>& pair) {
  return Json::array({json_of(pair[0]), json_of(pair[1])});
}

Json json_of(const RaceDetails& race) {
  Json other_sites = Json::array();
  for (const auto& pair : race.other_sites) other_sites.push_back(json_of(pair));
  return {{"kind", race.kind},
          {"memory", race.memory},
          {"accesses", json_of(race.accesses)},
          {"missing", race.missing},
          {"fix", race.fix},
          {"count", race.count},
          {"notes", race.notes},
          {"relies_on_practice", race.relies_on_practice},
          {"other_sites", other_sites}};
}

}  // namespace

std::string races_json(const std::deque<RaceDetails>& found, std::uint64_t suppressed,
                       const std::string& command) {
  Json races = Json::array();
  for (const RaceDetails& race : found) races.push_back(json_of(race));
  const Json report{{"command", command}, {"races", races}, {"suppressed", suppressed}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace shmemlab
