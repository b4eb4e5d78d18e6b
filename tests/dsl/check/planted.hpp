#pragma once

// Kernels that copy `a` to `out` in roundabout ways. Each has a bug that can be switched on.

#include <algorithm>

#include "hone/dsl.hpp"
#include "hone/dsl/check.hpp"

namespace hone::test {

inline constexpr int planted_block = 64, planted_blocks = 4;
inline constexpr int planted_size = planted_block * planted_blocks;

/// What a kernel is given.
struct Scene {
  Plan& plan;
  Out<float> out;
  In<float> a;
  bool bug;
  /// Where `blame` notes its line.
  int& line;

  /// Passes a value through, and marks the line on which the checker should report the bug.
  template <class T>
  const T& blame(const T& value, Location where = Location::current()) const {
    line = where.line;
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used at once.
  }
  void launch(const std::function<void()>& kernel, int blocks = planted_blocks) const {
    plan.launch("planted", Grid{blocks}, Block{planted_block}, kernel);
  }
};

struct Planted {
  std::string name;
  Finding::Kind kind;
  /// A part of the message.
  std::string message;
  /// A part of Oclgrind's report. Empty if it cannot see the bug.
  std::string oclgrind;
  std::function<void(const Scene&)> body;
};

const std::vector<Planted>& planted_bugs();

/// One such kernel as a workload. Its problem is {bug}.
struct Copier {
  static constexpr auto name = "copier";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (bool, bug));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, unused));
  };

  std::function<void(const Scene&)> body;
  std::shared_ptr<int> line = std::make_shared<int>();

  static Arguments arguments(const Problem&) {
    return {{"out", planted_size}, {"a", planted_size}};
  }
  static void space(Space<Config>& s, const Problem&, const DeviceInfo&) {
    s.choose(&Config::unused, {0}, Default{0});
  }
  void plan(Plan& plan, const Problem& p, const Config&, Out<float> out, In<float> a) const {
    body({plan, out, a, p.bug, *line});
  }
  static void reference(const Problem&, std::span<float> out, std::span<const float> a) {
    std::ranges::copy(a, out.begin());
  }
};

}  // namespace hone::test
