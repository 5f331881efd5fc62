// Team arithmetic against a model in which a team is the list of its members.

#include "src/support/triplet.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>
#include <vector>

#include "tests/unit/property.hpp"

namespace shmemlab::test {
namespace {

using List = std::vector<int>;

List world_of(int size) {
  List all(static_cast<std::size_t>(size));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

int position_in(const List& list, int pe) {
  const auto found = std::ranges::find(list, pe);
  return found == list.end() ? no_pe : static_cast<int>(found - list.begin());
}

std::optional<List> split(const List& parent, Triplet child) {
  List members;
  for (std::int64_t rank = child.start; std::ssize(members) < child.size; rank += child.stride) {
    if (rank < 0 || rank >= std::ssize(parent)) return std::nullopt;
    const int pe = parent[static_cast<std::size_t>(rank)];
    if (position_in(members, pe) != no_pe) return std::nullopt;
    members.push_back(pe);
  }
  return members.empty() ? std::nullopt : std::optional(members);
}

List members_of(Triplet team) {
  List members;
  for (int rank = 0; team.has_rank(rank); ++rank) members.push_back(team.member(rank));
  return members;
}

struct Modelled {
  Triplet triplet;
  List members;
};

Modelled draw_nested_team(int world_size) {
  Modelled team{{0, 1, world_size}, world_of(world_size)};
  for (int depth = draw(1, 4); depth > 0; --depth) {
    Triplet child{draw(0, team.triplet.size - 1), draw(-3, 3), draw(1, team.triplet.size)};
    while (!split(team.members, child)) --child.size;
    team = {team.triplet.compose(child), *split(team.members, child)};
  }
  return team;
}

TEST_CASE("a triplet fits exactly when it names distinct PEs of the parent") {
  const auto draw_field = [] {
    return draw(0, 7) == 0 ? *rc::gen::element(INT_MIN, INT_MAX, 1 << 16, 1 << 30) : draw(-3, 6);
  };
  check_property(
      [&] {
        const int parent = draw(1, 12);
        const Triplet child{draw_field(), draw_field(), draw_field()};
        RC_ASSERT(child.fits(parent) == split(world_of(parent), child).has_value());
      },
      2000);
}

TEST_CASE("nested splits, ranks and translation agree with lists of members") {
  check_property([] {
    const int world = draw(1, 100);
    const Modelled from = draw_nested_team(world);
    const Modelled to = draw_nested_team(world);
    RC_ASSERT(members_of(from.triplet) == from.members);
    for (int pe = -2; pe < world + 2; ++pe) {
      RC_ASSERT(from.triplet.rank_of(pe) == position_in(from.members, pe));
      const bool is_rank = pe >= 0 && pe < std::ssize(from.members);
      const int expected =
          is_rank ? position_in(to.members, from.members[static_cast<std::size_t>(pe)]) : no_pe;
      RC_ASSERT(translate(from.triplet, pe, to.triplet) == expected);
    }
  });
}

TEST_CASE("a lone PE may have any stride") {
  for (const int stride : {0, INT_MAX, INT_MIN}) {
    const Triplet lone = Triplet{1, 3, 5}.compose({2, stride, 1});
    CHECK(members_of(lone) == List{7});
    CHECK(lone.rank_of(7) == 0);
    CHECK(lone.rank_of(8) == no_pe);
  }
}

TEST_CASE("a PE's row and column are those with its quotient and its remainder") {
  check_property([] {
    const int size = draw(1, 60);
    const int xrange = draw(0, 9) == 0 ? INT_MAX : draw(1, 64);
    const int rank = draw(0, size - 1);
    List row;
    List column;
    for (const int pe : world_of(size)) {
      if (pe / xrange == rank / xrange) row.push_back(pe);
      if (pe % xrange == rank % xrange) column.push_back(pe);
    }
    const GridAxes axes = grid_axes(size, xrange, rank);
    RC_ASSERT(members_of(axes.row) == row);
    RC_ASSERT(members_of(axes.column) == column);
  });
}

}  // namespace
}  // namespace shmemlab::test
