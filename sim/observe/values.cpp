#include "sim/observe/values.hpp"

#include <algorithm>
#include <map>

#include "sim/abi/unwritten.hpp"
#include "sim/gpu/events.hpp"
#include "sim/observe/session.hpp"
#include "sim/system/interpose.hpp"
#include "src/pe/symmetric.hpp"

extern "C" {
[[gnu::visibility("default")]] constinit shmemlab::sim::abi::Following shmemlab_following{};
}

namespace shmemlab::sim::observe {
namespace {

using Shadow = std::span<std::byte>;

constexpr std::byte unwritten_byte{0xff};

bool is_set(std::byte each) { return each != std::byte{0}; }

/// A host thread, or a lane of a wave.
using Thread = std::pair<check::Actor, unsigned>;

Thread running_thread() {
  return {Session::actor(), running_task->wave != nullptr ? running_task->wave->lane : 0};
}

struct Values {
  struct Given {
    const void* callee = nullptr;
    std::vector<std::byte> shadow;
    UnwrittenRead origin;
  };

  /// How many more loads ask for their shadows.
  std::size_t expected_loads = 0;
  /// A shadow does not say where its bits come from, so a report names the thread's last such load.
  std::map<Thread, UnwrittenRead> last_loads;
  std::map<std::pair<Thread, std::uint32_t>, Given> given;  ///< Only shadows that are set.
};

Values& values() {
  static constinit Values* all = nullptr;
  if (all == nullptr) all = new Values;
  return *all;
}

template <class Action>
void if_listening(const Action& action) {
  if (session->listens()) session->inside(action);
}

UnwrittenRead origin_in_launch() {
  return {.launch = running_task->wave->group->grid->launch.call.site};
}

void report_use(const void* code,
                const UnwrittenRead& origin = values().last_loads[running_thread()]) {
  const check::Site where = session->site_at(code, 0);
  if (!session->reporter.has_use_at(where)) session->reporter.add_use_of_unwritten(where, origin);
}

// A library may have written the bytes unseen, and then they are hardly still zero.
void find_shadow(Shadow shadow, const check::Site& where, const void* pointer,
                 check::Address address) {
  for (const auto [offset, bytes] : session->accesses.copies.holes_in({address, shadow.size()})) {
    if (!is_zero(pointer, {offset, bytes})) continue;
    std::ranges::fill(shadow.subspan(offset, bytes), unwritten_byte);
    values().last_loads[running_thread()] = {address + offset, bytes,
                                             session->detector.writer_of(address + offset), where};
    shmemlab_following.values = true;
  }
}

check::Holes holes_of(Shadow shadow) {
  check::Holes holes;
  for (std::size_t offset = 0; offset < shadow.size(); ++offset) {
    if (shadow[offset] != unwritten_byte) continue;
    if (holes.empty() || holes.back().offset + holes.back().bytes != offset)
      holes.push_back({offset});
    ++holes.back().bytes;
  }
  return holes;
}

void give(Shadow shadow, const void* callee, std::uint32_t slot) {
  const Thread self = running_thread();
  if (std::ranges::none_of(shadow, is_set)) return void(values().given.erase({self, slot}));
  values().given[{self, slot}] = {
      callee, {shadow.begin(), shadow.end()}, values().last_loads[self]};
}

void take(Shadow shadow, const Thread& giver, const void* callee, std::uint32_t slot) {
  const auto found = values().given.find({giver, slot});
  if (found == values().given.end()) return;
  if (const Values::Given& given = found->second;
      given.callee == callee && given.shadow.size() == shadow.size()) {
    std::ranges::copy(given.shadow, shadow.begin());
    values().last_loads[running_thread()] = given.origin;
  }
  // Several lanes may read one lane's value.
  if (slot != abi::shuffle_slot) values().given.erase(found);
}

void load(Shadow shadow, const void* pointer, const void* code) {
  std::size_t& expected = values().expected_loads;
  if (expected != 0) --expected;
  shmemlab_following.loads = expected != 0;
  if (session->is_unshared(pointer) ||
      std::ranges::all_of(std::span(byte_at(pointer, 0), shadow.size()), is_set))
    return;
  const Object object = session->objects.at(pointer);
  if (object.holds(pointer, 1) && session->accesses.copies.may_be_unwritten(object))
    find_shadow(shadow, session->site_at(code, 0), pointer, object.address_of(pointer));
}

/// For a write that the detector has not been told of.
void write_local(const check::Site& where, const void* pointer, std::size_t bytes,
                 const check::Holes& holes) {
  session->watch(pointer);
  session->accesses.end_sweeps();
  session->accesses.add(where, pointer, bytes, abi::writes_bytes);
  session->accesses.copies.fill({own_address(pointer), bytes}, holes);
}

void on_argument_copied(const events::ArgumentCopied& copy) {
  if_listening([&] {
    gpu::Launch& launch = copy.launch;
    const Object object = session->objects.at(copy.source);
    for (const auto [offset, bytes] :
         session->accesses.copies.holes_at(object, copy.source, copy.bytes)) {
      launch.argument_shadows.resize(launch.arguments.size());
      std::fill_n(launch.argument_shadows.data() + copy.offset + offset, bytes, unwritten_byte);
      shmemlab_following.values = true;
    }
  });
}

void on_wave_of_launch(const events::WaveStarted& /*started*/) {
  if (running_task->wave->group->grid->launch.argument_shadows.empty()) return;
  if_listening([&] {
    for (unsigned lane = 0; lane < abi::most_lanes; ++lane)
      values().last_loads[{Session::actor(), lane}] = origin_in_launch();
  });
}

}  // namespace

void observe_values() { subscribe(on_argument_copied, on_wave_of_launch); }

// Other loads of the same loop, or of the same wave, may come in between.
void expect_unwritten_loads(std::size_t count) {
  constexpr std::size_t loads_an_element = 64;
  std::size_t& expected = values().expected_loads;
  expected = std::max(expected, (count + abi::most_lanes) * loads_an_element);
  shmemlab_following.loads = true;
}

void give_result_of_get(const check::Site& where, const void* pointer, check::Address address,
                        std::size_t bytes) {
  std::array<std::byte, sizeof(long double)> room{};
  const Shadow shadow = std::span(room).first(std::min(bytes, room.size()));
  find_shadow(shadow, where, pointer, address);
  if (shmemlab_following.values) give(shadow, nullptr, abi::result_slot);
}

check::Holes take_value_of_put(std::size_t bytes) {
  if (!shmemlab_following.values) return {};
  std::vector<std::byte> shadow(bytes);
  take(shadow, running_thread(), nullptr, 0);
  return holes_of(shadow);
}

SHMEMLAB_EXPORT void shmemlab_follow_load(std::byte* shadow, std::size_t bytes,
                                          const void* pointer) {
  const void* code = __builtin_return_address(0);
  if_listening([&] { load({shadow, bytes}, pointer, code); });
}

SHMEMLAB_EXPORT void shmemlab_follow_store(std::byte* shadow, std::size_t bytes,
                                           const void* pointer) {
  if (std::none_of(shadow, shadow + bytes, is_set)) return;
  const void* code = __builtin_return_address(0);
  if_listening([&] {
    const check::Holes holes = holes_of({shadow, bytes});
    // Unwritten memory is zero, so any other value has been computed from it.
    if (!std::ranges::all_of(holes, [&](check::Hole hole) { return is_zero(pointer, hole); }))
      return report_use(code);
    if (holes.empty()) return;
    if (is_waves_own(pointer)) return write_local(session->site_at(code, 0), pointer, bytes, holes);
    session->accesses.copies.fill({own_address(pointer), bytes}, holes);
  });
}

// A part of a vector may be padding, so all of it must be unwritten.
SHMEMLAB_EXPORT void shmemlab_follow_use(const std::byte* shadow, std::size_t bytes,
                                         std::uint32_t is_vector) {
  if (!(is_vector != 0 ? std::all_of(shadow, shadow + bytes, is_set)
                       : std::any_of(shadow, shadow + bytes, is_set)))
    return;
  const void* code = __builtin_return_address(0);
  if_listening([&] { report_use(code); });
}

SHMEMLAB_EXPORT void shmemlab_follow_give(std::byte* shadow, std::size_t bytes, const void* callee,
                                          std::uint32_t slot) {
  if_listening([&] { give({shadow, bytes}, callee, slot); });
}

SHMEMLAB_EXPORT void shmemlab_follow_take(std::byte* shadow, std::size_t bytes, const void* callee,
                                          std::uint32_t slot) {
  if_listening([&] { take({shadow, bytes}, running_thread(), callee, slot); });
}

SHMEMLAB_EXPORT void shmemlab_follow_give_copy(const void* memory, std::size_t bytes,
                                               const void* callee, std::uint32_t slot) {
  const void* code = __builtin_return_address(0);
  if_listening([&] {
    std::vector<std::byte> shadow(bytes);
    load(shadow, memory, code);
    give(shadow, callee, slot);
  });
}

SHMEMLAB_EXPORT void shmemlab_follow_take_copy(const void* memory, std::size_t bytes,
                                               const void* callee, std::uint32_t slot) {
  if_listening([&] {
    const Thread self = running_thread();
    if (!values().given.contains({self, slot})) return;
    std::vector<std::byte> shadow(bytes);
    take(shadow, self, callee, slot);
    const std::optional<check::Site> call = values().last_loads[self].load;
    if (const check::Holes holes = holes_of(shadow); call && !holes.empty())
      write_local({"the call", call->code}, memory, bytes, holes);
  });
}

SHMEMLAB_EXPORT const void* shmemlab_follow_arguments() {
  alignas(std::max_align_t) static constinit std::array<std::byte, gpu::max_argument_bytes> none{};
  const std::vector<std::byte>& shadows = running_task->wave->group->grid->launch.argument_shadows;
  return shadows.empty() ? none.data() : shadows.data();
}

SHMEMLAB_EXPORT void shmemlab_follow_argument_use(std::uint32_t /*is_unwritten*/) {
  const void* code = __builtin_return_address(0);
  if_listening([&] { report_use(code, origin_in_launch()); });
}

SHMEMLAB_EXPORT void shmemlab_follow_lane(std::byte* shadow, std::size_t bytes,
                                          std::uint32_t lane) {
  if_listening(
      [&] { take({shadow, bytes}, {Session::actor(), lane}, nullptr, abi::shuffle_slot); });
}

}  // namespace shmemlab::sim::observe
