// Broadcast and reduction in the manner of ADAPT (Luo and others, HPDC 2018). The data is cut into
// segments that flow along a tree, and a member does whatever the latest signals allow. Nothing
// waits for a round, or for a sibling.
//
// A reduction goes up, and its result comes down behind it. A parent reads its children's values,
// so a child needs no room in its parent, and the order of a fold is the tree's. On the way down, a
// child that can load its parent's memory copies for itself, so siblings copy side by side. To any
// other, the parent puts each segment with a signal, within a window that the child's receipts
// move.
#pragma once

#include "src/collectives/eager.hpp"
#include "src/collectives/fold.hpp"

namespace shmemlab::algorithms {

inline constexpr unsigned max_children = bank_words - 1;
inline constexpr std::size_t max_segments = 0x7fff;

/// The context of one collective on one member. A segment in flight has only a slot of its edge's
/// window, which is one bit of the receiver's word, so nothing is allocated.
template <class Threads>
class Flow {
 public:
  /// A reduction's root is rank 0, and its `source` is symmetric.
  SHMEMLAB_HOST_DEVICE Flow(const Threads& threads, const Collective& c, Symmetric source,
                            const Tree& tree, std::size_t segment_bytes)
      : threads_(threads),
        c_(c),
        tree_(tree),
        source_(source),
        bytes_(c.bytes()),
        segment_bytes_(segment_bytes),
        segments_(bytes_ <= segment_bytes
                      ? 1
                      : static_cast<unsigned>(((bytes_ - 1) / segment_bytes) + 1)),
        window_(threads.tuning().window),
        reduces_(c.kind == CollectiveKind::reduce) {}

  SHMEMLAB_HOST_DEVICE void run() {
    claim_bank();
    if (threads_.rank() == 0) begin();
    for (;;) {
      const auto step = __builtin_bit_cast(
          Step, threads_.share(threads_.rank() == 0 ? __builtin_bit_cast(std::uint64_t, next_step())
                                                    : 0));
      if (step.kind == Step::Kind::end) break;
      carry_out(step);
    }
    // Every signal has come, and a later flow on this bank is after the member's next sync.
    threads_.clear(own(c_.group, bank_), 1 + tree_.children());
    settle(threads_);
  }

 private:
  /// Work for the whole group, on `count` segments.
  struct Step {
    enum class Kind : std::uint16_t { end, push, pull, fold, keep };
    Kind kind;
    std::uint8_t child;
    std::uint8_t end_child;  ///< A fold is of the children from `child` up to this one.
    std::uint16_t first;
    std::uint16_t count;
  };

  // A child's word has the segments that it has folded, whether they are in its source, and the
  // segments that it has received. In a broadcast, it sets the second to say that it has called.
  static constexpr std::uint32_t in_source = max_segments + 1;
  static constexpr unsigned receipt_shift = 16;
  static constexpr unsigned slots = 32;

  /// Members do not wait for each other to call, so a signal may come early. It must not find its
  /// word in use.
  SHMEMLAB_HOST_DEVICE void claim_bank() {
    const Group& group = c_.group;
    if (group.id == TeamId::active_set) {
      bank_ = word_of(group, SyncWord::active_set_bank);
      return sync(threads_, group);
    }
    auto& lane = *static_cast<SequenceScratch*>(threads_.local(group.sync));
    const std::uint64_t& syncs_made = lane.sync[static_cast<int>(SyncWord::syncs_made)];
    threads_.converge();
    BankUse use = lane.bank_use;
    if (use.syncs_made != syncs_made) use.unproved = 0;
    threads_.converge();
    if (use.unproved == banks) {
      sync(threads_, group);
      use.unproved = 0;
    }
    bank_ = group.sync + (offsetof(SequenceScratch, bank) + (use.flows % banks * bank_bytes));
    // A reduction's result shows that all have left the earlier flows.
    if (threads_.rank() == 0)
      lane.bank_use = {syncs_made, use.flows + 1, reduces_ ? 1 : use.unproved + 1};
  }

  // Thread 0 alone runs these.

  SHMEMLAB_HOST_DEVICE void begin() {
    const Nodes nodes = nodes_of(threads_, c_.group);
    const auto is_pushed = [&](int from, int to) {
      return nodes.node_of(from) != nodes.node_of(to) ||
             (from == c_.root && source_.segment == Segment::none);
    };
    SHMEMLAB_ROLLED
    for (unsigned child = 0; child < tree_.children(); ++child) {
      const int rank = tree_.child(child);
      if (is_pushed(c_.group.rank, rank)) pushed_children_ |= 1U << child;
      children_[child] = c_.group.pe(rank);
      offered_[child] = 0;
    }
    if (!reduces_ || tree_.children() == 0) folded_ = segments_;
    if (!tree_.is_root() || reduces_ || !writes_dest(c_)) kept_ = segments_;
    if (tree_.is_root()) return;
    is_pushed_ = is_pushed(tree_.parent(), c_.group.rank);
    reported_ = folded_;
    if (reduces_ ? tree_.children() == 0 : is_pushed_)
      tell_parent(in_source | (reduces_ ? segments_ : 0));
  }

  /// Sends what signals are due, and waits until there is more to do than that.
  SHMEMLAB_HOST_DEVICE Step next_step() {
    const auto* words = static_cast<const std::uint32_t*>(threads_.local(bank_));
    const unsigned count = 1 + tree_.children();
    for (;;) {
      announce();
      SHMEMLAB_ROLLED
      for (unsigned word = 0; word < count; ++word) seen_[word] = threads_.peek(words + word);
      threads_.acquire();
      if (take_deliveries()) continue;
      if (const Step step = choose_step(); step.count != 0) return step;
      const int awaited = laggard();
      if (awaited == no_pe) return {};
      threads_.await_any(words, seen_, count, WorldPe{awaited});
    }
  }

  SHMEMLAB_HOST_DEVICE void announce() {
    if (tree_.is_root()) held_ = folded_;
    // A child that copies for itself only says when it has it all.
    const unsigned receipts = is_pushed_ || held_ == segments_ ? held_ : 0;
    const std::uint32_t news = (folded_ - reported_) | ((receipts - receipted_) << receipt_shift);
    if (news != 0 && !tree_.is_root()) tell_parent(news);
    reported_ = folded_;
    receipted_ = receipts;
    bool released = false;
    SHMEMLAB_ROLLED
    for (unsigned child = tree_.children(); child-- > 0;) {
      if (is_pushed_to(child) || offered_[child] == held_) continue;
      if (!released) threads_.release();
      released = true;
      threads_.signal({children_[child], bank_}, std::uint32_t{held_ - offered_[child]});
      offered_[child] = static_cast<std::uint16_t>(held_);
    }
  }

  SHMEMLAB_HOST_DEVICE void tell_parent(std::uint32_t news) const {
    threads_.release();
    threads_.signal({c_.group.pe(tree_.parent()), bank_ + ((1 + tree_.index()) * sizeof news)},
                    news);
  }

  /// Segments land in any order, each with the bit of its slot. Returns whether more are here.
  SHMEMLAB_HOST_DEVICE bool take_deliveries() {
    const unsigned before = held_;
    SHMEMLAB_ROLLED
    for (; is_pushed_ && ((seen_[0] - taken_) & slot_bit(held_)) != 0; ++held_)
      taken_ += slot_bit(held_);
    return held_ != before;
  }

  /// What others wait for comes first. The step is counted as done.
  SHMEMLAB_HOST_DEVICE Step choose_step() {
    const auto step = [&](typename Step::Kind kind, auto& done, unsigned limit,
                          unsigned child = 0) {
      const unsigned first = done;
      const auto count = static_cast<std::uint16_t>(at_most(limit - first, window_));
      done += count;
      return Step{kind, static_cast<std::uint8_t>(child),
                  static_cast<std::uint8_t>(tree_.children()), static_cast<std::uint16_t>(first),
                  count};
    };
    unsigned ready = segments_;
    unsigned first_late = 0;
    unsigned neediest = max_children;
    SHMEMLAB_ROLLED
    for (unsigned child = tree_.children(); child-- > 0;) {
      const std::uint32_t word = seen_[1 + child];
      ready = static_cast<unsigned>(at_most(word & max_segments, ready));
      if ((word & max_segments) == folded_) first_late = child;
      const bool has_room = word != 0 && offered_[child] < (word >> receipt_shift) + window_;
      if (is_pushed_to(child) && has_room && offered_[child] < held_ &&
          (neediest == max_children || offered_[child] < offered_[neediest]))
        neediest = child;
    }
    if (neediest != max_children)
      return step(Step::Kind::push, offered_[neediest], offered_[neediest] + 1U, neediest);
    if (!is_pushed_ && seen_[0] > held_) return step(Step::Kind::pull, held_, seen_[0]);
    if (ready > folded_) {
      const unsigned child = folded_children_;
      folded_children_ = 0;
      const bool is_alone = child != 0 || segment_bytes_ >= piece_bytes;
      const std::size_t limit = folded_ + (is_alone ? 1 : piece_bytes / segment_bytes_);
      return step(Step::Kind::fold, folded_, static_cast<unsigned>(at_most(limit, ready)), child);
    }
    if (folded_ != segments_ && first_late > folded_children_) {
      const Step part{Step::Kind::fold, static_cast<std::uint8_t>(folded_children_),
                      static_cast<std::uint8_t>(first_late), static_cast<std::uint16_t>(folded_),
                      1};
      folded_children_ = first_late;
      return part;
    }
    return step(Step::Kind::keep, kept_, segments_);
  }

  /// The PE whose signal is missing, or no_pe at the end.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE int laggard() const {
    if (folded_ == segments_ && held_ != segments_)
      return static_cast<int>(c_.group.pe(tree_.parent()));
    SHMEMLAB_ROLLED
    for (unsigned child = 0; child < tree_.children(); ++child) {
      const std::uint32_t word = seen_[1 + child];
      const bool lags = folded_ != segments_ ? (word & max_segments) == folded_
                                             : word >> receipt_shift != segments_;
      if (lags) return static_cast<int>(children_[child]);
    }
    return no_pe;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool is_pushed_to(unsigned child) const {
    return ((pushed_children_ >> child) & 1U) != 0;
  }
  SHMEMLAB_HOST_DEVICE static std::uint32_t slot_bit(unsigned segment) {
    return 1U << (segment % slots);
  }

  // All threads run these.

  SHMEMLAB_HOST_DEVICE void carry_out(Step step) const {
    using Kind = typename Step::Kind;
    const std::size_t offset = step.first * segment_bytes_;
    const Shape shape{.block_bytes = at_most(step.count * segment_bytes_, bytes_ - offset),
                      .element_bytes = size_of(c_.type)};
    const auto is_origin = [&](int rank) { return !reduces_ && rank == c_.root; };
    const std::byte* held =
        byte_at(is_origin(c_.group.rank) ? c_.source.local : c_.dest.local, offset);
    if (step.kind == Kind::push) {
      threads_.put_with_signal({c_.group.pe(tree_.child(step.child)), c_.dest.at + offset}, held,
                               shape, bank_, slot_bit(step.first));
    } else if (step.kind == Kind::pull) {
      const Symmetric from = is_origin(tree_.parent()) ? source_ : c_.dest.at;
      threads_.get(byte_at(c_.dest.local, offset), {c_.group.pe(tree_.parent()), from + offset},
                   shape, Completion::blocking);
    } else if (step.kind == Kind::keep) {
      threads_.put(own(c_.group, c_.dest.at + offset), held, shape);
    } else {
      SHMEMLAB_ROLLED
      for (std::size_t done = 0; done < shape.block_bytes; done += piece_bytes)
        fold_piece(step, offset + done, at_most(shape.block_bytes - done, piece_bytes));
    }
    threads_.converge();
  }

  /// The partial result waits in dest, where the final one replaces it.
  SHMEMLAB_HOST_DEVICE void fold_piece(Step step, std::size_t offset, std::size_t bytes) const {
    const auto* words = static_cast<const std::uint32_t*>(threads_.local(bank_));
    Fold<Threads> fold(threads_, c_, bytes);
    fold.add(own(c_.group, (step.child == 0 ? source_ : c_.dest.at) + offset));
    SHMEMLAB_ROLLED
    for (unsigned child = step.child; child < step.end_child; ++child) {
      const bool is_leaf = (threads_.peek(words + 1 + child) & in_source) != 0;
      fold.add({c_.group.pe(tree_.child(child)), (is_leaf ? source_ : c_.dest.at) + offset});
    }
    fold.finish(own(c_.group, c_.dest.at + offset));
  }

  const Threads& threads_;
  const Collective& c_;
  const Tree& tree_;
  Symmetric source_;
  Symmetric bank_;
  std::size_t bytes_;
  std::size_t segment_bytes_;
  unsigned segments_;
  unsigned window_;
  bool reduces_;

  // Only thread 0 uses the rest. The counts are of segments.
  bool is_pushed_ = false;
  std::uint32_t pushed_children_ = 0;
  std::uint32_t taken_ = 0;  ///< The sum of the slots' bits that have been seen.
  unsigned folded_ = 0;
  unsigned folded_children_ = 0;  ///< Those that the next segment has in it already.
  unsigned reported_ = 0;
  unsigned held_ = 0;  ///< The segments of the result that this member has.
  unsigned receipted_ = 0;
  unsigned kept_ = 0;  ///< The segments that a broadcast's root has copied to its own dest.
  std::uint16_t offered_[max_children];
  WorldPe children_[max_children];
  std::uint32_t seen_[bank_words];
};

}  // namespace shmemlab::algorithms
