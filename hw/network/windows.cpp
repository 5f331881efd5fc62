#include "hw/network/windows.hpp"

#include <algorithm>

#include "hw/process/mpi_messenger.hpp"

namespace shmemlab::hw {
namespace {

/// MPI counts in ints.
template <class Mover>
void in_parts(std::size_t bytes, const Mover& move) {
  for (std::size_t offset = 0; offset < bytes; offset += gib)
    move(offset, static_cast<int>(std::min(bytes - offset, gib)));
}

bool is_unified(MPI_Win window) {
  int* model = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, MPI_WIN_MODEL, static_cast<void*>(&model), &found);
  return found != 0 && *model == MPI_WIN_UNIFIED;
}

MPI_Win open_window(const Communicator& job, const Area& area) {
  MPI_Win window = MPI_WIN_NULL;
  const bool made = MPI_Win_create(area.base, static_cast<MPI_Aint>(area.bytes), 1, MPI_INFO_NULL,
                                   job.handle(), &window) == MPI_SUCCESS;
  // Freeing is collective, so one that only some PEs have made is left.
  if (job.least(made ? 1 : 0) == 0) return MPI_WIN_NULL;
  if (job.least(is_unified(window) ? 1 : 0) == 0) {
    MPI_Win_free(&window);
    return MPI_WIN_NULL;
  }
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  SHMEMLAB_MPI(MPI_Win_lock_all, MPI_MODE_NOCHECK, window);
  return window;
}

}  // namespace

Windows::Windows(const Communicator& job, const AddressSpace& memory, const HostAccess& access,
                 const Options& options)
    : access_(access), takes_gpu_memory_(options.gpu_aware_mpi), windows_(memory.areas().size()) {
  const bool all_near = std::ssize(memory.near_pes()) == job.size() && !options.forces_proxy;
  if (all_near || options.network == Options::Network::messages) return;
  if (!job.uses_mpi()) {
    if (options.network == Options::Network::automatic) return;
    backend::reject_usage("SHMEMLAB_NETWORK is rma, which needs a job that MPI's launcher started");
  }
  for (std::size_t index = 0; index < windows_.size(); ++index) {
    const Area& area = memory.areas()[index];
    const auto segment = static_cast<Segment>(index);
    const bool only_flags = segment == Segment::scratch || segment == Segment::device_scratch;
    if (only_flags || !area.writable || (area.on_gpu && !takes_gpu_memory_)) continue;
    windows_[index] = {open_window(job, area), std::vector<bool>(area.copies.size())};
    if (windows_[index].handle == MPI_WIN_NULL) break;
  }
  if (options.network == Options::Network::rma && windows_.front().handle == MPI_WIN_NULL) {
    backend::reject_usage(
        "SHMEMLAB_NETWORK is rma, but this MPI cannot make a window on the heap between these "
        "nodes");
  }
}

Windows::~Windows() {
  for (Window& window : windows_) {
    if (window.handle == MPI_WIN_NULL) continue;
    MPI_Win_unlock_all(window.handle);
    MPI_Win_free(&window.handle);
  }
}

bool Windows::can_move(Symmetric remote, const void* local, const Shape& shape) const {
  return windows_[static_cast<std::size_t>(remote.segment)].handle != MPI_WIN_NULL &&
         shape.blocks == 1 && (takes_gpu_memory_ || !access_.in_gpu_heap(local));
}

Windows::Window& Windows::begin(Remote remote) {
  Window& window = windows_[static_cast<std::size_t>(remote.at.segment)];
  window.unflushed[static_cast<std::size_t>(remote.pe)] = true;
  return window;
}

void Windows::put(Remote dest, const void* source, std::size_t bytes, Completion completion) {
  const int pe = static_cast<int>(dest.pe);
  MPI_Win window = begin(dest).handle;
  in_parts(bytes, [&](std::size_t offset, int count) {
    SHMEMLAB_MPI(MPI_Put, byte_at(source, offset), count, MPI_BYTE, pe,
                 static_cast<MPI_Aint>(dest.at.offset + offset), count, MPI_BYTE, window);
  });
  if (completion == Completion::blocking) SHMEMLAB_MPI(MPI_Win_flush_local, pe, window);
}

void Windows::get(void* dest, Remote source, std::size_t bytes, Completion completion) {
  const int pe = static_cast<int>(source.pe);
  MPI_Win window = begin(source).handle;
  in_parts(bytes, [&](std::size_t offset, int count) {
    SHMEMLAB_MPI(MPI_Get, byte_at(dest, offset), count, MPI_BYTE, pe,
                 static_cast<MPI_Aint>(source.at.offset + offset), count, MPI_BYTE, window);
  });
  if (completion == Completion::blocking) flush(source.pe);
}

void Windows::flush(WorldPe target) {
  const auto pe = static_cast<std::size_t>(target);
  for (Window& window : windows_) {
    if (window.handle == MPI_WIN_NULL || !window.unflushed[pe]) continue;
    window.unflushed[pe] = false;
    SHMEMLAB_MPI(MPI_Win_flush, static_cast<int>(target), window.handle);
  }
}

}  // namespace shmemlab::hw
