#pragma once

#include "tuner/cluster/cluster.hpp"

namespace hone::detail {

struct RemoteOffer {
  int rank;
  /// Its place among that rank's offers.
  int number;
  Offer offer;
};

/// Rank 0's evaluator for one model of device. It hands each order to the rank that has the most
/// room, and hands a silent rank's orders to the others. `own` may be null.
std::unique_ptr<Evaluator> cluster_evaluator(Transport& transport, std::unique_ptr<Evaluator> own,
                                             const std::vector<RemoteOffer>& remote, Warn warn);

}  // namespace hone::detail
