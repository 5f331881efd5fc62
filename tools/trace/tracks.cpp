#include "tools/trace/tracks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shmemlab::trace::inspect {
namespace {

constexpr std::uint32_t last_owner(Actor::Role role) {
  return role == Actor::Role::kernel ? 8 : 64;
}

}  // namespace

std::string Track::name() const {
  constexpr std::array nouns{"thread", "stream", "block"};
  std::string text =
      fmt::format(owner == last_owner(role) ? fmt::runtime("{}s {}+") : fmt::runtime("{} {}"),
                  nouns.at(static_cast<std::size_t>(role)), owner);
  if (owner == 0 && role != Actor::Role::kernel)
    text = role == Actor::Role::thread ? "host" : "stream";
  if (level == 0) return text;
  return is_overflow() ? text + " (others)" : fmt::format("{} ({})", text, level + 1);
}

Track track_of(const Actor& caller) {
  const auto& [pe, role, thread, block] = caller;
  return {pe, role,
          static_cast<std::uint32_t>(
              at_most(role == Actor::Role::kernel ? block : thread, last_owner(role)))};
}

std::uint32_t Tracks::place(const Event& event) {
  const auto [pe, role, owner, first_level] = track_of(event.actor);
  std::vector<Level>& levels = levels_by_owner_[(static_cast<std::uint64_t>(pe) << 16U) |
                                                (static_cast<unsigned>(role) << 8U) | owner];
  auto level = std::ranges::find_if(
      levels, [&](const Level& each) { return each.busy_until < event.begun.order; });
  if (level == levels.end()) {
    all.push_back({pe, role, owner, static_cast<std::uint32_t>(levels.size())});
    level = levels.insert(level, {static_cast<std::uint32_t>(all.size() - 1)});
  }
  if (!all[level->track].is_overflow())
    level->busy_until = event.ended ? event.ended->order : UINT64_MAX;
  return level->track;
}

}  // namespace shmemlab::trace::inspect
