#include "tuner/cluster/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "runtime/devices/find_device.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/awake_clock.hpp"
#include "support/parallel.hpp"
#include "tuner/cluster/cluster_evaluator.hpp"
#include "tuner/cluster/follower.hpp"
#include "tuner/cluster/own_devices.hpp"
#include "tuner/evaluate/local_evaluator.hpp"

namespace hone::detail {
namespace {

constexpr double roll_call_seconds = 60;

bool is_bound_to_cores() { return allowed_cores() < sysconf(_SC_NPROCESSORS_ONLN); }

std::vector<DeviceGroup> groups_of(const TunerOptions& options, const Transport* transport) {
  std::vector<std::vector<DeviceListing>> models;
  for (const DeviceListing& device : own_devices(options.devices, transport)) {
    const auto like = std::ranges::find_if(
        models, [&](const auto& model) { return same_model(model[0].info, device.info); });
    (like != models.end() ? *like : models.emplace_back()).push_back(device);
  }
  const int sharers = transport != nullptr && !is_bound_to_cores() ? transport->local_size : 1;
  std::vector<DeviceGroup> groups;
  for (const auto& model : models) {
    std::vector<std::string> ids;
    ids.reserve(model.size());
    for (const DeviceListing& device : model) ids.push_back(device.id);
    const Target target = target_of(model[0]);
    groups.push_back({target, local_evaluator(target, ids, options.jobs, sharers)});
  }
  return groups;
}

/// Each other rank's hello.
std::map<int, Message> roll_call(Transport& transport, const Warn& warn) {
  std::map<int, Message> hellos;
  const AwakeClock clock;
  for (const double end = clock.now() + roll_call_seconds;
       std::ssize(hellos) + 1 < transport.size && clock.now() < end;) {
    if (auto message = receive_next(transport, poll_seconds);
        message && message->kind == MessageKind::hello)
      hellos[message->from] = *message;
  }
  for (int rank = 1; rank < transport.size; ++rank) {
    const std::string trouble = hellos.contains(rank) ? hellos[rank].text : "it does not answer";
    if (!trouble.empty()) warn(fmt::format("rank {} takes no part: {}", rank, trouble));
  }
  return hellos;
}

}  // namespace

Cluster::Cluster(const TunerOptions& options, const Warn& warn)
    : transport_(options.mpi ? launcher_transport() : nullptr) {
  std::string trouble;
  try {
    groups_ = groups_of(options, transport_);
  } catch (const Error& error) {
    if (transport_ == nullptr) throw;
    trouble = error.what();
  }
  if (transport_ != nullptr && leads() && is_bound_to_cores() && allowed_cores() <= 2) {
    warn(
        fmt::format("the launcher has bound each rank to {} of its machine's cores, and all of a "
                    "rank's compilers share that. "
                    "Use `mpirun --bind-to none`, or `srun --cpus-per-task`",
                    allowed_cores()));
  }
  meet(trouble, warn);
}

Cluster::Cluster(Transport* transport, std::vector<DeviceGroup> own, const Warn& warn)
    : transport_(transport), groups_(std::move(own)) {
  meet("", warn);
}

void Cluster::meet(const std::string& trouble, const Warn& warn) {
  if (transport_ == nullptr) return;
  if (!leads()) {
    Message hello{.kind = MessageKind::hello, .text = trouble};
    for (const DeviceGroup& group : groups_)
      hello.offers.push_back(
          {group.target, group.evaluator->devices(), group.evaluator->capacity()});
    return send_to(*transport_, 0, hello);
  }

  std::vector<std::vector<RemoteOffer>> remote(groups_.size());
  for (const auto& [rank, hello] : roll_call(*transport_, warn)) {
    for (std::size_t i = 0; i < hello.offers.size(); ++i) {
      const Target& target = hello.offers[i].target;
      auto like = std::ranges::find_if(groups_, [&](const DeviceGroup& group) {
        return same_model(group.target.device, target.device);
      });
      if (like == groups_.end()) like = groups_.insert(like, DeviceGroup{target, nullptr});
      remote.resize(groups_.size());
      if (like->target.toolchain == target.toolchain && like->target.driver == target.driver) {
        remote[like - groups_.begin()].push_back({rank, static_cast<int>(i), hello.offers[i]});
      } else {
        warn(
            fmt::format("rank {} takes no part: it has {} and {}, where the first {} has {} and {}",
                        rank, target.toolchain, target.driver, target.device.name,
                        like->target.toolchain, like->target.driver));
      }
    }
  }
  if (groups_.empty()) {
    release();
    throw UsageError(trouble);
  }
  if (!trouble.empty()) warn("rank 0 does not measure: " + trouble);
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    groups_[i].evaluator =
        cluster_evaluator(*transport_, std::move(groups_[i].evaluator), remote[i], warn);
  }
}

std::string Cluster::serve() {
  std::string text = follow(*transport_, groups_);
  rest();
  return text;
}

void Cluster::rest() {
  for (const DeviceGroup& group : groups_) group.evaluator->rest();
}

void Cluster::release(const std::string& text) {
  rest();
  if (transport_ != nullptr) release_others(*transport_, text);
}

}  // namespace hone::detail
