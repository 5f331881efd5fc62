#include "src/trace/recorder.hpp"

#include <fmt/core.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>

#include "src/settings/settings.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::trace {
namespace {

const std::vector<SourceFrame>& frames_before(const void* return_address) {
  const int error = errno;
  const std::vector<SourceFrame>& frames = frames_at(byte_at(return_address, 0) - 1);
  errno = error;
  return frames;
}

bool is_users_site(const void* site) {
  return std::ranges::any_of(frames_before(site), &SourceFrame::is_users);
}

bool is_in_header(const void* site) {
  return site != nullptr && !is_users_site(site) &&
         frames_before(site).front().place.find("+0x") == std::string::npos;
}

/// The nearest of the callers of `site` that is the user's code, or else `site`.
const void* users_caller(const void* site) {
  struct Search {
    const void* site;
    bool passed = false;
  } search{site};
  const auto visit = [](_Unwind_Context* context, void* state) {
    auto& [found, passed] = *static_cast<Search*>(state);
    const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(context));
    passed = passed || address == found;
    if (!passed || address == nullptr || !is_users_site(address)) return _URC_NO_REASON;
    found = address;
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  return search.site;
}

}  // namespace

std::optional<Variable> KnownVariables::look_up(Spot spot) {
  const auto after = ends_.upper_bound(spot);
  if (after != ends_.begin() && spot < std::prev(after)->second) {
    last_ = *std::prev(after);
    return std::nullopt;
  }
  Variable variable = find_(symmetric_of(spot));
  last_ = {variable.start, std::max(spot_of(symmetric_of(variable.start) + variable.bytes),
                                    spot_of(symmetric_of(spot) + 1))};
  if (!ends_.insert_or_assign(last_.first, last_.second).second) return std::nullopt;
  return variable;
}

Variable variable_around(const void* address, Symmetric at, std::size_t segment_bytes) {
  const NamedPlace place = variable_at(address);
  if (place.symbol == nullptr || place.offset > at.offset)
    return {"static data", spot_of({at.segment, 0}), segment_bytes};
  return {variable_name(place.symbol), spot_of({at.segment, at.offset - place.offset}),
          place.bytes};
}

Site site_of(const Call& call, bool kernel) {
  Site site{kernel ? function_name(call.name) : call.name};
  if (call.site == nullptr) return site;
  const std::vector<SourceFrame>& frames =
      frames_before(is_in_header(call.site) ? users_caller(call.site) : call.site);
  const SourceFrame& frame = users_frame(frames);
  site.place = frame.place;
  site.function = frame.function;
  return site;
}

Recorder::Known Recorder::known_site(const Call& call, bool kernel) {
  const Key key{call.name, call.site};
  auto& [recent_key, recent] = recent_[(address_of(call.site) / 4) % recent_.size()];
  if (recent_key == key) return recent;
  const auto [entry, is_new] = sites_.try_emplace(key);
  if (is_new) entry->second = {encoder.add_site(site_of(call, kernel)), is_in_header(call.site)};
  recent_key = key;
  return recent = entry->second;
}

std::uint64_t Recorder::begin(std::int64_t time, const Actor& actor, const Call& call,
                              const Request& request, const Words& list) {
  const bool kernel = request.kind == Kind::kernel;
  Known known = known_site(call, kernel);
  if (known.in_header) known = known_site({call.name, users_caller(call.site)}, kernel);
  variables_.learn(request, [&](const Variable& variable) { output_.add_note(note_of(variable)); });
  return encoder.begin(time, actor, known.site, request, list);
}

Description describe_run(std::string_view backend, int pes, std::span<char* const> command) {
  Description description{SHMEMLAB_VERSION,
                          std::string(backend),
                          pes,
                          hash_of_file("/proc/self/exe"),
                          {command.begin(), command.end()}};
  for (const Setting* setting : settings::tunables) {
    if (const auto text = setting->text())
      description.settings.push_back(fmt::format("{}={}", setting->name, *text));
  }
  return description;
}

}  // namespace shmemlab::trace
