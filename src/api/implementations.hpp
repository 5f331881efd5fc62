// The functions that the rows of the API tables name, where the core has none of that shape. These
// are the host's; typed.hpp has those that kernels share.
#pragma once

#include <bit>
#include <cstring>

#include "src/api/typed.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/allocation.hpp"
#include "src/core/collectives.hpp"
#include "src/core/context.hpp"
#include "src/core/lifetime.hpp"
#include "src/core/lock.hpp"
#include "src/core/one_sided.hpp"
#include "src/core/team.hpp"
#include "src/pe/registration.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {

template <class T>
void exchange_nbi(const Call& call, ContextHandle context, AtomicOp op, T* fetched, const T* dest,
                  Value<T> value, int pe, Value<T> expected = {}) {
  exchange_word_nbi(call, context, fetched, dest, atomic_of(op, value, expected), pe);
}

/// Both APIs use bit 0 of the mask for the one field that there is.
template <class Config>
int reserved_contexts(const Call& call, const Config* config, long mask) {
  if ((mask & 1) == 0 || (config == nullptr && call.rocshmem())) return 0;
  return output(call, config, "config, which the mask selects from,").num_contexts;
}

template <class PublicTeam, class Config>
int split_strided(const Call& call, PublicTeam parent, Triplet members, const Config* config,
                  long mask, PublicTeam* team) {
  PublicTeam& result = output(call, team, "new_team");
  const SplitResult split = split_strided(call, std::bit_cast<TeamHandle>(parent), members,
                                          reserved_contexts(call, config, mask));
  result = public_handle<PublicTeam>(split.first);
  return split.status;
}

template <class PublicTeam, class Config>
int split_2d(const Call& call, PublicTeam parent, int xrange, const Config* row_config,
             long row_mask, PublicTeam* row, const Config* column_config, long column_mask,
             PublicTeam* column) {
  PublicTeam& row_result = output(call, row, "xaxis_team");
  PublicTeam& column_result = output(call, column, "yaxis_team");
  const SplitResult split = split_2d(call, std::bit_cast<TeamHandle>(parent), xrange,
                                     reserved_contexts(call, row_config, row_mask),
                                     reserved_contexts(call, column_config, column_mask));
  row_result = public_handle<PublicTeam>(split.first);
  column_result = public_handle<PublicTeam>(split.second);
  return split.status;
}

inline void copy_name(const Call& call, char* name, std::string_view text) {
  std::memcpy(&output(call, name, "name"), text.data(), text.size());
  name[text.size()] = '\0';
}

}  // namespace shmemlab
