#include "python/native/values.hpp"

#include "hone/dsl/error.hpp"

namespace hone::python {
namespace {

nb::dict measured_dict(const Measured& measured) {
  nb::dict result;
  result["config"] = to_dict(measured.config);
  result["time_us"] = measured.time_us;
  result["metrics"] = to_dict(measured.metrics);
  return result;
}

}  // namespace

nb::object to_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

Setting setting_of(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (std::int64_t integer = 0; PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, integer))
    return integer;
  if (double real = 0; nb::try_cast(value, real)) return real;
  throw nb::type_error(
      (std::string("expected a bool, a number or text, found ") + nb::repr(value).c_str()).c_str());
}

Settings settings_of(nb::handle dictionary) {
  Settings settings;
  for (const auto [name, value] : nb::cast<nb::dict>(dictionary))
    settings.set(nb::cast<std::string>(name), setting_of(value));
  return settings;
}

Type type_named(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(Type::f64); ++i) {
    if (to_string(static_cast<Type>(i)) == name) return static_cast<Type>(i);
  }
  throw UsageError("there is no type " + name);
}

nb::dict to_dict(const Settings& settings) {
  nb::dict result;
  for (const auto& [name, value] : settings)
    result[name.c_str()] = std::visit([](const auto& held) { return nb::cast(held); }, value);
  return result;
}

nb::dict to_dict(const Choice& choice) {
  nb::dict result;
  result["match"] = to_text(to_string(choice.match));
  result["config"] = to_dict(choice.config);
  result["note"] = to_text(choice.note);
  return result;
}

nb::dict to_dict(const TuneOptions::Trial& trial) {
  nb::dict result;
  result["config"] = to_dict(trial.config);
  result["status"] = trial.status;
  result["message"] = to_text(trial.message);
  result["time_us"] = trial.timing.median_us;
  result["runs_us"] = trial.runs_us;
  result["metrics"] = to_dict(trial.metrics);
  result["compile_s"] = trial.compile_seconds;
  result["verify_s"] = trial.verify_seconds;
  result["measure_s"] = trial.measure_seconds;
  result["started"] = trial.started;
  result["fingerprint"] = trial.fingerprint;
  result["reused"] = trial.reused;
  return result;
}

TuneOptions::Trial trial_of(nb::handle dictionary) {
  TuneOptions::Trial trial;
  read(dictionary, "config", trial.config);
  read(dictionary, "status", trial.status);
  read(dictionary, "message", trial.message);
  read(dictionary, "runs_us", trial.runs_us);
  if (!trial.runs_us.empty()) trial.timing = Timing::of(trial.runs_us);
  read(dictionary, "time_us", trial.timing.median_us);
  read(dictionary, "metrics", trial.metrics);
  read(dictionary, "compile_s", trial.compile_seconds);
  read(dictionary, "verify_s", trial.verify_seconds);
  read(dictionary, "measure_s", trial.measure_seconds);
  read(dictionary, "started", trial.started);
  read(dictionary, "fingerprint", trial.fingerprint);
  return trial;
}

nb::dict to_dict(const TuneResult& result) {
  nb::dict own;
  own["best"] = measured_dict(result.best);
  nb::list front;
  for (const Measured& point : result.front) front.append(measured_dict(point));
  own["front"] = front;
  own["evaluated"] = result.evaluated;
  own["reused"] = result.reused;
  own["failed"] = result.failed.total();
  own["reference"] = result.reference;
  own["compared"] = result.compared;
  own["saved"] = to_text(result.saved);
  own["journal"] = to_text(result.journal);
  own["tuning"] = result.tuning;
  own["search_s"] = result.seconds.search;
  return own;
}

}  // namespace hone::python
