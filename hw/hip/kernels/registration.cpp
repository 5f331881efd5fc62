// Tells the hip backend of this executable's or library's copy of the device library.
//
// This file is linked last. A GPU compiler tells the run-time of a file's kernels and variables
// only after that file's own constructors, and a library that is loaded after init needs them at
// once.

#include "hw/hip/image.hpp"

namespace shmemlab::hw {
namespace {

struct Registration {
  Registration() { add_image(image); }
  ~Registration() { remove_image(image); }
  DeviceImage image = own_image();
};

const Registration registration;

}  // namespace
}  // namespace shmemlab::hw
