#include "tuner/evaluate/local_evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>

#include "dsl/hardware/backends.hpp"
#include "runtime/devices/find_device.hpp"
#include "runtime/devices/platform.hpp"
#include "support/clock.hpp"
#include "support/parallel.hpp"
#include "tuner/evaluate/plan_in_work.hpp"

namespace hone::detail {
namespace {

/// For steps that run no candidate, and whose length depends on the size of the data.
constexpr double patience_seconds = 600;
/// After this it is quicker to start a new worker.
constexpr double unload_seconds = 2;
/// An audit is a long run by design.
constexpr double audit_allowance = 30;
/// Where a compiler needs the device, each holds a context on it, with its memory.
constexpr int most_jobs_on_device = 8;

int job_count(const DeviceInfo& device, int devices, int sharers) {
  const int cores = std::max(core_count() / sharers, 1);
  // A CPU device is not measured while kernels compile, so it can give up every core.
  if (device.kind == DeviceKind::cpu) return cores;
  const int spare = std::max(cores - devices, 1);
  return traits_of(device.backend).compiles_for_architecture ? spare
                                                             : std::min(spare, most_jobs_on_device);
}

struct Pending {
  Order order;
  std::vector<PlanInWork> plans;
  /// Whether its worker has been killed from outside once already.
  bool repeated = false;
  /// Equal for hand-written trials with the same binaries and launches. Otherwise empty.
  std::string identity;
};

/// One device and its measuring worker.
struct LocalDevice {
  std::string id;
  std::unique_ptr<WorkerProcess> worker;
  /// What the worker has of this problem.
  bool loaded = false;
  std::set<int> references;
  /// The order that it is on, and the step of it that the worker was sent.
  std::optional<Pending> pending;
  std::optional<Task> step;
  Waits waits;

  [[nodiscard]] bool is_running() const { return worker && worker->alive(); }
};

class LocalEvaluator final : public Evaluator {
 public:
  LocalEvaluator(const Target& target, const std::vector<std::string>& ids, int jobs,
                 Allowance* allowance)
      : info_(target.device),
        allowance_(allowance),
        has_toolchain_(!target.toolchain.empty()),
        pool_(target, ids.front(), jobs) {
    for (const std::string& id : ids) {
      devices_.push_back({id});
      is_exclusive_ |= is_exclusive(find_device(id));
    }
  }

  [[nodiscard]] int devices() const override { return static_cast<int>(devices_.size()); }
  [[nodiscard]] int capacity() const override { return pool_.capacity() + devices(); }

  void wake() override {
    if (!has_toolchain_)
      throw CompileError(platform_of(info_.backend).missing_toolchain(info_.architecture));
    if (std::exchange(compiles_for_later_, false)) pool_.cancel();
    for (LocalDevice& device : devices_) start(device);
  }

  void begin(const HostData& data, const Rules& rules) override {
    data_ = &data;
    rules_ = rules;
    best_us_ = 0;
    last_look_ = now();
    std::int64_t output_bytes = 1;
    for (const Slot& slot : data.slots()) output_bytes += slot.is_written() ? slot.bytes() : 0;
    most_references_ = static_cast<std::size_t>(info_.memory_bytes / 8 / output_bytes);
  }

  void set_references(const std::vector<PlanData>& plans) override {
    references_.clear();
    for (const PlanData& plan : plans) references_.emplace_back(pool_, plan, true);
    for (LocalDevice& device : devices_) device.references.clear();
  }

  void submit(Order order) override {
    Pending pending;
    for (PlanData& plan : std::exchange(order.plans, {}))
      pending.plans.emplace_back(pool_, std::move(plan), order.as_production);
    compiles_for_later_ |= order.is_for_later_problem;
    if (order.task == Task::compile) return;
    if (order.best_us > 0 && (best_us_ == 0 || order.best_us < best_us_)) best_us_ = order.best_us;
    pending.order = std::move(order);
    const auto place = pending.order.is_urgent ? waiting_.begin() : waiting_.end();
    waiting_.insert(place, std::move(pending));
  }

  std::vector<Evaluation> poll(double seconds) override {
    advance();
    if (finished_.empty()) {
      auto processes = pool_.processes();
      for (const LocalDevice& device : devices_) {
        if (device.worker) processes.push_back(device.worker.get());
      }
      if (const double pause = allowance_ != nullptr ? allowance_->pause() : 0; pause > 0)
        seconds = std::min(seconds, pause);
      WorkerProcess::wait_for_any(processes, seconds);
      account_for_waiting();
      pool_.collect();
      for (LocalDevice& device : devices_) collect(device);
      // The devices go on with the next orders while the caller deals with these.
      advance();
    }
    return std::exchange(finished_, {});
  }

  void cancel() override {
    waiting_.clear();
    finished_.clear();
    pool_.cancel();
    compiles_for_later_ = false;
    for (PlanInWork& reference : references_) reference.request_again(pool_);
    for (LocalDevice& device : devices_) {
      if (device.step) device.worker.reset();
      device.step.reset();
      device.pending.reset();
    }
  }

  void end() noexcept override {
    references_.clear();
    identical_.clear();
    for (LocalDevice& device : devices_) unload(device);
    // Orders that are left mean that the tuning has been cut short.
    compiles_for_later_ &= waiting_.empty();
    if (!compiles_for_later_) pool_.cancel();
    waiting_.clear();
    finished_.clear();
    data_ = nullptr;
  }

  void rest() override {
    for (LocalDevice& device : devices_) {
      if (is_exclusive_) device = {std::move(device.id)};
    }
  }

 private:
  static void start(LocalDevice& device) {
    if (device.is_running()) return;
    device.worker = std::make_unique<WorkerProcess>(std::vector<std::string>{"measure", device.id});
    device.loaded = false;
    device.references.clear();
  }

  /// A worker that is gone holds no memory either.
  static void unload(LocalDevice& device) noexcept {
    try {
      if (device.step) device.worker.reset();
      if (device.is_running() && device.loaded) {
        device.worker->send({Task::load}, patience_seconds);
        for (const double end = now() + unload_seconds;
             device.worker && !device.worker->collect();) {
          WorkerProcess::wait_for_any({device.worker.get()}, 0.05);
          if (device.worker->is_suspended() || now() > end) device.worker.reset();
        }
      }
    } catch (const std::exception&) {
      device.worker.reset();
    }
    device = {std::move(device.id), std::move(device.worker)};
  }

  void account_for_waiting() {
    const double elapsed = now() - std::exchange(last_look_, now());
    const auto is_at_work = [](const LocalDevice& device) { return device.step.has_value(); };
    if (allowance_ != nullptr && (std::ranges::any_of(devices_, is_at_work) ||
                                  (info_.kind == DeviceKind::cpu && pool_.busy())))
      allowance_->charge(elapsed);
    for (LocalDevice& device : devices_) {
      if (!device.loaded || device.step == Task::load || device.step == Task::reference) {
        device.waits.setup += elapsed;
      } else if (!device.step && pool_.busy()) {
        device.waits.compile += elapsed;
      }
    }
  }

  void advance() {
    account_for_waiting();
    // On a CPU the compilers and the kernel would share cores, so they take turns.
    const bool in_turns = info_.kind == DeviceKind::cpu;
    if (!in_turns) pool_.dispatch(rules_.compile_timeout_seconds);
    settle_without_running();
    if (allowance_ != nullptr && allowance_->pause() > 0) return;
    for (LocalDevice& device : devices_) {
      if (device.step || (waiting_.empty() && !device.pending)) continue;
      start(device);
      if (device.worker->busy()) continue;
      if (!device.loaded) {
        load(device);
      } else if (!in_turns || !pool_.busy()) {
        take_step(device);
      }
    }
    const auto is_measuring = [](const LocalDevice& device) { return device.pending.has_value(); };
    if (in_turns && std::ranges::none_of(devices_, is_measuring))
      pool_.dispatch(rules_.compile_timeout_seconds);
  }

  /// Answers the orders that did not compile, or whose very binaries have been measured.
  void settle_without_running() {
    std::erase_if(waiting_, [&](Pending& pending) {
      for (const PlanInWork& plan : pending.plans) {
        if (const Compilation* failed = plan.failure()) {
          finish(pending, reply_of(failed->status, failed->log));
          return true;
        }
      }
      const bool is_plain_trial = pending.order.task == Task::trial &&
                                  !pending.order.as_production && pending.order.returned.empty();
      if (is_plain_trial && pending.identity.empty() && pending.plans[0].is_compiled()) {
        pending.identity = pending.plans[0].identity(pending.order.references[0]);
      }
      const auto twin = identical_.find(pending.identity);
      if (twin == identical_.end()) return false;
      Evaluation& copy = finished_.emplace_back(twin->second);
      copy.ticket = pending.order.ticket;
      copy.effort = {.compile_seconds = pending.plans[0].compile_seconds()};
      copy.waits = {};
      return true;
    });
  }

  [[nodiscard]] bool is_ready(const Pending& pending) const {
    const auto has_twin = [&](const LocalDevice& device) {
      return !pending.identity.empty() && device.pending &&
             device.pending->identity == pending.identity;
    };
    const auto has_reference = [&](int reference) {
      return reference < 0 || references_.at(reference).is_compiled();
    };
    return std::ranges::all_of(pending.plans, &PlanInWork::is_compiled) &&
           std::ranges::all_of(pending.order.references, has_reference) &&
           std::ranges::none_of(devices_, has_twin);
  }

  void send(LocalDevice& device, Task task, Request request, double timeout_seconds) {
    request.task = task;
    request.rules = rules_;
    device.worker->send(request, timeout_seconds, task == Task::load ? data_->descriptor() : -1);
    device.step = task;
  }

  void load(LocalDevice& device) {
    send(device, Task::load, {.slots = data_->slots()}, patience_seconds);
    device.loaded = true;
  }

  void take_step(LocalDevice& device) {
    if (!device.pending) {
      const auto next =
          std::ranges::find_if(waiting_, [&](const Pending& p) { return is_ready(p); });
      if (next == waiting_.end()) return;
      device.pending = std::move(*next);
      waiting_.erase(next);
    }
    const Order& order = device.pending->order;
    Request request{};
    for (const int reference : order.references) {
      if (reference < 0 || device.references.contains(reference)) continue;
      if (const Compilation* failed = references_[reference].failure())
        throw CompileError(failed->log);
      request.forget =
          device.references.size() >= std::max(most_references_, order.references.size());
      if (request.forget) device.references.clear();
      device.references.insert(reference);
      request.references = {reference};
      request.plans = {references_[reference].compiled()};
      return send(device, Task::reference, std::move(request), 10 * rules_.timeout_seconds);
    }
    request.references = order.references;
    request.runs = order.runs;
    request.returned = order.returned;
    request.observers = order.observers;
    request.best_us = order.best_us > 0 ? best_us_ : 0;
    for (const PlanInWork& plan : device.pending->plans) request.plans.push_back(plan.compiled());
    const double factor = order.task == Task::audit ? audit_allowance
                          : order.task == Task::race || order.task == Task::calibrate ? 4
                                                                                      : 1;
    send(device, order.task, std::move(request), factor * rules_.timeout_seconds);
  }

  void collect(LocalDevice& device) {
    auto reply = device.worker ? device.worker->collect() : std::nullopt;
    if (!reply) return;
    const Task step = *std::exchange(device.step, std::nullopt);
    // A scheduler or the kernel's shortage of memory sends SIGKILL. A candidate cannot.
    if (device.worker->was_killed() && device.pending &&
        !std::exchange(device.pending->repeated, true))
      return;
    if (step == Task::reference && reply->status != Status::ok &&
        rules_.data_set != DataSet::usual) {
      device.references.clear();
      finish(*std::exchange(device.pending, std::nullopt), std::move(*reply)).reference_failed =
          true;
      return;
    }
    if (step == Task::load || step == Task::reference) {
      if (reply->status == Status::ok) return;
      throw Error(fmt::format("{} failed on {} ({}): {}",
                              step == Task::load ? "copying the inputs to the device"
                                                 : "the plan that gives the expected outputs",
                              device.id, to_string(reply->status), reply->text));
    }
    const Pending pending = *std::exchange(device.pending, std::nullopt);
    Evaluation& result = finish(pending, std::move(*reply));
    result.waits = std::exchange(device.waits, {});
    result.where = device.id;
    if (!pending.identity.empty()) identical_.emplace(pending.identity, result);
    if (result.status == Status::ok && pending.order.best_us > 0)
      best_us_ = std::min(best_us_, result.timings.at(0).median_us);
  }

  Evaluation& finish(const Pending& pending, Reply reply) {
    Evaluation result{.ticket = pending.order.ticket,
                      .status = reply.status,
                      .message = std::move(reply.text),
                      .resources = reply.resources,
                      .effort = reply.effort,
                      .culprit = reply.culprit,
                      .survey = std::move(reply.survey),
                      .runs_us = reply.samples,
                      .outputs = std::move(reply.outputs),
                      .observed = std::move(reply.observed)};
    for (auto& samples : reply.samples) {
      if (samples.empty()) {
        result.status = Status::launch;
        result.message = "the timer gives it no time";
        break;
      }
      result.timings.push_back(Timing::of(std::move(samples)));
    }
    for (const PlanInWork& plan : pending.plans)
      result.effort.compile_seconds += plan.compile_seconds();
    return finished_.emplace_back(std::move(result));
  }

  DeviceInfo info_;
  Allowance* allowance_;
  bool has_toolchain_, is_exclusive_ = false;
  CompilePool pool_;
  std::vector<LocalDevice> devices_;
  const HostData* data_ = nullptr;
  Rules rules_{};
  std::vector<PlanInWork> references_;
  std::size_t most_references_ = 1;
  std::list<Pending> waiting_;
  std::vector<Evaluation> finished_;
  std::map<std::string, Evaluation> identical_;
  double best_us_ = 0;
  double last_look_ = 0;
  bool compiles_for_later_ = false;
};

}  // namespace

std::unique_ptr<Evaluator> local_evaluator(const Target& target,
                                           const std::vector<std::string>& ids, int jobs,
                                           int processes_on_these_cores, Allowance* allowance) {
  if (jobs <= 0)
    jobs = job_count(target.device, static_cast<int>(ids.size()), processes_on_these_cores);
  return std::make_unique<LocalEvaluator>(target, ids, jobs, allowance);
}

}  // namespace hone::detail
