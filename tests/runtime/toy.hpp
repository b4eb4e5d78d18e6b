#pragma once

// Small workloads, and tuned configs for them that were written and not measured.

#include <mutex>

#include "dsl/describe/workload.hpp"
#include "hone/sizes.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/store/tuned_file.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

/// out = 2 * in, or minus that. With `wrong`, it is off by one.
template <class T = float>
struct Twice {
  static constexpr auto name = "twice";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, rows), (std::int64_t, cols), (bool, negate));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, vector), (bool, baked), (bool, wrong));
  };

  static Settings tags() { return {{"type", std::string(to_string(type_of<T>))}}; }
  static Arguments arguments(const Problem& p) {
    return {{"out", p.rows * p.cols}, {"in", p.rows * p.cols}};
  }

  static void space(Space<Config>& s, const Problem& p, const DeviceInfo&) {
    s.choose(&Config::block, powers_of_two(4, 128), Default{32});
    s.choose(&Config::vector, {1, 2}, Default{1});
    s.choose(&Config::baked, {false, true}, Default{false});
    s.choose(&Config::wrong, {false, true}, Default{false});
    s.require("whole vectors", &Config::vector,
              [=](int vector) { return p.rows * p.cols % vector == 0; });
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<T> out, In<T> in) {
    if (c.vector == 1) plan.allow_in_place(out, in);
    plan.launch("twice", Threads{p.rows * p.cols / c.vector}, Block{c.block}, [&] {
      const Index first = global_id() * c.vector;
      when(first < argument("n", p.rows * p.cols, Bake{c.baked}), [&] {
        Values<T> lanes = in.load(first, c.vector);
        for (Value<T>& lane : lanes) lane = lane * (p.negate ? -2 : 2) + int{c.wrong};
        out.store(first, lanes);
      });
    });
  }

  static void reference(const Problem& p, std::span<T> out, std::span<const T> in) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = in[i] * (p.negate ? -2 : 2);
  }
};

/// Its sizes are symbols, and it fills `out` with the size of its block.
struct Marked {
  static constexpr auto name = "marked";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, vector));
  };

  std::shared_ptr<int> traces = std::make_shared<int>();

  static Arguments arguments(const Length& p) { return {{"out", p.n}}; }

  static void space(Space<Config>& s, const Length& p, const DeviceInfo&) {
    s.choose(&Config::block, powers_of_two(4, 128), Default{32});
    s.choose(&Config::vector, {1, 2}, Default{1});
    s.require("whole vectors", &Config::vector, [=](int vector) { return p.n % vector == 0; });
    s.prefer("a full block", &Config::block, [=](int block) { return block <= p.n; });
  }

  void plan(Plan& plan, const Symbolic<Length>& p, const Config& c, Out<int> out) const {
    ++*traces;
    const Size n = p[&Length::n];
    plan.launch(name, SizeThreads{n / c.vector}, Block{c.block}, [&] {
      const Index first = global_id() * c.vector;
      when(first < argument("n", n), [&] { out.store(first, Values<int>(c.vector, c.block)); });
    });
  }
};

/// A folder of tuned configs, and launch options that read it alone and collect the warnings.
class Store {
 public:
  using Edit = std::function<void(detail::TunedEntry&)>;

  /// Stores an entry that is current on the test's device. Configs are written as "k=v,...".
  void add(const Twice<>::Problem& typed, const std::string& best, const std::string& general = "",
           const Edit& edit = {}, const DeviceInfo& info = device().info()) const {
    const Workload workload = Twice<>{};
    const Settings problem = workload.problem(detail::to_settings(typed), info);
    const auto tuned = [&](const std::string& text) {
      const Settings config = workload.space(problem, info).complete(parse_settings(text));
      return detail::TunedConfig{config, 1, 0,
                                 detail::make_plan(workload, problem, config, info).fingerprint()};
    };
    detail::TunedEntry entry{problem, tuned(best), tuned(general.empty() ? best : general), 2,
                             provenance("host")};
    if (edit) edit(entry);
    detail::save_entry(file(info), "twice", info, entry);
  }

  void add_marked(std::int64_t n, const std::string& config) const {
    const auto [settings, plan] = marked_plan(n, config);
    detail::save_entry(marked_file(), Marked::name, device().info(),
                       {{{"n", n}}, {settings, 1, 0, plan.fingerprint()}, {}, 2, provenance()});
  }

  /// Stores a range of Marked. Below 1000 it tries the first config and then the second, and from
  /// there on the second alone.
  void add_range(std::array<std::int64_t, 2> bounds, const std::string& first,
                 const std::string& second,
                 const std::function<void(detail::TunedRange&)>& edit = {}) const {
    detail::TunedRange tuned{
        .range = {{{"n", bounds[0], bounds[1]}}},
        .selector = {{{{}, {{0}, {}, 1000}, 1, 2}, {.configs = {0, 1}}, {.configs = {1}}}},
        .found = provenance()};
    for (const std::string& config : {first, second}) {
      const auto [settings, plan] = marked_plan(bounds[1], config);
      tuned.configs.push_back({settings, {bounds[1]}, plan.code_fingerprint()});
    }
    if (edit) edit(tuned);
    detail::save_range(marked_file(), Marked::name, device().info(), tuned);
  }

  [[nodiscard]] std::string marked_file() const {
    return detail::tuned_file_path(folder.path(), Marked::name, device().info());
  }

  [[nodiscard]] std::string file(const DeviceInfo& info = device().info()) const {
    return detail::tuned_file_path(folder.path(), "twice", info);
  }

  LaunchOptions options() {
    return {.configs = folder.path(), .warn = [this](const std::string& message) {
              const std::scoped_lock lock(mutex_);
              warnings.push_back(message);
            }};
  }

  /// "match block", such as "nearest 64".
  template <class T = float>
  std::string found(const typename Twice<T>::Problem& problem) {
    latest = Launcher<Twice<T>>({}, options()).look_up(device(), problem);
    return std::string(to_string(latest.match)) + " " + to_string(latest.config.at("block"));
  }

  TempFolder folder;
  std::vector<std::string> warnings;
  Choice latest;

 private:
  static detail::Provenance provenance(const char* reference = "default") {
    return {.toolchain = device().context().toolchain(),
            .driver = device().context().driver,
            .reference = reference};
  }

  static std::pair<Settings, detail::PlanData> marked_plan(std::int64_t n,
                                                           const std::string& text) {
    const Workload workload = Marked{};
    const Settings config =
        workload.space({{"n", n}}, device().info()).complete(parse_settings(text));
    return {config, detail::make_plan(workload, {{"n", n}}, config, device().info())};
  }

  std::mutex mutex_;
};

}  // namespace hone::test
