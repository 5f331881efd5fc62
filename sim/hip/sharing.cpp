#include "sim/hip/sharing.hpp"

#include <unistd.h>

#include <deque>
#include <map>
#include <set>

#include "sim/hooks/host_process.hpp"
#include "sim/system/address_space.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::hip {
namespace {

/// Memory that has no address of its own gets one that no pointer can have, far from any other.
constexpr std::uintptr_t made_up_addresses = std::uintptr_t{1} << 62U;
constexpr unsigned made_up_bits = 40;

struct Homes {
  std::deque<Home> by_serial;
  std::map<const void*, const Home*> by_address;
};

// Never destroyed: the system may still call into the emulator while it exits.
Homes& homes() {
  static auto& all = *new Homes;
  return all;
}

std::set<Share*>& open_shares() { return PerProcess<std::set<Share*>>::current(); }

Home* home_of(const Ticket& ticket) {
  const host_process::Identity self = host_process::identity();
  const bool is_here = self.emulated || ticket.process == self.process;
  return is_here && ticket.serial < homes().by_serial.size() ? &homes().by_serial[ticket.serial]
                                                             : nullptr;
}

off_t ticket_position(const MemoryFile& file) {
  return static_cast<off_t>(file.bytes() - page_size());
}

/// Some releases of ROCm take the descriptor's address, and others the descriptor as a pointer.
int descriptor_in(const void* given_handle) {
  constexpr std::uintptr_t most_descriptors = 1U << 20U;
  if (address_of(given_handle) < most_descriptors)
    return static_cast<int>(address_of(given_handle));
  return *static_cast<const int*>(given_handle);
}

}  // namespace

// The file has a last page to spare, in which a descriptor can carry the ticket.
Share::Share(const Call& call, Ticket::Kind kind, std::size_t bytes, const std::byte* address)
    : file(MemoryFile::create(align_up(bytes, page_size()) + page_size())) {
  require(static_cast<bool>(file), hipErrorOutOfMemory);
  const host_process::Identity self = host_process::identity();
  ticket = {kind, self.process, self.node, homes().by_serial.size(), bytes};
  if (!self.emulated) ticket.location = file.location();
  if (address == nullptr) {
    address = reinterpret_cast<const std::byte*>(
        made_up_addresses + ((ticket.serial << made_up_bits) % made_up_addresses));
  }
  home =
      &homes().by_serial.emplace_back(Home{&this_process(), call, bytes, address, file.location()});
  homes().by_address[address] = home;
  open_shares().insert(this);
}

Share::Share(const Ticket& its_ticket, MemoryFile its_file)
    : ticket(its_ticket), file(std::move(its_file)), home(home_of(ticket)) {
  file.sign(host_process::identity().process);
  open_shares().insert(this);
  if (home != nullptr && home->owner != &this_process()) host_process::map_peer(*home->owner);
}

Share::~Share() {
  open_shares().erase(this);
  if (home == nullptr || home->location.descriptor != file.descriptor()) return;
  home->location = {};
  if (address_of(home->address) < made_up_addresses) homes().by_address.erase(home->address);
}

void check_node(const Call& call, const Ticket& ticket, hipError_t error) {
  if (ticket.node == host_process::identity().node) return;
  warn(call, "it fails: the handle is from {} on another node, and works only within a node",
       host_process::name_process(ticket.process));
  fail(error);
}

std::shared_ptr<Share> open_ticket(const Call& call, const Ticket& ticket, Ticket::Kind kind,
                                   hipError_t error) {
  require(ticket.kind == kind);
  check_node(call, ticket, error);
  require(kind == Ticket::Kind::pool_memory || ticket.process != host_process::identity().process,
          hipErrorInvalidContext);
  const Home* home = home_of(ticket);
  if (home != nullptr) publish(events::PeMemoryRead{*home->owner, nullptr});
  MemoryFile file = MemoryFile::open(home != nullptr ? home->location : ticket.location);
  require(file && ticket.bytes < file.bytes() && ticket.offset < ticket.bytes, error);
  return std::make_shared<Share>(ticket, std::move(file));
}

int export_descriptor(const Share& share) {
  const MemoryFile& file = share.file;
  const bool labelled = pwrite(file.descriptor(), &share.ticket, sizeof(Ticket),
                               ticket_position(file)) == sizeof(Ticket);
  const int descriptor = labelled ? dup(file.descriptor()) : -1;
  require(descriptor >= 0, hipErrorOutOfMemory);
  return descriptor;
}

std::pair<Ticket, MemoryFile> import_descriptor(const Call& call, const void* descriptor,
                                                Ticket::Kind kind) {
  require(descriptor != nullptr);
  MemoryFile file = MemoryFile::open(descriptor_in(descriptor));
  Ticket ticket;
  require(file &&
          pread(file.descriptor(), &ticket, sizeof ticket, ticket_position(file)) == sizeof ticket);
  require(ticket.kind == kind && ticket.bytes < file.bytes());
  check_node(call, ticket, hipErrorInvalidValue);
  return {ticket, std::move(file)};
}

const Home* home_around(const void* address) {
  const auto after = homes().by_address.upper_bound(address);
  if (after == homes().by_address.begin()) return nullptr;
  const auto [start, home] = *std::prev(after);
  return address_of(address) - address_of(start) < home->bytes ? home : nullptr;
}

void close_shares() {
  auto* shares = PerProcess<std::set<Share*>>::if_used(this_process());
  if (shares == nullptr) return;
  // The mappings stay, for operations in flight, and they would keep the signatures.
  for (Share* share : *shares) {
    share->file.withdraw_signature();
    share->file = {};
    if (share->home != nullptr && share->home->owner == &this_process()) share->home->location = {};
  }
}

}  // namespace shmemlab::sim::hip
