// The host's use of the device library's copies: its state, and its kernels.

#include <map>
#include <mutex>

#include "hw/hip/errors.hpp"
#include "hw/hip/image.hpp"
#include "hw/job/job.hpp"
#include "hw/job/streams.hpp"
#include "hw/memory/imports.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::hw {
namespace {

struct Images {
  std::mutex mutex;
  std::vector<const DeviceImage*> all;
  Gpu* gpu = nullptr;
  device::State state;
  std::map<void*, std::uint32_t> stream_numbers{{nullptr, 0}};
};

Images& images() {
  static auto& known = *new Images;
  return known;
}

/// For a trace. The run-time has no numbers, so they follow the streams' first use.
std::uint32_t number_of(void* stream) {
  if (!the_pe.traced) return 0;
  const std::lock_guard lock(images().mutex);
  auto& numbers = images().stream_numbers;
  return numbers.try_emplace(stream, static_cast<std::uint32_t>(numbers.size())).first->second;
}

/// Many blocks move a long transfer faster than the work's one block does. Only that block can
/// record it. A copy engine would not do: streams share it, and wait for each other there.
bool copy_directly(const Call& call, hipStream_t stream, const StreamWork& work) {
  using Kind = StreamWork::Kind;
  const bool puts = work.kind == Kind::put || work.kind == Kind::put_signal;
  const Operands& data = work.operands;
  if ((!puts && work.kind != Kind::get) || data.count < CopyKernel::least_bytes || the_pe.traced)
    return false;
  const WorldPe peer = world_pe(call, {0, 1, the_pe.job.size}, work.peer);
  const Access remote{puts ? "dest" : "source", puts ? data.dest : data.source, data.count, 1,
                      puts};
  std::byte* near = the_job->memory.mapped({peer, locate(the_pe, call, remote)});
  if (near == nullptr) return false;
  const device::BulkCopy copy{puts ? near : byte_at(data.dest, 0),
                              puts ? byte_at(data.source, 0) : near, data.count};
  check_hip(any_image().launch_copy(copy, stream), call.name);
  return true;
}

void install_in(const DeviceImage& image) {
  void* state = nullptr;
  check_hip(image.find_state(&state),
            "loading the kernels; was the program built for it, with --offload-arch?");
  images().gpu->copy(state, &images().state, sizeof(device::State));
}

}  // namespace

const char* const backend_name = "hip";
const bool kernels_run_on_gpu = true;

void add_image(const DeviceImage& image) {
  const std::lock_guard lock(images().mutex);
  images().all.push_back(&image);
  if (images().state.size == 0) return;
  if (!images().state.guards_atomics && program_makes_host_atomics()) {
    fail(
        "a library whose host code makes atomics was loaded after init, by code that shmemlab's "
        "drivers did not link; load it before init");
  }
  install_in(image);
}

void remove_image(const DeviceImage& image) {
  const std::lock_guard lock(images().mutex);
  std::erase(images().all, &image);
}

const DeviceImage& any_image() {
  const std::lock_guard lock(images().mutex);
  if (images().all.empty())
    fail("the program has no device library; link it with shmemlab's drivers");
  return *images().all.front();
}

void install(Gpu* gpu, const device::State& state) {
  const std::lock_guard lock(images().mutex);
  images().gpu = gpu;
  images().state = state;
  for (const DeviceImage* image : images().all) install_in(*image);
}

// Only the kernels themselves know where they are.
std::string name_caller() { return {}; }
std::optional<std::uint32_t> calling_stream() { return std::nullopt; }
std::vector<std::string> describe_streams() { return {}; }

}  // namespace shmemlab::hw

namespace shmemlab::backend {

bool in_kernel() { return false; }

bool prepare_module(const Call& call, void* /*module*/) {
  fatal_misuse(call, Rule::unsupported,
               "the hip backend's library cannot be called from a code object; link the kernels "
               "into the program, or into a shared library");
}

void submit(const Call& call, void* stream, const StreamWork& work) {
  const auto launch = [&](const StreamWork& part, unsigned movers) {
    hw::check_hip(
        hw::any_image().launch_work(hw::stream_call(call, hw::number_of(stream)), call.site, part,
                                    movers, static_cast<hipStream_t>(stream)),
        call.name);
  };
  if (const unsigned blocks = hw::blocks_for(work); blocks != 0) {
    launch(hw::sync_around(work), 0);
    launch(work, blocks);
    return launch(hw::sync_around(work), 0);
  }
  StreamWork rest = work;
  if (hw::copy_directly(call, static_cast<hipStream_t>(stream), work)) {
    // What is left is the signal, and the quiet that ends any work of a stream.
    if (work.kind != StreamWork::Kind::put_signal && !hw::the_job->has_far_pes) return;
    rest.operands.count = 0;
  }
  launch(rest, 0);
}

}  // namespace shmemlab::backend
