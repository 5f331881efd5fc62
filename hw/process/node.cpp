#include "hw/process/node.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "hw/process/endings.hpp"
#include "hw/process/threads.hpp"

namespace shmemlab::hw {
namespace {

/// Each member locks a byte of the node's file. The system lets go of it when the process dies.
bool lock_byte(const Descriptor& file, int member, short type) {
  flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = member, .l_len = 1};
  return TEMP_FAILURE_RETRY(fcntl(file.get(), F_OFD_SETLKW, &lock)) == 0;
}

std::atomic<std::uint8_t>* flags_at(std::byte* memory) {
  return reinterpret_cast<std::atomic<std::uint8_t>*>(memory);
}

}  // namespace

Node::Node(const Communicator& job)
    : members_(job.split_by_node()),
      own_file_(1 + static_cast<std::size_t>(members_.size()), 1, "the node's flags"),
      page_(flags_at(own_file_.base())) {
  if (members_.size() == 1) return;
  const Shareable::Ticket ticket = members_.from_rank(0, own_file_.ticket());
  const std::vector<int> pes = members_.gather(job.rank());
  bool locked = false;
  try {
    mapping_ = own_file_.open(ticket);
    descriptor_ = SharedFile::open_descriptor(ticket);
    page_ = flags_at(mapping_.get());
    locked = lock_byte(descriptor_, members_.rank(), F_WRLCK);
  } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch): the heap's mapping tells of it.
  }
  current = this;
  // A forked child, such as a data loader's worker, would keep the lock of a PE that has died.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    if (const Node* node = current; node != nullptr) node->descriptor_ = Descriptor();
  });
  if (members_.least(locked ? 1 : 0) == 0) return;
  const int next = (members_.rank() + 1) % members_.size();
  watcher_ = start_thread(
      "shmemlab-node", [this, next, pe = pes[static_cast<std::size_t>(next)]] { watch(next, pe); });
}

Node::~Node() {
  current = nullptr;
  page_[1 + members_.rank()] = 1;
  if (descriptor_) lock_byte(descriptor_, members_.rank(), F_UNLCK);
  if (watcher_.joinable()) watcher_.join();
}

void Node::watch(int member, int pe) const {
  if (lock_byte(descriptor_, member, F_RDLCK) && page_[1 + member] == 0) report_death(this, pe);
}

}  // namespace shmemlab::hw
