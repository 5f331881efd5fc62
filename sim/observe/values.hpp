// Follows unwritten values outside memory: in variables, through calls and through shuffles. The
// program's code keeps their shadows; see sim/abi/unwritten.hpp.
#pragma once

#include <cstddef>

#include "sim/check/events.hpp"

namespace shmemlab::sim::observe {

/// This many elements are about to be loaded and moved on, and some of them are unwritten.
void expect_unwritten_loads(std::size_t count);

/// For a call such as `shmem_long_g`, which returns what is at `pointer`.
void give_result_of_get(const check::Site& where, const void* pointer, check::Address address,
                        std::size_t bytes);
/// For a call such as `shmem_long_p`.
check::Holes take_value_of_put(std::size_t bytes);

}  // namespace shmemlab::sim::observe
