// The buffers that the calls on descriptors and sockets reach through a structure.

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>

#include "sim/libc/library_call.hpp"

namespace shmemlab::sim::libc {
namespace {

void access_parts(const LibraryCall& call, std::span<const iovec> parts, std::size_t bytes,
                  bool writes) {
  call.access(parts.data(), parts.size_bytes(), false);
  for (const iovec& part : parts) {
    const std::size_t used = std::min(part.iov_len, bytes);
    call.access(part.iov_base, used, writes);
    bytes -= used;
  }
}

/// `name_room` is the size of the buffer for the address, which the call may have cut short.
void access_message(const LibraryCall& call, const msghdr& message, socklen_t name_room,
                    std::size_t bytes, bool writes) {
  // The structure has padding, so its fields count one by one.
  const auto field = [&](const auto& value, bool is_set) {
    call.access(&value, sizeof value, is_set);  // NOLINT(bugprone-sizeof-expression)
  };
  field(message.msg_name, false);
  field(message.msg_namelen, writes && message.msg_name != nullptr);
  field(message.msg_iov, false);
  field(message.msg_iovlen, false);
  field(message.msg_control, false);
  field(message.msg_controllen, writes);
  if (writes) field(message.msg_flags, true);
  call.access(message.msg_name, std::min(message.msg_namelen, name_room), writes);
  call.access(message.msg_control, message.msg_controllen, writes);
  access_parts(call, {message.msg_iov, message.msg_iovlen}, bytes, writes);
}

void access_sized(const LibraryCall& call, const abi::Buffer& buffer) {
  const auto* length = call.pointer<socklen_t>(buffer.other);
  if (length == nullptr || call.pointer(buffer.pointer) == nullptr) return;
  call.access(length, sizeof *length, true);
  call.access(call.pointer(buffer.pointer),
              std::min(*length, *static_cast<const socklen_t*>(call.saved)), true);
}

}  // namespace

void access_transfer(const LibraryCall& call, const abi::Buffer& buffer) {
  using enum abi::Buffer::Shape;
  if (call.result < 0) return;
  const auto done = static_cast<std::size_t>(call.result);
  if (buffer.shape == sized) return access_sized(call, buffer);
  if (buffer.shape == parts) {
    const auto count = static_cast<std::size_t>(call.number(buffer.count));
    return access_parts(call, {call.pointer<iovec>(buffer.pointer), count}, done, buffer.writes);
  }
  if (buffer.shape == message) {
    const auto* header = call.pointer<msghdr>(buffer.pointer);
    const auto* before = buffer.writes ? static_cast<const msghdr*>(call.saved) : header;
    return access_message(call, *header, before->msg_namelen, done, buffer.writes);
  }
  for (const mmsghdr& each : std::span(call.pointer<mmsghdr>(buffer.pointer), done)) {
    access_message(call, each.msg_hdr, each.msg_hdr.msg_namelen, each.msg_len, buffer.writes);
    call.access(&each.msg_len, sizeof each.msg_len, true);
  }
}

}  // namespace shmemlab::sim::libc
