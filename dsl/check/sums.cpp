// Which product of a warpgroup owns which elements of its Arrays.

#include <fmt/format.h>

#include "dsl/check/cluster.hpp"

namespace hone::checker {

void Cluster::require_uniform(Id id, std::size_t operand) {
  const Id value = ir_[id].operands[operand];
  const std::span<const Warp> warps = warps_of_group(*warp_);
  const Word first = program_.locate(value, warps.front().strand->words.data())[0];
  for (const Warp& warp : warps) {
    const Register own = program_.locate(value, warp.strand->words.data());
    for (const Lane t : warp.lanes) {
      if (own[t] == first) continue;
      halt(Finding::Kind::divergence, machine_.stamp(id, t),
           fmt::format(" gives this product another {} than the first thread of its warpgroup",
                       operand == 1 ? "`adds`" : "address"));
    }
  }
}

void Cluster::claim_sums(Stamp own, std::int64_t first, int count) {
  const Node& node = ir_[own.node];
  const View& view = view_of(node, 0);
  Group& group = own_group();
  for (std::int64_t i = first; i < first + count; ++i) {
    Sum& sum = group.sums[ir_[node.operands[0]].region][i];
    Finding* finding = nullptr;
    if (sum.touched_after == group.begins) {
      finding = machine_.report(Finding::Kind::missing_fence, own, &view, i);
      if (finding != nullptr) {
        finding->message +=
            sum.touched_by < 0
                ? " before any begin_products()"
                : fmt::format(", and no begin_products() lies between this and the access at {}",
                              machine_.place_of(sum.touched_by));
      }
    } else if (sum.product.moment != 0 && sum.product.moment >= ordering_.finished(own.agent) &&
               (sum.first != first ||
                ir_.products[ir_[sum.product.node].detail].columns != 2 * count)) {
      finding = machine_.report(Finding::Kind::in_flight, own, &view, i);
      if (finding != nullptr) {
        finding->message +=
            fmt::format(", which the product at {} still owns, and that has another shape or start",
                        machine_.place_of(sum.product.node));
      }
    }
    sum.product = own;
    sum.first = first;
  }
}

void Cluster::note_held_product() {
  Group& group = own_group();
  if (std::exchange(group.has_held_since_begin, true)) return;
  Clock clock;
  for (const Warp& warp : warps_of_group(*warp_))
    ordering_.release(clock, warp.lanes, machine_.block_->first);
  group.before_held.emplace_back(ordering_.now(), std::make_shared<const Clock>(std::move(clock)));
}

void Cluster::wait_for_products(const Node& wait) {
  const Lane agent = agents_.products(warp_->first());
  wait_for(agent, wait.detail);
  const Moment finished = ordering_.finished(agent);
  auto& held = own_group().before_held;
  for (; !held.empty() && held.front().first < finished; held.pop_front()) {
    for (const Warp& warp : warps_of_group(*warp_))
      ordering_.acquire(held.front().second, warp.lanes, machine_.block_->first);
  }
  for (const Id operand : wait.operands) {
    for (Sum& sum : own_group().sums[ir_[operand].region]) {
      if (sum.product.moment < finished) sum.product = {};
    }
  }
}

void Cluster::watch_sums(Id id, int region, Register indices, Register wanted, int elements,
                         const Lanes& active) {
  if (!holds_sums_[region]) return;
  Group& group = own_group();
  std::vector<Sum>& sums = group.sums[region];
  std::int64_t last = -1;
  for (const Lane t : active) {
    const auto index = static_cast<std::int64_t>(indices[t]);
    if (wanted[t] == 0 || index == last || index < 0 || index > std::ssize(sums) - elements)
      continue;
    last = index;
    for (std::int64_t i = index; i < index + elements; ++i) {
      Sum& sum = sums[i];
      sum.touched_by = id;
      sum.touched_after = group.begins;
      if (sum.product.moment == 0) continue;
      Finding* finding = machine_.report(Finding::Kind::in_flight, machine_.stamp(id, t),
                                         &machine_.block_->views[region], i);
      if (finding == nullptr) continue;
      const bool is_over = sum.product.moment < ordering_.finished(sum.product.agent);
      finding->message += fmt::format(", which the product at {} still owns: {}",
                                      machine_.place_of(sum.product.node),
                                      is_over ? "its wait_for_products must be given this array"
                                              : "no wait_for_products has covered its group");
    }
  }
}

}  // namespace hone::checker
