// rocSHMEM has a header of this name, which holds its version.
#include <rocshmem/rocshmem_common.hpp>
