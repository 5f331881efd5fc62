// Folds of whole arrays, which the threads of a wave or a group share out.

#include "hw/device/team_threads.hpp"

namespace shmemlab::device {
namespace {

using platform::Wide;

template <class T>
struct alignas(sizeof(Wide)) Elements16 {
  T each[sizeof(Wide) / sizeof(T)];

  template <class Combiner>
  SHMEMLAB_KERNEL_CODE void fold_in(const Elements16& other, const Combiner& combiner) {
    for (unsigned i = 0; i < sizeof(Wide) / sizeof(T); ++i)
      each[i] = combiner(each[i], other.each[i]);
  }
};

/// `unit(k)` is the place of `folded[k]`. It is that of the first again for those past the end.
template <class T, unsigned count, class Unit>
SHMEMLAB_KERNEL_CODE void store_units(Arrays results, const Elements16<T> (&folded)[count],
                                      const Unit& unit) {
  SHMEMLAB_ROLLED
  for (unsigned result = 0; result < results.count; ++result) {
    auto* dest = reinterpret_cast<Wide*>(results[result]);
    for (unsigned k = 0; k < count; ++k) {
      if (k == 0 || unit(k) != unit(0)) dest[unit(k)] = __builtin_bit_cast(Wide, folded[k]);
    }
  }
}

/// Several loads of each input are in flight before the first is used, which hides the latency.
template <unsigned in_flight, class T, class Combiner>
SHMEMLAB_KERNEL_CODE void combine_wide(Share share, Arrays results, Arrays inputs, unsigned units,
                                       const Combiner& combiner) {
  const unsigned count = inputs.count;
  const auto load = [&](unsigned input, unsigned unit) {
    return __builtin_bit_cast(Elements16<T>, reinterpret_cast<const Wide*>(inputs[input])[unit]);
  };
  SHMEMLAB_ROLLED
  for (unsigned first = share.rank; first < units; first += in_flight * share.size) {
    // Past the end, a thread folds its first unit again, and stores nothing.
    const auto unit = [&](unsigned k) {
      return first + (k * share.size) < units ? first + (k * share.size) : first;
    };
    Elements16<T> folded[in_flight];
    Elements16<T> next[in_flight];
    for (unsigned k = 0; k < in_flight; ++k) folded[k] = load(0, unit(k));
    for (unsigned k = 0; k < in_flight; ++k) next[k] = load(count > 1 ? 1 : 0, unit(k));
    // An input is loaded one iteration before its use. Within one iteration, nvcc may give two
    // loads the same registers, and the second then waits for the first.
    SHMEMLAB_ROLLED
    for (unsigned input = 1; input < count; ++input) {
      for (unsigned k = 0; k < in_flight; ++k) folded[k].fold_in(next[k], combiner);
      if (input + 1 == count) break;
      for (unsigned k = 0; k < in_flight; ++k) next[k] = load(input + 1, unit(k));
    }
    store_units(results, folded, unit);
  }
}

template <class T>
SHMEMLAB_KERNEL_CODE void add_wide(Share share, Arrays results, Arrays inputs, unsigned units) {
  visit_operator<T>(ReduceOp::sum,
                    [&](auto add) { combine_wide<4, T>(share, results, inputs, units, add); });
}

// Only the commonest sums have loops of their own: every program's link compiles them again.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void combine_piece(Share share, ReduceOp op, Scalar type,
                                                          Arrays results, Arrays inputs,
                                                          unsigned bytes) {
  // The PEs' copies of a segment are aligned alike.
  std::uintptr_t addresses = address_of(results[0]);
  SHMEMLAB_ROLLED
  for (unsigned input = 0; input < inputs.count; ++input) addresses |= address_of(inputs[input]);
  const auto units =
      static_cast<unsigned>(addresses % sizeof(Wide) == 0 ? bytes / sizeof(Wide) : 0);
  const bool adds = op == ReduceOp::sum;
  if (adds && type == Scalar::float32) {
    add_wide<float>(share, results, inputs, units);
  } else if (adds && type == Scalar::float64) {
    add_wide<double>(share, results, inputs, units);
  } else if (adds && (type == Scalar::int32 || type == Scalar::uint32)) {
    add_wide<std::uint32_t>(share, results, inputs, units);
  } else if (adds && (type == Scalar::int64 || type == Scalar::uint64)) {
    add_wide<std::uint64_t>(share, results, inputs, units);
  } else {
    combine_wide<2, std::uint64_t>(
        share, results, inputs, units,
        [&](std::uint64_t a, std::uint64_t b) { return combine_packed(op, type, a, b); });
  }
  SHMEMLAB_ROLLED
  for (std::size_t offset = (units * sizeof(Wide)) + (8 * share.rank); offset < bytes;
       offset += 8 * share.size) {
    std::uint64_t folded = 0;
    SHMEMLAB_ROLLED
    for (unsigned input = 0; input < inputs.count; ++input) {
      const std::uint64_t next = algorithms::load_unit(inputs[input] + offset, bytes - offset);
      folded = input == 0 ? next : combine_packed(op, type, folded, next);
    }
    SHMEMLAB_ROLLED
    for (unsigned result = 0; result < results.count; ++result)
      algorithms::store_unit(results[result] + offset, bytes - offset, folded);
  }
}

}  // namespace

// Indices of 32 bits take fewer registers.
SHMEMLAB_KERNEL_CODE void combine_arrays(Share share, ReduceOp op, Scalar type, Arrays results,
                                         Arrays inputs, std::size_t bytes) {
  SHMEMLAB_ROLLED
  for (; bytes != 0; bytes -= at_most(bytes, gib), results.offset += gib, inputs.offset += gib)
    combine_piece(share, op, type, results, inputs, static_cast<unsigned>(at_most(bytes, gib)));
}

}  // namespace shmemlab::device
