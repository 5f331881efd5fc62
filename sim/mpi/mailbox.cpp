#include "sim/mpi/mailbox.hpp"

#include <algorithm>

#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::mpi {
namespace {

bool accepts(int wanted_tag, int tag) { return wanted_tag == MPI_ANY_TAG || wanted_tag == tag; }

/// Null if there is none.
template <class Queue, class Predicate>
typename Queue::value_type oldest(const Queue& queue, const Predicate& fits) {
  const auto found = std::ranges::find_if(queue, [&](const auto& item) { return fits(*item); });
  return found != queue.end() ? *found : nullptr;
}

template <class Queues, class Predicate>
auto oldest_from(const Queues& queues, int source, const Predicate& fits) {
  const auto queue = queues.find(source);
  return queue != queues.end() ? oldest(queue->second, fits) : nullptr;
}

template <class Queues, class Item>
void remove_from(Queues& queues, int source, const Item& item) {
  const auto queue = queues.find(source);
  queue->second.erase(std::ranges::find(queue->second, item));
  if (queue->second.empty()) queues.erase(queue);
}

void match(PostedReceive& receive, const std::shared_ptr<Message>& message) {
  receive.message = message;
  message->matched = true;
  message->posting = std::move(receive.posting);
}

}  // namespace

void Mailbox::deliver(const std::shared_ptr<Message>& message) {
  const auto fits = [&](const PostedReceive& receive) {
    return accepts(receive.wanted.tag, message->envelope.tag);
  };
  auto receive = oldest_from(receives_, message->envelope.source, fits);
  const auto wildcard = oldest_from(receives_, MPI_ANY_SOURCE, fits);
  if (wildcard && (!receive || wildcard->order < receive->order)) receive = wildcard;
  if (receive) {
    withdraw(receive);
    match(*receive, message);
  } else {
    messages_[message->envelope.source].push_back(message);
  }
}

void Mailbox::post(const std::shared_ptr<PostedReceive>& receive) {
  if (const std::shared_ptr<Message> message = find(receive->wanted)) {
    withdraw(message);
    match(*receive, message);
    if (first_source_ == message->envelope.source) first_source_.reset();
  } else {
    receive->order = receives_posted_++;
    receives_[receive->wanted.source].push_back(receive);
  }
}

const Message* Mailbox::probe(Envelope wanted) { return find(wanted).get(); }

const Message* Mailbox::any_message() const {
  return messages_.empty() ? nullptr : messages_.begin()->second.front().get();
}

void Mailbox::withdraw(const std::shared_ptr<Message>& message) {
  remove_from(messages_, message->envelope.source, message);
}

bool Mailbox::awaits_any_tag() const {
  return std::ranges::any_of(receives_, [](const auto& queue) {
    return std::ranges::any_of(
        queue.second, [](const auto& receive) { return receive->wanted.tag == MPI_ANY_TAG; });
  });
}

void Mailbox::withdraw(const std::shared_ptr<PostedReceive>& receive) {
  remove_from(receives_, receive->wanted.source, receive);
}

std::shared_ptr<Message> Mailbox::find(Envelope wanted) {
  const auto fits = [&](const Message& message) {
    return accepts(wanted.tag, message.envelope.tag);
  };
  if (wanted.source != MPI_ANY_SOURCE) return oldest_from(messages_, wanted.source, fits);
  if (messages_.empty()) return nullptr;
  if (!first_source_) {
    const int lowest = messages_.begin()->first;
    const auto span = static_cast<std::size_t>(messages_.rbegin()->first - lowest);
    first_source_ = lowest + static_cast<int>(this_job().chooser.pick(span + 1));
  }
  auto queue = messages_.lower_bound(*first_source_);
  for (std::size_t left = messages_.size(); left != 0; --left, ++queue) {
    if (queue == messages_.end()) queue = messages_.begin();
    if (std::shared_ptr<Message> message = oldest(queue->second, fits)) {
      first_source_ = queue->first;
      return message;
    }
  }
  return nullptr;
}

}  // namespace shmemlab::sim::mpi
