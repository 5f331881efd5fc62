/* Its types come with the runtime's. */
#include <hip/hip_runtime_api.h>
