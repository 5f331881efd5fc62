// Cooperative groups. A group is the grid, a work-group, or some lanes of one wave.
#ifndef SHMEMLAB_HIP_COOPERATIVE_GROUPS_H
#define SHMEMLAB_HIP_COOPERATIVE_GROUPS_H

#include <hip/hip_runtime.h>

#if defined(__HIP__)
namespace cooperative_groups {

class thread_group {
 public:
  SHMEMLAB_ON_DEVICE unsigned size() const { return size_; }
  SHMEMLAB_ON_DEVICE unsigned num_threads() const { return size_; }
  SHMEMLAB_ON_DEVICE unsigned thread_rank() const { return rank_; }
  SHMEMLAB_ON_DEVICE bool is_valid() const {
    return kind_ != Kind::grid || shmemlab_gpu_is_cooperative() != 0;
  }
  SHMEMLAB_ON_DEVICE void sync() const {
    switch (kind_) {
      case Kind::grid: return shmemlab_gpu_grid_barrier();
      case Kind::block: return __syncthreads();
      case Kind::lanes: return shmemlab_wave_join();
    }
  }

 protected:
  enum class Kind { grid, block, lanes };

  /// `lanes` are the members that share the caller's wave.
  SHMEMLAB_ON_DEVICE thread_group(Kind kind, unsigned size, unsigned rank, uint64_t lanes)
      : lanes_(lanes), kind_(kind), size_(size), rank_(rank) {}

  SHMEMLAB_ON_DEVICE static unsigned volume(dim3 extent) { return extent.x * extent.y * extent.z; }
  SHMEMLAB_ON_DEVICE static unsigned rank_of(dim3 index, dim3 extent) {
    return (index.z * extent.y + index.y) * extent.x + index.x;
  }
  SHMEMLAB_ON_DEVICE static uint64_t lanes_of_block() {
    const unsigned left = volume(blockDim) - (rank_of(threadIdx, blockDim) - __lane_id());
    return shmemlab_hip::whole_wave() & (left < 64 ? shmemlab_hip::low_bits(left) : ~uint64_t{0});
  }

  uint64_t lanes_;

 private:
  friend class coalesced_group;

  Kind kind_;
  unsigned size_;
  unsigned rank_;
};

class thread_block : public thread_group {
 public:
  SHMEMLAB_ON_DEVICE thread_block()
      : thread_group(Kind::block, size(), thread_rank(), lanes_of_block()) {}

  SHMEMLAB_ON_DEVICE static unsigned size() { return volume(blockDim); }
  SHMEMLAB_ON_DEVICE static unsigned num_threads() { return size(); }
  SHMEMLAB_ON_DEVICE static unsigned thread_rank() { return rank_of(threadIdx, blockDim); }
  SHMEMLAB_ON_DEVICE static dim3 group_index() { return blockIdx; }
  SHMEMLAB_ON_DEVICE static dim3 thread_index() { return threadIdx; }
  SHMEMLAB_ON_DEVICE static dim3 group_dim() { return blockDim; }
  SHMEMLAB_ON_DEVICE static dim3 dim_threads() { return blockDim; }
  SHMEMLAB_ON_DEVICE static void sync() { __syncthreads(); }
};

class grid_group : public thread_group {
 public:
  SHMEMLAB_ON_DEVICE grid_group()
      : thread_group(Kind::grid, num_blocks() * thread_block::size(),
                     block_rank() * thread_block::size() + thread_block::thread_rank(),
                     lanes_of_block()) {}

  SHMEMLAB_ON_DEVICE static unsigned num_blocks() { return volume(gridDim); }
  SHMEMLAB_ON_DEVICE static unsigned block_rank() { return rank_of(blockIdx, gridDim); }
  SHMEMLAB_ON_DEVICE static dim3 block_index() { return blockIdx; }
  SHMEMLAB_ON_DEVICE static dim3 group_dim() { return gridDim; }
  SHMEMLAB_ON_DEVICE static dim3 dim_blocks() { return gridDim; }
  SHMEMLAB_ON_DEVICE static void sync() { shmemlab_gpu_grid_barrier(); }
};

/// Any lanes of one wave. Tiles are such groups too. Masks have one bit for each rank.
class coalesced_group : public thread_group {
 public:
  SHMEMLAB_ON_DEVICE explicit coalesced_group(uint64_t lanes, unsigned index = 0,
                                              unsigned count = 1)
      : thread_group(Kind::lanes, __popcll(lanes), __popcll(lanes & __lanemask_lt()), lanes),
        index_(index),
        count_(count) {}
  /// The caller's part, when `parent` is cut into parts of `tile_size` consecutive ranks.
  SHMEMLAB_ON_DEVICE coalesced_group(const thread_group& parent, unsigned tile_size)
      : coalesced_group(tile_of(parent.lanes_, tile_size), parent.rank_ / tile_size,
                        (parent.size_ + tile_size - 1) / tile_size) {}

  SHMEMLAB_ON_DEVICE unsigned meta_group_rank() const { return index_; }
  SHMEMLAB_ON_DEVICE unsigned meta_group_size() const { return count_; }
  SHMEMLAB_ON_DEVICE static void sync() { shmemlab_wave_join(); }

  template <class Value>
  SHMEMLAB_ON_DEVICE Value shfl(Value value, unsigned rank) const {
    return from_rank(value, rank % size());
  }
  template <class Value>
  SHMEMLAB_ON_DEVICE Value shfl_up(Value value, unsigned delta) const {
    return from_rank(value, thread_rank() - delta);
  }
  template <class Value>
  SHMEMLAB_ON_DEVICE Value shfl_down(Value value, unsigned delta) const {
    return from_rank(value, thread_rank() + delta);
  }

  SHMEMLAB_ON_DEVICE unsigned long long ballot(int predicate) const {
    return by_rank(__ballot_sync(lanes_, predicate));
  }
  SHMEMLAB_ON_DEVICE int any(int predicate) const { return __any_sync(lanes_, predicate); }
  SHMEMLAB_ON_DEVICE int all(int predicate) const { return __all_sync(lanes_, predicate); }
  template <class Value>
  SHMEMLAB_ON_DEVICE unsigned long long match_any(Value value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <class Value>
  SHMEMLAB_ON_DEVICE unsigned long long match_all(Value value, int& unanimous) const {
    return by_rank(__match_all_sync(lanes_, value, &unanimous));
  }

  friend SHMEMLAB_ON_DEVICE coalesced_group binary_partition(const coalesced_group&, bool);
  template <class Value, class Combine>
  friend __device__ Value reduce(const coalesced_group&, Value, Combine);

 private:
  SHMEMLAB_ON_DEVICE static uint64_t tile_of(uint64_t lanes, unsigned tile_size) {
    if (__popc(tile_size) != 1 || tile_size > static_cast<unsigned>(warpSize)) {
      __assert_fail("a tile's size is a power of two, and at most the wave's", __FILE__, __LINE__,
                    "tiled_partition");
    }
    const unsigned first = __popcll(lanes & __lanemask_lt()) & ~(tile_size - 1);
    const int end = shmemlab_hip::nth_bit(lanes, first + tile_size);
    lanes &= ~shmemlab_hip::low_bits(shmemlab_hip::nth_bit(lanes, first));
    return end < 0 ? lanes : lanes & shmemlab_hip::low_bits(end);
  }

  /// A rank outside the group gives the caller's own value.
  template <class Value>
  SHMEMLAB_ON_DEVICE Value from_rank(Value value, unsigned rank) const {
    return __shfl(value, shmemlab_hip::nth_bit(lanes_, rank < size() ? rank : thread_rank()));
  }

  SHMEMLAB_ON_DEVICE uint64_t by_rank(uint64_t lanes) const {
    uint64_t ranks = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      ranks |= uint64_t{1} << __popcll(lanes_ & ((lanes & -lanes) - 1));
    }
    return ranks;
  }

  unsigned index_;
  unsigned count_;
};
using tiled_group = coalesced_group;

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(Size != 0 && Size <= 64 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two, and at most the wave's");

 public:
  SHMEMLAB_ON_DEVICE explicit thread_block_tile(const thread_group& parent)
      : coalesced_group(parent, Size) {}
  template <class Other>
  SHMEMLAB_ON_DEVICE thread_block_tile(const thread_block_tile<Size, Other>& tile)
      : coalesced_group(tile) {}

  SHMEMLAB_ON_DEVICE static constexpr unsigned size() { return Size; }
  SHMEMLAB_ON_DEVICE static constexpr unsigned num_threads() { return Size; }

#define SHMEMLAB_TILE_SHUFFLE(name) \
  template <class Value> \
  SHMEMLAB_ON_DEVICE Value name(Value value, unsigned operand) const { \
    return __##name(value, operand, Size); \
  }
  SHMEMLAB_TILE_SHUFFLE(shfl)
  SHMEMLAB_TILE_SHUFFLE(shfl_up)
  SHMEMLAB_TILE_SHUFFLE(shfl_down)
  SHMEMLAB_TILE_SHUFFLE(shfl_xor)
};

SHMEMLAB_ON_DEVICE grid_group this_grid() { return {}; }
SHMEMLAB_ON_DEVICE thread_block this_thread_block() { return {}; }
SHMEMLAB_ON_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__ballot(1)); }
SHMEMLAB_ON_DEVICE thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(coalesced_group(__lanemask_eq()));
}

SHMEMLAB_ON_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned tile_size) {
  return {parent, tile_size};
}
template <unsigned Size, class Parent>
SHMEMLAB_ON_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(static_cast<const thread_group&>(parent));
}
SHMEMLAB_ON_DEVICE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  return coalesced_group(__match_any_sync(parent.lanes_, side), side, 2);
}

template <class Value, class Combine>
SHMEMLAB_ON_DEVICE Value reduce(const coalesced_group& group, Value value, Combine combine) {
  return shmemlab_hip::reduce(shmemlab_hip::NamedLanes(group.lanes_), value, combine);
}
#define SHMEMLAB_COMBINER(name, combined) \
  template <class Value> \
  struct name { \
    SHMEMLAB_ON_DEVICE Value operator()(Value x, Value y) const { return combined; } \
  };
SHMEMLAB_COMBINER(plus, shmemlab_hip::sum(x, y))
SHMEMLAB_COMBINER(less, y < x ? y : x)
SHMEMLAB_COMBINER(greater, x < y ? y : x)
SHMEMLAB_COMBINER(bit_and, (x) & (y))
SHMEMLAB_COMBINER(bit_or, x | y)
SHMEMLAB_COMBINER(bit_xor, x ^ y)

#define SHMEMLAB_FREE_FORM(name, member) \
  template <class Group> \
  SHMEMLAB_ON_DEVICE auto name(const Group& group) -> decltype(group.member()) { \
    return group.member(); \
  }
SHMEMLAB_FREE_FORM(sync, sync)
SHMEMLAB_FREE_FORM(group_size, size)
SHMEMLAB_FREE_FORM(thread_rank, thread_rank)
SHMEMLAB_FREE_FORM(is_valid, is_valid)

}  // namespace cooperative_groups
#endif

#endif
