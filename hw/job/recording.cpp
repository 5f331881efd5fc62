// The backend's side of src/pe/recording.hpp.

#include "src/pe/recording.hpp"

#include <unistd.h>

#include "hw/job/job.hpp"
#include "hw/job/launch.hpp"
#include "hw/trace/capture.hpp"

namespace shmemlab::hw {
namespace {

trace::Actor host_actor() {
  if (const std::optional<std::uint32_t> stream = calling_stream())
    return {.role = trace::Actor::Role::stream, .thread = *stream};
  thread_local const auto number = static_cast<std::uint32_t>(gettid() - getpid());
  return {.thread = number};
}

}  // namespace
}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

// A thread may be overtaken between its stamp and its record. The stamp that the encoder then gives
// it is still earlier than the record, and so than the call's action.
trace::Admission begin_call(const Call& call, trace::Entry& entry) {
  return {capture::begin(capture::Side::host, capture::time_of(monotonic_time()), host_actor(),
                         call, entry.request, entry.list)};
}

void end_call(std::uint64_t token, const trace::Result& result) {
  capture::end(capture::Side::host, capture::time_of(monotonic_time()), token, result.outcome,
               result.list);
  // That was finalize. The workers of Python's multiprocessing leave by _exit, past all handlers.
  if (the_job == nullptr && local_position()) capture::suspend();
}

const void* readable(const void* address, std::size_t bytes, std::vector<std::byte>& copy) {
  HostAccess& access = the_job->access;
  if (!access.on_gpu(address)) return address;
  copy.resize(bytes);
  access.copy(Aperture::CopyQueue::program, copy.data(), address, {bytes});
  return copy.data();
}

}  // namespace shmemlab::backend
