// How compiled code carries a value that it has loaded from unwritten memory to its store or use.
//
// A value that is neither computed with at once nor stored at once gets a shadow of the same size,
// whose bits are set where the value's are unwritten. The code calls the functions below only while
// the emulator asks for that, so a run that loads no such value pays for a test of a flag.
#pragma once

#include <cstdint>
#include <string_view>

namespace shmemlab::sim::abi {

struct Following {
  bool loads = false;   ///< Such a load has just been announced, by a mark with `moves_value`.
  bool values = false;  ///< Some shadow may be set. It stays so.
};
inline constexpr std::string_view following_symbol = "shmemlab_following";

/// void (void* shadow, size_t bytes, const void* address): gives the shadow of what was loaded.
inline constexpr std::string_view follow_load_symbol = "shmemlab_follow_load";
/// void (const void* shadow, size_t bytes, const void* address): after a store and its mark.
inline constexpr std::string_view follow_store_symbol = "shmemlab_follow_store";
/// void (const void* shadow, size_t bytes, uint32_t is_vector): the value is computed with.
inline constexpr std::string_view follow_use_symbol = "shmemlab_follow_use";
/// void (const void* shadow, size_t bytes, const void* callee, uint32_t slot): hands a shadow to
/// the other side of a call. `slot` is a parameter's number or one of those below. `callee` is any
/// value on which both sides agree, and null for the library's.
inline constexpr std::string_view follow_give_symbol = "shmemlab_follow_give";
/// void (void* shadow, size_t bytes, const void* callee, uint32_t slot): takes it there.
inline constexpr std::string_view follow_take_symbol = "shmemlab_follow_take";
/// void (void* shadow, size_t bytes, uint32_t lane): takes what that lane has given to a shuffle.
inline constexpr std::string_view follow_lane_symbol = "shmemlab_follow_lane";
/// These two are as `give` and `take`, for a structure that a call copies in memory. They get the
/// structure's address in place of a shadow's, and the first counts as a load.
inline constexpr std::string_view follow_give_copy_symbol = "shmemlab_follow_give_copy";
inline constexpr std::string_view follow_take_copy_symbol = "shmemlab_follow_take_copy";
/// const void* (): the shadows of the running kernel's arguments, laid out as those are. It may be
/// called whatever the flags are.
inline constexpr std::string_view follow_arguments_symbol = "shmemlab_follow_arguments";
/// void (uint32_t is_unwritten): the wave's active lanes compute with a value that comes from those
/// arguments alone. It is called if that is not zero, so the code needs no loop over lanes for it.
inline constexpr std::string_view follow_argument_use_symbol = "shmemlab_follow_argument_use";

inline constexpr std::uint32_t result_slot = 0xffff;
inline constexpr std::uint32_t shuffle_slot = 0xfffe;
inline constexpr std::uint32_t copy_slot = 0xfffd;  ///< For a copy whose call has been inlined.

}  // namespace shmemlab::sim::abi
