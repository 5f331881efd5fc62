/* An older name of this header. */
#include <hip/hip_ext.h>
