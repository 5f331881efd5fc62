// rocSHMEM has a header of this name. Here one header declares everything.
#include <rocshmem/rocshmem.hpp>
