#include "src/replay/survey.hpp"
#include <algorithm>

#include <fmt/core.h>

#include "src/replay/memory.hpp"
#include "src/replay/payload.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::replay {
namespace {

using trace::Kind;

void check_is_whole_job(const trace::Input& input, const trace::Event& init) {
  if (init.results[0] == static_cast<unsigned>(init.actor.pe) &&
      init.results[1] == static_cast<unsigned>(input.description().pes))
    return;
  throw UsageError(fmt::format(
      "'{}' has a job on a part of its PEs, or with other ranks; such a trace can only be "
      "replayed on the emulator, without --machine",
      input.path()));
}

/// Locks are safe if no PE waits while it holds one, and each batch can end with none held.
class LockWatch {
 public:
  explicit LockWatch(int pes) : held_(static_cast<std::size_t>(pes)) {}

  void note(const trace::Event& event) {
    int& held = held_[static_cast<std::size_t>(event.actor.pe)];
    const int taken = locks_taken_by(event);
    const bool may_wait = taken > 0 || event.is_condition() || event.meets_team();
    if ((held != 0 && may_wait) || held + taken < 0 || event.number - last_free_ > events_a_batch)
      safe_ = false;
    held += taken;
    all_held_ += taken;
    if (all_held_ == 0) last_free_ = event.number;
  }
  [[nodiscard]] bool are_safe() const { return safe_ && all_held_ == 0; }

 private:
  std::vector<int> held_;
  int all_held_ = 0;
  std::uint64_t last_free_ = 0;
  bool safe_ = true;
};

}  // namespace

int locks_taken_by(const trace::Event& event) {
  if (event.kind() == Kind::clear_lock) return -1;
  const bool asks = event.kind() == Kind::set_lock || event.kind() == Kind::test_lock;
  return asks && event.ended && event.outcome.result == 0 ? 1 : 0;
}

Survey::Survey(const trace::Input& input) : reader(input) {
  LockWatch locks(input.description().pes);
  std::size_t heap_limit = 0;
  while (const trace::Event* event = reader.next()) {
    if (event->kind() == Kind::initialize && event->ended) {
      check_is_whole_job(input, *event);
      if (event->actor.pe == 0) heap_limit = saturating_add(heap_limit, event->request.bytes);
    }
    note_needs(*event);
    locks.note(*event);
  }
  locks_are_safe = locks.are_safe();
  heap_bytes = std::min(heap_bytes, heap_limit);
}

void Survey::note_needs(const trace::Event& event) {
  const trace::Request& request = event.request;
  const bool allocates = event.kind() == Kind::allocate || event.kind() == Kind::reallocate;
  if (allocates && event.actor.pe == 0 && event.outcome.result != 0)
    heap_bytes = saturating_add(heap_bytes, saturating_add(request.bytes, request.operand));
  if (request.team == trace::team_number(TeamHandle::shared)) shared_teams.insert(event.team);
  spare_bytes = std::max(spare_bytes, replay::spare_bytes(catalog(), event));
  if (!event.is_condition() || !event.dest) return;
  for_each_value_seen(event, [&](std::size_t index, std::uint64_t /*bits*/) {
    awaited.try_emplace(word_at({event.dest.object, event.dest.offset + (index * request.bytes)}),
                        awaited.size());
  });
}

}  // namespace shmemlab::replay
