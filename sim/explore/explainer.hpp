// Tells what a shrunk schedule's delays did: what was held back, and what happened meanwhile.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/explore/actor.hpp"
#include "sim/explore/thread_position.hpp"

namespace shmemlab::sim::explore {

class Explainer {
 public:
  Explainer(const Schedule& schedule, Exchange& exchange);

  void delayed(const Actor& actor);
  /// `task` is null if the step is a delivery.
  void begin(const Actor& actor, const Task* task);
  void chose(const Task* task);
  void end(const Actor& actor, const Task* task, const Step& step);
  /// Writes the story, and the suspects for a second run, to the exchange.
  void conclude();

 private:
  struct Event {
    ActorId actor;
    std::string text;
    bool routine = false;
  };
  using Events = std::vector<Event>;

  /// A period in which an actor was held back.
  struct Note {
    ActorId actor;
    std::string subject;
    bool is_delay = true;  ///< Otherwise it is a suspect, which the schedule leaves alone.
    bool open = true;
    std::uint32_t target = 0;  ///< The PE that an operation changes.
    std::string access;        ///< Such as "PE 1 read it at ring.c:12".
    /// What happened until an operation was delivered, or after a thread fell behind.
    Events events;
  };

  void note_operation(const Actor& operation);
  void watch(Note& note, const Strided<std::byte*>& bytes, bool is_source);
  void watch_suspects();
  void suspect(const Actor& operation);
  [[nodiscard]] bool has_timeline() const;
  [[nodiscard]] bool takes_delays() const;
  [[nodiscard]] bool listens() const;
  void tell(const Event& event);
  void tell_stop(ActorId actor, const ThreadPosition& stop);
  [[nodiscard]] static bool collects(const Note& note);

  // These are defined in story.cpp.
  [[nodiscard]] static Events merged(const Events& events);
  static Events without_repeats(Events events, std::size_t room);
  [[nodiscard]] static Events highlights(const Note& note);
  /// It leaves out events that are already `told`.
  [[nodiscard]] static std::string describe(const Note& note, std::string_view told);
  [[nodiscard]] std::string story() const;

  Exchange& exchange_;
  std::set<Moment> delays_;
  std::vector<Suspect> old_suspects_;
  std::deque<std::pair<int, Suspect>> suspects_;  ///< With their targets.
  std::map<int, std::uint64_t> departures_;  ///< The step in which each PE last left a barrier.
  std::map<ActorId, ThreadPosition> stops_;
  std::deque<Note> notes_;
  std::vector<std::string> choices_;
  Events timeline_;
  ActorId actor_;
  const Task* task_ = nullptr;
  std::string subject_;  ///< The name of the running step's actor.
  bool failed_ = false;
};

}  // namespace shmemlab::sim::explore
