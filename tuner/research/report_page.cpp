#include "tuner/research/report_page.hpp"

#include <fmt/format.h>

#include "runtime/store/tuned_json.hpp"
#include "tuner/journal/records.hpp"
#include "tuner/research/bottleneck.hpp"

namespace hone::research {
namespace {

using detail::Json;

/// Trials times parameters, over all tunings. A browser copes with about this much.
constexpr std::size_t max_report_cells = 20'000'000;

/// The files of page/, joined by CMake. The data goes between the two.
constexpr std::array<std::string_view, 2> page_halves{
#include "report_page.inc"
};

/// Numbers distinct values, so that a trial is a short list of positions.
template <class Value>
class Numbered {
 public:
  std::size_t operator()(const Value& value) {
    const auto [entry, is_new] = positions_.try_emplace(value, values.size());
    if (is_new) values.push_back(value);
    return entry->second;
  }
  std::vector<Value> values;

 private:
  std::map<Value, std::size_t> positions_;
};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// A tuning as page/model.js reads it.
class PageData {
 public:
  explicit PageData(const Tuning& tuning) : tuning_(tuning) {}

  Json build(std::size_t& cells) && {
    const auto rows = [&](const std::vector<Attempt>& attempts) {
      Json list = Json::array();
      for (const Attempt& attempt : attempts) {
        list.push_back(row(&attempt));
        cells += names_.values.size() + attempt.metrics.size();
        if (cells <= max_report_cells) continue;
        throw UsageError(
            fmt::format("the trials times their parameters and metrics are above the limit of {}",
                        max_report_cells));
      }
      return list;
    };
    const Tuning& t = tuning_;
    Json data{{"workload", t.workload},
              {"problem", t.problem},
              {"device", t.device},
              {"details", t.details},
              {"bytes", t.work.bytes},
              {"operations", t.work.operations},
              {"peakBytes", t.peaks.bytes_per_second},
              {"peakOperations", t.arithmetic_peak()},
              {"arithmetic", t.arithmetic},
              {"source", t.source},
              {"ptx", t.ptx},
              {"ptxNote", t.ptx_note},
              {"axes", detail::to_json(t.axes)}};
    if (t.range) data["outcome"] = detail::to_json(*t.range);
    data["trials"] = rows(t.trials);
    data["finalists"] = rows(t.finalists);
    data["winner"] = row(t.best());
    data["default"] = row(t.default_config ? t.timed(*t.default_config) : nullptr);
    data["front"] = Json::array();
    for (const Settings& config : t.front) {
      if (const Attempt* point = t.timed(config)) data["front"].push_back(row(point));
    }
    data["metrics"] = metrics_.values;
    data["texts"] = texts_.values;
    data["parameters"] = Json::array();
    for (std::size_t i = 0; i < values_.size(); ++i) {
      data["parameters"].push_back({{"name", names_.values[i]}, {"values", values_[i].values}});
    }
    return data;
  }

 private:
  Json row(const Attempt* attempt) {
    if (attempt == nullptr) return nullptr;
    Json config = Json::array();
    for (const auto& [name, value] : attempt->config) {
      const std::size_t parameter = names_(name);
      values_.resize(names_.values.size());
      // As text, since JavaScript would round a large integer.
      config[parameter] = values_[parameter](to_string(value));
    }
    const auto rounded = [](std::optional<double> time) {
      return !time ? Json() : *time < 1 ? Json(*time) : detail::microseconds(*time);
    };
    Json metrics = Json::array();
    for (const auto& [name, value] : attempt->metrics)
      metrics[metrics_(name)] = std::get<double>(value);
    // Only what the page sets side by side needs one.
    const bool is_explained = attempt == best_ || attempt->metrics.find("l1_pct") != nullptr;
    const auto [cause, sentence] = is_explained ? bottleneck_of(tuning_, *attempt) : Bottleneck{};
    const detail::Resources& used = attempt->resources;
    return Json::array({config, texts_(attempt->status), texts_(attempt->message),
                        rounded(attempt->time_us), rounded(attempt->spread_us),
                        or_null(used.registers), or_null(used.shared_bytes),
                        or_null(used.spill_bytes), or_null(used.occupancy), metrics, texts_(cause),
                        texts_(sentence)});
  }

  const Tuning& tuning_;
  const Attempt* best_ = tuning_.best();
  Numbered<std::string> names_, texts_, metrics_;
  std::vector<Numbered<std::string>> values_;
};

}  // namespace

/// With no "<" in it, no text of the user's can end the element that holds it.
std::string report_page(const std::vector<Tuning>& tunings, const std::vector<Peer>& peers) {
  Json data = Json::array();
  std::size_t cells = 0;
  Json rivals = Json::array();
  for (const auto& [name, time_us] : peers) rivals.push_back({{"name", name}, {"time", time_us}});
  for (const Tuning& tuning : tunings)
    data.emplace_back(PageData(tuning).build(cells))["peers"] = rivals;
  std::string page(page_halves[0]);
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    c == '<' ? page.append("\\u003c") : page.append(1, c);
  }
  return page.append(page_halves[1]);
}

}  // namespace hone::research
