// The algorithms for short messages, over a Mailbox. The threads share out its flagged words.
#pragma once

#include "src/collectives/mailbox.hpp"
#include "src/collectives/tree.hpp"

namespace shmemlab::algorithms {

/// A buffer's blocks, in units of 8 bytes.
struct Units {
  std::byte* first;
  unsigned block_bytes;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::uint64_t load(unsigned unit, int block = 0) const {
    return load_unit(at(unit, block), block_bytes - (8 * unit));
  }
  SHMEMLAB_HOST_DEVICE void store(std::uint64_t value, unsigned unit, int block = 0) const {
    store_unit(at(unit, block), block_bytes - (8 * unit), value);
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::byte* at(unsigned unit, int block) const {
    return first + ((static_cast<unsigned>(block) * block_bytes) + (8 * unit));
  }
};

SHMEMLAB_HOST_DEVICE inline Units units_of(const Buffer& buffer, std::size_t block_bytes) {
  return {byte_at(buffer.local, 0), static_cast<unsigned>(block_bytes)};
}

SHMEMLAB_HOST_DEVICE constexpr bool writes_dest(const Collective& c) {
  return c.kind != CollectiveKind::broadcast || c.group.rank != c.root ||
         (c.writes_root && c.dest.local != c.source.local);
}

/// Down a tree with k-nomial levels. `Neighbours` is Vertex or Tree.
template <class Threads, class Neighbours>
SHMEMLAB_HOST_DEVICE void broadcast_eagerly(const Threads& threads, const Collective& c,
                                            std::size_t bytes, const Neighbours& tree) {
  const auto units = static_cast<unsigned>(flagged_words_for(bytes));
  const Units dest = units_of(c.dest, bytes);
  const Units source = units_of(c.source, bytes);
  Mailbox<Threads> mailbox(threads, c.group, units, Mailbox<Threads>::Hearing::from_some,
                           tree.is_root());
  if (tree.is_root()) threads.reads(source.first, bytes);
  if (writes_dest(c)) {
    SHMEMLAB_ROLLED
    for (unsigned unit = threads.rank(); unit < units; unit += threads.size())
      dest.store(tree.is_root() ? source.load(unit) : mailbox.receive(tree.parent(), unit), unit);
    threads.writes(dest.first, bytes);
  }
  if (!tree.is_root() && tree.children() != 0) mailbox.relay();
  const Units held = tree.is_root() ? source : dest;
  if constexpr (Threads::are_many) {
    // A thread loads a unit once for all its children. Threads that are left over share those out.
    const auto lanes = static_cast<unsigned>(at_most(units, threads.size()));
    const unsigned part = threads.rank() / lanes;
    const unsigned parts = threads.size() / lanes;
    SHMEMLAB_ROLLED
    for (unsigned unit = threads.rank() % lanes; unit < units; unit += lanes) {
      if (part >= at_most(parts, tree.children())) break;
      const std::uint64_t value = held.load(unit);
      SHMEMLAB_ROLLED
      for (unsigned served = part; served < tree.children(); served += parts)
        mailbox.send(tree.child(tree.children() - 1 - served), unit, value);
    }
  } else {
    // One thread sends each child's units in a row, so that they make one message.
    for (unsigned child = tree.children(); child-- > 0;) {
      for (unsigned unit = 0; unit < units; ++unit)
        mailbox.send(tree.child(child), unit, held.load(unit));
    }
  }
  mailbox.close();
}

/// The rounds of a recursive doubling that multiplies by up to `radix`. Their product is more than
/// half of the team; the other members each go through one of those.
struct Doubling {
  SHMEMLAB_HOST_DEVICE constexpr Doubling(int members, unsigned its_radix) : radix(its_radix) {
    SHMEMLAB_ROLLED
    for (auto rest = static_cast<unsigned>(members); rest > 1; rest = after(rest)) {
      core *= factor(rest);
      boxes += factor(rest) - 1;
    }
    if (core != static_cast<unsigned>(members)) ++boxes;
  }

  /// Of the round that finds `rest` parts of the team.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned factor(unsigned rest) const {
    return rest < radix ? rest : radix;
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned after(unsigned rest) const {
    return rest <= radix ? 1 : rest / radix;
  }

  unsigned radix;
  unsigned core = 1;
  unsigned boxes = 0;  ///< The messages that a member may receive.
};

/// The members of each round fold the same values in the same order, so they get the same bits.
template <class Threads>
class EagerReduction {
 public:
  SHMEMLAB_HOST_DEVICE EagerReduction(const Threads& threads, const Collective& c,
                                      std::size_t bytes)
      : threads_(threads),
        op_(c.op),
        type_(c.type),
        rank_(static_cast<unsigned>(c.group.rank)),
        size_(static_cast<unsigned>(c.group.members.size)),
        units_(static_cast<unsigned>(flagged_words_for(bytes))),
        plan_(c.group.members.size, threads.tuning().radix),
        dest_(units_of(c.dest, bytes)),
        held_(units_of(c.source, bytes)),
        mailbox_(threads, c.group, plan_.boxes * units_, Mailbox<Threads>::Hearing::from_all) {}

  SHMEMLAB_HOST_DEVICE void run() {
    threads_.reads(held_.first, held_.block_bytes);
    const unsigned last_box = plan_.boxes - 1;
    const bool is_extra = rank_ >= plan_.core;
    const unsigned twin = is_extra ? rank_ - plan_.core : rank_ + plan_.core;
    if (is_extra) send(twin, last_box);
    if (twin < size_) {
      // An extra member takes its twin's result, and the twin folds the two.
      fold({.first = is_extra ? twin : rank_,
            .step = plan_.core,
            .count = is_extra ? 1U : 2U,
            .own = is_extra ? 1U : 0U},
           last_box);
      mailbox_.relay();
    }
    if (!is_extra) exchange();
    if (!is_extra && twin < size_) {
      mailbox_.relay();
      send(twin, last_box);
    }
    threads_.writes(dest_.first, dest_.block_bytes);
    mailbox_.close();
  }

 private:
  /// The members whose values are folded, in order. The caller is number `own`.
  struct Partners {
    unsigned first;
    unsigned step;
    unsigned count;
    unsigned own;
  };

  SHMEMLAB_HOST_DEVICE void exchange() {
    SHMEMLAB_ROLLED
    for (unsigned rest = size_, span = 1, box = 0; rest > 1; rest = plan_.after(rest)) {
      if (span != 1) mailbox_.relay();
      const unsigned count = plan_.factor(rest);
      const unsigned own = count == size_ ? rank_ : rank_ / span % count;
      const unsigned first = rank_ - (own * span);
      SHMEMLAB_ROLLED
      for (unsigned other = 0; other < count; ++other) {
        if (other != own) send(first + (other * span), box + (own < other ? own : own - 1));
      }
      fold({first, span, count, own}, box);
      box += count - 1;
      span *= count;
    }
  }

  SHMEMLAB_HOST_DEVICE void send(unsigned to, unsigned box) {
    SHMEMLAB_ROLLED
    for (unsigned unit = threads_.rank(); unit < units_; unit += threads_.size())
      mailbox_.send(static_cast<int>(to), (box * units_) + unit, held_.load(unit));
  }

  /// The others' values are in the boxes from `box` on.
  SHMEMLAB_HOST_DEVICE void fold(Partners partners, unsigned box) {
    SHMEMLAB_ROLLED
    for (unsigned unit = threads_.rank(); unit < units_; unit += threads_.size()) {
      const std::uint64_t mine = held_.load(unit);
      std::uint64_t folded = 0;
      SHMEMLAB_ROLLED
      for (unsigned i = 0, flagged = (box * units_) + unit; i < partners.count; ++i) {
        std::uint64_t value = mine;
        if (i != partners.own) {
          value = mailbox_.receive(static_cast<int>(partners.first + (i * partners.step)), flagged);
          flagged += units_;
        }
        folded = i == 0 ? value : combine_packed(op_, type_, folded, value);
      }
      dest_.store(folded, unit);
    }
    held_ = dest_;
  }

  const Threads& threads_;
  ReduceOp op_;
  Scalar type_;
  unsigned rank_;
  unsigned size_;
  unsigned units_;
  Doubling plan_;
  Units dest_;
  Units held_;  ///< The member's latest value.
  Mailbox<Threads> mailbox_;
};

/// A round of Bruck's all-to-all or collect. A block that must go `distance` members on takes one
/// hop for each digit of that distance. A radix of the team's size sends each straight there.
struct BruckRound {
  unsigned size;
  unsigned radix;
  bool gathers;
  unsigned span = 1;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool exists() const { return span < size; }
  SHMEMLAB_HOST_DEVICE constexpr void advance() { span *= radix; }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned peers() const {
    return span * radix <= size ? radix - 1 : (size - 1) / span;
  }
  /// For each peer. The last may lie beyond the team.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned blocks() const {
    return gathers || span * radix >= size ? span : (((size - 1) / (span * radix)) + 1) * span;
  }
  /// Of one of the blocks for the peer that is `digit` spans on.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned distance(unsigned digit,
                                                                 unsigned block) const {
    return (digit * span) + (block < span ? block : (block / span * span * radix) + (block % span));
  }
  /// Whether this is a block's first hop, so that it is still in the source.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool sets_out(int hop, int whole_way) const {
    return gathers ? whole_way == hop : span == 1 || whole_way % static_cast<int>(span) == 0;
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int block_to_send(Ring ring, int hop,
                                                                 int whole_way) const {
    if (sets_out(hop, whole_way)) return gathers ? 0 : ring.ahead(whole_way);
    return ring.behind(gathers ? whole_way - hop : whole_way);
  }
  /// How many blocks this round and the later ones carry.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr unsigned all_blocks() const {
    unsigned total = 0;
    SHMEMLAB_ROLLED
    for (BruckRound round = *this; round.exists(); round.advance())
      total += round.peers() * round.blocks();
    return total;
  }
};

SHMEMLAB_HOST_DEVICE constexpr BruckRound first_round(const Collective& c, unsigned radix) {
  return {static_cast<unsigned>(c.group.members.size), radix, c.kind == CollectiveKind::fcollect};
}

/// A block waits between hops where the one that ends that far from its origin will be, so nothing
/// is rotated, and there is no other buffer.
template <class Threads>
SHMEMLAB_HOST_DEVICE void exchange_eagerly(const Threads& threads, const Collective& c,
                                           std::size_t bytes) {
  const auto units = static_cast<unsigned>(flagged_words_for(bytes));
  const Units dest = units_of(c.dest, bytes);
  const Units source = units_of(c.source, bytes);
  const Ring ring = whole(c.group);
  BruckRound round = first_round(c, threads.tuning().radix);
  const bool gathers = round.gathers;
  Mailbox<Threads> mailbox(threads, c.group, round.all_blocks() * units,
                           Mailbox<Threads>::Hearing::from_all);
  threads.reads(source.first, gathers ? bytes : bytes * round.size);
  const auto each_letter = [&](unsigned first, const auto& action) {
    const unsigned each_peer = round.blocks() * units;
    SHMEMLAB_ROLLED
    for (unsigned item = threads.rank(); item < round.peers() * each_peer; item += threads.size()) {
      const unsigned digit = 1 + (item / each_peer);
      const unsigned rest = item - ((digit - 1) * each_peer);
      const unsigned block = rest < units ? 0 : rest / units;
      const unsigned distance = round.distance(digit, block);
      if (distance >= round.size) continue;
      action(first + item, static_cast<int>(digit * round.span), static_cast<int>(distance),
             rest - (block * units));
    }
  };
  SHMEMLAB_ROLLED
  for (unsigned first = 0; round.exists(); round.advance()) {
    if (first != 0) mailbox.relay();
    each_letter(first, [&](unsigned flagged, int hop, int distance, unsigned unit) {
      const bool sets_out = round.sets_out(hop, distance);
      const int block = round.block_to_send(ring, hop, distance);
      mailbox.send(ring.ahead(hop), flagged, (sets_out ? source : dest).load(unit, block));
    });
    if (first == 0) {
      SHMEMLAB_ROLLED
      for (unsigned unit = threads.size() - 1 - threads.rank(); unit < units;
           unit += threads.size())
        dest.store(source.load(unit, gathers ? 0 : ring.position), unit, ring.position);
    }
    each_letter(first, [&](unsigned flagged, int hop, int distance, unsigned unit) {
      dest.store(mailbox.receive(ring.behind(hop), flagged), unit, ring.behind(distance));
    });
    first += round.peers() * round.blocks() * units;
  }
  threads.writes(dest.first, bytes * round.size);
  mailbox.close();
}

}  // namespace shmemlab::algorithms
