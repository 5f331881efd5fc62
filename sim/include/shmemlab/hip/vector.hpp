// The template behind HIP's vector types. Its operators are free templates, which give way to the
// ones that programs from CUDA bring along.
#ifndef SHMEMLAB_HIP_VECTOR_HPP
#define SHMEMLAB_HIP_VECTOR_HPP

#include <hip/hip_common.h>

#include <type_traits>

namespace shmemlab_hip {

template <class Element, unsigned Count>
struct NativeVector {
  using Type = Element[Count];
};
#if defined(__clang__)
template <class Element, unsigned Count>
using ClangVector __attribute__((ext_vector_type(Count))) = Element;
#define SHMEMLAB_NATIVE_VECTOR(count) \
  template <class Element> \
  struct NativeVector<Element, count> { \
    using Type = ClangVector<Element, count>; \
  };
SHMEMLAB_NATIVE_VECTOR(2)
SHMEMLAB_NATIVE_VECTOR(4)
#endif

namespace bases {  // It holds no functions, since a program's calls search it.

template <class Element, unsigned Count>
struct VectorMembers;

#define SHMEMLAB_LIST(...) __VA_ARGS__
#define SHMEMLAB_VECTOR_MEMBERS(count, members, parameters, ...) \
  template <class Element> \
  struct alignas(sizeof(Element) * (count == 3 ? 1 : count)) VectorMembers<Element, count> { \
    using Native_vec_ = typename NativeVector<Element, count>::Type; \
    __extension__ union { \
      __extension__ struct { \
        Element SHMEMLAB_LIST members; \
      }; \
      Native_vec_ data; \
    }; \
    VectorMembers() = default; \
    SHMEMLAB_ANYWHERE constexpr VectorMembers parameters : __VA_ARGS__ {} \
  };
// Each constructor takes four values and keeps the first ones.
SHMEMLAB_VECTOR_MEMBERS(1, (x), (Element a, Element = {}, Element = {}, Element = {}), x(a))
SHMEMLAB_VECTOR_MEMBERS(2, (x, y), (Element a, Element b, Element = {}, Element = {}), x(a), y(b))
SHMEMLAB_VECTOR_MEMBERS(3, (x, y, z), (Element a, Element b, Element c, Element = {}), x(a), y(b),
                        z(c))
SHMEMLAB_VECTOR_MEMBERS(4, (x, y, z, w), (Element a, Element b, Element c, Element d), x(a), y(b),
                        z(c), w(d))

}  // namespace bases

template <class From, class Element>
using IfScalar = typename std::enable_if<std::is_convertible<From, Element>::value, int>::type;

}  // namespace shmemlab_hip

template <class Element, unsigned Count>
struct HIP_vector_type : shmemlab_hip::bases::VectorMembers<Element, Count> {
  using Members = shmemlab_hip::bases::VectorMembers<Element, Count>;
  using value_type = Element;

  HIP_vector_type() = default;
  template <class First, class... Rest,
            typename std::enable_if<1 + sizeof...(Rest) == Count, int>::type = 0,
            shmemlab_hip::IfScalar<First, Element> = 0>
  SHMEMLAB_ANYWHERE constexpr HIP_vector_type(First first, Rest... rest)
      : Members(static_cast<Element>(first), static_cast<Element>(rest)...) {}
  /// Gives every element the value.
  template <class Value, unsigned Size = Count, typename std::enable_if<(Size > 1), int>::type = 0,
            shmemlab_hip::IfScalar<Value, Element> = 0>
  SHMEMLAB_ANYWHERE constexpr explicit HIP_vector_type(Value value)
      : Members(static_cast<Element>(value), static_cast<Element>(value),
                static_cast<Element>(value), static_cast<Element>(value)) {}
  template <class Other, unsigned Size>
  SHMEMLAB_ANYWHERE explicit HIP_vector_type(const HIP_vector_type<Other, Size>& other) {
    for (unsigned i = 0; i < Count; ++i) (*this)[i] = i < Size ? static_cast<Element>(other[i]) : 0;
  }

  SHMEMLAB_ANYWHERE Element& operator[](decltype(sizeof 0) i) {
    return reinterpret_cast<Element*>(this)[i];
  }
  SHMEMLAB_ANYWHERE const Element& operator[](decltype(sizeof 0) i) const {
    return reinterpret_cast<const Element*>(this)[i];
  }
};

#define SHMEMLAB_VECTOR_TYPE HIP_vector_type<Element, Count>
#define SHMEMLAB_FOR_VECTORS \
  template <class Element, unsigned Count> \
  SHMEMLAB_ANYWHERE
#define SHMEMLAB_WITH_SCALAR \
  template <class Element, unsigned Count, class Scalar, \
            shmemlab_hip::IfScalar<Scalar, Element> = 0> \
  SHMEMLAB_ANYWHERE

#define SHMEMLAB_VECTOR_OPERATOR(op) \
  SHMEMLAB_FOR_VECTORS SHMEMLAB_VECTOR_TYPE operator op(const SHMEMLAB_VECTOR_TYPE& x, \
                                                        const SHMEMLAB_VECTOR_TYPE& y) { \
    SHMEMLAB_VECTOR_TYPE result; \
    for (unsigned i = 0; i < Count; ++i) result[i] = static_cast<Element>(x[i] op y[i]); \
    return result; \
  } \
  SHMEMLAB_WITH_SCALAR SHMEMLAB_VECTOR_TYPE operator op(const SHMEMLAB_VECTOR_TYPE& x, Scalar y) { \
    return x op SHMEMLAB_VECTOR_TYPE(y); \
  } \
  SHMEMLAB_WITH_SCALAR SHMEMLAB_VECTOR_TYPE operator op(Scalar x, const SHMEMLAB_VECTOR_TYPE& y) { \
    return SHMEMLAB_VECTOR_TYPE(x) op y; \
  } \
  template <class Element, unsigned Count, class Other> \
  SHMEMLAB_ANYWHERE SHMEMLAB_VECTOR_TYPE& operator op##=(SHMEMLAB_VECTOR_TYPE & x, \
                                                         const Other & y) { \
    return x = operator op<Element, Count>(x, SHMEMLAB_VECTOR_TYPE(y)); \
  }
SHMEMLAB_VECTOR_OPERATOR(+)
SHMEMLAB_VECTOR_OPERATOR(-)
SHMEMLAB_VECTOR_OPERATOR(*)
SHMEMLAB_VECTOR_OPERATOR(/)
SHMEMLAB_VECTOR_OPERATOR(%)
SHMEMLAB_VECTOR_OPERATOR(&)
SHMEMLAB_VECTOR_OPERATOR(|)
SHMEMLAB_VECTOR_OPERATOR(^)
SHMEMLAB_VECTOR_OPERATOR(<<)
SHMEMLAB_VECTOR_OPERATOR(>>)

#define SHMEMLAB_VECTOR_COMPARISON(op, if_equal) \
  SHMEMLAB_FOR_VECTORS bool operator op(const SHMEMLAB_VECTOR_TYPE& x, \
                                        const SHMEMLAB_VECTOR_TYPE& y) { \
    for (unsigned i = 0; i < Count; ++i) { \
      if (x[i] != y[i]) return !if_equal; \
    } \
    return if_equal; \
  } \
  SHMEMLAB_WITH_SCALAR bool operator op(const SHMEMLAB_VECTOR_TYPE& x, Scalar y) { \
    return x op SHMEMLAB_VECTOR_TYPE(y); \
  } \
  SHMEMLAB_WITH_SCALAR bool operator op(Scalar x, const SHMEMLAB_VECTOR_TYPE& y) { \
    return SHMEMLAB_VECTOR_TYPE(x) op y; \
  }
SHMEMLAB_VECTOR_COMPARISON(==, true)
SHMEMLAB_VECTOR_COMPARISON(!=, false)

#define SHMEMLAB_VECTOR_UNARY(op) \
  SHMEMLAB_FOR_VECTORS SHMEMLAB_VECTOR_TYPE operator op(const SHMEMLAB_VECTOR_TYPE& x) { \
    SHMEMLAB_VECTOR_TYPE result; \
    for (unsigned i = 0; i < Count; ++i) result[i] = static_cast<Element>(op x[i]); \
    return result; \
  }
SHMEMLAB_VECTOR_UNARY(+)
SHMEMLAB_VECTOR_UNARY(-)
SHMEMLAB_VECTOR_UNARY(~)

#define SHMEMLAB_VECTOR_STEP(op, assign) \
  SHMEMLAB_FOR_VECTORS SHMEMLAB_VECTOR_TYPE& operator op(SHMEMLAB_VECTOR_TYPE & x) { \
    return x assign 1; \
  } \
  SHMEMLAB_FOR_VECTORS SHMEMLAB_VECTOR_TYPE operator op(SHMEMLAB_VECTOR_TYPE& x, int) { \
    const SHMEMLAB_VECTOR_TYPE before = x; \
    x assign 1; \
    return before; \
  }
SHMEMLAB_VECTOR_STEP(++, +=)
SHMEMLAB_VECTOR_STEP(--, -=)

#endif
