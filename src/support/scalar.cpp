#include "src/support/scalar.hpp"

#include "src/support/combine_each.hpp"

namespace shmemlab {

void combine(ReduceOp op, Scalar type, void* into, const void* from, std::size_t count) {
  visit_scalar(type, [=]<class T>(T) {
    visit_operator<T>(op, [=](auto combiner) { combine_each<T>(into, from, count, combiner); });
  });
}

}  // namespace shmemlab
