#include "hw/proxy/device_state.hpp"

#include <fmt/args.h>

#include <algorithm>

#include "hw/platform/words.hpp"
#include "hw/process/reports.hpp"

namespace shmemlab::hw {
namespace {

Call call_of(const device::Caller& caller) {
  return {caller.call, caller.site, Dialect::rocshmem, true};
}

std::string name_of(const device::Caller& caller) {
  return fmt::format("thread {} of block {} of a kernel", caller.thread, caller.group);
}

std::string text_of(const device::Fault& fault) {
  using Kind = device::Detail::Kind;
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const device::Detail& detail : fault.details) {
    if (detail.kind == Kind::number) values.push_back(static_cast<std::int64_t>(detail.bits));
    if (detail.kind == Kind::address) values.push_back(reinterpret_cast<const void*>(detail.bits));
    if (detail.kind == Kind::text) values.push_back(std::string(fault.text));
  }
  return fmt::vformat(fault.format, values);
}

}  // namespace

template <class Value>
const Value* DeviceState::upload(const std::vector<Value>& values) {
  if (values.empty()) return nullptr;
  auto* copy = arrays_.make<Value>(Gpu::Memory::device, values.size());
  access_.copy(Aperture::CopyQueue::program, static_cast<void*>(copy),
               static_cast<const void*>(values.data()), {values.size() * sizeof(Value)});
  return copy;
}

device::Area DeviceState::upload(const Area& area) {
  return {area.base, area.bytes, upload(area.copies), area.writable};
}

DeviceState::DeviceState(Gpu* gpu, const AddressSpace& memory, HostAccess& access,
                         const device::State& settings)
    : gpu_(gpu), memory_(memory), access_(access), arrays_(gpu), state_(settings) {
  std::vector<device::Area> statics;
  if (!kernels_run_on_gpu) {
    for (const Area& area :
         std::span(memory.areas()).subspan(static_cast<std::size_t>(Segment::first_static))) {
      statics.push_back(upload(area));
    }
  }
  const Area& heap = memory.area(Segment::heap);
  device::CoherentData* coherent = memory.coherent_data();
  state_.heap = upload(heap);
  state_.region_bytes = memory.region_bytes();
  state_.guard_offset = address_of(&coherent->guard) - address_of(heap.base);
  state_.first_neighbour = memory.near_pes().front();
  const auto copies =
      std::span(heap.copies).subspan(static_cast<std::size_t>(state_.first_neighbour));
  std::copy_n(copies.begin(), at_most(copies.size(), device::State::max_neighbours),
              state_.neighbours);
  state_.statics = upload(statics);
  state_.static_count = statics.size();
  state_.teams = memory.team_table();
  state_.counters = arrays_.make<device::Counters>(Gpu::Memory::device, 1);
  state_.mailbox = arrays_.make<device::Mailbox>(Gpu::Memory::pinned, 1);
  state_.staging = coherent->staging;
  if (device::Queue& queue = state_.queue; queue.size != 0) {
    queue.slots = arrays_.make<device::Slot<device::Command>>(Gpu::Memory::pinned, queue.size);
    queue.payloads = arrays_.make<std::byte>(Gpu::Memory::pinned, queue.all_payload_bytes());
    queue.freed = arrays_.make<std::uint64_t>(Gpu::Memory::pinned, 1);
    queue.tickets = &coherent->queue_tickets;
  }
  install(gpu, state_);
}

DeviceState::~DeviceState() { install(gpu_, {}); }

void DeviceState::set_team(std::size_t slot, const device::Team& team) const {
  access_.copy(Aperture::CopyQueue::program, memory_.team_table() + slot, &team, {sizeof team});
}

void DeviceState::report_misuses() const {
  for (device::Fault& warning : state_.mailbox->warnings) {
    if (platform::load_acquire(&warning.ready) == 0 ||
        platform::apply(&warning.ready, {AtomicOp::set, 8, 0}) == 0)
      continue;
    warn_of_misuse(name_of(warning.caller), call_of(warning.caller), warning.rule,
                   text_of(warning));
  }
  const device::Fault& fault = state_.mailbox->fault;
  if (platform::load_acquire(&fault.ready) == 0) return;
  report_misuse(name_of(fault.caller), call_of(fault.caller), fault.rule, text_of(fault));
}

Clock::duration DeviceState::longest_wait() {
  const Clock::time_point now = Clock::now();
  Clock::duration longest{};
  for (std::size_t index = 0; index < seen_waits_.size(); ++index) {
    auto& [serial, since] = seen_waits_.at(index);
    const std::uint64_t current = platform::load_acquire(&state_.mailbox->waits[index].serial);
    if (std::exchange(serial, current) != current) since = now;
    if (current % 2 != 0) longest = std::max(longest, now - since);
  }
  return longest;
}

std::vector<std::string> DeviceState::describe_waits() const {
  std::vector<std::string> lines;
  for (const device::LongWait& record : state_.mailbox->waits) {
    const std::uint64_t serial = platform::load_acquire(&record.serial);
    device::LongWait wait = record;
    platform::acquire();
    if (serial % 2 == 0 || platform::load_relaxed(&record.serial) != serial) continue;
    wait.awaited.condition.values = &wait.wanted;
    lines.push_back(fmt::format("{} in {}, {}", name_of(wait.caller),
                                describe_call(call_of(wait.caller)), describe_wait(wait.awaited)));
  }
  return lines;
}

}  // namespace shmemlab::hw
