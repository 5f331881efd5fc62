// Keeps a main thread's posted atomics, such as a histogram's, out of shadow memory and of Flags.
//
// They do not race with each other, and are compared with earlier accesses when they are issued. So
// they matter again only if something else touches their words, and until then they are only
// listed, by page. A barrier after which every PE knows them to be complete makes the lists
// needless.
#pragma once

#include <vector>

#include "sim/check/access_table.hpp"
#include "sim/check/word_map.hpp"

namespace shmemlab::sim::check {

class AtomicLog {
 public:
  struct Issue {
    AccessRef model;  ///< A record that is the atomic's but for its tick and its target.
    Tick tick = 0;
    int target = 0;
    Address address = 0;
    std::uint8_t bytes = 0;
    AmoId id;
  };

  /// Does for the listed atomics what was put off.
  class Replayer {
   public:
    virtual AccessTable::Owned record(const Issue& issue) = 0;
    virtual void deliver(const Issue& issue, AccessTable::Owned record, std::uint64_t before,
                         std::uint64_t after) = 0;
    virtual void leave_in_flight(const Issue& issue, AccessTable::Owned record) = 0;

   protected:
    ~Replayer() = default;
  };

  [[nodiscard]] bool empty() const { return listed_pages_ == 0; }
  /// False for a page whose lists have proved too short to be of use, or that has atomics of
  /// another kind, with which this one may race.
  bool accepts(Address address, const AccessKind& kind) {
    const Page* page = pages_.find(page_of(address));
    return page == nullptr || (page->issues == 0 ? !page->is_refused : page->kind == kind);
  }
  /// Keeps an Issue::model alive.
  void keep(AccessTable::Owned model) {
    models_.push_back(std::move(model));
    bytes_ += model_bytes;
  }
  void add(const Issue& issue, const AccessKind& kind);
  /// Returns false if the atomic is not listed.
  bool deliver(const event::AmoDelivered& delivered);

  /// Unlisted atomics can be trimmed, so a run with no barrier needs them replayed at times.
  [[nodiscard]] bool is_full() const { return bytes_ >= 256 * mib; }
  /// Replays and removes the lists that these bytes lie among.
  void replay(Address first, Address end, Replayer& replayer);
  /// None may be in flight.
  void clear();

 private:
  static constexpr std::size_t page_bytes = 4 * kib;
  static constexpr std::size_t model_bytes = 512;  ///< With its clock.

  /// One page can hold small variables of several PEs, so each issue has its own target.
  struct Maker {
    std::uint32_t model;
    int target;
  };

  /// An issue or a delivery.
  struct Entry {
    std::uint64_t tick_or_before;
    std::uint64_t maker_or_after;  ///< An issue has a Maker.
    std::uint32_t id_or_issue;     ///< A delivery has the number of its issue in the page.
    std::uint16_t offset;
    std::uint8_t bytes;  ///< Zero for a delivery.
  };

  /// A list in pieces, so that it is never copied.
  using Piece = std::vector<Entry, PoolAllocator<Entry>>;

  struct Page {
    std::vector<Piece> pieces;
    std::uint32_t issues = 0;
    /// The offsets between which its atomics lie.
    std::uint16_t low = page_bytes;
    std::uint16_t high = 0;
    AccessKind kind;
    bool is_refused = false;
  };

  struct InFlight {
    Page* page = nullptr;
    std::uint32_t issue = 0;
  };

  static Address page_of(Address address) { return align_down(address, page_bytes); }
  void append(Page& page, const Entry& entry);
  void replay(Address start, Page& page, Replayer& replayer);

  WordMap<Page> pages_;
  std::size_t listed_pages_ = 0;
  std::size_t bytes_ = 0;  ///< That have been added since it was last empty.
  std::vector<AccessTable::Owned> models_;
  std::vector<InFlight> in_flight_;  ///< By AmoId.
};

}  // namespace shmemlab::sim::check
