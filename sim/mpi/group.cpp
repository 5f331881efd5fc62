#include "sim/mpi/group.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace shmemlab::sim::mpi {
namespace {

bool is_evenly_spaced(const std::vector<int>& pes) {
  const auto breaks_step = [&](int left, int right) { return right - left != pes[1] - pes[0]; };
  return std::ranges::adjacent_find(pes, breaks_step) == pes.end();
}

}  // namespace

class Group::Table {
 public:
  static std::shared_ptr<const Table> shared_for(std::vector<int> pes) {
    const auto [entry, is_new] = all().try_emplace(std::move(pes));
    if (!is_new) return entry->second.lock();
    auto table = std::make_shared<const Table>(entry);
    entry->second = table;
    return table;
  }

  using Registry = std::map<std::vector<int>, std::weak_ptr<const Table>>;

  explicit Table(Registry::iterator entry) : entry_(entry), ranks_by_pe_(entry->first.size()) {
    std::iota(ranks_by_pe_.begin(), ranks_by_pe_.end(), 0);
    std::ranges::sort(ranks_by_pe_, {}, [&](int rank) { return pe(rank); });
  }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() { all().erase(entry_); }

  [[nodiscard]] int pe(int rank) const { return entry_->first[static_cast<std::size_t>(rank)]; }

  [[nodiscard]] int rank_of(int wanted) const {
    const auto found =
        std::ranges::lower_bound(ranks_by_pe_, wanted, {}, [&](int rank) { return pe(rank); });
    return found != ranks_by_pe_.end() && pe(*found) == wanted ? *found : no_pe;
  }

 private:
  static Registry& all() {
    static constinit Registry* registry = nullptr;
    if (registry == nullptr) registry = new Registry;
    return *registry;
  }

  Registry::iterator entry_;
  std::vector<int> ranks_by_pe_;
};

Group::Group(std::vector<int> pes) : pes_{.size = static_cast<int>(pes.size())} {
  if (!is_evenly_spaced(pes)) {
    table_ = Table::shared_for(std::move(pes));
  } else if (!pes.empty()) {
    pes_.start = pes[0];
    if (pes.size() > 1) pes_.stride = pes[1] - pes[0];
  }
}

int Group::pe(int rank) const { return table_ ? table_->pe(rank) : pes_.member(rank); }

int Group::rank_of(int pe) const {
  const int rank = table_ ? table_->rank_of(pe) : pes_.rank_of(pe);
  return rank == no_pe ? MPI_UNDEFINED : rank;
}

Group Group::select(Triplet ranks) const {
  if (!table_) return Group(pes_.compose(ranks));
  std::vector<int> pes;
  pes.reserve(static_cast<std::size_t>(ranks.size));
  for (int i = 0; i < ranks.size; ++i) pes.push_back(pe(ranks.member(i)));
  return Group(std::move(pes));
}

int Group::compare(const Group& other) const {
  if (*this == other) return MPI_IDENT;
  if (size() != other.size()) return MPI_UNEQUAL;
  for (int rank = 0; rank < size(); ++rank) {
    if (!other.contains(pe(rank))) return MPI_UNEQUAL;
  }
  return MPI_SIMILAR;
}

}  // namespace shmemlab::sim::mpi
