// The datatypes that mpi.h names.

#include "sim/mpi/datatype.hpp"
#include "sim/mpi/objects.hpp"

namespace shmemlab::sim::mpi {
namespace {

using Kind = Element::Kind;

Datatype basic(Element element, std::size_t size, std::size_t alignment) {
  const auto bytes = static_cast<MPI_Aint>(size);
  return {
      .element = element, .size = size, .extent = bytes, .data_end = bytes, .alignment = alignment};
}

template <class T>
Datatype scalar(Kind kind) {
  return basic({kind, scalar_of<T>()}, sizeof(T), alignof(T));
}

template <class T>
Datatype number() {
  if constexpr (std::is_integral_v<T>) return scalar<T>(Kind::integer);
  return scalar<T>(is_ordered<T> ? Kind::real : Kind::complex);
}

Datatype long_complex() {
  return basic({Kind::long_complex}, 2 * sizeof(long double), alignof(long double));
}

template <class Value, class Index = int>
Datatype pair() {
  struct Layout {
    Value value;
    Index index;
  };
  constexpr MPI_Aint index_offset = offsetof(Layout, index);
  Datatype type = basic({Kind::pair, scalar_of<Value>(), scalar_of<Index>()},
                        sizeof(Value) + sizeof(Index), alignof(Layout));
  type.extent = sizeof(Layout);
  type.data_end = index_offset + MPI_Aint{sizeof(Index)};
  if (index_offset != sizeof(Value)) {
    type.parts = {{std::make_shared<Datatype>(number<Value>())},
                  {std::make_shared<Datatype>(number<Index>()), index_offset}};
  }
  return type;
}

std::vector<Datatype> make_all() {
  std::vector<Datatype> all;
  const auto add = [&](MPI_Datatype handle, std::string_view name, Datatype type) {
    all.resize(std::max(all.size(), number_of(handle) + 1));
    type.name = name;
    all[number_of(handle)] = std::move(type);
  };
#define ADD(HANDLE, ...) add(HANDLE, #HANDLE, __VA_ARGS__)
  ADD(MPI_CHAR, number<char>());
  ADD(MPI_SIGNED_CHAR, number<signed char>());
  ADD(MPI_UNSIGNED_CHAR, number<unsigned char>());
  ADD(MPI_SHORT, number<short>());
  ADD(MPI_UNSIGNED_SHORT, number<unsigned short>());
  ADD(MPI_INT, number<int>());
  ADD(MPI_UNSIGNED, number<unsigned>());
  ADD(MPI_LONG, number<long>());
  ADD(MPI_UNSIGNED_LONG, number<unsigned long>());
  ADD(MPI_LONG_LONG, number<long long>());
  ADD(MPI_UNSIGNED_LONG_LONG, number<unsigned long long>());
  ADD(MPI_INT8_T, number<std::int8_t>());
  ADD(MPI_INT16_T, number<std::int16_t>());
  ADD(MPI_INT32_T, number<std::int32_t>());
  ADD(MPI_INT64_T, number<std::int64_t>());
  ADD(MPI_UINT8_T, number<std::uint8_t>());
  ADD(MPI_UINT16_T, number<std::uint16_t>());
  ADD(MPI_UINT32_T, number<std::uint32_t>());
  ADD(MPI_UINT64_T, number<std::uint64_t>());
  ADD(MPI_AINT, number<MPI_Aint>());
  ADD(MPI_COUNT, number<MPI_Count>());
  ADD(MPI_OFFSET, number<MPI_Offset>());
  ADD(MPI_WCHAR, number<wchar_t>());
  ADD(MPI_FLOAT, number<float>());
  ADD(MPI_DOUBLE, number<double>());
  ADD(MPI_LONG_DOUBLE, number<long double>());
  ADD(MPI_C_FLOAT_COMPLEX, number<ComplexFloat>());
  ADD(MPI_C_DOUBLE_COMPLEX, number<ComplexDouble>());
  ADD(MPI_C_LONG_DOUBLE_COMPLEX, long_complex());
  ADD(MPI_CXX_FLOAT_COMPLEX, number<ComplexFloat>());
  ADD(MPI_CXX_DOUBLE_COMPLEX, number<ComplexDouble>());
  ADD(MPI_CXX_LONG_DOUBLE_COMPLEX, long_complex());
  ADD(MPI_C_BOOL, scalar<bool>(Kind::logical));
  ADD(MPI_CXX_BOOL, scalar<bool>(Kind::logical));
  ADD(MPI_BYTE, number<unsigned char>());
  ADD(MPI_PACKED, basic({}, 1, 1));
  ADD(MPI_FLOAT_INT, pair<float>());
  ADD(MPI_DOUBLE_INT, pair<double>());
  ADD(MPI_LONG_DOUBLE_INT, pair<long double>());
  ADD(MPI_SHORT_INT, pair<short>());
  ADD(MPI_2INT, pair<int>());
  ADD(MPI_LONG_INT, pair<long>());
  ADD(MPI_CHARACTER, number<char>());
  ADD(MPI_LOGICAL, scalar<MPI_Fint>(Kind::logical));
  ADD(MPI_INTEGER, number<MPI_Fint>());
  ADD(MPI_INTEGER1, number<std::int8_t>());
  ADD(MPI_INTEGER2, number<std::int16_t>());
  ADD(MPI_INTEGER4, number<std::int32_t>());
  ADD(MPI_INTEGER8, number<std::int64_t>());
  ADD(MPI_REAL, number<float>());
  ADD(MPI_REAL4, number<float>());
  ADD(MPI_REAL8, number<double>());
  ADD(MPI_DOUBLE_PRECISION, number<double>());
  ADD(MPI_COMPLEX, number<ComplexFloat>());
  ADD(MPI_COMPLEX8, number<ComplexFloat>());
  ADD(MPI_COMPLEX16, number<ComplexDouble>());
  ADD(MPI_DOUBLE_COMPLEX, number<ComplexDouble>());
  ADD(MPI_2INTEGER, pair<MPI_Fint>());
  ADD(MPI_2REAL, pair<float, float>());
  ADD(MPI_2DOUBLE_PRECISION, pair<double, double>());
#undef ADD
  return all;
}

}  // namespace

SharedType predefined_type(MPI_Datatype handle) {
  static constinit const std::vector<Datatype>* all = nullptr;
  if (all == nullptr) all = new std::vector(make_all());
  if (handle == MPI_DATATYPE_NULL || number_of(handle) >= all->size()) return nullptr;
  // They are never destroyed, so the pointer needs no owner.
  return {SharedType(), &(*all)[number_of(handle)]};
}

}  // namespace shmemlab::sim::mpi
