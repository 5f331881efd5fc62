// Reads the values of the trace commands' options. A bad one is a UsageError that names the option.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab::trace::inspect {

std::uint64_t count_option(std::string_view option, const std::string& value);
/// The most rows in a table.
std::size_t top_option(const std::optional<std::string>& value);
/// The index of `value` among the choices.
std::size_t choice_option(std::string_view option, std::string_view value,
                          std::span<const std::string_view> choices);
/// The items of lists with commas.
std::vector<std::string> items_of(const std::vector<std::string>& lists);

}  // namespace shmemlab::trace::inspect
