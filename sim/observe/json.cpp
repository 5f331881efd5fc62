#include <nlohmann/json.hpp>

#include "sim/observe/reporter.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::observe {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Finding::Access& access) {
  const SourceFrame& frame = access.frames.front();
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

}  // namespace

std::string as_json(const std::deque<Finding>& findings, std::uint64_t suppressed,
                    const std::string& command) {
  Json races = Json::array();
  for (const Finding& finding : findings) {
    races.push_back(
        {{"kind", finding.advice.kind},
         {"memory", finding.memory},
         {"accesses", Json::array({json_of(finding.accesses[0]), json_of(finding.accesses[1])})},
         {"missing", finding.advice.missing},
         {"fix", finding.advice.fix},
         {"count", finding.count}});
  }
  const Json report{{"command", command}, {"races", races}, {"suppressed", suppressed}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace shmemlab::sim::observe
