/* Programs include this part of HIP directly. */
#include <hip/hip_runtime.h>
