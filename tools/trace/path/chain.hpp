// Steps that follow each other without a pause, from the start of a run to one of its moments.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace shmemlab::trace::path {

struct Step {
  enum class Part : std::uint8_t {
    call,
    delivery,  ///< The call's operation is on its way.
    lead_up,   ///< The caller is outside the library, before the call.
  };

  Part part = Part::call;
  std::uint32_t site = 0;
  int pe = 0;
  int peer = 0;  ///< Only a delivery has one.
  std::int64_t until = 0;
  std::uint64_t count = 1;  ///< Equal steps in a row are kept as one.
};

/// Chains share their beginnings, so a copy is cheap, and a branch that nobody holds is freed.
class Chain {
 public:
  [[nodiscard]] std::int64_t time() const { return last_ ? last_->step.until : 0; }
  [[nodiscard]] Chain then(Step step) const;
  /// Becomes `other` if that ends later.
  void wait_for(const Chain& other) {
    if (other.time() > time()) *this = other;
  }
  [[nodiscard]] std::vector<Step> steps() const;

 private:
  struct Link {
    Link(std::shared_ptr<Link> previous, Step its_step)
        : before(std::move(previous)), step(its_step) {}
    ~Link();
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;

    std::shared_ptr<Link> before;
    Step step;
  };

  std::shared_ptr<Link> last_;
};

}  // namespace shmemlab::trace::path
