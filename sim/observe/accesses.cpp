#include "sim/observe/accesses.hpp"

#include <bit>

#include "sim/observe/session.hpp"
#include "sim/observe/values.hpp"

namespace shmemlab::sim::observe {
namespace {

using abi::AccessSite;

constexpr std::uint64_t next_lane = std::uint64_t{1} << AccessSite::lane_shift;

bool is_silent(std::uint64_t key) { return ((key >> AccessSite::silent_bit) & 1U) != 0; }

unsigned lane_in(std::uint64_t key) { return static_cast<unsigned>(key >> AccessSite::lane_shift); }

/// Empty if no sweep can have this distance between its keys.
std::optional<Elements> elements_from(std::uint64_t key, std::uint64_t step, std::size_t bytes) {
  constexpr std::int64_t longest_stride = 1 << 24;
  const auto own = static_cast<std::int64_t>(step);
  const auto by_lanes = static_cast<std::int64_t>(step - next_lane);
  if (-INT8_MAX <= by_lanes && by_lanes <= INT8_MAX)
    return Elements{pointer_in(key), bytes, 1, by_lanes, true};
  if (-longest_stride <= own && own <= longest_stride)
    return Elements{pointer_in(key), bytes, 1, own};
  return std::nullopt;
}

/// Makes a report name this lane.
void blame_lane(unsigned lane) {
  running_task->wave->lane = static_cast<std::uint16_t>(lane);
  running_task->wave->later_lanes = 0;
}

}  // namespace

Accesses::Sweep& Accesses::sweep_of(AccessSite& site, const void* code) {
  if (site.state == nullptr) [[unlikely]] {
    site.state = &sweeps_.emplace_back(&site, session->site_at(code, site.flags));
    sweeps_.back().in_kernel = running_task->wave != nullptr;
    site.stride = site.bytes + (running_task->wave != nullptr ? next_lane : 0);
  }
  return *static_cast<Sweep*>(site.state);
}

// A quick way to the object, if the elements and their base lie in one shared variable.
bool Accesses::enter_shared(Sweep& sweep, const Elements& elements, const void* base) {
  SharedLists::Variable* variable =
      shared.variable_at(*running_task->wave->group, elements.lowest(), elements.extent());
  if (variable == nullptr) return false;
  const std::uintptr_t first = address_of(variable->memory);
  if (address_of(base) - first > variable->bytes) return false;
  sweep.object = {Object::Kind::shared, first, variable->bytes, first};
  if (needs_written(sweep)) shared.find_written(*variable);
  sweep.written_first = first;
  sweep.written_end = first + variable->written_bytes;
  sweep.fills = copies.fills();
  return true;
}

// It checks the first element.
const Object& Accesses::object_of(Sweep& sweep, const Elements& elements, const void* base,
                                  unsigned lane) {
  const bool is_current = sweep.changes == objects_.changes() && sweep.user == Session::owner();
  if (is_current && sweep.object.kind != Object::Kind::shared &&
      sweep.object.holds(elements.first, elements.bytes) &&
      (sweep.base == base || (sweep.object.holds(base, 0) && sweep.site->variable_bytes == 0))) {
    return sweep.object;
  }
  if (sweep.in_kernel && enter_shared(sweep, {elements.first, elements.bytes}, base)) {
    sweep.base = base;
    sweep.base_is_inside = true;
    sweep.changes = objects_.changes();
    sweep.user = Session::owner();
    return sweep.object;
  }
  const Origin origin{base, sweep.site->variable_bytes,
                      is_current && sweep.base == base && sweep.base_is_inside};
  if (elements.by_lanes) blame_lane(lane);
  const Object before = std::exchange(
      sweep.object, objects_.checked(sweep.where, elements.first, elements.bytes, origin));
  const Object& object = sweep.object;
  if (object.first != before.first || object.bytes != before.bytes) send_collected(sweep);
  if (!is_current || object.first != before.first || object.kind == Object::Kind::shared)
    sweep.written_first = sweep.written_end = 0;
  sweep.base_is_inside = object.holds(base, 0);
  sweep.base = base;
  sweep.changes = objects_.changes();
  sweep.user = Session::owner();
  return object;
}

void Accesses::report_if_unwritten(const check::Site& where, const Object& object,
                                   const void* pointer, std::size_t bytes) {
  // A library may have written it unseen, and then it is hardly still zero.
  const std::span data(byte_at(pointer, 0), bytes);
  if (std::ranges::count(data, std::byte{0}) == std::ssize(data))
    check_written(where, object.address_of(pointer), bytes);
}

// A part of a word or of a vector may be padding, so all of it must be unwritten.
void Accesses::check_written(const check::Site& where, check::Address address, std::size_t bytes) {
  if (!sees_all_writes() || detector_.first_unwritten(address, address + 1) != address ||
      session->reporter.has_use_at(where))
    return;
  end_sweeps();
  for (check::Address byte = address; byte != address + bytes; ++byte) {
    if (detector_.first_unwritten(byte, byte + 1) != byte) return;
  }
  session->reporter.add_use_of_unwritten(where, {address, bytes, detector_.writer_of(address)});
}

// Returns how many of the elements, from the first on, hold no unwritten byte.
std::size_t Accesses::count_written(Sweep& sweep, const Elements& elements) {
  if (!needs_written(sweep)) return elements.count;
  const std::uintptr_t first = address_of(elements.lowest());
  const std::uintptr_t end = first + elements.extent();
  if (first >= sweep.written_first && end <= sweep.written_end && sweep.fills == copies.fills())
    return elements.count;
  const Object& object = sweep.object;
  if (object.kind == Object::Kind::shared) {
    SharedLists::Variable* variable =
        shared.variable_at(*running_task->wave->group, elements.lowest(), elements.extent());
    if (variable != nullptr && !variable->is_changing && shared.is_written(*variable, elements))
      return elements.count;
  }
  // The PEs take turns at one site, each with an object of its own.
  WrittenObject& known = written_objects_[slot_for(object.address, written_objects_.size())];
  const WrittenObject whole{object.address, object.bytes, objects_.changes(), copies.fills()};
  // While unwritten bytes keep being copied, no search holds for long.
  if (std::exchange(sweep.fills, copies.fills()) != copies.fills()) sweep.searched = 0;
  if (known == whole) {
    sweep.written_first = object.first;
    sweep.written_end = object.first + object.bytes;
    if (object.holds(elements.lowest(), elements.extent())) return elements.count;
  }
  const auto search = [&](std::uintptr_t from, std::uintptr_t to) {
    const check::Address address = object.address + (from - object.first);
    sweep.written_first = from;
    sweep.written_end =
        from + (detector_.first_unwritten(address, address + (to - from)) - address);
  };
  // Once the searches have cost as much as one of the whole object, that may end them.
  constexpr std::size_t least_cost = 2 * kib;
  const bool tries_all = (sweep.searched += least_cost + (end - first)) >= object.bytes;
  if (tries_all) {
    sweep.searched = 0;
    search(object.first, object.first + object.bytes);
    if (sweep.written_end == object.first + object.bytes && object.kind != Object::Kind::shared)
      known = whole;
  }
  if (!tries_all || sweep.written_end < end) search(first, end);
  return sweep.written_end >= end ? elements.count
                                  : elements.count_within(first, sweep.written_end);
}

// The elements are about to be read.
void Accesses::check_load(Sweep& sweep, const Elements& elements, unsigned lane) {
  const bool is_copied = (sweep.site->flags & abi::copies_value) != 0;
  if (is_copied) copies.begin_load(*sweep.site);
  if (count_written(sweep, elements) == elements.count) return;
  if ((sweep.site->flags & abi::moves_value) != 0) return expect_unwritten_loads(elements.count);
  if (is_copied) {
    end_sweeps();
    return copies.note_source(*sweep.site,
                              elements.moved_to(sweep.object.address_of(elements.first)), lane);
  }
  const std::size_t given = sweep.site->flags >> abi::part_bytes_shift;
  const std::size_t part_bytes = given != 0 ? given : elements.bytes;
  for (std::size_t index = 0; index < elements.count && !session->reporter.has_use_at(sweep.where);
       ++index) {
    if (elements.by_lanes) blame_lane(lane + static_cast<unsigned>(index));
    for (std::size_t offset = 0; offset < elements.bytes; offset += part_bytes)
      report_if_unwritten(sweep.where, sweep.object, elements.at(index) + offset, part_bytes);
  }
}

void Accesses::send(Sweep& sweep, const Elements& elements, unsigned lane, bool silent) {
  if (copies.awaits_store() && (sweep.site->flags & abi::writes_bytes) != 0) [[unlikely]]
    return send_store_of_copy(sweep, elements, lane, silent);
  if (sweep.in_kernel || !collect(sweep, elements)) send_now(sweep, elements, lane, silent);
}

void Accesses::send_store_of_copy(const Sweep& sweep, const Elements& elements, unsigned lane,
                                  bool silent) {
  copies.store(elements.moved_to(sweep.object.address_of(elements.first)), lane,
               [&] { send_now(sweep, elements, lane, silent); });
}

void Accesses::send_now(const Sweep& sweep, const Elements& elements, unsigned lane, bool silent) {
  const bool writes = (sweep.site->flags & abi::writes_bytes) != 0;
  if (sweep.object.kind == Object::Kind::shared) {
    const gpu::Wave& wave = *running_task->wave;
    SharedLists::Variable* variable = shared.variable_at(*wave.group, elements.first, 1);
    const SharedLists::Maker maker{&sweep.where, wave.number, lane,
                                   detector_.tick_of_access(sweep.actor)};
    listing_ = {copies.awaits_store() ? nullptr : wave.group, maker.wave, maker.tick};
    if (writes ? shared.add_store(*variable, elements, maker, sweep.actor)
               : shared.add_load(*variable, elements, maker))
      return;
  }
  const check::Address first = sweep.object.address_of(elements.first);
  const check::LaneMap lanes = elements.lanes(first, lane);
  // The lanes of one store that overlap race with each other.
  if (writes && lanes.is_shared()) {
    for (unsigned index = 0; index < elements.count; ++index)
      send_now(sweep, {elements.at(index), elements.bytes}, lane + index, silent);
    return;
  }
  detector_.on(check::event::Access{sweep.actor, sweep.where, elements.span(first), writes,
                                    check::Role::program, silent, lanes,
                                    sweep.object.is_coarse_grained});
}

void Accesses::end(Sweep& sweep) {
  AccessSite& site = *sweep.site;
  if (!std::exchange(sweep.is_open, false)) return;
  const std::uint64_t next = std::exchange(site.next, 0);
  site.stop = 0;
  sweep.last_key = next - site.stride;
  Elements elements{pointer_in(sweep.first_key), site.bytes};
  if (sweep.last_key == sweep.first_key && sweep.is_first_sent) return;
  if (sweep.last_key != sweep.first_key) {
    elements = elements_from(sweep.first_key, site.stride, site.bytes).value_or(elements);
    elements.count = elements.by_lanes
                         ? lane_in(sweep.last_key) - lane_in(sweep.first_key) + 1
                         : static_cast<std::size_t>(
                               static_cast<std::int64_t>(next - sweep.first_key) / elements.stride);
  }
  send(sweep, elements, lane_in(sweep.first_key), is_silent(sweep.first_key));
}

void Accesses::end_open_sweeps() {
  for (Sweep* sweep : open_) {
    end(*sweep);
    send_collected(*sweep);
    sweep->is_listed = false;
  }
  open_.clear();
}

void Accesses::add_to_sweep(AccessSite& site, const void* code, std::uint64_t key,
                            const void* base) {
  Sweep& sweep = sweep_of(site, code);
  // The search for unwritten memory looks only a little way ahead, unless the sweep has come far.
  constexpr std::int64_t first_reach = 4096;
  const std::int64_t done = sweep.is_open && key == site.next && site.stride != 0
                                ? static_cast<std::int64_t>(key - sweep.first_key) /
                                      static_cast<std::int64_t>(site.stride)
                                : 0;
  const auto most_elements = static_cast<std::size_t>(std::max(first_reach, 16 * done));
  const bool was_listed = sweep.is_listed;
  end(sweep);
  if (takes_callers_line(site)) sweep.where = session->site_at(code, site.flags);
  const unsigned lane = lane_in(key);
  const Elements one{pointer_in(key), site.bytes};
  const Object& object = object_of(sweep, one, base, lane);
  check_load(sweep, one, lane);
  sweep.actor = Session::actor();

  // A sweep that had more than one element keeps its stride, as the next row of a matrix would.
  bool is_regular = !was_listed || sweep.last_key != sweep.first_key;
  if (const std::uint64_t step = key - sweep.last_key; !is_regular) {
    is_regular = std::exchange(sweep.last_step, step) == step || step == site.bytes ||
                 step == site.bytes + next_lane;
    if (is_regular) site.stride = step;
  }
  if (!is_regular || sweep.touched != nullptr || copies.awaits_store()) {
    sweep.first_key = sweep.last_key = key;
    send(sweep, one, lane, is_silent(key));
    return open_window(sweep, one.first);
  }
  std::size_t count = 1;
  if (std::optional<Elements> ahead = elements_from(key, site.stride, site.bytes);
      ahead && object.kind != Object::Kind::nothing) {
    ahead->count = ahead->by_lanes ? abi::most_lanes - lane : most_elements;
    ahead->count = ahead->count_within(object.first, object.first + object.bytes);
    if (ahead->count > 1) count = std::max(count_written(sweep, *ahead), count);
  }
  // The first access of a thread's sweep goes at once, so that a report has its callers.
  sweep.is_first_sent = !was_listed && running_task->wave == nullptr;
  if (sweep.is_first_sent) send_now(sweep, one, lane, false);
  sweep.first_key = key;
  sweep.is_open = true;
  site.next = key + site.stride;
  site.stop = site.stride == 0 && count > 1 ? 0 : key + (count * site.stride);
  list(sweep);
}

bool Accesses::list_scattered(const AccessSite& site, std::uint64_t key, const void* base) {
  auto* sweep = static_cast<Sweep*>(site.state);
  if (sweep == nullptr || !sweep->in_kernel || sweep->is_open || copies.awaits_store() ||
      takes_callers_line(site))
    return false;
  // Three accesses at even distances may begin a sweep.
  const std::uint64_t step = key - sweep->last_key;
  if (sweep->last_key != sweep->first_key || step == sweep->last_step) return false;
  const gpu::Wave& wave = *running_task->wave;
  const Elements one{pointer_in(key), site.bytes};
  SharedLists::Variable* variable = shared.variable_at(*wave.group, one.first, one.bytes);
  if (variable == nullptr || address_of(base) - address_of(variable->memory) > variable->bytes ||
      one.first + one.bytes > variable->memory + variable->written_bytes)
    return false;
  const SharedLists::Maker maker{&sweep->where, wave.number, lane_in(key),
                                 detector_.tick_of_access(Session::actor())};
  if (!((site.flags & abi::writes_bytes) != 0
            ? shared.add_store(*variable, one, maker, Session::actor())
            : shared.add_load(*variable, one, maker)))
    return false;
  sweep->last_step = step;
  sweep->first_key = sweep->last_key = key;
  return true;
}

void Accesses::add_run(AccessSite& site, const void* code, const Elements& run, const void* base,
                       unsigned first_lane, std::uint64_t silent) {
  Sweep& sweep = sweep_of(site, code);
  sweep.actor = Session::actor();
  if (takes_callers_line(site)) sweep.where = session->site_at(code, site.flags);
  if (run.by_lanes && silent == 0 && enter_shared(sweep, run, base)) {
    check_load(sweep, run, first_lane);
    return send(sweep, run, first_lane, false);
  }
  // The run is cut where its object ends, and where its stores begin or cease to be silent.
  for (std::size_t done = 0; done < run.count;) {
    const unsigned lane = run.by_lanes ? first_lane + static_cast<unsigned>(done) : 0;
    Elements part{run.at(done), run.bytes, run.count - done, run.stride, run.by_lanes};
    const Object& object = object_of(sweep, part, base, lane);
    part.count =
        std::max<std::size_t>(part.count_within(object.first, object.first + object.bytes), 1);
    const std::uint64_t rest = run.by_lanes ? silent >> done : 0;
    if (rest != 0)
      part.count =
          std::min(part.count, static_cast<std::size_t>((rest & 1U) != 0 ? std::countr_one(rest)
                                                                         : std::countr_zero(rest)));
    check_load(sweep, part, lane);
    send(sweep, part, lane, (rest & 1U) != 0);
    if (sweep.touched != nullptr) open_window(sweep, part.lowest());
    done += part.count;
  }
}

Object Accesses::admit(const check::Site& where, const void* pointer, std::size_t bytes,
                       unsigned flags, Origin origin) {
  const Object object = objects_.checked(where, pointer, bytes, origin);
  if (object.kind == Object::Kind::shared) {
    end_sweeps();
    SharedLists::Variable& variable = *shared.variable_at(*running_task->wave->group, pointer, 1);
    (flags & abi::writes_bytes) != 0 ? shared.note_write(variable) : shared.note_read(variable);
  }
  return object;
}

void Accesses::add(const check::Site& where, const void* pointer, std::size_t bytes, unsigned flags,
                   const AccessSite* site, const void* base) {
  const Object object =
      admit(where, pointer, bytes, flags, {base, site != nullptr ? site->variable_bytes : 0});
  if ((flags & abi::only_bounds) != 0) return;
  const unsigned lane = running_task->wave != nullptr ? running_task->wave->lane : 0;
  const check::Address address = object.address_of(pointer);
  const bool writes = (flags & abi::writes_bytes) != 0;
  const auto send_it = [&] {
    detector_.on(check::event::Access{Session::actor(),
                                      where,
                                      {address, bytes},
                                      writes,
                                      check::Role::program,
                                      false,
                                      check::LaneMap::of(lane),
                                      object.is_coarse_grained});
  };
  const Elements all = Elements{.bytes = bytes}.moved_to(address);
  if (writes && copies.awaits_store()) return copies.store(all, lane, send_it);
  send_it();
  if ((flags & abi::moves_value) != 0) expect_unwritten_loads(0);
  if ((flags & abi::copies_value) == 0) return;
  copies.begin_load(*site);
  if (copies.may_be_unwritten(object) &&
      detector_.first_unwritten(address, address + bytes) != address + bytes) {
    end_sweeps();
    copies.note_source(*site, all, lane);
  }
}

}  // namespace shmemlab::sim::observe
