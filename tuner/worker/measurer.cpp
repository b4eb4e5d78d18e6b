#include "tuner/worker/measurer.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/observe/observers.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t kept_modules = 16;
/// An idle device lowers its clocks. It is warmed up again after a pause this long.
constexpr double idle_seconds = 0.5;
constexpr double warm_up_us = 20'000;
/// A time below this is a fault of the timer, and is not counted.
constexpr double least_us = 0.001;

// A trial is timed until the error of its median is small, within these bounds.
constexpr std::size_t trial_batch = 5;
constexpr std::size_t most_trial_samples = 31;
constexpr double trial_us = 10'000;
constexpr double wanted_error = 0.002;
/// A config whose fastest run is this much slower than the best is timed no further.
constexpr double clear_loss = 1.15;

constexpr int least_race_rounds = 5;
constexpr int most_race_rounds = 41;
constexpr double race_seconds = 0.4;

constexpr Runs first_run{0, 1, 1}, second_run{1, 1, 1};
/// A config that cannot win, and takes longer than this, is spared the second.
constexpr double dear_us = 2'000;
/// The number under which a probe's outputs are kept, for a moment.
constexpr int probed = -3;

Reply verdict(const std::function<std::string()>& find_fault) {
  try {
    std::string fault = find_fault();
    return fault.empty() ? Reply{} : reply_of(Status::wrong, std::move(fault));
  } catch (const LaunchRefused& error) {
    return reply_of(Status::launch, error.what());
  }
}

void append(std::vector<double>& samples, const std::vector<double>& more) {
  std::ranges::copy_if(more, std::back_inserter(samples),
                       [](double sample) { return sample >= least_us; });
}

}  // namespace

Measurer::Measurer(Device device)
    : stream_(device), context_(device.context()), timer_(stream_), device_lock_(context_) {}

std::unique_ptr<Executable> Measurer::load(CompiledPlan compiled) {
  Functions functions;
  for (std::size_t i = 0; i < compiled.binaries.size(); ++i) {
    const Binary& binary = compiled.binaries[i];
    auto found =
        std::ranges::find_if(modules_, [&](const auto& m) { return m.first == binary.image_id; });
    if (found == modules_.end()) {
      if (modules_.size() == kept_modules) modules_.pop_back();
      modules_.emplace_front(binary.image_id, context_.load(binary.image));
      found = modules_.begin();
    }
    functions.push_back(found->second->function(binary.symbol, compiled.plan.kernels[i]));
  }
  return std::make_unique<Executable>(context_, std::move(compiled.plan), functions, guard_bytes);
}

Reply Measurer::verify(Executable& executable, int reference, const Runs& runs,
                       std::string_view stage) {
  Reply reply = verdict([&] { return rig_->fault(executable, reference, runs, stage); });
  reply.survey = rig_->survey(reference);
  return reply;
}

Reply Measurer::keep_outputs(Executable& executable, int reference) {
  Reply reply = verdict([&] { return rig_->keep_outputs(executable, reference); });
  reply.survey = rig_->survey(reference);
  return reply;
}

void Measurer::before_run() {
  constexpr double least_seconds_between = 0.02;
  if (now() - last_started_ < least_seconds_between) return;
  started_();
  last_started_ = now();
}

void Measurer::warm_up(Executable& executable) {
  before_run();
  if (now() - last_busy_ > idle_seconds) timer_.warm_up(executable, rig_->arguments(), warm_up_us);
}

std::vector<double> Measurer::sample(Executable& executable, const Request& request) {
  std::vector<double> samples;
  const auto take = [&](std::size_t count) {
    before_run();
    append(samples, timer_.sample(executable, rig_->arguments(), static_cast<int>(count),
                                  request.rules.cache));
    return samples.empty() ? Timing{} : Timing::of(samples);
  };
  const auto loses_by = [&](const Timing& timing, double factor) {
    return request.best_us > 0 && timing.best_us > factor * request.best_us;
  };
  warm_up(executable);
  Timing timing = take(1);
  if (const auto wanted = static_cast<std::size_t>(request.rules.repeats); wanted > 0) {
    // The time limit is on a batch, so long runs go one at a time.
    const std::size_t batch = timing.median_us > trial_us ? 1 : most_trial_samples;
    for (std::size_t taken = 1; taken < wanted; taken += batch)
      take(std::min(batch, wanted - taken));
    return samples;
  }
  if (loses_by(timing, 3)) return samples;
  if (timing.median_us > trial_us) take(1);
  timing = take(timing.median_us > trial_us ? 1 : 2);
  for (std::size_t taken = 3;
       !samples.empty() && !loses_by(timing, clear_loss) && taken < most_trial_samples &&
       timing.mean_us * timing.repeats < trial_us;
       taken += trial_batch) {
    timing = take(trial_batch);
    if (timing.spread_us < wanted_error * timing.median_us * std::sqrt(timing.repeats)) break;
  }
  return samples;
}

Reply Measurer::trial(Executable& executable, const Request& request) {
  const auto& launches =
      std::ranges::find(executable.plan().stages, main_stage, &Stage::name)->launches;
  const int reference = request.references[0];
  Reply reply = verify(executable, reference, first_run);
  if (reply.status == Status::ok && std::ranges::all_of(launches, [](const Launch& launch) {
        return std::ranges::min(launch.grid) == 0;
      })) {
    return reply_of(Status::launch, "it launches nothing, so it has no time");
  }
  double measure_seconds = 0;
  if (reply.status == Status::ok) {
    const auto deviation = std::ranges::count(request.observers, error_observer) > 0
                               ? rig_->deviation(reference)
                               : std::nullopt;
    std::vector<double> samples;
    {
      const Timed timed(measure_seconds);
      samples = sample(executable, request);
    }
    if (samples.empty()) return reply_of(Status::launch, "the timer gives it no time");
    // It comes after the timed runs, since state that is left from one to the next may show only
    // now.
    if (request.best_us == 0 || Timing::of(samples).median_us < std::max(request.best_us, dear_us))
      reply = verify(executable, reference, second_run);
    if (reply.status == Status::ok) reply = verify(executable, reference, request.runs);
    if (request.task == Task::audit && reply.status == Status::ok) {
      reply = verify(executable, reference, first_run, audit_stage);
      if (reply.status != Status::ok) reply.text.insert(0, "in its audit, ");
    }
    reply.resources = executable.resources();
    reply.samples = {std::move(samples)};
    if (deviation)
      reply.observed.metrics = {{"relative_error", deviation->relative},
                                {"max_abs_error", deviation->largest}};
  }
  last_busy_ = now();
  reply.effort.measure_seconds = measure_seconds;
  return reply;
}

void Measurer::observe(const Request& request, Executable* executable, Reply& reply) {
  const Timed timed(reply.effort.measure_seconds);
  observers_.observe(
      request, executable, rig_->arguments(), [this] { before_run(); }, reply.observed);
}

Reply Measurer::race(Request request) {
  std::vector<std::unique_ptr<Executable>> runners;
  for (CompiledPlan& plan : request.plans) {
    Executable& runner = *runners.emplace_back(load(std::move(plan)));
    if (Reply reply = verify(runner, request.references.at(runners.size() - 1), first_run);
        reply.status != Status::ok) {
      reply.culprit = runners.size() - 1;
      return reply;
    }
  }
  warm_up(*runners.front());
  Reply reply{};
  reply.samples.resize(runners.size());
  const double end = now() + race_seconds;
  for (int round = 0; round < least_race_rounds || (round < most_race_rounds && now() < end);
       ++round) {
    for (std::size_t turn = 0; turn < runners.size(); ++turn) {
      // The order rotates, so that no plan always follows the same one.
      const std::size_t i = (turn + round) % runners.size();
      before_run();
      append(reply.samples[i],
             timer_.sample(*runners[i], rig_->arguments(), 2, request.rules.cache));
    }
  }
  last_busy_ = now();
  return reply;
}

Reply Measurer::calibrate(Request request) {
  constexpr int repeats = 5;
  Reply reply{};
  for (CompiledPlan& plan : request.plans) {
    const auto executable = load(std::move(plan));
    timer_.warm_up(*executable, {}, 0);
    append(reply.samples.emplace_back(), timer_.sample(*executable, {}, repeats, CacheState::warm));
  }
  return reply;
}

Reply Measurer::run_alone(Request request) {
  if (request.task == Task::observe && request.plans.empty()) {
    Reply reply;
    observe(request, nullptr, reply);
    return reply;
  }
  std::unique_ptr<Executable> executable;
  try {
    executable = load(std::move(request.plans.at(0)));
  } catch (const DeviceError& error) {
    stream_.synchronize();
    return reply_of(Status::launch, error.what());
  }
  if (request.task == Task::reference) {
    if (request.forget) rig_->forget_references();
    return keep_outputs(*executable, request.references.at(0));
  }
  if (request.task == Task::probe) {
    Reply reply = keep_outputs(*executable, probed);
    rig_->forget(probed);
    return reply;
  }
  // The power that a kernel draws depends on its data, which a verified run restores.
  Reply reply =
      request.task == Task::verify    ? verify(*executable, request.references.at(0), request.runs)
      : request.task == Task::observe ? verify(*executable, request.references.at(0), first_run)
                                      : trial(*executable, request);
  if (reply.status == Status::ok && !request.returned.empty())
    reply.outputs = outputs(request.returned);
  if (reply.status == Status::ok) observe(request, executable.get(), reply);
  return reply;
}

std::vector<std::string> Measurer::outputs(const std::vector<int>& returned) {
  std::vector<std::string> all(data_->slots().size());
  for (const int i : returned) {
    before_run();
    all.at(i).resize(data_->slots()[i].bytes());
    if (all[i].empty()) continue;
    context_.download(stream_.native(), all[i].data(), rig_->arguments()[i].address,
                      std::ssize(all[i]));
  }
  return all;
}

Reply Measurer::handle(Request request, Descriptor attached, void (*started)()) {
  if (request.task == Task::load) {
    // Freeing disturbs no other process, and the end of a tuning should not wait for one.
    rig_.reset();
    data_.reset();
    if (!attached) return {};
  }
  const std::scoped_lock turn(device_lock_);
  started_ = started;
  last_started_ = 0;
  before_run();
  if (request.task == Task::load) {
    rig_.emplace(stream_, data_.emplace(std::move(request.slots), std::move(attached)),
                 TestRig::Options{request.rules.tolerances, request.rules.data_set, true,
                                  [this] { before_run(); }});
    timer_.prepare(request.rules.cache);
    return {};
  }
  const double date = seconds_since_1970(), start = now();
  Reply reply = request.task == Task::race        ? race(std::move(request))
                : request.task == Task::calibrate ? calibrate(std::move(request))
                                                  : run_alone(std::move(request));
  const double seconds = now() - start;
  reply.effort.verify_seconds = seconds - reply.effort.measure_seconds;
  reply.effort.started = date;
  reply.effort.ended = date + seconds;
  return reply;
}

}  // namespace hone::detail
