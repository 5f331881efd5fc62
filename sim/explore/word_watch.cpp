#include "sim/explore/word_watch.hpp"

#include <algorithm>

#include "sim/machine/emulated_job.hpp"
#include "sim/transport/world.hpp"

namespace shmemlab::sim::explore {
namespace {

constexpr std::size_t word_bytes = 8;
/// Each watched access costs two signals, and many would fill the PE's bits anyway.
constexpr int most_accesses_a_step = 48;

unsigned bits_a_pe() { return Footprint::pe_bits / static_cast<unsigned>(this_job().options.pes); }

int owner_of(const void* address) {
  for (const Process& process : this_job().processes) {
    const auto place = process.world ? process.world->heap_memory.find(address) : std::nullopt;
    if (place) return process.world->member(place->owner).rank;
  }
  const std::optional<Image::Location> found = this_job().image.find(address);
  return found ? found->owner : no_pe;
}

}  // namespace

WordWatch::Areas WordWatch::areas() {
  Areas all;
  const auto add_area = [&](const Region& region) {
    const auto is_it = [&](std::span<std::byte> area) { return area.data() == region.base(); };
    if (region && std::ranges::none_of(all, is_it)) all.emplace_back(region.base(), region.bytes());
  };
  for (std::size_t batch = 0; batch < this_job().image.batches(); ++batch)
    add_area(this_job().image.placed_variables(batch));
  for (const Process& process : this_job().processes) {
    if (process.world) std::ranges::for_each(process.world->heap_memory.tiers(), add_area);
  }
  return all;
}

void WordWatch::begin_step() {
  seen_ = {};
  accesses_ = 0;
  if (is_exact_) return;
  watchpoint::remove(this);
  watched_ = areas();
  for (const std::span<std::byte> area : watched_)
    watchpoint::set(this, area, [this](const watchpoint::Access& access) { return see(access); });
  is_exact_ = true;
}

bool WordWatch::see(const watchpoint::Access& access) {
  const int owner = owner_of(access.address);
  if (owner == no_pe || access.most_bytes == SIZE_MAX || ++accesses_ > most_accesses_a_step) {
    give_up();
    return true;
  }
  const std::uintptr_t first = address_of(access.address);
  const std::uintptr_t last = first + access.most_bytes - 1;
  for (std::uintptr_t word = first / word_bytes; word <= last / word_bytes; ++word)
    add(owner, 1 + (word % (bits_a_pe() - 1)), access.writes);
  return false;
}

void WordWatch::note(const Process& owner, const void* address, bool writes) {
  const auto holds_it = [&](std::span<std::byte> area) {
    return overlap(area.data(), area.size(), address, 1);
  };
  if (std::ranges::none_of(watched_, holds_it)) add(owner.rank, 0, writes);
}

void WordWatch::add(int pe, std::uint64_t bit, bool writes) {
  (writes ? seen_.writes : seen_.reads) |= std::uint64_t{1}
                                           << ((static_cast<unsigned>(pe) * bits_a_pe()) + bit);
}

Footprint WordWatch::end_step(const Footprint& coarse) {
  const auto start_of = [](std::span<std::byte> area) { return area.data(); };
  if (watchpoint::count(this) != watched_.size() ||
      !std::ranges::equal(areas(), watched_, {}, start_of, start_of)) {
    give_up();
  }
  if (!is_exact_) return {widened(coarse.reads), widened(coarse.writes)};
  return {seen_.reads, seen_.writes | (coarse.writes & Footprint::collectives)};
}

std::uint64_t WordWatch::widened(std::uint64_t coarse) {
  const std::uint64_t group = (std::uint64_t{1} << bits_a_pe()) - 1;
  std::uint64_t bits = coarse & Footprint::collectives;
  for (unsigned pe = 0; pe < static_cast<unsigned>(this_job().options.pes); ++pe) {
    if (((coarse >> pe) & 1U) != 0) bits |= group << (pe * bits_a_pe());
  }
  return bits;
}

}  // namespace shmemlab::sim::explore
