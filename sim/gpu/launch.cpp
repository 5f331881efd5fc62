// A launch from its start to its end, and what is tried when its threads are stuck.

#include "sim/gpu/launch.hpp"

#include <map>
#include <string>

#include "sim/engine/scheduler.hpp"
#include "sim/engine/unpredicted.hpp"
#include "sim/gpu/dispatch.hpp"
#include "sim/gpu/names.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/pe/recording.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::gpu {
namespace {

/// Enough for groups to interleave, and few enough that their stacks stay in the cache.
constexpr unsigned first_window_waves = 32;

std::map<std::uint64_t, Grid*>& running_grids() {
  static auto& grids = *new std::map<std::uint64_t, Grid*>;
  return grids;
}

/// Such as "kernel ring". A library may be unloaded, so the symbol's address is no key.
const std::string& title_of(const abi::Kernel& kernel) {
  static auto& titles = *new std::map<std::string, std::string, std::less<>>;
  const auto known = titles.find(std::string_view(kernel.symbol));
  if (known != titles.end()) return known->second;
  return titles[kernel.symbol] = "kernel " + function_name(kernel.symbol);
}

/// The resident groups may be waiting for one that the window holds back.
bool widen_windows(bool busy) {
  bool widened = false;
  for (const auto& [serial, grid] : running_grids()) {
    if (busy && std::exchange(grid->finished_at_last_look, grid->finished) != grid->finished)
      continue;
    if (grid->stream.process->exited || can_admit(*grid) || !has_room(*grid)) continue;
    grid->window *= 2;
    widened = keep_starter(*grid) || widened;
  }
  return widened;
}

void lay_out_waves(Grid& grid) {
  grid.wave_layouts.resize(grid.group_waves);
  abi::Extent index{0, 0, 0};
  for (unsigned thread = 0; thread < grid.group_threads; ++thread) {
    WaveLayout& wave = grid.wave_layouts[thread / host_view.wave_size];
    const Lanes lane = Lanes{1} << wave.count;
    wave.threads.at(wave.count++) = index;
    wave.lanes |= lane;
    advance(index, grid.launch.block);
    if (index.x != 0) wave.row_goes_on |= lane;
  }
}

}  // namespace

void run_kernel(const Launch& launch) {
  static constinit std::uint64_t launches = 0;
  Task& self = *running_task;
  Scheduler& scheduler = *self.process->scheduler;
  const Recording recording(backend::this_pe(launch.call),
                            {launch.kernel->symbol, launch.call.site}, [&] {
                              return trace::Entry{{.kind = trace::Kind::kernel,
                                                   .bytes = launch.block.volume(),
                                                   .blocks = launch.grid.volume()}};
                            });
  scheduler.idle_handlers.gpu = [](IdleState state) {
    return state != IdleState::stuck && widen_windows(state == IdleState::busy);
  };
  const auto threads = static_cast<unsigned>(launch.block.volume());
  const unsigned waves = align_up(threads, host_view.wave_size) / host_view.wave_size;
  Gpu& gpu = PerProcess<std::map<int, Gpu>>::of(*self.process)[self.device];
  Grid grid{launch, self, scheduler, gpu, ++launches, threads, waves, launch.grid.volume()};
  lay_out_waves(grid);
  grid.most_resident = resident_groups(launch);
  // Registers limit only the grid itself: a smaller kernel may fit in those that it leaves over.
  grid.share = whole_gpu / most_resident_groups(launch);
  grid.window = launch.cooperative ? grid.group_count : std::max(first_window_waves / waves, 2U);
  gpu.grids.push_back(&grid);
  tally.launched += grid.group_count;
  running_grids()[grid.serial] = &grid;
  publish(events::KernelStarted{grid});
  keep_starter(grid);
  const Time started = scheduler.now();

  const std::string& name = title_of(*launch.kernel);
  const auto what = [&] { return describe_progress(grid); };
  while (grid.finished != grid.group_count) scheduler.block({name.c_str(), what});
  if (grid.starter != nullptr) grid.starter->body = [] {};
  running_grids().erase(grid.serial);
  std::erase(gpu.grids, &grid);
  scheduler.time().charge_since(self, started, [&](const timing::Cluster& machine) {
    warn_if_unpredicted(machine, launch.call, timing::Unpredicted::kernels);
    return static_cast<double>(grid.group_count) * grid.group_threads * machine.gpu.thread;
  });
  publish(events::KernelEnded{});
  host_process::end_kernel();
  scheduler.time().charge(self, [](const timing::Cluster& machine) { return machine.gpu.kernel; });
}

}  // namespace shmemlab::sim::gpu
