#include "sim/observe/lane_updates.hpp"

#include <bit>

#include "sim/observe/session.hpp"

namespace shmemlab::sim::observe {

// The second lane shows the run's stride.
bool LaneUpdates::set_stride(const Update& update) {
  const auto stride =
      static_cast<std::int64_t>(address_of(update.address) - address_of(run_.first));
  if (update.place != last_.place || variable_ != nullptr || run_.count != 1 || stride < 0 ||
      stride > INT8_MAX || (stride != 0 && stride < std::int64_t{update.bytes}))
    return false;
  run_.stride = stride;
  Elements most = run_;
  most.count = abi::most_lanes - maker_.lane;
  const check::Address first = object_.address_of(run_.first);
  const check::Address end = detector_.first_unwritten(
      first, std::min(first + most.extent(), object_.address + object_.bytes));
  longest_ = most.count_within(address_of(run_.first), address_of(run_.first) + (end - first));
  return add_next(update);
}

bool LaneUpdates::list(const Update& update, SharedLists::Variable& variable) {
  accesses_.shared.find_written(variable);
  if (address_of(update.base) - address_of(variable.memory) > variable.bytes ||
      !can_list(variable, update))
    return false;
  maker_.tick = detector_.tick_of_access(actor_);
  accesses_.shared.add_update(variable, {update.address, update.bytes}, maker_);
  return true;
}

bool LaneUpdates::begin_run(const Update& update) {
  const auto sharing = std::bit_cast<abi::Sharing>(update.sharing);
  if (sharing.reads || sharing.replaces) return false;
  const Object& object = session->objects.at(update.address);
  if (object.kind < Object::Kind::device || !object.holds(update.address, update.bytes) ||
      !object.holds(update.base, 0))
    return false;
  const check::Address first = object.address_of(update.address);
  object_ = object;
  run_ = {update.address, update.bytes, 1, 0, true};
  longest_ = 1;
  return detector_.first_unwritten(first, first + update.bytes) == first + update.bytes;
}

bool LaneUpdates::add(const Update& update, const check::Site& where, std::uint32_t flags) {
  if (set_stride(update)) return true;
  if (detector_.has_fenced(Session::actor())) return false;
  accesses_.end_sweeps();
  actor_ = Session::actor();
  const gpu::Wave& wave = *running_task->wave;
  if (maker_.site == nullptr || *maker_.site != where) maker_.site = &*sites_.insert(where).first;
  maker_.wave = wave.number;
  maker_.lane = wave.lane;
  variable_ = accesses_.shared.variable_at(*wave.group, update.address, update.bytes);
  if (!(variable_ != nullptr ? list(update, *variable_) : begin_run(update))) return false;
  last_ = update;
  // The next lane's may have another caller.
  if ((flags & abi::in_library_header) != 0) send();
  return true;
}

void LaneUpdates::send() {
  last_.place = nullptr;
  if (variable_ != nullptr) return;
  const check::Address first = object_.address_of(run_.first);
  detector_.on(check::event::LaneUpdates{
      actor_, *maker_.site, run_.span(first), run_.lanes(first, maker_.lane),
      std::bit_cast<abi::Sharing>(last_.sharing), object_.is_coarse_grained});
}

}  // namespace shmemlab::sim::observe
