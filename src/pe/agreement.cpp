#include "src/pe/agreement.hpp"

#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

using Kind = CollectiveKind;

bool folds(Kind kind) {
  return kind == Kind::reduce || kind == Kind::reduce_scatter || kind == Kind::inscan ||
         kind == Kind::exscan || kind == Kind::tile_reduce;
}

std::string describe_arguments(const Collective& c) {
  const auto [first, second, third] = c.arguments;
  if (c.opens_tile()) return fmt::format("a tile of {} elements of {} bytes", first, second);
  if (c.kind == Kind::split_2d) return fmt::format("xrange {}", first);
  if (c.kind == Kind::split_strided) {
    return fmt::format("start {}, stride {} and size {}", first, second, third);
  }
  return fmt::format("{} bytes aligned to {}", static_cast<std::size_t>(first), second);
}

}  // namespace

std::optional<Disagreement> find_disagreement(const Pe& pe, const Collective& mine,
                                              const Collective& theirs) {
  constexpr Rule mismatch = Rule::collective_mismatch;
  // In these two, each PE of rocSHMEM only syncs, and then acts on its own arguments.
  const bool acts_alone = mine.kind == Kind::split_strided || mine.kind == Kind::deallocate;
  const auto differ = [&](Rule rule, const auto& show) {
    return Disagreement{rule, show(mine), show(theirs), rule != mismatch || acts_alone};
  };
  if (mine.kind != theirs.kind ||
      (folds(mine.kind) && (mine.op != theirs.op || mine.type != theirs.type))) {
    return Disagreement{mismatch, {}, {}, false};
  }
  if (mine.root != theirs.root) {
    return differ(mismatch, [](const Collective& c) { return fmt::format("root {}", c.root); });
  }
  if (mine.kind != Kind::collect && mine.bytes() != theirs.bytes()) {
    return differ(mismatch, [](const Collective& c) {
      return fmt::format("{} elements ({} bytes)", c.count, c.bytes());
    });
  }
  if (mine.dest.stride != theirs.dest.stride || mine.source.stride != theirs.source.stride) {
    return differ(mismatch, [](const Collective& c) {
      return fmt::format("strides {} and {}", c.dest.stride, c.source.stride);
    });
  }
  const bool heap_call =
      mine.kind == Kind::allocate || mine.kind == Kind::reallocate || mine.kind == Kind::deallocate;
  if (heap_call && mine.dest.at != theirs.dest.at) {
    return differ(mismatch, [&](const Collective& c) {
      return c.dest.at.segment == Segment::none ? "no block" : describe(pe, c.dest.at);
    });
  }
  if (mine.arguments != theirs.arguments) {
    const bool only_size = heap_call && mine.arguments[1] == theirs.arguments[1];
    return differ(only_size ? Rule::allocation_mismatch : mismatch, describe_arguments);
  }
  if (mine.group.sync != theirs.group.sync) {
    return differ(Rule::buffer_mismatch, [&](const Collective& c) {
      return fmt::format("pSync at {}", describe(pe, c.group.sync));
    });
  }
  // A member that moves nothing may pass any address.
  if (mine.count == 0 || theirs.count == 0) return std::nullopt;
  if (mine.dest.at != theirs.dest.at) {
    return differ(Rule::buffer_mismatch, [&](const Collective& c) {
      return fmt::format("dest at {}", describe(pe, c.dest.at));
    });
  }
  if (mine.source.at != theirs.source.at) {
    return differ(Rule::buffer_mismatch, [&](const Collective& c) {
      return fmt::format("source at {}", describe(pe, c.source.at));
    });
  }
  return std::nullopt;
}

}  // namespace shmemlab
