#include "hw/process/options.hpp"

#include <fmt/core.h>

#include <bit>

#include "src/settings/settings.hpp"

namespace shmemlab::hw {

Options Options::from_environment() {
  const auto seconds = [](const Setting& setting) {
    const std::optional<std::string_view> text = setting.text();
    return text ? parse_seconds(*text, setting.name) : 0;
  };
  Options options{.queue_size = settings::queue_size.value(),
                  .trace_buffer_bytes = settings::trace_buffer.value(),
                  .pes_per_node = static_cast<int>(settings::pes_per_node.value()),
                  .forces_proxy = settings::path.value() != 0,
                  .network = static_cast<Network>(settings::network.value()),
                  .gpu_aware_mpi = settings::gpu_aware_mpi.value() == 1,
                  .emulates_bar = settings::heap_access.value() != 0,
                  .timeout_seconds = seconds(settings::timeout),
                  .wait_timeout_seconds = seconds(settings::wait_timeout),
                  .tuning = algorithms::Tuning::from_environment()};
  if (!std::has_single_bit(options.queue_size)) {
    throw UsageError(fmt::format("{} is {}, but must be a power of two", settings::queue_size.name,
                                 options.queue_size));
  }
  if (options.forces_proxy) options.pes_per_node = 1;
  return options;
}

}  // namespace shmemlab::hw
