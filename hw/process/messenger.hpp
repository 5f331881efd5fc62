// What carries the library's own messages between a group of processes: MPI, or shared memory.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace shmemlab::hw {

/// Messages from one member to another arrive in order. A failure ends the job.
class Messenger {
 public:
  enum class Extreme : std::uint8_t { least, most };

  /// An operation under way. Only the messenger that began it reads the fields.
  struct Request {
    enum class Kind : std::uint8_t { send, receive, barrier };
    Kind kind = Kind::send;
    MPI_Request mpi = MPI_REQUEST_NULL;
    std::span<std::byte> buffer;
  };

  struct Notice {
    int sender = 0;
    std::string text;
  };

  virtual ~Messenger() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// MPI_COMM_NULL unless MPI carries the messages.
  [[nodiscard]] virtual MPI_Comm handle() const = 0;
  /// Whether any thread may call it at any time.
  [[nodiscard]] virtual bool takes_threads() const = 0;

  // These are collective, and block. The parts of a split keep the members' order.
  virtual std::unique_ptr<Messenger> split(int colour) = 0;
  virtual std::unique_ptr<Messenger> split_by_node() = 0;
  virtual void gather(const void* own, void* all, std::size_t bytes_each) = 0;
  virtual void broadcast(void* data, std::size_t bytes, int root) = 0;
  virtual std::uint64_t reduce(std::uint64_t value, Extreme extreme) = 0;

  /// No other collective may begin until it has ended.
  virtual Request begin_barrier() = 0;
  virtual Request begin_send(int rank, std::span<const std::byte> message) = 0;
  /// For a message from any member. Receives must be tested in the order in which they began.
  virtual Request begin_receive(std::span<std::byte> buffer) = 0;
  /// A receive that has ended gives its sender, unless that pointer is null.
  virtual bool has_ended(Request& request, int* sender) = 0;
  virtual void cancel(Request& receive) = 0;

  // Notices are short texts that nobody waits for. They need a messenger of their own. As they tell
  // of a job's end, a failure to pass one on is ignored.
  virtual void notify(int rank, int topic, std::string text) = 0;
  virtual std::optional<Notice> take_notice(int topic) = 0;
};

}  // namespace shmemlab::hw
