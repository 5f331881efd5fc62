#include "sim/hip/shared_event.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <map>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hip/window.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

/// Records in different streams end in any order. One counts as ended once a record that is a
/// multiple of this later has.
constexpr std::size_t record_slots = 256;

/// The race detector's view of a slot. The owner's PE keeps it for all.
HappensBeforeToken& token_of(const Home& home, SharedEvent::Record record) {
  using Tokens = std::map<std::pair<const Home*, std::size_t>, HappensBeforeToken>;
  return PerProcess<Tokens>::of(*home.owner)[{&home, record % record_slots}];
}

}  // namespace

struct SharedEvent::State {
  std::atomic<Record> latest;
  std::array<std::atomic<Record>, record_slots> ended;
};

SharedEvent::SharedEvent(const Call& call)
    : SharedEvent(call, std::make_shared<Share>(call, Ticket::Kind::event, sizeof(State))) {}

SharedEvent::SharedEvent(const Call& call, const Ticket& ticket)
    : SharedEvent(call, open_ticket(call, ticket, Ticket::Kind::event, hipErrorInvalidValue)) {}

SharedEvent::SharedEvent(const Call& call, std::shared_ptr<Share> share)
    : call_(call), share_(std::move(share)) {
  std::byte* base = window::reserve(call, sizeof(State));
  require(base != nullptr && share_->file.map(base, sizeof(State), PROT_READ | PROT_WRITE),
          hipErrorOutOfMemory);
  state_ = reinterpret_cast<State*>(base);
}

SharedEvent::~SharedEvent() { window::release(call_, reinterpret_cast<std::byte*>(state_)); }

SharedEvent::Record SharedEvent::begin_record() {
  note_write();
  return ++state_->latest;
}

void SharedEvent::end_record(Record record) {
  note_write();
  if (share_->home != nullptr && is_observed<events::TokenReleased>())
    token_of(*share_->home, record) = HappensBeforeToken::from_here();
  std::atomic<Record>& slot = state_->ended.at(record % record_slots);
  for (Record old = slot; old < record && !slot.compare_exchange_weak(old, record);) continue;
  scheduler().memory_changed(this_process().watchers, &slot, sizeof slot);
}

SharedEvent::Record SharedEvent::latest() const {
  note_read();
  return state_->latest;
}

bool SharedEvent::has_ended(Record record) const {
  note_read();
  return state_->ended.at(record % record_slots) >= record;
}

void SharedEvent::await(const Call& call, Record record) const {
  const auto what = [&] {
    return fmt::format("called at {}, waiting for record {} of an event of {}",
                       backend::describe_site(call), record,
                       host_process::name_process(ticket().process));
  };
  const std::atomic<Record>& slot = state_->ended.at(record % record_slots);
  while (!has_ended(record))
    scheduler().watch({this_process().watchers, &slot, sizeof slot}, {call.name, what}, true);
  scheduler().note_progress();
  if (share_->home != nullptr && is_observed<events::TokenReleased>())
    token_of(*share_->home, record).acquire();
  note_outside_sync();
}

void SharedEvent::note_read() const {
  if (share_->home != nullptr) publish(events::PeMemoryRead{*share_->home->owner, nullptr});
}

void SharedEvent::note_write() const {
  note_outside_sync();
  if (share_->home != nullptr) publish(events::PeMemoryWritten{*share_->home->owner});
}

}  // namespace shmemlab::sim::hip
