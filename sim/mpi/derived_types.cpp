// The datatypes that programs make.

#include <algorithm>
#include <climits>
#include <optional>

#include "sim/mpi/datatype.hpp"
#include "sim/mpi/objects.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::mpi {
namespace {

using Part = Datatype::Part;
__extension__ using Wide = __int128;

struct OwnType {
  Datatype type;
  bool committed = false;
};

constexpr Objects<MPI_Datatype, OwnType> types{"datatype", "MPI_DATATYPE_NULL", MPI_ERR_TYPE};
constexpr int max_depth = 256;

MPI_Aint checked_bytes(const Invocation& call, Wide bytes) {
  if (bytes > max_data_bytes || bytes < -max_data_bytes) {
    fail(call, bad_count, "the datatype does not fit in memory");
  }
  return static_cast<MPI_Aint>(bytes);
}

struct Bounds {
  Wide begin = 0;
  Wide end = 0;
};

void widen(std::optional<Bounds>& bounds, Bounds more) {
  bounds =
      bounds ? Bounds{std::min(bounds->begin, more.begin), std::max(bounds->end, more.end)} : more;
}

/// What the part covers, if its first element covers `begin` to `end`.
Bounds bounds_of(const Part& part, MPI_Aint begin, MPI_Aint end) {
  const Wide across = Wide{part.stride} * Wide{part.blocks - 1};
  const Wide along = Wide{part.type->extent} * Wide{part.length - 1};
  return {Wide{part.offset} + begin + std::min<Wide>(across, 0) + std::min<Wide>(along, 0),
          Wide{part.offset} + end + std::max<Wide>(across, 0) + std::max<Wide>(along, 0)};
}

bool is_one_run(std::span<const Part> parts, MPI_Aint begin) {
  return std::ranges::all_of(parts, [&](const Part& part) {
    const auto block = static_cast<MPI_Aint>(part.length * part.type->size);
    const bool follows = part.offset + part.type->data_begin == begin;
    begin += block * static_cast<MPI_Aint>(part.blocks);
    return follows && part.type->is_contiguous() && (part.blocks == 1 || part.stride == block);
  });
}

Datatype compose(const Invocation& call, std::vector<Part> parts) {
  std::erase_if(parts, [](const Part& part) { return part.length == 0 || part.blocks == 0; });
  Datatype whole;
  whole.resized = std::ranges::any_of(parts, [](const Part& part) { return part.type->resized; });
  std::optional<Bounds> bounds;
  std::optional<Bounds> data;
  for (const Part& part : parts) {
    const Datatype& type = *part.type;
    // Bounds that a program has set outrank the others.
    if (type.resized == whole.resized) {
      widen(bounds, bounds_of(part, type.lower, type.lower + type.extent));
    }
    if (type.size != 0) widen(data, bounds_of(part, type.data_begin, type.data_end));
    whole.size = static_cast<std::size_t>(
        checked_bytes(call, Wide{whole.size} + (Wide{type.size} * part.length * part.blocks)));
    whole.alignment = std::max(whole.alignment, type.alignment);
    whole.depth = std::max(whole.depth, type.depth + 1);
  }
  whole.lower = checked_bytes(call, bounds.value_or(Bounds{}).begin);
  whole.extent = checked_bytes(call, bounds.value_or(Bounds{}).end - whole.lower);
  whole.data_begin = checked_bytes(call, data.value_or(Bounds{}).begin);
  whole.data_end = checked_bytes(call, data.value_or(Bounds{}).end);
  if (whole.depth > max_depth) {
    fail(call, bad_argument, "datatypes may be nested {} deep at most", max_depth);
  }
  std::erase_if(parts, [](const Part& part) { return part.type->size == 0; });
  if (!is_one_run(parts, whole.data_begin)) whole.parts = std::move(parts);
  return whole;
}

enum class Unit : std::uint8_t { bytes, elements };

MPI_Aint to_bytes(const Invocation& call, MPI_Aint distance, Unit unit, const Datatype& type) {
  return checked_bytes(call, Wide{distance} * (unit == Unit::elements ? type.extent : 1));
}

Part block_at(const Invocation& call, MPI_Aint place, Unit unit, int length, MPI_Datatype handle) {
  const SharedType type = type_of(call, handle);
  return {type, to_bytes(call, place, unit, *type),
          checked_count(call, length, "a block's length")};
}

Datatype strided(const Invocation& call, int blocks, int length, MPI_Aint stride, Unit unit,
                 MPI_Datatype handle) {
  Part part = block_at(call, 0, unit, length, handle);
  part.blocks = checked_count(call, blocks, "the count");
  part.stride = to_bytes(call, stride, unit, *part.type);
  return compose(call, {part});
}

/// An argument that is the same for all blocks, or an array with one for each.
template <class T>
T for_block(const Invocation& call, const T* values, std::size_t block, std::string_view name) {
  return array_of(call, values, 1, name).data()[block];
}

template <class T>
T for_block(const Invocation& /*call*/, T value, std::size_t /*block*/, std::string_view /*name*/)
  requires(std::is_same_v<T, int> || std::is_same_v<T, MPI_Datatype>)
{
  return value;
}

/// Displacements are `int` where they count elements, and MPI_Aint where they count bytes.
template <class Lengths, class Place, class Types>
Datatype indexed(const Invocation& call, int count, Lengths lengths, const Place* places,
                 Types handles) {
  constexpr Unit unit = std::is_same_v<Place, int> ? Unit::elements : Unit::bytes;
  std::vector<Part> parts;
  for (const Place place : array_of(call, places, count, "the array of displacements")) {
    const std::size_t block = parts.size();
    parts.push_back(block_at(call, place, unit,
                             for_block(call, lengths, block, "the array of lengths"),
                             for_block(call, handles, block, "the array of datatypes")));
  }
  return compose(call, std::move(parts));
}

/// Gives a structure the trailing padding that the compiler does.
Datatype padded(Datatype type) {
  if (!type.resized) {
    type.extent =
        static_cast<MPI_Aint>(align_up(static_cast<std::size_t>(type.extent), type.alignment));
  }
  return type;
}

Datatype resized(const Invocation& call, MPI_Datatype handle, MPI_Aint lower, MPI_Aint extent) {
  Datatype type = strided(call, 1, 1, 0, Unit::bytes, handle);
  type.lower = checked_bytes(call, lower);
  type.extent = checked_bytes(call, extent);
  type.resized = true;
  return type;
}

MPI_Datatype duplicate(const Invocation& call, MPI_Datatype handle) {
  const SharedType type = predefined_type(handle);
  return types.add(
      std::make_shared<OwnType>(type ? OwnType{*type, true} : *types.find(call, handle)));
}

void commit(const Invocation& call, MPI_Datatype handle) {
  if (!predefined_type(handle)) types.find(call, handle)->committed = true;
}

void free_type(Invocation& call, MPI_Datatype& handle) {
  type_of(call, handle);
  types.free(call, handle);
}

int size_as_int(const Datatype& type) {
  return type.size <= INT_MAX ? static_cast<int>(type.size) : MPI_UNDEFINED;
}

void give_extent(const Call& call, const Datatype& type, MPI_Aint* lower, MPI_Aint* extent) {
  output(call, lower, "lb") = type.lower;
  output(call, extent, "extent") = type.extent;
}

}  // namespace

SharedType type_of(const Invocation& call, MPI_Datatype handle) {
  if (SharedType type = predefined_type(handle)) return type;
  const std::shared_ptr<OwnType> own = types.find(call, handle);
  return {own, &own->type};
}

SharedType committed_type(const Invocation& call, MPI_Datatype handle) {
  if (SharedType type = predefined_type(handle)) return type;
  if (!types.find(call, handle)->committed) {
    fail(call, {Rule::bad_argument, MPI_ERR_TYPE}, "the datatype needs MPI_Type_commit first");
  }
  return type_of(call, handle);
}

#define NEW_TYPE(NAME, PARAMETERS, ...) \
  SHMEMLAB_MPI(NAME, PARAMETERS, \
               output(call, result, "newtype") = \
                   types.add(std::make_shared<OwnType>(OwnType{__VA_ARGS__})))

NEW_TYPE(_Type_contiguous, (int count, MPI_Datatype type, MPI_Datatype* result),
         strided(call, count, 1, 1, Unit::elements, type))
NEW_TYPE(_Type_vector, (int count, int length, int stride, MPI_Datatype type, MPI_Datatype* result),
         strided(call, count, length, stride, Unit::elements, type))
NEW_TYPE(_Type_create_hvector,
         (int count, int length, MPI_Aint stride, MPI_Datatype type, MPI_Datatype* result),
         strided(call, count, length, stride, Unit::bytes, type))
NEW_TYPE(_Type_indexed,
         (int count, const int* lengths, const int* places, MPI_Datatype type,
          MPI_Datatype* result),
         indexed(call, count, lengths, places, type))
NEW_TYPE(_Type_create_hindexed,
         (int count, const int* lengths, const MPI_Aint* places, MPI_Datatype type,
          MPI_Datatype* result),
         indexed(call, count, lengths, places, type))
NEW_TYPE(_Type_create_indexed_block,
         (int count, int length, const int* places, MPI_Datatype type, MPI_Datatype* result),
         indexed(call, count, length, places, type))
NEW_TYPE(_Type_create_struct,
         (int count, const int* lengths, const MPI_Aint* places, const MPI_Datatype* members,
          MPI_Datatype* result),
         padded(indexed(call, count, lengths, places, members)))
NEW_TYPE(_Type_create_resized,
         (MPI_Datatype type, MPI_Aint lower, MPI_Aint extent, MPI_Datatype* result),
         resized(call, type, lower, extent))
SHMEMLAB_MPI(_Type_dup, (MPI_Datatype type, MPI_Datatype* result),
             output(call, result, "newtype") = duplicate(call, type))
SHMEMLAB_MPI(_Type_commit, (MPI_Datatype * type), commit(call, output(call, type, "datatype")))
SHMEMLAB_MPI(_Type_free, (MPI_Datatype * type), free_type(call, output(call, type, "datatype")))
SHMEMLAB_MPI(_Type_size, (MPI_Datatype type, int* size),
             output(call, size, "size") = size_as_int(*type_of(call, type)))
SHMEMLAB_MPI(_Type_get_extent, (MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent),
             give_extent(call, *type_of(call, type), lower, extent))
SHMEMLAB_MPI(_Get_address, (const void* location, MPI_Aint* address),
             output(call, address, "address") = static_cast<MPI_Aint>(address_of(location)))
SHMEMLAB_MPI_WITH_ALIAS(MPI_Aint, _Aint_add, (MPI_Aint base, MPI_Aint bytes)) {
  return base + bytes;
}
SHMEMLAB_MPI_WITH_ALIAS(MPI_Aint, _Aint_diff, (MPI_Aint to, MPI_Aint from)) { return to - from; }

}  // namespace shmemlab::sim::mpi
