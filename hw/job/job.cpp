// The backend's side of starting and ending; see src/backend/backend.hpp.

#include "hw/job/job.hpp"

#include <algorithm>

#include "hw/job/launch.hpp"
#include "hw/memory/imports.hpp"
#include "hw/process/endings.hpp"
#include "hw/process/mpi_library.hpp"
#include "hw/trace/capture.hpp"
#include "src/collectives/scratch.hpp"

namespace shmemlab::hw {
namespace {

Options read_options() try { return Options::from_environment(); } catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

/// PE 0's settings count, but for the sizes, which must do for all.
Options agree(const Communicator& members, const Options& own) {
  Options options = members.from_rank(0, own);
  options.heap_bytes = members.most(own.heap_bytes);
  options.scratch_bytes = members.most(own.scratch_bytes);
  return options;
}

/// Ends the job when a kernel has faulted, and asks one last time when it is stopped. The run-time
/// only tells those who ask, and the other PEs would wait for that kernel for ever. Asking can
/// block, so the watchdog's thread cannot do it.
void watch_for_faults(Gpu& gpu, BackgroundThread& self) {
  using namespace std::chrono_literals;
  gpu.adopt_thread();
  std::optional<std::string> fault;
  for (bool goes_on = true; goes_on && !fault; fault = gpu.fault()) goes_on = self.sleep_for(200ms);
  if (!fault) return;
  // A program that checks its calls gets the time to report the fault in its own way.
  static_cast<void>(self.sleep_for(1s));
  fail("a kernel faulted: " + *fault);
}

trace::Variable variable_holding(Symmetric at) {
  const Area& area = the_job->memory.area(at.segment);
  return trace::variable_around(area.base + at.offset, at, area.bytes);
}

/// The guard costs a kernel's atomic two more, so a job has it only if a proxy may have to make
/// one.
bool needs_atomic_guard(const Job& job) {
  const bool host_may = program_makes_host_atomics() || program_may_load_code();
  return job.gpu && job.members.most(job.has_far_pes || host_may ? 1 : 0) != 0;
}

std::unique_ptr<Network> connect(Job& job) {
  if (!job.has_far_pes && !job.gpu) return nullptr;
  if (!job.members.messenger().takes_threads()) {
    backend::reject_usage(
        "a job with GPUs or on several nodes needs MPI_THREAD_MULTIPLE, which this MPI lacks or "
        "was started without");
  }
  return std::make_unique<Network>(job.members, job.memory, job.access, job.gpu.get(),
                                   job.guards_atomics, job.options);
}

/// Zero unless each node has a run of PEs, and all but the last as many.
unsigned even_node_size(const Job& job) {
  const std::vector<int>& near = job.memory.near_pes();
  const auto size = static_cast<int>(job.members.most(near.size()));
  const int first = job.members.rank() / size * size;
  const int count = std::min(size, job.members.size() - first);
  const bool even =
      near.front() == first && near.back() == first + count - 1 && std::ssize(near) == count;
  return job.members.least(even ? 1 : 0) != 0 ? static_cast<unsigned>(size) : 0;
}

algorithms::Tuning tune(const Job& job) {
  using algorithms::Mover;
  algorithms::Tuning tuning =
      job.options.tuning.suited_to(job.gpu ? Mover::engines : Mover::processor);
  const unsigned node_size = even_node_size(job);
  tuning.node_size = std::max(node_size, 1U);
  // A word with several senders could have near and far ones.
  if (node_size == 0) tuning.barrier = algorithms::Algorithm::dissemination;
  return tuning;
}

device::State device_settings(const Job& job) {
  return {.me = job.members.rank(),
          .size = job.members.size(),
          .team_slots = algorithms::slot_at(job.options.scratch_bytes),
          .context_limit = the_pe.device_context_limit.value,
          .trace = job.kernel_trace ? job.kernel_trace->ring() : device::TraceRing{},
          .queue = {.size = job.has_far_pes || job.guards_atomics ? job.options.queue_size : 0},
          .has_far_pes = job.has_far_pes,
          .guards_atomics = job.guards_atomics,
          .tuning = job.tuning.suited_to(algorithms::Mover::kernel)};
}

/// The shared team is a triplet, so near PEs that are not evenly spaced each get a team of one.
Triplet shared_team(const std::vector<int>& near, int me) {
  const int stride = near.size() > 1 ? near[1] - near[0] : 1;
  const bool even =
      std::ranges::adjacent_find(near, [&](int a, int b) { return b - a != stride; }) == near.end();
  return even ? Triplet{near.front(), stride, static_cast<int>(near.size())} : Triplet{me, 1, 1};
}

}  // namespace

constinit Job* the_job = nullptr;
// Never destroyed: the program may call the library while it exits.
Pe& the_pe = *new Pe;

Job::Job(Communicator communicator, const Options& own_options)
    : members(std::move(communicator)),
      options(agree(members, own_options)),
      node(members),
      serial(capture::join(the_pe, members, node, variable_holding)),
      gpu(open_gpu(options)),
      memory(members, node, gpu.get(), options),
      has_far_pes(std::ssize(memory.near_pes()) != members.size() || options.forces_proxy),
      guards_atomics(needs_atomic_guard(*this)),
      access(memory, gpu.get()),
      heap(memory.heap_layout()),
      network(connect(*this)),
      kernel_trace(the_pe.traced ? std::make_unique<KernelTrace>(
                                       kernels_run_on_gpu ? gpu.get() : nullptr, access,
                                       options.trace_buffer_bytes, the_pe.keeps_payloads)
                                 : nullptr),
      tuning(tune(*this)),
      kernels(gpu.get(), memory, access, device_settings(*this)),
      teams(*this) {
  const auto busy_threads = static_cast<unsigned>(node.members().size()) * (network ? 2 : 1);
  crowded = busy_threads > std::thread::hardware_concurrency();
}

}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

Pe& this_pe(const Call& /*call*/) { return the_pe; }

ThreadId this_thread() { return ThreadId{pthread_self()}; }

Membership join(const Call& call, const Bootstrap& bootstrap, std::size_t heap_bytes,
                std::size_t scratch_bytes) {
  Communicator members = find_members(call, bootstrap);
  Options options = read_options();
  options.heap_bytes = heap_bytes;
  options.scratch_bytes = scratch_bytes;
  Job& job = *(the_job = new Job(std::move(members), options));
  if (job.network)
    job.proxy = std::make_unique<Proxy>(*job.network, job.access, job.kernels.queue());
  job.watchdog = std::make_unique<Watchdog>(job);
  if (job.gpu)
    job.fault_monitor.start("shmemlab-faults",
                            [&job] { watch_for_faults(*job.gpu, job.fault_monitor); });
  if (job.members.uses_mpi() && job.members.size() == world_position().size)
    world_spans_hosts = job.node.members().size() != job.members.size();
  watch_signals();
  watch_exit();  // Again, so as to come before the exit handlers of the GPU's run-time.
  for (const std::string& warning : warnings_of_unknown_settings()) {
    if (job.members.rank() == 0) print_message(text_of({Finding::Kind::warning, warning}));
  }
  const int me = job.members.rank();
  const Area& heap = job.memory.area(Segment::heap);
  return {WorldPe{me}, job.members.size(),      shared_team(job.memory.near_pes(), me),
          &job.heap,   {heap.base, heap.bytes}, job.serial};
}

void leave(const Call& call, const Collective& /*finalize*/) {
  Job& job = *the_job;
  job.leaving = true;
  meet(call, job.members, "waiting for the other PEs to finalize");
  job.kernels.report_misuses();
  job.fault_monitor.stop();
  job.watchdog.reset();
  job.proxy.reset();
  if (job.network) job.network->finish(call);
  job.memory.unmap_peers();
  meet(call, job.members, "waiting for the other PEs to let go of its memory");
  delete std::exchange(the_job, nullptr);
}

}  // namespace shmemlab::backend
