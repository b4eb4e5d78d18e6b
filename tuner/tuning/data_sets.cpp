#include "tuner/tuning/data_sets.hpp"

#include "dsl/describe/wire.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/verify/verify.hpp"
#include "support/clock.hpp"
#include "tuner/tuning/isolated.hpp"

namespace hone::detail {

GivenInputs inputs_of(const Workload& workload, const Stream* stream, RawArguments arguments) {
  if (stream == nullptr) return {};
  return [&workload, stream, arguments](const HostData& data) {
    check_arguments(workload.name(), data.slots(), stream->device().context(), arguments);
    data.download(*stream, arguments);
  };
}

DataSets::DataSets(Job& job, const std::vector<Slot>& slots, Rules rules, const GivenInputs& given)
    : job_(job), data_(slots), rules_(std::move(rules)), is_generated_(!given) {
  {
    const Timed timed(seconds_);
    if (is_generated_) {
      data_.generate(job_.workload, job_.problem);
      made_up_ = data_.made_up_buffers();
    } else {
      given(data_);
    }
    rules_.tolerances = run_reference();
  }
  bool updates = false;
  for (std::size_t i = 0; i < slots.size(); ++i)
    updates |= slots[i].role == Role::in_out && is_compared(rules_.tolerances[i]);
  if (job_.options.verify && updates) others_.push_back(DataSet::second_run);
  if (job_.options.verify && !made_up_.empty()) others_.push_back(DataSet::wide);
  job_.evaluator.begin(data_, rules_);
}

DataSets::~DataSets() { job_.evaluator.end(); }

DataSets::Tolerances DataSets::run_reference() const {
  const auto of_workload =
      job_.options.verify ? data_.run_host_reference(job_.workload, job_.problem) : std::nullopt;
  return asked_tolerances(job_.workload, of_workload, job_.options.tolerance);
}

bool DataSets::needs_stand_in(DataSet set) const {
  return set != DataSet::usual && job_.workload.model().has_fixed_reference;
}

void DataSets::restore_usual() {
  if (in_memory_ == DataSet::usual) return;
  data_.clear(in_memory_ != DataSet::wide);
  if (in_memory_ == DataSet::wide) data_.generate(job_.workload, job_.problem);
  run_reference();
  in_memory_ = DataSet::usual;
}

/// A released workload's host code may count on the usual data, say to find a bin. It must not take
/// the caller's process down with it.
DataSets::Tolerances DataSets::make(DataSet set) {
  if (set != DataSet::wide) restore_usual();
  const bool has_work =
      set == DataSet::wide ||
      (set == DataSet::second_run && !needs_stand_in(set) && job_.workload.model().has_reference);
  if (!has_work) return rules_.tolerances;
  in_memory_ = set;
  const auto work = [&] {
    if (set == DataSet::second_run) {
      data_.run_host_reference_again(job_.workload, job_.problem);
      return to_bytes(rules_.tolerances);
    }
    data_.clear(false);
    data_.generate(job_.workload, job_.problem, made_up_);
    return to_bytes(run_reference());
  };
  return from_bytes<Tolerances>(isolated(work, 5 + 10 * seconds_, [&] { job_.check_stop(); }));
}

std::string DataSets::use(DataSet set, const PlanData* stand_in) {
  if (set == present_ && stand_in == nullptr) return "";
  job_.evaluator.end();
  Rules rules = rules_;
  std::string failure;
  try {
    rules.tolerances = make(set);
    rules.data_set = set;
  } catch (const Stopped&) {
    throw;
  } catch (const Error& error) {
    if (set == DataSet::usual) throw;
    failure = error.what();
    restore_usual();
  }
  present_ = rules.data_set;
  job_.evaluator.begin(data_, rules);
  job_.evaluator.set_references(stand_in != nullptr && failure.empty() ? std::vector{*stand_in}
                                                                       : job_.references.plans);
  return failure;
}

}  // namespace hone::detail
