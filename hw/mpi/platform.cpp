// The mpi backend's kernels: the executor runs them, with the device library built for the CPU.

#include "hw/device/library.hpp"
#include "hw/gpu/gpu.hpp"
#include "hw/job/job.hpp"
#include "hw/job/streams.hpp"
#include "hw/trace/shared_trace.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab {

const char* const hw::backend_name = "mpi";
const bool hw::kernels_run_on_gpu = false;

void hw::install(Gpu* /*gpu*/, const device::State& state) { device::state = state; }

std::string hw::name_caller() { return executor::runs_caller() ? executor::name_caller() : ""; }

std::optional<std::uint32_t> hw::calling_stream() { return executor::calling_stream(); }

std::vector<std::string> hw::describe_streams() { return executor::describe_waits(); }

std::uint64_t platform::clock() { return static_cast<std::uint64_t>(hw::monotonic_time()); }

void platform::offer_trace() { hw::the_job->kernel_trace->take(); }

void platform::refuse(const char* call, const void* site) {
  backend::report_fatal({call, site}, Rule::before_init, "the library is not initialized");
}

void backend::submit(const Call& call, void* stream, const StreamWork& work) {
  enqueue(call, stream, [call, work, blocks = hw::blocks_for(work)] {
    const device::StreamCall named = hw::stream_call(call, executor::calling_stream().value_or(0));
    const device::Call made{named.name, call.site};
    if (blocks == 0) return device::run_on_stream(made, Scope::thread, work);
    // One thread gains nothing from more blocks. Two keep the hip backend's path tested.
    device::run_on_stream(made, Scope::thread, hw::sync_around(work));
    for (const unsigned block : {0, 1}) device::move_on_stream(made, Scope::thread, work, block, 2);
    device::run_on_stream(made, Scope::thread, hw::sync_around(work));
  });
}

std::span<std::byte> backend::symmetric_heap() {
  return {device::state.heap.base, device::state.heap.bytes};
}

}  // namespace shmemlab
