// Picks the few events of the Explainer's notes that are worth telling, and puts them into words.

#include <algorithm>
#include <ranges>

#include "sim/explore/explainer.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::explore {
namespace {

constexpr std::size_t events_shown = 8;
constexpr std::size_t last_events = 12;

}  // namespace

// The least telling events go first, until few enough are left.
Explainer::Events Explainer::highlights(const Note& note) {
  const std::optional<Failure>& failure = this_job().first_failure;
  const auto is_elsewhere = [&](const Event& event) {
    const std::uint32_t pe = event.actor.pe;
    return pe != note.actor.pe &&
           (note.actor.kind != ActorId::Kind::operation || pe != note.target) &&
           (!failure || static_cast<int>(pe) != failure->process->rank);
  };
  const bool within_pe = note.actor.kind == ActorId::Kind::wave ||
                         (note.actor.kind == ActorId::Kind::thread && note.actor.number != 0);
  Events events = note.events;
  if (within_pe || merged(events).size() > events_shown) std::erase_if(events, is_elsewhere);
  if (merged(events).size() > events_shown)
    std::erase_if(events, [](const Event& event) { return event.routine; });
  return without_repeats(merged(events), events_shown);
}

// A loop's first round stands for the others, if there is no room for them all.
Explainer::Events Explainer::without_repeats(Events events, std::size_t room) {
  if (events.size() <= room) return events;
  std::set<std::string> told;
  Events result;
  std::ranges::copy_if(events, std::back_inserter(result),
                       [&](const Event& event) { return told.insert(event.text).second; });
  return result;
}

// Of a thread's steps in a row, the last says how far it came.
Explainer::Events Explainer::merged(const Events& events) {
  Events result;
  for (const Event& event : events) {
    const bool goes_on = !result.empty() && result.back().actor == event.actor &&
                         event.actor.kind != ActorId::Kind::operation;
    if (!goes_on) result.push_back(event);
    if (!event.routine) result.back() = event;
  }
  return result;
}

std::string Explainer::describe(const Note& note, std::string_view told) {
  const bool is_operation = note.actor.kind == ActorId::Kind::operation;
  std::string text = "  " + note.subject;
  if (!note.access.empty()) {
    text += (note.open ? " was held back until after " : " landed after ") + note.access;
  } else if (is_operation) {
    text += " was held back";
  }
  const Events events = highlights(note);
  std::string lines;
  for (std::size_t i = 0; i < std::min(events.size(), events_shown + 1); ++i)
    lines += fmt::format("    {}\n", i < events_shown ? events[i].text : "and more");
  if (told.find(lines) != std::string_view::npos) return text + ".\n";
  return text + (is_operation ? ". Meanwhile:\n" : ". Then:\n") + lines;
}

std::string Explainer::story() const {
  std::string text;
  bool names_an_access = false;
  for (const Note& note : notes_) {
    if (!note.is_delay || (note.events.empty() && note.access.empty())) continue;
    text += describe(note, text);
    names_an_access = names_an_access || !note.access.empty();
  }
  // Of the operations that came too late for one access, the first stands for all.
  std::set<std::string_view> accesses;
  for (const Note& note : notes_) {
    if (names_an_access || note.is_delay || note.open || note.access.empty()) continue;
    if (accesses.insert(note.access).second) text += describe(note, text);
  }
  for (const std::string& choice : choices_) text += fmt::format("  {}.\n", choice);
  if (!text.empty() || !has_timeline()) return text;
  text += "  The last steps:\n";
  Events events = merged(timeline_);
  std::ranges::reverse(events);
  events = without_repeats(std::move(events), last_events);
  for (const Event& event : events | std::views::take(last_events) | std::views::reverse)
    text += fmt::format("    {}\n", event.text);
  return text;
}

}  // namespace shmemlab::sim::explore
