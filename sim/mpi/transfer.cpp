#include "sim/mpi/transfer.hpp"

#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// When a PE has sent this much that is not yet received, its standard sends wait.
constexpr std::size_t max_backlog_bytes = 64 * mib;
/// About what an empty message takes.
constexpr std::size_t message_overhead = 128;

struct Backlog {
  std::size_t bytes = 0;
};

std::size_t cost_of(const Message& message) { return message.data.size() + message_overhead; }

/// The message has left its mailbox.
void release(const Invocation& call, const Channel& channel, const Message& message) {
  const int sender = channel.participant->communicator->group.pe(message.envelope.source);
  PerProcess<Backlog>::of(call.job.process(sender)).bytes -= cost_of(message);
  notify(call, sender);
}

MPI_Status cancelled_status() {
  MPI_Status status = empty_status;
  status.shmemlab_cancelled = 1;
  return status;
}

class Send final : public Operation {
 public:
  /// A send without a message is complete already.
  Send(const Call& call, Channel channel, std::shared_ptr<Message> message,
       bool synchronous = false, FineTime buffer_free = {})
      : Operation(call),
        channel_(std::move(channel)),
        message_(std::move(message)),
        synchronous_(synchronous),
        buffer_free_(buffer_free) {}

  [[nodiscard]] bool is_ready() const override { return !message_ || message_->matched; }

  MPI_Status finish(Invocation& call) override {
    if (synchronous_ && message_) message_->posting.acquire();
    call.job.scheduler.time().owe_until(call.task, buffer_free_);
    return status_;
  }

  [[nodiscard]] std::string awaited() const override {
    const Communicator& communicator = *channel_.participant->communicator;
    return fmt::format("{} to receive {} bytes with tag {} on {}",
                       communicator.describe(channel_.peer), message_->data.size(), channel_.tag,
                       communicator.describe());
  }

  void cancel(Invocation& call) override {
    channel_.mailbox_of(channel_.peer).withdraw(message_);
    release(call, channel_, *message_);
    message_.reset();
    status_ = cancelled_status();
  }

 private:
  Channel channel_;
  std::shared_ptr<Message> message_;
  bool synchronous_;
  FineTime buffer_free_;  ///< When the program may reuse its buffer, in a timed run.
  MPI_Status status_ = empty_status;
};

class Receive final : public Operation {
 public:
  /// A receive without `posted` is from MPI_PROC_NULL.
  Receive(const Call& call, Transfer transfer, std::shared_ptr<PostedReceive> posted)
      : Operation(call), transfer_(std::move(transfer)), posted_(std::move(posted)) {}

  [[nodiscard]] bool is_ready() const override { return !posted_ || posted_->message; }

  MPI_Status finish(Invocation& call) override {
    if (!posted_)
      return transfer_.channel.peer == MPI_PROC_NULL ? no_peer_status : cancelled_status();
    const Message& message = *posted_->message;
    message.sending.acquire();
    call.job.scheduler.time().owe_until(call.task, message.arrives);
    MPI_Status status = status_of(message);
    if (message.data.size() > transfer_.buffer.bytes()) {
      report_truncation(call, message);
      status.MPI_ERROR = MPI_ERR_TRUNCATE;
      status.shmemlab_bytes = transfer_.buffer.bytes();
    }
    transfer_.buffer.unpack(message.data);
    return status;
  }

  [[nodiscard]] std::string awaited() const override { return transfer_.channel.describe_wanted(); }

  void cancel(Invocation& /*call*/) override {
    transfer_.channel.mailbox_of(transfer_.channel.participant->rank).withdraw(posted_);
    posted_.reset();
  }

 private:
  void report_truncation(Invocation& call, const Message& message) const {
    const Channel& channel = transfer_.channel;
    call.handler = channel.participant->error_handler;
    call.communicator = channel.handle;
    fail_unless_allowed(
        call, {Rule::out_of_bounds, MPI_ERR_TRUNCATE},
        "the message is truncated: {} sent {} bytes by {}, and the buffer{} holds {}",
        channel.participant->communicator->describe(message.envelope.source), message.data.size(),
        call_at(message.sent), started.site == call.site ? "" : " of " + call_at(started),
        transfer_.buffer.bytes());
  }

  Transfer transfer_;
  std::shared_ptr<PostedReceive> posted_;
};

// Networks take short messages at once, so those need only fit the buffer one at a time.
void check_attached_buffer(const Invocation& call, std::size_t bytes, std::size_t backlog) {
  const std::size_t room = PerProcess<AttachedBuffer>::of(call.process).bytes;
  const Fault no_room{Rule::bad_argument, MPI_ERR_BUFFER};
  if (bytes > room) {
    fail(call, no_room, "the message has {} bytes, and MPI_Buffer_attach has given {}", bytes,
         room);
  }
  if (backlog > room + max_backlog_bytes) {
    fail(call, no_room, "the attached buffer is full of messages that are not yet received");
  }
}

}  // namespace

std::string Channel::describe_wanted() const {
  const Communicator& communicator = *participant->communicator;
  std::string text = fmt::format("a message from {} with {} on {}",
                                 peer == MPI_ANY_SOURCE ? "any PE" : communicator.describe(peer),
                                 tag == MPI_ANY_TAG ? "any tag" : fmt::format("tag {}", tag),
                                 communicator.describe());
  if (const Message* other = mailbox_of(participant->rank).any_message()) {
    text += fmt::format(", where one from {} with tag {} lies unreceived",
                        communicator.describe(other->envelope.source), other->envelope.tag);
  }
  return text;
}

MPI_Status status_of(const Message& message) {
  return {message.envelope.source, message.envelope.tag, MPI_SUCCESS, 0, message.data.size()};
}

OwnedOperation start_send(const Invocation& call, const Transfer& transfer, SendMode mode) {
  const Channel& channel = transfer.channel;
  if (channel.peer == MPI_PROC_NULL) return std::make_unique<Send>(call, channel, nullptr);
  call.job.scheduler.step(call.task);
  const std::size_t bytes = transfer.buffer.bytes();
  const int peer = channel.participant->communicator->group.pe(channel.peer);
  EmulatedJob& job = call.job;
  const timing::Passage passage =
      job.network.book(call.task, call, timing::Request::Kind::put, job.process(peer), bytes);
  job.scheduler.time().wait_until(call.task, passage.released);
  std::size_t& backlog = PerProcess<Backlog>::of(call.process).bytes;
  if (mode == SendMode::buffered) check_attached_buffer(call, bytes, backlog);
  const bool waits =
      mode == SendMode::synchronous ||
      (mode != SendMode::buffered && (bytes > eager_bytes || backlog > max_backlog_bytes));

  const auto message = std::make_shared<Message>(Message{{channel.participant->rank, channel.tag},
                                                         call,
                                                         transfer.buffer.pack(),
                                                         whole(passage.delivered)});
  channel.mailbox_of(channel.peer).deliver(message);
  notify(call, peer);
  if (!message->matched) backlog += cost_of(*message);
  if (!message->matched && mode == SendMode::ready) {
    warn(call, "{} has posted no receive yet, which a send in ready mode needs",
         channel.participant->communicator->describe(channel.peer));
  }
  return std::make_unique<Send>(call, channel, waits ? message : nullptr,
                                mode == SendMode::synchronous,
                                mode == SendMode::synchronous ? passage.completed : passage.left);
}

OwnedOperation start_receive(const Invocation& call, const Transfer& transfer) {
  const Channel& channel = transfer.channel;
  if (channel.peer == MPI_PROC_NULL) return std::make_unique<Receive>(call, transfer, nullptr);
  call.job.scheduler.step(call.task);
  const auto posted = std::make_shared<PostedReceive>(PostedReceive{{channel.peer, channel.tag}});
  channel.mailbox_of(channel.participant->rank).post(posted);
  if (posted->message) release(call, channel, *posted->message);
  return std::make_unique<Receive>(call, transfer, posted);
}

}  // namespace shmemlab::sim::mpi
