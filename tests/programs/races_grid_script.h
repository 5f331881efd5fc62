// The statements of the kernels that races_grid_script.hip carries out.
#pragma once

namespace grid_script {

inline constexpr int words = 96;
inline constexpr int waves = 2;  // In each block.
inline constexpr int most_statements = 400;

// Both waves of a block make a barrier.
enum Verb {
  load,
  store,
  update,
  load_shared,
  store_shared,
  update_shared,
  set_flag,
  wait_for_flag,
  barrier,
  verb_count
};

// The first `lanes` lanes of the wave each use a word, from `first` on. A flag has the number of
// the statement that sets it.
struct Statement {
  int verb, block, wave, first, lanes, flag;
};

}  // namespace grid_script
