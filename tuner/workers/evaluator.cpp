#include "tuner/workers/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/execute/timer.hpp"
#include "tuner/workers/clock.hpp"

namespace hone::detail {
namespace {

/// For steps that run no candidate, and whose length depends on the size of the data.
constexpr double patience_seconds = 600;

bool is_done(const std::shared_ptr<const Compilation>& kernel) { return kernel->done; }
bool has_failed(const std::shared_ptr<const Compilation>& kernel) {
  return kernel->status != Status::ok;
}

CompiledPlan with_binaries(PlanData plan,
                           const std::vector<std::shared_ptr<const Compilation>>& kernels) {
  CompiledPlan compiled{std::move(plan), {}};
  for (Kernel& kernel : compiled.plan.kernels) kernel.source.text.clear();
  for (const auto& kernel : kernels) {
    compiled.binaries.push_back({kernel->image_id, *kernel->image, kernel->symbol});
  }
  return compiled;
}

}  // namespace

Evaluator::Evaluator(Context& context, int jobs) : context_(context), pool_(context, jobs) {}

void Evaluator::begin(const HostData& data, Rules rules) {
  data_ = &data;
  rules_ = std::move(rules);
  tolerances_.clear();
  loaded_ = false;
  best_us = setup_seconds = verify_seconds = measure_seconds = 0;
  // It makes its context while the caller makes the inputs.
  start_worker();
}

void Evaluator::end() noexcept {
  try {
    cancel();
    rules_.should_stop = nullptr;
    if (worker_ && worker_->alive() && !worker_->busy()) ask(request(Task::load), patience_seconds);
  } catch (const std::exception&) {
    // A worker that is gone holds no memory either.
    worker_.reset();
  }
  data_ = nullptr;
}

void Evaluator::cancel() {
  waiting_.clear();
  pool_.cancel();
  measuring_.reset();
  if (worker_ && worker_->busy() && loaded_) worker_.reset();
}

Request Evaluator::request(Task task) const {
  Request result{};
  result.task = task;
  result.cache = rules_.cache;
  return result;
}

void Evaluator::wait(bool may_sleep) {
  if (rules_.should_stop && rules_.should_stop()) throw Stopped();
  auto processes = pool_.processes();
  if (worker_) processes.push_back(worker_.get());
  if (may_sleep) WorkerProcess::wait_for_any(processes);
  pool_.collect();
}

Reply Evaluator::ask(const Request& message, double timeout_seconds, int attached) {
  worker_->send(message, timeout_seconds, attached);
  while (true) {
    wait();
    if (auto reply = worker_->collect()) return std::move(*reply);
  }
}

void Evaluator::insist(const Request& message, std::string_view doing, int attached) {
  const Reply reply = ask(message, patience_seconds, attached);
  if (reply.status != Status::ok) throw Error(fmt::format("{} failed: {}", doing, reply.text));
}

void Evaluator::start_worker() {
  if (worker_ && worker_->alive()) return;
  worker_ = std::make_unique<WorkerProcess>(std::vector<std::string>{"measure", context_.id});
  loaded_ = false;
}

void Evaluator::ensure_worker() {
  start_worker();
  while (worker_->busy()) {
    pool_.dispatch(rules_.timeout_seconds);
    wait();
    worker_->collect();
  }
  if (std::exchange(loaded_, true)) return;
  Request load = request(Task::load);
  load.slots = data_->slots();
  insist(load, "copying the inputs to the device", data_->descriptor());
  if (!tolerances_.empty()) expect(tolerances_);
}

void Evaluator::expect(std::vector<Tolerance> tolerances) {
  tolerances_ = std::move(tolerances);
  if (!loaded_ || !worker_->alive()) return;
  Request message = request(Task::expect);
  message.tolerances = tolerances_;
  insist(message, "copying the expected outputs to the device");
}

Evaluator::Waiting Evaluator::compile(std::size_t ticket, PlanData plan, bool as_production) {
  Waiting waiting{ticket, std::move(plan), as_production, {}};
  for (Kernel& kernel : waiting.plan.kernels) {
    kernel.ir.reset();
    waiting.kernels.push_back(pool_.request(kernel.source, as_production));
  }
  return waiting;
}

CompiledPlan Evaluator::compile_now(const PlanData& plan) {
  const Waiting waiting = compile(0, plan, true);
  while (!std::ranges::all_of(waiting.kernels, is_done)) {
    pool_.dispatch(rules_.timeout_seconds);
    wait();
  }
  const auto failed = std::ranges::find_if(waiting.kernels, has_failed);
  if (failed != waiting.kernels.end()) throw CompileError((*failed)->log);
  return with_binaries(plan, waiting.kernels);
}

void Evaluator::run_reference(const PlanData& plan) {
  Request message = request(Task::reference);
  message.plans = {compile_now(plan)};
  ensure_worker();
  const Reply reply = ask(message, 10 * rules_.timeout_seconds);
  if (reply.status == Status::ok) return;
  throw Error(fmt::format("the plan that gives the expected outputs failed ({}): {}",
                          to_string(reply.status), reply.text));
}

void Evaluator::submit(std::size_t ticket, PlanData plan, bool as_production) {
  waiting_.push_back(compile(ticket, std::move(plan), as_production));
}

void Evaluator::advance(std::vector<Evaluation>& finished) {
  // On a CPU the compilers and the kernel would share cores, so they take turns.
  const bool in_turns = context_.info.kind == DeviceKind::cpu;
  if (!in_turns) pool_.dispatch(rules_.timeout_seconds);
  if (!measuring_ && !waiting_.empty()) {
    const Timed timed(setup_seconds);
    ensure_worker();
  }
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const bool compiled = std::ranges::all_of(next->kernels, is_done);
    const auto failed = std::ranges::find_if(next->kernels, has_failed);
    if (failed != next->kernels.end()) {
      finished.push_back({next->ticket, (*failed)->status, (*failed)->log});
    } else if (compiled && !measuring_ && !(in_turns && pool_.busy())) {
      Request trial = request(Task::trial);
      trial.best_us = next->as_production ? 0 : best_us;
      trial.plans = {with_binaries(std::move(next->plan), next->kernels)};
      worker_->send(trial, rules_.timeout_seconds);
      measuring_ = next->ticket;
    } else {
      ++next;
      continue;
    }
    next = waiting_.erase(next);
  }
  if (in_turns && !measuring_) pool_.dispatch(rules_.timeout_seconds);
}

void Evaluator::collect(std::vector<Evaluation>& finished) {
  auto reply = measuring_ ? worker_->collect() : std::nullopt;
  if (!reply) return;
  verify_seconds += reply->verify_seconds;
  measure_seconds += reply->measure_seconds;
  Evaluation& result =
      finished.emplace_back(Evaluation{*measuring_, reply->status, std::move(reply->text)});
  measuring_.reset();
  if (result.status != Status::ok) return;
  result.timing = summarize(std::move(reply->samples.at(0)));
  if (best_us == 0 || result.timing.median_us < best_us) best_us = result.timing.median_us;
}

std::vector<Evaluation> Evaluator::poll(bool may_wait) {
  std::vector<Evaluation> finished;
  advance(finished);
  if (!finished.empty()) return finished;
  wait(may_wait);
  collect(finished);
  // The device goes on with the next plan while the caller deals with this one.
  if (!finished.empty() && worker_->alive()) advance(finished);
  return finished;
}

std::vector<Timing> Evaluator::race(const std::vector<PlanData>& plans) {
  Request message = request(Task::race);
  for (const PlanData& plan : plans) message.plans.push_back(compile_now(plan));
  ensure_worker();
  Reply reply = ask(message, 2 * rules_.timeout_seconds * static_cast<double>(plans.size() + 1));
  if (reply.status != Status::ok) {
    throw Error(
        fmt::format("a config that had passed twice failed in the final ({}), so a kernel "
                    "has a race or the device is unsound: {}",
                    to_string(reply.status), reply.text));
  }
  std::vector<Timing> timings;
  timings.reserve(reply.samples.size());
  for (auto& samples : reply.samples) timings.push_back(summarize(std::move(samples)));
  return timings;
}

}  // namespace hone::detail
