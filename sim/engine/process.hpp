// A PE as the operating system would see it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "sim/engine/task.hpp"
#include "src/pe/pe.hpp"

namespace shmemlab::sim {

class Scheduler;
class SwappedMemory;
class World;

/// The C library's variables that a program reads directly, while another PE is running.
struct LibcVariables {
  char** environment = nullptr;
  char* rank_entries = nullptr;  ///< The text of the environment's entries that hold the rank.
  std::FILE* input = nullptr;
  std::FILE* output = nullptr;
  std::FILE* errors = nullptr;
  char* option_argument = nullptr;
  int option_index = 1;
  int option_errors = 1;
  int option_letter = '?';
  /// It has descriptors or a working directory that a switch must put in place.
  bool swaps_files = false;
  bool swaps_attributes = false;  ///< See sim/libc/attributes.hpp.
};

struct Process {
  int rank = 0;  ///< In the launcher's job. A job on a sub-communicator has other numbers.
  bool exited = false;
  /// Its memory can change without a delivery: it has threads, or a peer has a pointer into it.
  bool exposed = false;
  bool holds_pointers = false;  ///< It has pointers into its peers' memory.
  /// The PE has used a volatile or atomic variable, or MPI, since its last traced call.
  bool synced_outside = false;
  int exit_status = 0;
  int heap_device = 0;  ///< The device that was current at init, and has the symmetric heap.
  std::uint32_t threads_created = 0;
  /// How many of its kernels have ended, and how many had when the host last completed them.
  std::uint32_t ended_kernels = 0;
  std::uint32_t completed_kernels = 0;
  std::uint32_t loaded_batches = 0;       ///< How many of the image's batches have its variables.
  std::uint32_t constructed_modules = 0;  ///< Of those that the program started with.
  Scheduler* scheduler = nullptr;
  const SwappedMemory* swapped = nullptr;  ///< Where its data is while another PE runs.
  TaskList<&Task::in_process> tasks;
  Watchers watchers;
  LibcVariables libc;
  char** arguments = nullptr;

  Pe pe;
  std::shared_ptr<World> world;  ///< Outlives finalize, so that the heap can still be read.

  [[nodiscard]] int argument_count() const {
    int count = 0;
    while (arguments[count] != nullptr) ++count;
    return count;
  }
  [[nodiscard]] std::size_t index() const { return static_cast<std::size_t>(rank); }
};

inline Process& this_process() { return *running_task->process; }

inline void note_outside_sync() {
  if (running_task != nullptr) this_process().synced_outside = true;
}

/// State of type T that belongs to one PE. It costs nothing until the PE first uses it.
template <class T>
class PerProcess {
 public:
  static T& of(const Process& process) {
    if (all == nullptr) all = new std::vector<std::unique_ptr<T>>;
    if (all->size() <= process.index()) all->resize(process.index() + 1);
    std::unique_ptr<T>& state = (*all)[process.index()];
    if (!state) state = std::make_unique<T>();
    return *state;
  }

  static T* if_used(const Process& process) {
    return all != nullptr && process.index() < all->size() ? (*all)[process.index()].get()
                                                           : nullptr;
  }

  /// The running PE's state.
  static T& current() { return of(*running_task->process); }

 private:
  // Never destroyed: the system may still call into the emulator while it exits.
  static inline constinit std::vector<std::unique_ptr<T>>* all = nullptr;
};

}  // namespace shmemlab::sim
