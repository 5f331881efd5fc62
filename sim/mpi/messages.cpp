// The functions that send, receive and probe.

#include <climits>

#include "sim/engine/process.hpp"
#include "sim/mpi/requests.hpp"
#include "sim/mpi/transfer.hpp"

namespace shmemlab::sim::mpi {
namespace {

enum class Direction : std::uint8_t { out, in };

Channel channel_of(Invocation& call, Direction direction, int peer, int tag, MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  const bool wildcards = direction == Direction::in;
  if (peer != MPI_PROC_NULL && (!wildcards || peer != MPI_ANY_SOURCE)) {
    check_rank(call, *participant, peer, direction == Direction::in ? "source" : "dest");
  }
  if (!wildcards || tag != MPI_ANY_TAG) check_tag(call, tag);
  return {participant, handle, peer, tag};
}

Transfer outgoing(Invocation& call, const void* address, int count, MPI_Datatype type, int dest,
                  int tag, MPI_Comm handle) {
  return {channel_of(call, Direction::out, dest, tag, handle),
          buffer_of(call, address, dest == MPI_PROC_NULL ? std::min(count, 0) : count, type,
                    "the send buffer")};
}

Transfer incoming(Invocation& call, void* address, int count, MPI_Datatype type, int source,
                  int tag, MPI_Comm handle) {
  return {channel_of(call, Direction::in, source, tag, handle),
          buffer_of(call, address, source == MPI_PROC_NULL ? std::min(count, 0) : count, type,
                    "the receive buffer")};
}

MPI_Request persistent_send(const Transfer& transfer, SendMode mode) {
  return persistent_request([=](Invocation& call) { return start_send(call, transfer, mode); });
}

MPI_Request persistent_receive(const Transfer& transfer) {
  return persistent_request([=](Invocation& call) { return start_receive(call, transfer); });
}

/// The buffers may be the same, since a send has read its data by the time that it has started.
MPI_Status exchange(Invocation& call, const Transfer& out, const Transfer& in) {
  const OwnedOperation receive = start_receive(call, in);
  complete(call, *start_send(call, out, SendMode::standard));
  return complete(call, *receive);
}

/// `wait` is await() or look().
template <class Waiter>
bool probe(Invocation& call, const Channel& channel, MPI_Status* status, const Waiter& wait) {
  if (channel.peer == MPI_PROC_NULL) {
    give_status(status, no_peer_status);
    return true;
  }
  Mailbox& mailbox = channel.mailbox_of(channel.participant->rank);
  const Message* found = nullptr;
  wait(
      call,
      [&] {
        found = mailbox.probe({channel.peer, channel.tag});
        return found != nullptr;
      },
      [&] { return channel.describe_wanted(); });
  if (found == nullptr) return false;
  found->sending.acquire();
  give_status(status, status_of(*found));
  return true;
}

int count_of(const MPI_Status& status, const Datatype& type) {
  const std::size_t bytes = status.shmemlab_bytes;
  if (type.size == 0) return 0;
  if (bytes % type.size != 0 || bytes / type.size > INT_MAX) return MPI_UNDEFINED;
  return static_cast<int>(bytes / type.size);
}

void attach(const Invocation& call, void* address, int bytes) {
  AttachedBuffer& attached = PerProcess<AttachedBuffer>::of(call.process);
  if (attached.address != nullptr) {
    fail(call, {Rule::bad_argument, MPI_ERR_BUFFER}, "a buffer is attached already");
  }
  attached = {address, array_of(call, static_cast<char*>(address), bytes, "the buffer").size()};
}

void detach(const Invocation& call, void*& address, int& bytes) {
  const AttachedBuffer attached = std::exchange(PerProcess<AttachedBuffer>::of(call.process), {});
  address = attached.address;
  bytes = static_cast<int>(attached.bytes);
}

}  // namespace

#define TRANSFER(BUFFER) \
  BUFFER address, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define OUTGOING outgoing(call, address, count, type, peer, tag, comm)
#define INCOMING incoming(call, address, count, type, peer, tag, comm)
#define SENDS(BLOCKING, IMMEDIATE, PERSISTENT, MODE) \
  SHMEMLAB_MPI(BLOCKING, (TRANSFER(const void*)), \
               complete(call, *start_send(call, OUTGOING, MODE))) \
  SHMEMLAB_MPI(IMMEDIATE, (TRANSFER(const void*), MPI_Request * request), \
               output(call, request, "request") = \
                   request_for([&] { return start_send(call, OUTGOING, MODE); })) \
  SHMEMLAB_MPI(PERSISTENT, (TRANSFER(const void*), MPI_Request * request), \
               output(call, request, "request") = persistent_send(OUTGOING, MODE))

SENDS(_Send, _Isend, _Send_init, SendMode::standard)
SENDS(_Bsend, _Ibsend, _Bsend_init, SendMode::buffered)
SENDS(_Ssend, _Issend, _Ssend_init, SendMode::synchronous)
SENDS(_Rsend, _Irsend, _Rsend_init, SendMode::ready)
SHMEMLAB_MPI(_Recv, (TRANSFER(void*), MPI_Status* status),
             give_status(status, complete(call, *start_receive(call, INCOMING))))
SHMEMLAB_MPI(_Irecv, (TRANSFER(void*), MPI_Request* request),
             output(call, request,
                    "request") = request_for([&] { return start_receive(call, INCOMING); }))
SHMEMLAB_MPI(_Recv_init, (TRANSFER(void*), MPI_Request* request),
             output(call, request, "request") = persistent_receive(INCOMING))
SHMEMLAB_MPI(_Sendrecv,
             (const void* data, int send_count, MPI_Datatype send_type, int dest, int send_tag,
              TRANSFER(void*), MPI_Status* status),
             const Transfer out = outgoing(call, data, send_count, send_type, dest, send_tag, comm);
             give_status(status, exchange(call, out, INCOMING)))
SHMEMLAB_MPI(_Sendrecv_replace,
             (void* address, int count, MPI_Datatype type, int dest, int send_tag, int peer,
              int tag, MPI_Comm comm, MPI_Status* status),
             const Transfer out = outgoing(call, address, count, type, dest, send_tag, comm);
             give_status(status, exchange(call, out, INCOMING)))
SHMEMLAB_MPI(_Probe, (int source, int tag, MPI_Comm comm, MPI_Status* status),
             probe(call, channel_of(call, Direction::in, source, tag, comm), status, await))
SHMEMLAB_MPI(_Iprobe, (int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status),
             give_flag(call, flag,
                       probe(call, channel_of(call, Direction::in, source, tag, comm), status,
                             look)))
SHMEMLAB_MPI(_Get_count, (const MPI_Status* status, MPI_Datatype type, int* count),
             output(call, count, "count") = count_of(output(call, status, "status"),
                                                     *type_of(call, type)))
SHMEMLAB_MPI(_Buffer_attach, (void* address, int bytes), attach(call, address, bytes))
SHMEMLAB_MPI(_Buffer_detach, (void* address, int* bytes),
             detach(call, output(call, static_cast<void**>(address), "buffer_addr"),
                    output(call, bytes, "size")))

}  // namespace shmemlab::sim::mpi
