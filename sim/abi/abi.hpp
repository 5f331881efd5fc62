// The contract between code that the plugin compiles and the emulator that runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shmemlab::sim::abi {

inline constexpr std::string_view library_name = "libshmemlab_sim.so";

/// Each object file and each linked module describes itself in ELF notes with this owner. A note
/// holds the 32-bit distance from its own payload to the description.
inline constexpr std::string_view note_owner = "shmemlab";
inline constexpr std::string_view note_section = ".note.shmemlab";
enum class Note : std::uint8_t {
  unit = 1,    ///< A Unit.
  module = 2,  ///< A shmemlab_module; see startup/module.h.
  pins = 3,    ///< Names that code built without the plugin refers to, each ended by a zero byte.
};

/// One object file's view of a global variable, its own or another's. Code finds the variable at
/// `base + stride * *index`: the emulator fills those in, and changes the index at each switch.
struct Variable {
  enum Flags : std::uint8_t { defined = 1, per_thread = 2, zero = 4, exported = 8 };

  std::byte* base;
  std::size_t stride;
  const std::size_t* index;  ///< Code uses the symbol; this pointer is for debuggers.
  void* original;  ///< Where the linker put it. For a thread-local, a function that says where.
  std::size_t bytes;
  const char* name;
  std::uint32_t alignment;
  std::uint32_t flags;
};

/// A variable's initial value holds an address in another variable, which differs between PEs.
struct Fixup {
  std::uint32_t holder;  ///< An index in the unit's variables, as `target` is.
  std::uint32_t target;
  std::uint64_t offset;
};

struct Unit {
  Variable* variables;
  std::size_t variable_count;
  const Fixup* fixups;
  std::size_t fixup_count;
  std::size_t hooks_accesses;  ///< Not zero if it was compiled with `-fsanitize=shmem`.
};

inline constexpr std::string_view pe_index_symbol = "shmemlab_pe_index";
inline constexpr std::string_view thread_index_symbol = "shmemlab_thread_index";

/// Each thread's volatile or atomic read counts this down, and calls the poll hook when it goes
/// below zero.
inline constexpr std::string_view countdown_symbol = "shmemlab_poll_countdown";
/// void (const void* address, uint32_t bytes, PollSite site)
inline constexpr std::string_view poll_symbol = "shmemlab_poll";
enum class PollSite : std::uint8_t {
  unknown,
  counted,  ///< Every loop around it runs a number of times that is known on entry.
};

/// void (const void* address, uint32_t bytes, uint32_t first): goes round a loop that only another
/// thread can end.
inline constexpr std::string_view spin_symbol = "shmemlab_spin";
// A loop that reads a flag may be waiting, or may be long and end by itself. Only the second kind
// keeps finding new values in the conditions that can end it, such as a counter's.

/// LoopTurn: each turn of a loop that may poll sets this.
inline constexpr std::string_view loop_turned_symbol = "shmemlab_loop_turned";
enum class LoopTurn : std::uint8_t {
  none,
  some,
  /// A host's loop has found values that it had before, and calls nothing but the library.
  repeats,
};
/// void (uint32_t loop, LoopInput input, const void* flag, uint32_t bytes): the loop's conditions
/// have found values that they had before, for another `repeats_a_call` times. `flag` is a plain
/// variable that they read, or null.
inline constexpr std::string_view loop_repeats_symbol = "shmemlab_loop_repeats";
inline constexpr std::uint32_t repeats_a_call = 1024;
enum class LoopInput : std::uint8_t {
  polled,   ///< The loop has a volatile or atomic read, which calls the poll hook.
  foreign,  ///< Its conditions read only plain memory, which nothing in it writes.
  unknown,
};
/// void (uint32_t loop): a loop that has called that hook has ended.
inline constexpr std::string_view loop_ended_symbol = "shmemlab_loop_ended";

/// void (): a schedule may switch threads here. If the bool is set, it is called before each
/// volatile or atomic store, and before each loop that calls the spin hook.
inline constexpr std::string_view point_symbol = "shmemlab_point";
inline constexpr std::string_view guided_symbol = "shmemlab_guided";
/// uint64_t (): the virtual cycle counter.
inline constexpr std::string_view cycles_symbol = "shmemlab_cycles";

/// void (const char* places): `shmem_ptr` has just given a null pointer. The lines that may use it
/// untested are given as "/ring.c:12 ". A "* " says that it may also go where the plugin cannot
/// see.
inline constexpr std::string_view null_reaches_symbol = "shmemlab_null_reaches";

/// The driver sets this for `-fsanitize=shmem`: plain loads and stores are hooked too.
inline constexpr const char* hook_accesses_variable = "SHMEMLAB_HOOK_ACCESSES";

/// The threads to which an atomic or a fence applies: HIP's scopes, with HIP's numbers.
enum class Reach : std::uint8_t { thread = 1, wave, group, device, system };

/// An atomic or volatile access, or a fence.
struct Sharing {
  bool atomic : 1 = false;
  bool reads : 1 = false;  ///< And uses the value.
  bool writes : 1 = false;
  bool updates : 1 = false;  ///< A read-modify-write. Without `writes`, it changes nothing.
  bool decides : 1 = false;  ///< An update's result is compared, or a load's is computed with.
  bool acquires : 1 = false;
  bool releases : 1 = false;
  bool silent : 1 = false;  ///< It stores what is there already.
  Reach reach = Reach::system;
  bool lone = false;      ///< What it reads decides no wait, so it is no flag to the program.
  bool replaces = false;  ///< An exchange whose result is not used.
};

enum AccessFlags : std::uint8_t {
  writes_bytes = 1,
  stores_silently = 2,
  uses_value = 4,  ///< The program computes with what it loads, and does not only copy it.
  allocates_bytes = 8,
  in_library_header = 16,  ///< The user's line is that of the last `call` hook.
  only_bounds = 32,        ///< No access is made here, but the bytes must lie in one object.
  copies_value = 64,       ///< The lane's next store writes what this loads.
  moves_value = 128,       ///< What it loads has a shadow; see unwritten.hpp.
};

/// Above the AccessFlags is the number of inlined functions that only make the access for their
/// caller, so that a report can name the caller's line.
inline constexpr unsigned helpers_shift = 8;
/// Above that, with `uses_value`, is the size of each part of a structure whose parts are all used.
inline constexpr unsigned part_bytes_shift = 16;

/// One plain access in the program's code. While its addresses advance evenly, as in a loop over an
/// array, the code calls no hook, and only does `if (key == next && key != stop) next += stride`.
/// A host's scattered accesses call none either while they stay in the site's window. They only set
/// their bits in `masks`, which has one for every four bytes, or for each element if that is
/// smaller.
struct AccessSite {
  // A key is the address, and in a kernel has these on top.
  static constexpr unsigned silent_bit = 55;  ///< The store writes what is there already.
  static constexpr unsigned lane_shift = 56;

  std::uint64_t next;
  std::uint64_t stop;
  std::uint64_t stride;
  std::uint64_t window_first;
  std::uint64_t window_elements;
  const void* window_base;
  std::uint64_t masks;           ///< The address that the mask for address zero would have.
  void* state;                   ///< The emulator's.
  std::uint64_t variable_bytes;  ///< If not zero, the hook's `base` is a variable of this size.
  std::uint32_t bytes;
  std::uint32_t flags;

  /// A bit of `masks` stands for two to this power of bytes.
  static constexpr unsigned mask_shift(std::uint64_t bytes) {
    return bytes % 4 == 0 ? 2 : bytes % 2 == 0 ? 1 : 0;
  }
};

/// All are null unless the run is checked, but for `shared` in one that is traced. A `base` is the
/// pointer from which the address was computed.
struct CheckHooks {
  void (*access)(AccessSite* site, std::uint64_t key, const void* base);
  /// An access whose length varies.
  void (*range)(AccessSite* site, const void* address, const void* base, std::size_t bytes);
  /// Neighbouring lanes each make an access, `stride` bytes apart. `lanes` has the first one's
  /// number, and in its second byte how many follow. `silent` has a bit for each, from the first
  /// on.
  void (*run)(AccessSite* site, const void* address, const void* base, std::int32_t stride,
              std::uint32_t lanes, std::uint64_t silent);
  /// Before a host's loop that makes `count` accesses, `stride` bytes apart.
  void (*loop)(AccessSite* site, const void* first, const void* base, std::int64_t stride,
               std::size_t count);
  /// After the access. `sharing` is the bits of a Sharing. In device code, `place` is the same for
  /// all the copies that the optimiser has made of one access.
  void (*shared)(const void* address, std::uint32_t bytes, std::uint32_t sharing,
                 std::uint32_t flags, const void* base, const void* place);
  void (*fence)(std::uint32_t sharing);
  /// Before the user's code calls a function from a library's header, with null; and at the start
  /// of a C library function that is called through a pointer, with its return address.
  void (*call)(const void* caller);
  /// Before a call of `signal_wait_until` whose result is not used.
  void (*blind_wait)();
  /// Before a call that fetches a word atomically, and whose result decides no wait.
  void (*lone_fetch)();
  /// These lanes of the running wave are active together. `asked` says that the program has asked
  /// for that, as with a fence or a shuffle, and does not only get it from lock-step.
  void (*converge)(std::uint64_t lanes, std::uint32_t asked);
  /// Before a call that gets one value, which the program then computes with.
  void (*used_get)();
  /// The life of the local variables in these bytes ends. `first` is null for all that lie
  /// below `end`. The hook is set only while there are any that hold a copy of unwritten memory.
  void (*variables_end)(const void* first, const void* end);
};
inline constexpr std::string_view check_hooks_symbol = "shmemlab_check_hooks";

struct Extent {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  [[nodiscard]] constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
};

struct Parameter {
  std::uint32_t offset;
  std::uint32_t bytes;
};

/// A program's pointer to a `__global__` function points to this.
struct Kernel {
  static constexpr std::uint64_t expected_magic = 0x6c656e72656b7773;

  const void* stub;  ///< Passes the arguments to hipSetupArgument, and calls hipLaunchByPtr.
  std::uint64_t magic;
  void (*run)(const std::byte* arguments);  ///< Runs one wave.
  const char* symbol;
  const Parameter* parameters;
  std::uint32_t parameter_count;
  std::uint32_t argument_bytes;
  std::uint32_t static_shared_bytes;
  std::uint32_t max_threads;  ///< From `__launch_bounds__`.
  std::uint32_t wave_size;    ///< Zero, unless the code uses `warpSize` as a constant.
  /// Such as 0x942 for gfx942. Zero, unless the code uses `__amdgcn_processor__`.
  std::uint32_t processor;
  /// Each thread needs at least this many vector registers on an Instinct card. Zero if that is not
  /// known.
  std::uint32_t registers;
};

inline constexpr unsigned most_lanes = 64;
/// One bit for each lane of a wave.
using Lanes = std::uint64_t;

/// What device code reads and writes of the running wave.
struct GpuWave {
  const Extent* threads = nullptr;  ///< The `threadIdx` of each lane.
  Extent block{0, 0, 0};
  Extent block_size;
  Extent grid_size;
  std::uint32_t wave_size = 0;
  /// The running lane. In code that may be vectorised, it is one of `lane` to `lane + later_lanes`.
  std::uint16_t lane = 0;
  std::uint16_t later_lanes = 0;
  Lanes lanes = 0;   ///< All that it has.
  Lanes active = 0;  ///< Set before each call of the emulator.
  /// They have jumped over a barrier with `return` or the like, since they last came to one.
  Lanes left_early = 0;
  /// A hash of the calls that lead to the present one, and of the iterations of the loops around
  /// them. It is set before each call that may meet other waves.
  std::uint64_t position = 0;
  bool saturates = false;  ///< FP16_OVFL, of its MODE register.
  Lanes row_goes_on = 0;   ///< Each has the same `threadIdx.y` and `z` as the lane after it.
};

/// GpuWave*
inline constexpr std::string_view gpu_wave_symbol = "shmemlab_gpu_wave";
/// GpuWave: what host code sees.
inline constexpr std::string_view gpu_host_symbol = "shmemlab_gpu_host";

/// The least that any has; see `__shared__` in <hip/hip_common.h>.
inline constexpr std::size_t shared_alignment = 256;

struct SharedVariable {
  const char* symbol;
  std::uint32_t bytes;  ///< Zero for an `extern` array.
  std::uint32_t alignment;
};

/// void* (const SharedVariable*): the running group's copy.
inline constexpr std::string_view shared_symbol = "shmemlab_gpu_shared";
/// void (uint32_t lane): before each active lane's call of the library.
inline constexpr std::string_view begin_call_symbol = "shmemlab_gpu_begin_call";
/// void (): after the last lane's.
inline constexpr std::string_view end_call_symbol = "shmemlab_gpu_end_call";
/// void (std::byte* frames, uint64_t frame_bytes, const uint64_t* zones, uint64_t count): has
/// AddressSanitizer watch these gaps, each an offset and a size, in every lane's frame; or with no
/// gaps, none of it.
inline constexpr std::string_view guard_frames_symbol = "shmemlab_gpu_guard_frames";
/// void (): `s_sleep`.
inline constexpr std::string_view sleep_symbol = "shmemlab_gpu_sleep";

/// The driver tells the plugin where each source's device code is: for every HIP source of the
/// command, the variable has a line each for its name, its bitcode file, Kernel::wave_size, the
/// Kernel::max_threads of a kernel that states none, and `private` for -fno-gpu-rdc or `linked`.
inline constexpr const char* device_code_variable = "SHMEMLAB_DEVICE_CODE";
/// If the driver is still writing those files, this names a pipe that ends when it has. A file
/// that is empty then has failed.
inline constexpr const char* device_code_gate_variable = "SHMEMLAB_DEVICE_CODE_GATE";
/// The driver sets this if device code is to be optimised, although the host's is not.
inline constexpr const char* optimize_kernels_variable = "SHMEMLAB_OPTIMIZE_KERNELS";
/// The bitcode file of sim/instructions, and the processor to imitate, such as `gfx942`.
inline constexpr const char* instructions_variable = "SHMEMLAB_INSTRUCTIONS";
inline constexpr const char* processor_variable = "SHMEMLAB_PROCESSOR";

/// The driver sets this to `kernels_mode` for a program that runs as a real process. Then only
/// device code is hooked, and globals and the cycle counter stay as they are.
inline constexpr const char* plugin_mode_variable = "SHMEMLAB_PLUGIN_MODE";
inline constexpr const char* kernels_mode = "kernels";

/// void (const void* address, size_t bytes, uint32_t writable): each HIP source has a constructor
/// that calls this with null, and then with each of its device variables.
inline constexpr std::string_view add_variable_symbol = "shmemlab_gpu_add_variable";

}  // namespace shmemlab::sim::abi
