#include "src/replay/traffic.hpp"

#include <fmt/core.h>

#include <chrono>

#include "src/core/allocation.hpp"
#include "src/core/context.hpp"
#include "src/core/lifetime.hpp"
#include "src/core/team.hpp"
#include "src/pe/symmetric.hpp"
#include "src/trace/words.hpp"

namespace shmemlab::replay {
namespace {

constexpr Call own_call{trace::replays_own_call};

void* allocate_for_replay(std::size_t bytes) {
  void* block = allocate_zeroed(own_call, std::max<std::size_t>(bytes, 1), 1);
  if (block == nullptr)
    backend::reject_usage(fmt::format("the heap has no room for {} bytes of the trace's", bytes));
  return block;
}

}  // namespace

Traffic::Traffic(const Plan& plan, Layout& layout)
    : catalog_(plan.survey.catalog()), player_(catalog_, layout, Player::Payloads::any) {
  constexpr std::size_t alignment = 256;
  const Survey& survey = plan.survey;
  std::vector<std::pair<std::uint32_t, std::size_t>> objects{
      {plan.counters(), survey.awaited.size() * sizeof(std::uint64_t)}};
  for (std::uint32_t object = 1; object < plan.counters(); ++object) {
    if (!catalog_.objects[object].allocated_at)
      objects.emplace_back(object, catalog_.objects[object].bytes);
  }
  std::size_t heap_bytes = saturating_multiply(2, saturating_add(survey.spare_bytes, mib));
  heap_bytes = saturating_add(heap_bytes, survey.heap_bytes);
  for (const auto& [object, bytes] : objects)
    heap_bytes = saturating_add(heap_bytes, saturating_add(bytes, alignment));
  ask_for_heap(heap_bytes);
  initialize(own_call, ThreadLevel::single);

  for (const auto& [object, bytes] : objects)
    layout.put(object, find_symmetric(initialized_pe(own_call), allocate_for_replay(bytes)), bytes);
  spares_.dest = static_cast<std::byte*>(allocate_for_replay(survey.spare_bytes));
  spares_.source = static_cast<std::byte*>(allocate_for_replay(survey.spare_bytes));
  // These nodes need not be the recorded ones, whose teams the buffers were made for.
  for (const std::uint32_t team : survey.shared_teams) {
    const TeamHandle made =
        split_strided(own_call, TeamHandle::world, catalog_.teams[team].members, 0).first;
    if (made != TeamHandle::invalid)
      player_.adopt_team(trace::team_number(TeamHandle::shared), made);
  }
}

Traffic::~Traffic() { finalize(own_call); }

void Traffic::play(const trace::Event& event, bool from_host) {
  Call call = call_of(catalog_, event);
  call.on_device = call.on_device && !from_host;
  player_.play(event, call, spares_);
}

void Traffic::meet() {
  complete_kernel_operations();
  barrier(own_call, ContextHandle::predefined, TeamHandle::world);
}

std::string describe_load(const Plan& plan) {
  return fmt::format("{} calls that move {} bytes", plan.calls, plan.bytes);
}

std::string describe_duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3f} ms", seconds * 1e3)
                         : fmt::format("{:.3f} us", seconds * 1e6);
}

void measure_traffic(const trace::Input& input) {
  using Clock = std::chrono::steady_clock;
  const Membership launched = backend::launch_position(own_call);
  const int me = static_cast<int>(launched.me);
  const int pes = input.description().pes;
  if (launched.size != pes) {
    throw UsageError(
        fmt::format("'{}' is of {} PEs, but this job has {}; start it with mpirun -n {}",
                    input.path(), pes, launched.size, pes));
  }
  for (const Finding& warning : input.warnings()) {
    if (me == 0) fmt::print(stderr, "{}", text_of(warning));
  }
  Plan plan(input, me);
  Layout layout;
  Traffic traffic(plan, layout);
  std::chrono::duration<double> spent{};
  // The clock stands still while the trace is being read.
  while (!plan.is_complete()) {
    plan.extend();
    Traffic::meet();
    const Clock::time_point start = Clock::now();
    while (const std::optional<Step> step = plan.take(me)) traffic.play(step->event, true);
    Traffic::meet();
    spent += Clock::now() - start;
  }
  if (me != 0) return;
  fmt::print(stderr, "shmemlab: replayed {} on {} PEs in {}: {:.4g} calls/s, {:.4g} GB/s\n",
             describe_load(plan), pes, describe_duration(spent.count()),
             static_cast<double>(plan.calls) / spent.count(),
             static_cast<double>(plan.bytes) / spent.count() / 1e9);
}

}  // namespace shmemlab::replay
