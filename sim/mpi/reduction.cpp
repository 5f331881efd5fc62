#include "sim/mpi/reduction.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "sim/mpi/objects.hpp"
#include "src/support/bits.hpp"
#include "src/support/combine_each.hpp"

namespace shmemlab::sim::mpi {
namespace {

using Kind = Element::Kind;

struct OwnOperator {
  MPI_User_function* function = nullptr;
  bool commutes = false;
};

constexpr Objects<MPI_Op, const OwnOperator> operators{"operator", "MPI_OP_NULL", MPI_ERR_OP};

/// By handle. The first seven are in the order of ReduceOp.
constexpr std::array names{"MPI_SUM",    "MPI_PROD",   "MPI_MIN",     "MPI_MAX",  "MPI_BAND",
                           "MPI_BOR",    "MPI_BXOR",   "MPI_LAND",    "MPI_LOR",  "MPI_LXOR",
                           "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP"};

bool is_predefined(MPI_Op op) { return op != MPI_OP_NULL && number_of(op) <= names.size(); }
bool is_logical(MPI_Op op) { return op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR; }

bool is_defined_on(MPI_Op op, Kind kind) {
  const bool arithmetic = op == MPI_SUM || op == MPI_PROD;
  const bool on_reals = arithmetic || op == MPI_MIN || op == MPI_MAX;
  switch (kind) {
    case Kind::integer:
      return on_reals || is_logical(op) || op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR;
    case Kind::real: return on_reals;
    case Kind::complex:
    case Kind::long_complex: return arithmetic;
    case Kind::logical: return is_logical(op);
    case Kind::pair: return op == MPI_MINLOC || op == MPI_MAXLOC;
    case Kind::derived: break;
  }
  return false;
}

void combine_logical(MPI_Op op, Scalar type, const Packed& left, Packed& right) {
  visit_scalar(type, [&]<class T>(T zero) {
    if constexpr (std::is_integral_v<T>) {
      combine_each<T>(right.data(), left.data(), right.size() / sizeof(T), [&](T a, T b) {
        const int trues = int{a != zero} + int{b != zero};
        return op == MPI_LOR ? trues != 0 : trues == (op == MPI_LAND ? 2 : 1);
      });
    }
  });
}

/// Every value and index of a pair is exact as a long double.
long double load(Scalar type, const std::byte* address) {
  return visit_scalar(type, [&]<class T>(T value) -> long double {
    std::memcpy(&value, address, sizeof value);
    if constexpr (is_ordered<T>) return static_cast<long double>(value);
    return 0;
  });
}

void combine_pairs(MPI_Op op, const Datatype& type, const Packed& left, Packed& right) {
  const auto order = [&](const std::byte* pair) {
    const long double value = load(type.element.value, pair);
    return std::pair(op == MPI_MINLOC ? value : -value,
                     load(type.element.index, pair + size_of(type.element.value)));
  };
  for (std::size_t at = 0; at < right.size(); at += type.size) {
    if (order(&left[at]) < order(&right[at])) std::memcpy(&right[at], &left[at], type.size);
  }
}

void combine_long_complex(MPI_Op op, const Packed& left, Packed& right) {
  __extension__ using T = long double _Complex;
  combine_each<T>(right.data(), left.data(), right.size() / sizeof(T),
                  [&](T a, T b) { return op == MPI_SUM ? a + b : a * b; });
}

/// Packed data, laid out again as its datatype says.
class Unpacked {
 public:
  Unpacked(const Packed& packed, const SharedType& type)
      : buffer_{0, packed.size() / type->size, type} {
    const MPI_Aint last = type->extent * static_cast<MPI_Aint>(buffer_.count - 1);
    constexpr MPI_Aint alignment = alignof(std::max_align_t);
    // An operator may assign whole structures, padding and all.
    const MPI_Aint first = std::min(type->lower, type->data_begin) + std::min<MPI_Aint>(last, 0);
    const MPI_Aint begin = first - (((first % alignment) + alignment) % alignment);
    const MPI_Aint end =
        std::max(type->lower + type->extent, type->data_end) + std::max<MPI_Aint>(last, 0);
    memory_.resize(static_cast<std::size_t>(end - begin));
    buffer_.base = address_of(memory_.data()) - static_cast<std::uintptr_t>(begin);
    buffer_.unpack(packed);
  }

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

 private:
  std::vector<std::byte> memory_;
  Buffer buffer_;
};

MPI_Op create_operator(const Invocation& call, MPI_User_function* function, int commutes) {
  if (function == nullptr) fail(call, {Rule::null_pointer, MPI_ERR_ARG}, "the function is null");
  return operators.add(std::make_shared<const OwnOperator>(OwnOperator{function, commutes != 0}));
}

bool commutes(const Invocation& call, MPI_Op op) {
  return is_predefined(op) ? op != MPI_REPLACE && op != MPI_NO_OP
                           : operators.find(call, op)->commutes;
}

void free_operator(Invocation& call, MPI_Op& op) {
  commutes(call, op);  // Checks the handle.
  operators.free(call, op);
}

void reduce_local(const Reduction& reduction, const Buffer& in, const Buffer& in_out) {
  Packed right = in_out.pack();
  reduction.apply(in.pack(), right);
  in_out.unpack(right);
}

}  // namespace

Reduction::Reduction(const Invocation& call, MPI_Op op, MPI_Datatype type)
    : op_(op), type_handle_(type), type_(committed_type(call, type)) {
  if (!is_predefined(op)) {
    function_ = operators.find(call, op)->function;
  } else if (!is_defined_on(op, type_->element.kind)) {
    fail(call, {Rule::bad_operator, MPI_ERR_OP}, "{} is not defined on {}", name(), type_->name);
  }
}

std::string_view Reduction::name() const {
  return function_ != nullptr ? "its own operator" : names.at(number_of(op_) - 1);
}

void Reduction::apply(const Packed& left, Packed& right) const {
  const Element& element = type_->element;
  if (right.empty()) return;
  if (function_ != nullptr) {
    apply_own(left, right);
  } else if (is_logical(op_)) {
    combine_logical(op_, element.value, left, right);
  } else if (element.kind == Kind::pair) {
    combine_pairs(op_, *type_, left, right);
  } else if (element.kind == Kind::long_complex) {
    combine_long_complex(op_, left, right);
  } else {
    combine(static_cast<ReduceOp>(number_of(op_) - 1), element.value, right.data(), left.data(),
            right.size() / type_->size);
  }
}

void Reduction::apply_own(const Packed& left, Packed& right) const {
  const Unpacked in(left, type_);
  const Unpacked in_out(right, type_);
  const auto count = static_cast<MPI_Aint>(in.buffer().count);
  // The sum of a reduce-scatter's counts may be more than the function can take at once.
  for (MPI_Aint first = 0; first < count; first += INT_MAX) {
    int length = static_cast<int>(std::min<MPI_Aint>(count - first, INT_MAX));
    MPI_Datatype handle = type_handle_;
    function_(std::bit_cast<void*>(in.buffer().slice(first, 0).base),
              std::bit_cast<void*>(in_out.buffer().slice(first, 0).base), &length, &handle);
  }
  right = in_out.buffer().pack();
}

SHMEMLAB_MPI(_Op_create, (MPI_User_function * function, int commutative, MPI_Op* op),
             output(call, op, "op") = create_operator(call, function, commutative))
SHMEMLAB_MPI(_Op_free, (MPI_Op * op), free_operator(call, output(call, op, "op")))
SHMEMLAB_MPI(_Op_commutative, (MPI_Op op, int* flag), give_flag(call, flag, commutes(call, op)))
SHMEMLAB_MPI(_Reduce_local, (const void* in, void* in_out, int count, MPI_Datatype type, MPI_Op op),
             reduce_local({call, op, type}, buffer_of(call, in, count, type, "inbuf"),
                          buffer_of(call, in_out, count, type, "inoutbuf")))

}  // namespace shmemlab::sim::mpi
