#include "sim/threads/shared_mappings.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <map>
#include <utility>

#include "sim/system/interpose.hpp"
#include "sim/system/running_task.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::threads {
namespace {

struct FileMapping {
  std::size_t bytes;
  PlaceInFile start;
};

struct FileMappings {
  std::map<std::pair<dev_t, ino_t>, int> files;
  std::map<std::uintptr_t, FileMapping> by_address;
};
constinit FileMappings* mappings = nullptr;

void forget_mappings(const void* start, std::size_t bytes) {
  if (mappings == nullptr || running_task == nullptr) return;
  auto& all = mappings->by_address;
  all.erase(all.lower_bound(address_of(start)), all.lower_bound(address_of(start) + bytes));
}

void note_mapping(const void* start, std::size_t bytes, int descriptor, off_t offset) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return;
  if (mappings == nullptr) mappings = new FileMappings;
  const auto known =
      mappings->files.try_emplace({file.st_dev, file.st_ino}, mappings->files.size()).first;
  mappings->by_address[address_of(start)] = {bytes,
                                             {known->second, static_cast<std::size_t>(offset)}};
}

}  // namespace

std::optional<PlaceInFile> place_in_mapped_file(const void* address) {
  if (mappings == nullptr) return std::nullopt;
  const auto after = mappings->by_address.upper_bound(address_of(address));
  if (after == mappings->by_address.begin()) return std::nullopt;
  const auto& [start, mapping] = *std::prev(after);
  const std::size_t offset = address_of(address) - start;
  if (offset >= mapping.bytes) return std::nullopt;
  return PlaceInFile{mapping.start.file, mapping.start.offset + offset};
}

}  // namespace shmemlab::sim::threads

using namespace shmemlab::sim;

SHMEMLAB_EXPORT void* mmap(void* hint, std::size_t bytes, int protection, int flags, int descriptor,
                           off_t offset) noexcept {
  void* start = SHMEMLAB_SYSTEM(mmap)(hint, bytes, protection, flags, descriptor, offset);
  if (running_task != nullptr && start != MAP_FAILED &&
      (flags & (MAP_SHARED | MAP_ANONYMOUS)) == MAP_SHARED)
    threads::note_mapping(start, bytes, descriptor, offset);
  return start;
}

SHMEMLAB_EXPORT [[gnu::alias("mmap")]] void* mmap64(void* hint, std::size_t bytes, int protection,
                                                    int flags, int descriptor,
                                                    off_t offset) noexcept;

SHMEMLAB_EXPORT int munmap(void* start, std::size_t bytes) noexcept {
  threads::forget_mappings(start, bytes);
  return SHMEMLAB_SYSTEM(munmap)(start, bytes);
}
