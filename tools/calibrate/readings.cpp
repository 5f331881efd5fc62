#include "tools/calibrate/readings.hpp"

#include <fmt/core.h>

#include <sstream>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {

Readings::Readings(std::string_view output, std::string source) : source_(std::move(source)) {
  constexpr double largest_value = 1e10;
  constexpr std::size_t most_sizes = 64;
  if (output.starts_with("\xef\xbb\xbf")) output.remove_prefix(3);
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    std::size_t bytes = 0;
    double value = 0;
    if (words >> name >> bytes >> value && value > 0 && value <= largest_value && bytes <= gib &&
        series_[name].size() < most_sizes) {
      series_[name][bytes] = value;
    }
  }
  if (!has("shmemlab-probe") || (*this)["shmemlab-probe"] != 3)
    throw UsageError(fmt::format("{} is not the output of this shmemlab's probe", source_));
  if (!has("end")) throw UsageError(fmt::format("{} stops before the probe's last line", source_));
}

const Readings::Series& Readings::series(const std::string& name) const {
  const auto found = series_.find(name);
  if (found == series_.end())
    throw UsageError(fmt::format("{} has no usable line for {}", source_, name));
  return found->second;
}

}  // namespace shmemlab::tools
