#include "tools/trace/otf2/definitions.hpp"

#include <fmt/core.h>

#include "tools/trace/classify.hpp"
#include "tools/trace/otf2/locations.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

OTF2_RegionRole region_role_of(Kind kind) {
  if (kind == Kind::broadcast) return OTF2_REGION_ROLE_COLL_ONE2ALL;
  if (kind == Kind::allocate) return OTF2_REGION_ROLE_ALLOCATE;
  if (kind == Kind::reallocate) return OTF2_REGION_ROLE_REALLOCATE;
  if (kind == Kind::deallocate) return OTF2_REGION_ROLE_DEALLOCATE;
  switch (category_of(kind)) {
    case Category::barrier: return OTF2_REGION_ROLE_BARRIER;
    case Category::collective: return OTF2_REGION_ROLE_COLL_ALL2ALL;
    case Category::kernel:
    case Category::setup: return OTF2_REGION_ROLE_FUNCTION;
    default: return OTF2_REGION_ROLE_RMA;
  }
}

class Definitions {
 public:
  Definitions(OTF2_Archive* archive, const Catalog& catalog, const ArchiveContents& contents)
      : writer_(OTF2_Archive_GetGlobalDefWriter(archive)), catalog_(catalog), contents_(contents) {}

  void write() {
    constexpr std::uint64_t ticks_a_second = 1'000'000'000;
    OTF2_GlobalDefWriter_WriteClockProperties(writer_, ticks_a_second, 0, contents_.length + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteParadigm(writer_, OTF2_PARADIGM_SHMEM, string("SHMEM"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteAttribute(writer_, event_attribute, string("event"),
                                        string("The call's number in its trace"), OTF2_TYPE_UINT64);
    write_locations();
    write_regions();
    write_windows();
  }

 private:
  OTF2_StringRef string(std::string_view text) {
    const auto [entry, is_new] = strings_.try_emplace(printable(text), strings_.size());
    if (is_new) OTF2_GlobalDefWriter_WriteString(writer_, entry->second, entry->first.c_str());
    return entry->second;
  }
  void write_locations();
  void write_regions();
  void write_group(OTF2_GroupType type, Triplet members);
  void write_windows();

  OTF2_GlobalDefWriter* writer_;
  const Catalog& catalog_;
  const ArchiveContents& contents_;
  std::unordered_map<std::string, OTF2_StringRef> strings_;
  OTF2_GroupRef groups_ = 0;
};

void Definitions::write_locations() {
  OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, 0, string("job"), string("machine"),
                                           OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  for (int pe = 0; pe < contents_.pes; ++pe) {
    OTF2_GlobalDefWriter_WriteLocationGroup(
        writer_, static_cast<OTF2_LocationGroupRef>(pe), string(fmt::format("PE {}", pe)),
        OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
  }
  OTF2_LocationRef number = 0;
  for (const auto& [track, records] : contents_.locations) {
    OTF2_GlobalDefWriter_WriteLocation(writer_, number++, string(track.name()),
                                       track.role == Actor::Role::thread
                                           ? OTF2_LOCATION_TYPE_CPU_THREAD
                                           : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
                                       records, static_cast<OTF2_LocationGroupRef>(track.pe));
  }
}

void Definitions::write_regions() {
  for (OTF2_RegionRef number = 0; number < contents_.kinds.size(); ++number) {
    const Site& site = catalog_.sites[number];
    const Kind kind = contents_.kinds[number].value_or(Kind::initialize);
    const SourceLine source(site.place);
    const OTF2_StringRef name = string(site.call);
    const OTF2_StringRef description = string(site.function);
    const OTF2_StringRef file = site.place.empty() ? OTF2_UNDEFINED_STRING : string(source.file);
    OTF2_GlobalDefWriter_WriteRegion(writer_, number, name, name, description, region_role_of(kind),
                                     kind == Kind::kernel ? OTF2_PARADIGM_HIP : OTF2_PARADIGM_SHMEM,
                                     OTF2_REGION_FLAG_NONE, file, source.line.value_or(0),
                                     source.line.value_or(0));
  }
}

void Definitions::write_group(OTF2_GroupType type, Triplet members) {
  std::vector<std::uint64_t> numbers;
  for (int rank = 0; rank < members.size; ++rank)
    numbers.push_back(static_cast<std::uint64_t>(members.member(rank)));
  OTF2_GlobalDefWriter_WriteGroup(writer_, groups_++, string(""), type, OTF2_PARADIGM_SHMEM,
                                  OTF2_GROUP_FLAG_NONE, static_cast<std::uint32_t>(numbers.size()),
                                  numbers.data());
}

void Definitions::write_windows() {
  const Triplet everyone{0, 1, contents_.pes};
  write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, everyone);
  for (std::uint32_t window = 0; window < contents_.teams.size(); ++window) {
    const TeamEntry& team = catalog_.teams[contents_.teams[window]];
    const OTF2_StringRef name = string(window == 0 ? "all PEs" : team.name);
    write_group(OTF2_GROUP_TYPE_COMM_GROUP, window == 0 ? everyone : team.members);
    OTF2_GlobalDefWriter_WriteComm(writer_, window, name, groups_ - 1,
                                   window == 0 ? OTF2_UNDEFINED_COMM : 0, OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteRmaWin(writer_, window, name, window, OTF2_RMA_WIN_FLAG_NONE);
  }
}

}  // namespace

void write_definitions(OTF2_Archive* archive, const Catalog& catalog,
                       const ArchiveContents& contents) {
  // Readers look for each location's own definitions, although there are none.
  OTF2_Archive_OpenDefFiles(archive);
  for (OTF2_LocationRef location = 0; location < contents.locations.size(); ++location)
    OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location));
  OTF2_Archive_CloseDefFiles(archive);
  Definitions(archive, catalog, contents).write();
}

}  // namespace shmemlab::trace::inspect
