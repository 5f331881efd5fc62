#include "hw/memory/address_space.hpp"

#include <fmt/core.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>

#include "hw/memory/statics.hpp"
#include "hw/process/endings.hpp"
#include "src/collectives/scratch.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::hw {
namespace {

/// Room for the padding that a full heap's last block may need.
constexpr std::size_t heap_slack = 2 * mib;

void check_host_memory(std::size_t heap_bytes) {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return;
  const std::size_t have = (machine.totalram + machine.totalswap) * machine.mem_unit;
  if (heap_bytes <= have) return;
  backend::reject_usage(fmt::format("the heap of {} is more than the node's {} MiB of memory ({})",
                                    format_size(heap_bytes), have / mib, heap_size_settings));
}

}  // namespace

AddressSpace::AddressSpace(const Communicator& job, const Node& node, Gpu* gpu,
                           const Options& options)
    : gpu_(gpu),
      pes_(static_cast<std::size_t>(job.size())),
      me_(static_cast<std::size_t>(job.rank())) {
  make_heap(job, node, options);
  regions_.push_back(std::make_shared<SharedFile>(options.scratch_bytes, 1, "the teams' flags"));
  add_area(regions_.back()->base(), options.scratch_bytes, false);
  regions_.emplace_back();
  add_area(areas_.front().base + heap_layout_.span, options.scratch_bytes, gpu != nullptr);
  add_statics(job);
  map_peers(job, node, options);
}

Area& AddressSpace::add_area(std::byte* base, std::size_t bytes, bool on_gpu) {
  Area& area = areas_.emplace_back(Area{base, bytes, on_gpu, true, std::vector<std::byte*>(pes_)});
  area.copies[me_] = base;
  return area;
}

void AddressSpace::make_heap(const Communicator& job, const Node& node, const Options& options) {
  // Unused pages cost nothing unless a GPU or a network card holds them, and realloc needs room.
  const bool sparse = gpu_ == nullptr && node.members().size() == job.size();
  const std::size_t span = align_up((sparse ? 2 : 1) * options.heap_bytes, heap_slack) + heap_slack;
  region_bytes_ = span + options.scratch_bytes + sizeof(device::CoherentData) +
                  (algorithms::slot_at(options.scratch_bytes) * sizeof(device::Team));
  if (gpu_ != nullptr) {
    regions_.push_back(gpu_->new_heap(region_bytes_, span));
  } else {
    check_host_memory(options.heap_bytes);
    regions_.push_back(std::make_shared<SharedFile>(
        region_bytes_, std::min(std::bit_floor(span), gib), "the heap"));
  }
  std::byte* base = regions_.back()->base();
  add_area(base, span, gpu_ != nullptr);
  const std::size_t alignment = std::size_t{1} << std::countr_zero(address_of(base));
  heap_layout_ = {.quota = options.heap_bytes, .span = span, .max_alignment = job.least(alignment)};
}

void AddressSpace::add_statics(const Communicator& job) {
  std::uint64_t layout = 0;
  for (const StaticData& data : static_data())
    layout = hash_of(layout, data.bytes, data.file != nullptr);
  // Different programs have no variables in common.
  if (job.least(layout) != job.most(layout)) return;
  for (const StaticData& data : static_data()) {
    regions_.push_back(data.file);
    Area& area = add_area(data.base, data.bytes, false);
    area.writable = data.file != nullptr;
    if (!area.writable) std::ranges::fill(area.copies, data.base);
  }
}

std::string AddressSpace::open_regions(const Communicator& neighbours) {
  std::string obstacle;
  for (std::size_t segment = 0; segment < regions_.size() && near_.size() > 1; ++segment) {
    if (!regions_[segment]) continue;
    // A PE that has failed still takes part, or the others would wait for it here.
    const std::vector<Shareable::Ticket> tickets = neighbours.gather(regions_[segment]->ticket());
    for (std::size_t index = 0; index < near_.size() && obstacle.empty(); ++index) {
      const auto pe = static_cast<std::size_t>(near_[index]);
      if (pe == me_) continue;
      try {
        mappings_.push_back(regions_[segment]->open(tickets[index]));
        areas_[segment].copies[pe] = mappings_.back().get();
      } catch (const Unreachable& error) {
        obstacle = error.what();
      }
    }
  }
  return obstacle;
}

void AddressSpace::map_peers(const Communicator& job, const Node& node, const Options& options) {
  const Communicator neighbours =
      node.members().split(node.members().rank() / options.pes_per_node);
  near_ = neighbours.gather(job.rank());
  const std::string obstacle = open_regions(neighbours);
  const std::uint64_t first_to_fail = neighbours.least(obstacle.empty() ? pes_ : me_);
  if (first_to_fail == me_) {
    report({Finding::Kind::warning,
            fmt::format("PE {} cannot map its neighbours' memory, so its node's PEs "
                        "use the network: {}\n",
                        me_, obstacle)});
  }
  if (first_to_fail != pes_) {
    unmap_peers();
    near_ = {job.rank()};
    for (Area& area : areas_) {
      if (!area.writable) continue;
      std::ranges::fill(area.copies, nullptr);
      area.copies[me_] = area.base;
    }
  }
  // The kernels' flags follow the heap in its region.
  for (const int pe : near_) {
    areas_[static_cast<std::size_t>(Segment::device_scratch)].copies[static_cast<std::size_t>(pe)] =
        mapped({WorldPe{pe}, {Segment::heap, heap_layout_.span}});
  }
}

std::optional<StaticObject> AddressSpace::find_static(const void* address) const {
  // Where they share a page, a module's constants come before its variables.
  for (auto segment = static_cast<std::size_t>(Segment::first_static); segment < areas_.size();
       ++segment) {
    const Area& area = areas_[segment];
    if (const std::optional<std::size_t> offset = area.offset_of(address)) {
      return StaticObject{{static_cast<Segment>(segment), *offset}, area.bytes, 0, area.writable};
    }
  }
  return std::nullopt;
}

}  // namespace shmemlab::hw
