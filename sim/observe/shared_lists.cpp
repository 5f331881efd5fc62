#include "sim/observe/shared_lists.hpp"

namespace shmemlab::sim::observe {
namespace {

// An entry of Variable::users is the phase, plus a thread's number and perhaps `has_stored`, or
// plus `many_loaders`.
constexpr std::uint32_t phase_step = 1U << 16U;
constexpr std::uint32_t has_stored = 1U << 15U;
constexpr std::uint32_t many_loaders = has_stored - 1;
constexpr std::size_t claimed_bytes = 4;

bool fits_list(const Elements& elements) {
  return elements.bytes <= UINT16_MAX && elements.count <= UINT16_MAX;
}

}  // namespace

void SharedLists::find_written(Variable& variable) {
  const check::Address first = address_of(variable.memory);
  if (variable.written_bytes != variable.bytes && variable.unwritten.empty())
    variable.written_bytes =
        detector_.first_unwritten(first + variable.written_bytes, first + variable.bytes) - first;
}

// Returns false if another thread has used one of the words, and one of the two stores it.
bool SharedLists::claim(Variable& variable, const Listed& access) {
  const std::uint32_t phase = variable.phase;
  const std::uint32_t stored = access.stores ? has_stored : 0;
  std::uint32_t mine = phase + (access.wave * abi::most_lanes) + access.lane;
  std::int64_t offset = access.offset;
  for (unsigned left = access.count; left != 0; --left) {
    const auto first = static_cast<std::size_t>(offset);
    const std::size_t last = (first + access.bytes - 1) / claimed_bytes;
    for (std::size_t word = first / claimed_bytes; word <= last; ++word) {
      std::uint32_t& user = variable.users[word];
      if (user < phase) {
        user = mine | stored;
      } else if ((user & ~has_stored) == mine) {
        user |= stored;
      } else if (((user | stored) & has_stored) == 0) {
        user = phase + many_loaders;
      } else {
        return false;
      }
    }
    offset += access.stride;
    mine += access.by_lanes ? 1 : 0;
  }
  return true;
}

bool SharedLists::begin_claims(Variable& variable) {
  variable.phase += phase_step;
  if (variable.phase == 0) {
    variable.users.clear();
    variable.phase = phase_step;
  }
  const std::size_t words = (variable.bytes / claimed_bytes) + 1;
  if (variable.users.size() < words) variable.users.resize(words);
  return std::ranges::all_of(variable.plain,
                             [&](const Listed& access) { return claim(variable, access); });
}

// For the access that has just been appended.
bool SharedLists::conclude(Variable& variable, bool is_claimed) {
  if (!is_claimed) {
    variable.plain.pop_back();
    note_write(variable);
  } else if (variable.plain.size() >= most_listed) {
    variable.stores.empty() ? send(variable) : note_write(variable);
  }
  return is_claimed;
}

bool SharedLists::add_load(Variable& variable, const Elements& elements, const Maker& maker) {
  if (!variable.updates.empty() || !fits_list(elements)) note_write(variable);
  if (variable.is_changing) return false;
  const Listed& load = variable.append(with_room(variable.plain), elements, maker);
  return conclude(variable, variable.stores.empty() || claim(variable, load));
}

// The detector knows which bytes are unwritten, so it must see the first store to each.
bool SharedLists::add_store(Variable& variable, const Elements& elements, const Maker& maker,
                            check::Actor wave) {
  if (variable.is_changing) return false;
  const auto is_rewritten = [&] {
    find_written(variable);
    return elements.lowest() + elements.extent() <= variable.memory + variable.written_bytes ||
           (variable.written_bytes != 0 && is_written(variable, elements));
  };
  if (variable.is_read || !variable.updates.empty() || !fits_list(elements) ||
      detector_.has_fenced(wave) || !is_rewritten()) {
    note_write(variable);
    return false;
  }
  const bool is_first = variable.stores.empty();
  Listed& store = variable.append(with_room(variable.plain), elements, maker);
  store.stores = true;
  variable.has_only_loads = false;
  variable.stores.push_back(detector_.last_asked_convergence(wave));
  return conclude(variable, is_first ? begin_claims(variable) : claim(variable, store));
}

void SharedLists::send(Variable& variable) {
  using Kind = check::event::PastAccess::Kind;
  const bool updates = !variable.updates.empty();
  std::vector<Listed>& list = updates ? variable.updates : variable.plain;
  std::size_t stores = 0;
  for (const Listed& access : list) {
    const Elements elements{variable.memory + access.offset, access.bytes, access.count,
                            access.stride, access.by_lanes};
    const check::Address first = address_of(elements.first);
    detector_.on(check::event::PastAccess{check::WorkgroupId{variable.group->observed_as},
                                          access.wave, access.tick, *access.site,
                                          elements.span(first), elements.lanes(first, access.lane),
                                          updates         ? Kind::update
                                          : access.stores ? Kind::store
                                                          : Kind::load,
                                          access.stores ? variable.stores[stores++] : 0});
  }
  variable.is_read = variable.is_read || !list.empty();
  list.clear();
  variable.stores.clear();
}

}  // namespace shmemlab::sim::observe
