#include "tools/trace/path/chain.hpp"

#include <algorithm>
#include <tuple>

namespace shmemlab::trace::path {

// Frees the links in a loop: a chain may be too long for recursion.
Chain::Link::~Link() {
  while (before.use_count() == 1) {
    std::shared_ptr<Link> earlier = std::move(before->before);
    before = std::move(earlier);
  }
}

Chain Chain::then(Step step) const {
  if (step.part == Step::Part::lead_up && step.until == time()) return *this;
  const auto key = [](const Step& each) {
    return std::tie(each.part, each.site, each.pe, each.peer);
  };
  const bool repeats = last_ && key(last_->step) == key(step);
  if (repeats) step.count += last_->step.count;
  Chain longer;
  longer.last_ = std::make_shared<Link>(repeats ? last_->before : last_, step);
  return longer;
}

std::vector<Step> Chain::steps() const {
  std::vector<Step> all;
  for (const Link* link = last_.get(); link != nullptr; link = link->before.get())
    all.push_back(link->step);
  std::ranges::reverse(all);
  return all;
}

}  // namespace shmemlab::trace::path
