#pragma once

#include <array>

#include "src/collectives/backend.hpp"
#include "src/collectives/threads.hpp"
#include "src/pe/pe.hpp"

namespace shmemlab::algorithms {

/// The threads of a call that one thread makes.
struct OneThread {
  /// How much a thread folds at a time on its stack.
  static constexpr std::size_t fold_bytes = 16 * kib;

  /// Threads that may be many also have TeamThreads' share_out() and fold_near().
  static constexpr bool are_many = false;

  static unsigned rank() { return 0; }
  static unsigned size() { return 1; }
  /// A barrier of the threads, after which thread 0's release() and complete() cover the others.
  static void converge() {}
  /// A host thread is its group's thread 0, so it has the value already.
  static std::uint64_t share(std::uint64_t value) { return value; }
};

/// A host thread as the algorithms' `Threads`. A kernel's threads have the same methods.
class HostThread : public OneThread {
 public:
  /// How many members a Fold takes at once.
  static constexpr unsigned fold_width = 16;

  /// Sends flagged words, by flush() at the latest. Those that follow each other go as one message.
  class Outbox {
   public:
    explicit Outbox(const HostThread& threads) : threads_(threads) {}

    void send(Remote to, const FlaggedWord& flagged) {
      if (count_ == pending_.size() || to.pe != first_.pe ||
          to.at != first_.at + (count_ * sizeof flagged))
        flush();
      if (count_ == 0) first_ = to;
      pending_[count_++] = flagged;
    }
    void flush() {
      if (count_ != 0) deliver();
    }

   private:
    void deliver();

    const HostThread& threads_;
    Remote first_;
    std::size_t count_ = 0;
    std::array<FlaggedWord, 256> pending_;
  };

  HostThread(const Pe& pe, const Call& call)
      : call_(call),
        transport_(pe.own_transport(call)),
        tuning_(backend::tuning(call)),
        is_observed_(pe.notes_stages) {}

  [[nodiscard]] const Tuning& tuning() const { return tuning_; }

  // The threads divide these among them. What is not blocking is complete after settle().

  void put(Remote dest, const void* source, const Shape& shape) const {
    transport_.put(dest, source, shape, Completion::nbi);
  }
  /// Adds `amount` to the target's word when the data has landed.
  void put_with_signal(Remote dest, const void* source, const Shape& shape, Symmetric word,
                       std::uint32_t amount) const {
    const Signal signal{word, addition(amount)};
    transport_.put(dest, source, shape, Completion::nbi, &signal);
  }
  void get(void* dest, Remote source, const Shape& shape, Completion completion) const {
    transport_.get(dest, source, shape, completion);
  }
  /// Zeroes words of the caller's own bank.
  void clear(Remote bank, unsigned words) const;
  /// `result` may be one of the inputs.
  void combine(ReduceOp op, Scalar type, std::byte* result, const std::byte* const* inputs,
               unsigned count, std::size_t bytes) const;
  /// A buffer for a Fold's inputs, from a pool.
  [[nodiscard]] static std::byte* borrow(std::size_t bytes);
  void give_back(std::byte* buffer) const;

  // Each thread calls these for itself.

  [[nodiscard]] static void* local(Symmetric at) { return HostTransport::local(at); }
  /// Null unless loads and stores reach the place.
  [[nodiscard]] static std::byte* direct_pointer(Remote remote) {
    return backend::direct_pointer(remote);
  }
  /// The next sync's signals are after the landing of all that the group has issued.
  void complete() const { transport_.quiet(); }
  static void release() { __atomic_thread_fence(__ATOMIC_RELEASE); }
  static void acquire() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
  /// Adds to a word. It is after only what has been released.
  template <class Word>
  void signal(Remote word, Word amount) const {
    transport_.post(word, addition(amount));
  }
  [[nodiscard]] std::uint64_t exchange(Remote word, const Atomic& atomic) const {
    return transport_.exchange(word, atomic);
  }
  /// Loads one of the caller's own words, which other PEs write.
  template <class Word>
  [[nodiscard]] Word peek(const Word* word) const {
    note(backend::Use::polled, word, sizeof *word);
    return static_cast<Word>(HostTransport::load(word, sizeof *word));
  }
  /// Returns when a word may no longer be as it was seen. `peer` is who should change one.
  template <class Word>
  void await_any(const Word* words, const Word* seen, unsigned count, WorldPe peer) const {
    transport_.await_change({{words, count, nullptr, scalar_of<Word>(), Comparison::ne, seen, true},
                             Awaited::Purpose::peer,
                             peer});
  }
  void await(const std::uint64_t* word, std::uint64_t seen, WorldPe peer) const {
    await_any(word, &seen, 1, peer);
  }
  /// These tell observers of the algorithm's own loads and stores.
  void reads(const void* memory, std::size_t bytes) const {
    note(backend::Use::read, memory, bytes);
  }
  void writes(const void* memory, std::size_t bytes) const {
    note(backend::Use::write, memory, bytes);
  }

  [[nodiscard]] const HostTransport& transport() const { return transport_; }

 private:
  template <class Word>
  static Atomic addition(Word amount) {
    return {AtomicOp::add, sizeof amount, amount, 0, scalar_of<Word>()};
  }

  void note(backend::Use use, const void* address, std::size_t bytes) const {
    if (is_observed_) backend::note_use(call_, use, address, bytes);
  }

  const Call& call_;
  HostTransport transport_;
  const Tuning& tuning_;
  bool is_observed_;
};

}  // namespace shmemlab::algorithms
