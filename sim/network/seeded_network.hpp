#pragma once

#include "sim/network/network.hpp"

namespace shmemlab::sim {

/// Delivers operations at moments, in orders and in pieces that the seed picks. A call that must
/// wait for operations delivers them itself.
class SeededNetwork : public Network {
 public:
  using Network::Network;

  void advance() final;
  void complete(const Caller& caller, std::optional<WorldPe> target,
                FunctionRef<void()> found_idle) override;
  void order_plain_stores(Task& self, Endpoint& endpoint) final;

 protected:
  void on_sent(PendingOp& /*op*/, Process& /*origin*/) override { ++untimed_; }
  void on_done(PendingOp& /*op*/) override { --untimed_; }
};

}  // namespace shmemlab::sim
