// Reporting that a program has broken a rule.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "src/backend/call.hpp"
#include "src/backend/checks.hpp"

namespace shmemlab {

struct RuleInfo {
  Rule rule;
  std::string_view name;
  bool survivable;  ///< Hardware carries on in some cases of it, so `--allow` can.
  std::string_view fix;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info(Rule rule);
/// Ignores letter case, and takes `_` for `-`.
std::optional<Rule> find_rule(std::string_view name);

enum class Severity : std::uint8_t { warning, portability };

namespace backend {
// In each, `what` continues the sentence "PE 3 called NAME at file:line: ".

/// Ends the job, unless the user has allowed the rule.
void report_survivable(const Call& call, Rule rule, std::string_view what);
[[noreturn]] void report_fatal(const Call& call, Rule rule, std::string_view what);
/// Whether nobody has been warned of `topic` yet, and so the caller should.
bool first_warning(const void* topic);
void warn(const Call& call, Severity severity, std::string_view what);
}  // namespace backend

/// Returns only if the rule is allowed. The caller then carries on as hardware would.
template <class... Values>
[[gnu::cold]] void misuse(const Call& call, Rule rule, fmt::format_string<Values...> format,
                          Values&&... values) {
  backend::report_survivable(call, rule, fmt::vformat(format, fmt::make_format_args(values...)));
}

template <class... Values>
[[noreturn, gnu::cold]] void fatal_misuse(const Call& call, Rule rule,
                                          fmt::format_string<Values...> format,
                                          Values&&... values) {
  backend::report_fatal(call, rule, fmt::vformat(format, fmt::make_format_args(values...)));
}

/// Warns once for each call site.
template <class... Values>
[[gnu::cold]] void warn(const Call& call, fmt::format_string<Values...> format,
                        Values&&... values) {
  if (!backend::first_warning(call.site)) return;
  backend::warn(call, Severity::warning, fmt::vformat(format, fmt::make_format_args(values...)));
}

/// Warns once a job of something that we accept and real rocSHMEM refuses. `what` is a literal.
inline void warn_unportable(const Call& call, const char* what) {
  if (backend::first_warning(what)) backend::warn(call, Severity::portability, what);
}

}  // namespace shmemlab
