#include "src/findings/json.hpp"

#include <nlohmann/json.hpp>

#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const RaceDetails::Access& access) {
  const RaceDetails::Frame& frame = access.frames.front();
  const std::size_t colon = frame.place.rfind(':');
  const std::optional<std::uint64_t> line =
      colon != std::string::npos ? parse_count(frame.place.substr(colon + 1)) : std::nullopt;
  return {{"pe", access.pe},
          {"actor", access.actor},
          {"action", access.action},
          {"call", access.call != nullptr ? Json(access.call) : Json()},
          {"writes", access.writes},
          {"function", frame.function},
          {"file", line ? frame.place.substr(0, colon) : frame.place},
          {"line", line ? Json(*line) : Json()}};
}

Json json_of(const RaceDetails& race) {
  return {{"kind", race.kind},
          {"memory", race.memory},
          {"accesses", Json::array({json_of(race.accesses[0]), json_of(race.accesses[1])})},
          {"missing", race.missing},
          {"fix", race.fix},
          {"count", race.count}};
}

}  // namespace

std::string races_json(const std::deque<Finding>& findings, std::uint64_t suppressed,
                       const std::string& command) {
  Json races = Json::array();
  for (const Finding& finding : findings) {
    if (finding.race) races.push_back(json_of(*finding.race));
  }
  const Json report{{"command", command}, {"races", races}, {"suppressed", suppressed}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace shmemlab
