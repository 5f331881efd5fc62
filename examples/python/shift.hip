// A Python module that passes each PE's array to the next PE, from a kernel.
#include <hip/hip_runtime.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <rocshmem/rocshmem.hpp>
#include <stdexcept>

namespace py = pybind11;
using namespace rocshmem;

using Array = py::array_t<float, py::array::c_style>;

__global__ void send(float* inbox, const float* values, size_t count, int pe) {
  rocshmem_float_put_wg(inbox, values, count, pe);
  rocshmem_quiet();
}

static void check(hipError_t error) {
  if (error != hipSuccess) throw std::runtime_error(hipGetErrorString(error));
}

// Two buffers in the symmetric heap. All PEs must make and close one together.
class Mailbox {
 public:
  explicit Mailbox(size_t count)
      : count_(count), inbox_(static_cast<float*>(rocshmem_calloc(2 * count, sizeof(float)))) {}

  void send_to(const Array& values, int pe) {
    if (static_cast<size_t>(values.size()) != count_) throw py::value_error("wrong length");
    float* outbox = inbox_ + count_;
    check(hipMemcpy(outbox, values.data(), count_ * sizeof(float), hipMemcpyHostToDevice));
    send<<<1, 64>>>(inbox_, outbox, count_, pe);
    check(hipDeviceSynchronize());
  }

  [[nodiscard]] Array receive() const {
    Array values(static_cast<py::ssize_t>(count_));
    check(hipMemcpy(values.mutable_data(), inbox_, count_ * sizeof(float), hipMemcpyDeviceToHost));
    return values;
  }

  void close() { rocshmem_free(inbox_); }

 private:
  size_t count_;
  float* inbox_;
};

PYBIND11_MODULE(shift, module) {
  module.def("init", [] { rocshmem_init(); });
  module.def("finalize", [] { rocshmem_finalize(); });
  module.def("barrier", [] { rocshmem_barrier_all(); });
  module.def("my_pe", [] { return rocshmem_my_pe(); });
  module.def("n_pes", [] { return rocshmem_n_pes(); });
  py::class_<Mailbox>(module, "Mailbox")
      .def(py::init<size_t>())
      .def("send_to", &Mailbox::send_to)
      .def("receive", &Mailbox::receive)
      .def("close", &Mailbox::close);
}
