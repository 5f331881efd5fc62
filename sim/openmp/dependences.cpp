#include "sim/openmp/dependences.hpp"

#include <bit>

#include "sim/openmp/task.hpp"

namespace shmemlab::sim::openmp {
namespace {

void follow(Task& task, const std::vector<std::shared_ptr<Task>>& predecessors) {
  for (const std::shared_ptr<Task>& predecessor : predecessors) {
    if (predecessor->is_complete || predecessor.get() == &task) continue;
    predecessor->successors.push_back(task.shared_from_this());
    ++task.blockers;
  }
}

}  // namespace

void Dependences::add(Task& task, Dependence dependence) {
  follow(task, all_memory_);
  if (dependence.kind == Dependence::Kind::all_memory) {
    for (const auto& [address, history] : by_address_) follow(task, history.latest);
    by_address_.clear();
    all_memory_ = {task.shared_from_this()};
    return;
  }
  History& history = by_address_[dependence.address];
  if (dependence.kind != history.kind || dependence.kind == Dependence::Kind::write) {
    history.kind = dependence.kind;
    history.before = std::exchange(history.latest, {});
  }
  follow(task, history.before);
  // Complete tasks are dropped only now and then, so that a long list is not searched for each new
  // task.
  if (std::has_single_bit(history.latest.size())) {
    std::erase_if(history.latest, [](const auto& earlier) { return earlier->is_complete; });
  }
  history.latest.push_back(task.shared_from_this());
}

void MetDependences::add(const HappensBeforeToken& done, Dependence dependence) {
  const bool is_all = dependence.kind == Dependence::Kind::all_memory;
  Users& users = is_all ? everywhere_ : by_address_[dependence.address];
  if (dependence.kind != Dependence::Kind::read) users.writers.absorb(done);
  users.all.absorb(done);
  everywhere_.all.absorb(done);
}

void MetDependences::pass_to(HappensBeforeToken& order, Dependence dependence) {
  if (dependence.kind == Dependence::Kind::all_memory) return order.absorb(everywhere_.all);
  const Users& users = by_address_[dependence.address];
  order.absorb(dependence.kind == Dependence::Kind::read ? users.writers : users.all);
  order.absorb(everywhere_.writers);
}

}  // namespace shmemlab::sim::openmp
