// What the members of a collective must agree on.
#pragma once

#include <optional>
#include <string>

#include "src/backend/collective.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab {

struct Pe;

struct Disagreement {
  Rule rule;
  /// What each side passed, such as "root 2". Empty if they made different calls.
  std::string mine;
  std::string theirs;
  bool survivable = true;  ///< rocSHMEM carries on, so `--allow` can.
};

std::optional<Disagreement> find_disagreement(const Pe& pe, const Collective& mine,
                                              const Collective& theirs);

}  // namespace shmemlab
