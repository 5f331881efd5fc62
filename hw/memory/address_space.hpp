// The job's symmetric memory, as one PE reaches it.
#pragma once

#include <optional>
#include <vector>

#include "hw/gpu/gpu.hpp"
#include "hw/process/node.hpp"
#include "hw/process/options.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

struct Area {
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  bool on_gpu = false;
  bool writable = true;
  std::vector<std::byte*> copies;  ///< Each PE's; null if it is far.

  [[nodiscard]] std::optional<std::size_t> offset_of(const void* address) const {
    const std::size_t offset = address_of(address) - address_of(base);
    return offset < bytes ? std::optional(offset) : std::nullopt;
  }
};

class AddressSpace {
 public:
  /// Collective. `gpu` may be null.
  AddressSpace(const Communicator& job, const Node& node, Gpu* gpu, const Options& options);

  [[nodiscard]] const std::vector<Area>& areas() const { return areas_; }
  [[nodiscard]] const Area& area(Segment segment) const {
    return areas_[static_cast<std::size_t>(segment)];
  }
  [[nodiscard]] const Heap::Layout& heap_layout() const { return heap_layout_; }
  /// The PEs whose memory this one has mapped, itself included, in rising order.
  [[nodiscard]] const std::vector<int>& near_pes() const { return near_; }
  [[nodiscard]] bool is_near(int pe) const {
    return area(Segment::heap).copies[static_cast<std::size_t>(pe)] != nullptr;
  }

  [[nodiscard]] std::byte* local(Symmetric at) const { return area(at.segment).base + at.offset; }
  /// Null for a far PE.
  [[nodiscard]] std::byte* mapped(Remote remote) const {
    if (remote.at.segment == Segment::none) return reinterpret_cast<std::byte*>(remote.at.offset);
    std::byte* base = area(remote.at.segment).copies[static_cast<std::size_t>(remote.pe)];
    return base != nullptr ? base + remote.at.offset : nullptr;
  }
  /// Null also for another PE's memory on a GPU, which only kernels reach.
  [[nodiscard]] std::byte* reached_by_host(Remote remote) const {
    const bool is_own = static_cast<std::size_t>(remote.pe) == me_;
    return is_own || !area(remote.at.segment).on_gpu ? mapped(remote) : nullptr;
  }
  [[nodiscard]] std::optional<StaticObject> find_static(const void* address) const;

  // The heap's region holds the heap, the kernels' flags, device::CoherentData and the teams.

  [[nodiscard]] std::size_t region_bytes() const { return region_bytes_; }
  [[nodiscard]] bool in_own_region(const void* address) const {
    return address_of(address) - address_of(area(Segment::heap).base) < region_bytes_;
  }
  [[nodiscard]] device::CoherentData* coherent_data() const {
    const Area& flags = area(Segment::device_scratch);
    return reinterpret_cast<device::CoherentData*>(flags.base + flags.bytes);
  }
  /// By slot.
  [[nodiscard]] device::Team* team_table() const {
    return reinterpret_cast<device::Team*>(coherent_data() + 1);
  }

  /// Peers must do this before the owners free their memory.
  void unmap_peers() { mappings_.clear(); }

 private:
  Area& add_area(std::byte* base, std::size_t bytes, bool on_gpu);
  void make_heap(const Communicator& job, const Node& node, const Options& options);
  void add_statics(const Communicator& job);
  void map_peers(const Communicator& job, const Node& node, const Options& options);
  /// Collective among the near PEs. Returns why one of them cannot be mapped, or else nothing.
  std::string open_regions(const Communicator& neighbours);

  Gpu* gpu_;
  std::size_t pes_;
  std::size_t me_;
  Heap::Layout heap_layout_;
  std::size_t region_bytes_ = 0;
  std::vector<Area> areas_;  ///< By segment.
  /// By segment. Null for constants, and for the kernels' flags, which are in the heap's region.
  std::vector<std::shared_ptr<Shareable>> regions_;
  std::vector<Shareable::Mapping> mappings_;
  std::vector<int> near_;
};

}  // namespace shmemlab::hw
