// Matches messages with receives, for one member of one communicator.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "sim/engine/happens_before.hpp"
#include "sim/mpi/datatype.hpp"
#include "sim/timing/time.hpp"

namespace shmemlab::sim::mpi {

/// In a receive or a probe, either may be a wildcard.
struct Envelope {
  int source = 0;
  int tag = 0;
};

struct Message {
  Envelope envelope;
  Call sent;
  Packed data;
  Time arrives{};  ///< When it reaches the receiver, in a timed run.
  bool matched = false;
  HappensBeforeToken sending = HappensBeforeToken::from_here();
  HappensBeforeToken posting{};  ///< Released when the receive that matched it was posted.
};

struct PostedReceive {
  Envelope wanted;
  std::uint64_t order = 0;
  std::shared_ptr<Message> message{};  ///< Set by the match.
  HappensBeforeToken posting = HappensBeforeToken::from_here();
};

class Mailbox {
 public:
  // Each makes the match, if there is one, and else keeps its argument for a later one.
  void deliver(const std::shared_ptr<Message>& message);
  void post(const std::shared_ptr<PostedReceive>& receive);

  /// The message that post() would match now, or null.
  const Message* probe(Envelope wanted);
  /// Null if no message waits. Unlike probe(), it makes no choice.
  [[nodiscard]] const Message* any_message() const;

  [[nodiscard]] bool awaits_any_tag() const;

  // These take back a message or a receive that has not been matched.
  void withdraw(const std::shared_ptr<Message>& message);
  void withdraw(const std::shared_ptr<PostedReceive>& receive);

 private:
  /// By source, oldest first: so messages do not overtake. No queue is empty.
  template <class T>
  using Queues = std::map<int, std::list<std::shared_ptr<T>>>;

  std::shared_ptr<Message> find(Envelope wanted);

  Queues<Message> messages_;
  Queues<PostedReceive> receives_;
  std::uint64_t receives_posted_ = 0;
  /// Where the search for any source starts. It stays from a probe to the receive that follows.
  std::optional<int> first_source_;
};

}  // namespace shmemlab::sim::mpi
