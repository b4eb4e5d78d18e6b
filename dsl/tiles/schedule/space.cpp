#include "dsl/tiles/schedule/space.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "dsl/hardware/backends.hpp"
#include "dsl/tiles/schedule/estimate.hpp"
#include "dsl/tiles/schedule/warning.hpp"

namespace hone::tiling {
namespace {

template <class T>
struct ScheduleField {
  std::string_view name;
  T Schedule::* member;
};
constexpr std::array<ScheduleField<int>, 8> number_fields{{{"threads", &Schedule::threads},
                                                           {"vector", &Schedule::vector},
                                                           {"across", &Schedule::across},
                                                           {"stages", &Schedule::stages},
                                                           {"cluster", &Schedule::cluster},
                                                           {"order", &Schedule::order},
                                                           {"persistent", &Schedule::persistent},
                                                           {"split", &Schedule::split}}};

constexpr std::array<ScheduleField<bool>, 4> flag_fields{{{"swap", &Schedule::swap},
                                                          {"overlap", &Schedule::overlap},
                                                          {"turns", &Schedule::turns},
                                                          {"lean", &Schedule::lean}}};

constexpr std::string_view no_tile_fits = "the default alone, since no tile fits the device";

using Setter = std::function<void(Schedule&, const Setting&)>;

int number_in(const Setting& value) { return static_cast<int>(std::get<std::int64_t>(value)); }

/// By the name of each parameter that a launch may have, what it decides.
std::vector<std::pair<std::string, Setter>> setters_of(const Analysis& analysis) {
  std::vector<std::pair<std::string, Setter>> setters;
  for (const int span : members(analysis.tile_spans)) {
    const ExtentRule rule = analysis.program.spans[span].extent;
    if (rule.kind != ExtentRule::Kind::tuned) continue;
    setters.emplace_back(analysis.program.parameters[rule.number].name,
                         [span](Schedule& schedule, const Setting& value) {
                           schedule.extents[span] = number_in(value);
                         });
  }
  for (const auto& field : number_fields) {
    setters.emplace_back(name_in(analysis.launch, field.name),
                         [field](Schedule& schedule, const Setting& value) {
                           schedule.*field.member = number_in(value);
                         });
  }
  for (const auto& field : flag_fields) {
    setters.emplace_back(name_in(analysis.launch, field.name),
                         [field](Schedule& schedule, const Setting& value) {
                           schedule.*field.member = std::get<bool>(value);
                         });
  }
  setters.emplace_back(
      name_in(analysis.launch, "instruction"), [](Schedule& schedule, const Setting& value) {
        schedule.instruction =
            Instruction(std::ranges::find(instruction_names, std::get<std::string>(value)) -
                        instruction_names.begin());
      });
  return setters;
}

/// The values of an extent that the layer chooses. They do not depend on the problem, so that a
/// config serves any.
std::vector<int> extents_for(const Situation& situation, int span) {
  bool is_own = false, is_depth = false;
  for (const Product& product : situation.analysis.products) {
    is_own |= has(situation.analysis.spans(product.node), span);
    is_depth |= product.depth_span == span;
  }
  if (is_own) return {8, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 256};
  if (is_depth) return powers_of_two(8, 256);
  // Rows may be very short or very long.
  if (situation.analysis.can_be_cut) return powers_of_two(1, 4096);
  return situation.is_inner(span) ? powers_of_two(8, 8192) : powers_of_two(1, 128);
}

/// Adds one launch's parameters and constraints to a space that has the program's own.
class LaunchSpace {
 public:
  LaunchSpace(DynamicSpace& space, std::shared_ptr<const Situation> situation,
              const Schedule& likely)
      : space_(space),
        situation_(std::move(situation)),
        analysis_(situation_->analysis),
        likely_(likely),
        dealt_(analysis_.dealt_spans()) {}

  void add_parameters() {
    const DeviceInfo& device = situation_->device;
    const auto instructions = instructions_for(analysis_, device);
    const bool multiplies = !analysis_.products.empty();
    if (multiplies) {
      std::vector<Setting> names;
      names.reserve(instructions.size());
      for (const Instruction own : instructions)
        names.emplace_back(std::string(instruction_names[int(own)]));
      choose("instruction", names, std::string(instruction_names[int(likely_.instruction)]));
    }
    choose("threads", thread_counts(analysis_, device), likely_.threads);
    if (multiplies) {
      choose("across", {1, 2, 4}, likely_.across);
      choose("stages",
             {stage_counts.begin(),
              device.features().async_copies ? stage_counts.end() : stage_counts.begin() + 1},
             likely_.stages);
      if (analysis_.products.size() == 1) choose("swap", {false, true}, Setting(likely_.swap));
      if (overlaps()) {
        choose("overlap", {false, true}, Setting(likely_.overlap));
        choose("turns", {false, true}, Setting(likely_.turns));
      }
      choose("cluster", powers_of_two(1, instructions.back() == Instruction::wgmma ? 2 : 1),
             likely_.cluster);
    } else {
      choose("vector", powers_of_two(1, 8), likely_.vector);
      if (analysis_.can_be_cut)
        choose("cluster", powers_of_two(1, largest_cluster(device)), likely_.cluster);
      if (analysis_.can_be_cut && detail::traits_of(device.backend).takes_min_blocks)
        choose("lean", {false, true}, Setting(likely_.lean));
    }
    if (std::popcount(dealt_) > 1) choose("order", {1, 4, 8, 16}, likely_.order);
    choose("persistent", multiplies ? std::vector{0, 1, 2} : std::vector{0, 2, 4, 8},
           likely_.persistent);
    if (analysis_.summing_loop >= 0)
      choose("split", {split_counts.begin(), split_counts.end()}, likely_.split);
    else if (analysis_.can_be_split)
      choose("split", powers_of_two(1, most_parts), likely_.split);
  }

  void add_constraints(const Choices& choices) {
    if (!settle(analysis_, situation_->device, likely_)) {
      return prefer(std::string(no_tile_fits), analysis_.tile_spans,
                    {reserved_names.begin(), reserved_names.end()},
                    [only_one = likely_](const Situation&, const Schedule& schedule) {
                      return schedule == only_one;
                    });
    }
    for (const int span : members(analysis_.tile_spans)) prefer_within_problem(span);
    const SpanSet all = analysis_.tile_spans;
    if (analysis_.can_be_cut) {
      prefer("the tile suits the threads", all, {"threads", "vector", "cluster", "split"},
             suits_threads);
      prefer("a block's part of the span is neither tiny nor read twice", all,
             {"threads", "cluster", "split", "persistent"}, suits_parts);
    } else {
      prefer("the tile suits the threads", all,
             {"instruction", "threads", "across", "swap", "vector"}, suits_threads);
    }
    if (overlaps()) {
      prefer("a product can be put off", all,
             {"instruction", "threads", "across", "overlap", "turns"},
             [](const Situation& own, const Schedule& schedule) {
               return schedule.across == 1 &&
                      Geometry(own.analysis, own.device, schedule).flaw == nullptr;
             });
    }
    if (!analysis_.products.empty()) {
      prefer("the stages fit", all,
             {"instruction", "threads", "across", "swap", "stages", "persistent"}, suits_device);
      prefer("a cluster shares an operand", all,
             {"instruction", "threads", "across", "swap", "cluster"},
             [](const Situation& own, const Schedule& schedule) {
               const Geometry geometry(own.analysis, own.device, schedule);
               const int span = geometry.cluster_span;
               return geometry.flaw == nullptr &&
                      (span < 0 || own.size_along(span) > schedule.extents[span]);
             });
    }
    if (!analysis_.products.empty() && situation_->device.kind == DeviceKind::gpu)
      prefer_promising(choices);
    if (analysis_.products.empty() && has_estimate(analysis_) &&
        situation_->device.kind == DeviceKind::gpu)
      prefer_promising_rows();
    prefer("bands of tiles share data", dealt_, {"order"},
           [dealt = members(dealt_)](const Situation& own, const Schedule& schedule) {
             if (schedule.order == 1) return true;
             const auto count = [&](int span) {
               return ceil_div(own.size_along(span), schedule.extents[span]);
             };
             return own.tiles(schedule) > own.device.compute_units && count(dealt.back()) > 1 &&
                    2 * count(dealt[dealt.size() - 2]) > schedule.order;
           });
    prefer("a split fills idle multiprocessors", all, {"split"},
           [](const Situation& own, const Schedule& schedule) {
             const int room = own.device.compute_units * (own.analysis.products.empty() ? 16 : 2);
             if (own.analysis.summing_loop < 0)
               return schedule.split == 1 || own.tiles(schedule) * schedule.split <= room;
             return schedule.split == 1 || (own.tiles(schedule) * schedule.split <= room &&
                                            own.summed_steps(schedule) >= 2 * schedule.split);
           });
    add("the tile fits the device", true, all, {"instruction", "swap"},
        [](const Situation& own, const Schedule& schedule) {
          return settle(own.analysis, own.device, schedule).has_value();
        });
  }

 private:
  using Test = std::function<bool(const Situation&, const Schedule&)>;

  [[nodiscard]] bool overlaps() const {
    return instructions_for(analysis_, situation_->device).back() == Instruction::wgmma &&
           std::ranges::any_of(analysis_.products,
                               [](const Product& own) { return own.can_follow >= 0; });
  }

  static bool suits_parts(const Situation& own, const Schedule& schedule) {
    constexpr int shortest_part = 1024;
    const int parts = schedule.cluster * schedule.split;
    if (parts > 1 &&
        (own.size_along(own.analysis.streamable) < std::int64_t{shortest_part} * parts ||
         (schedule.cluster > 1 && schedule.split > 1) || schedule.persistent > 0))
      return false;
    const auto is_held = [&](const Schedule& of) {
      return Geometry(own.analysis, own.device, of).streamed < 0;
    };
    Schedule roomiest = schedule;
    roomiest.threads = std::min(own.device.max_block, 256);
    roomiest.cluster = largest_cluster(own.device);
    return schedule.split > 1 || is_held(schedule) || !is_held(roomiest);
  }

  static bool suits_threads(const Situation& own, const Schedule& schedule) {
    const Geometry geometry(own.analysis, own.device, schedule);
    if (geometry.flaw != nullptr || geometry.tile_registers + 32 > geometry.register_limit)
      return false;
    constexpr int longest = 8000;
    std::int64_t largest = 1;
    for (const SpanSet family : own.analysis.families)
      largest = std::max(largest, geometry.elements(family));
    if (geometry.multiplications.empty())
      return geometry.operations <= longest &&
             schedule.threads * schedule.vector <=
                 std::max<std::int64_t>(largest, 32 * schedule.vector);
    for (const int span : members(own.analysis.tile_spans)) {
      const ExtentRule rule = own.program->spans[span].extent;
      const bool is_free = rule.kind == ExtentRule::Kind::tuned &&
                           own.program->parameters[rule.number].values.empty();
      if (is_free && geometry.covers[span] != schedule.extents[span]) return false;
    }
    return true;
  }

  static bool suits_device(const Situation& own, const Schedule& schedule) {
    const Geometry geometry(own.analysis, own.device, schedule);
    if (geometry.flaw != nullptr || geometry.tile_registers + 32 > geometry.register_limit)
      return false;
    if (geometry.compiles_slowly()) return false;
    if (schedule.instruction != Instruction::wgmma) return schedule.stages <= 4;
    // A producer should be far ahead, and a block that is alone on its multiprocessor should stay.
    constexpr std::int64_t enough_bytes = 64 << 10;
    const bool is_alone = 2 * geometry.shared_bytes > own.device.max_shared_bytes;
    // Each of several products has stages of its own.
    if (geometry.multiplications.size() > 1) return schedule.stages <= 4;
    return (schedule.stages > 2 || own.summed_steps(schedule) <= 2) &&
           (geometry.shared_bytes >= enough_bytes ||
            schedule.stages >=
                std::min<std::int64_t>(own.summed_steps(schedule), stage_counts.back())) &&
           (schedule.persistent > 0 || !is_alone);
  }

  void prefer_promising(const Choices& choices) {
    constexpr double most_loss = 1.2;
    // By instruction. A lookup tests no preference, so each is found when it is first needed.
    const auto least =
        std::make_shared<std::array<std::atomic<double>, instruction_names.size()>>();
    prefer("the tile may be among the fastest", analysis_.tile_spans,
           {"instruction", "threads", "across", "swap", "split"},
           [=](const Situation& own, Schedule schedule) {
             const auto time = [&](Schedule of) {
               of.cluster = 1, of.overlap = of.turns = false;
               const Geometry geometry(own.analysis, own.device, of);
               return geometry.flaw == nullptr ? estimated_time(own, geometry) : HUGE_VAL;
             };
             std::atomic<double>& best = (*least)[int(schedule.instruction)];
             if (best == 0) best = time(likely_schedule(own, choices, schedule.instruction));
             return time(schedule) <= most_loss * best;
           });
    prefer("the instruction is the fastest", 0, {"instruction"},
           [fastest = likely_.instruction](const Situation&, const Schedule& schedule) {
             return schedule.instruction >= fastest;
           });
  }

  /// Some tiles take a thousand times as long as others, and timing them would fill a search.
  void prefer_promising_rows() {
    constexpr double most_loss = 2.5;
    const auto time = [](const Situation& own, const Schedule& schedule) {
      return estimated_time(own, Geometry(own.analysis, own.device, schedule));
    };
    prefer("the tile may be among the fastest", analysis_.tile_spans,
           {"threads", "vector", "cluster", "lean", "persistent", "split"},
           [=, most = most_loss * time(*situation_, likely_)](const Situation& own,
                                                              const Schedule& schedule) {
             return time(own, schedule) <= most;
           });
  }

  void prefer_within_problem(int span) {
    const ExtentRule rule = analysis_.program.spans[span].extent;
    if (rule.kind != ExtentRule::Kind::tuned ||
        !analysis_.program.parameters[rule.number].values.empty())
      return;
    // An instruction may need more than the problem has.
    const int least = analysis_.products.empty() ? 8 : group_rows;
    prefer(analysis_.program.parameters[rule.number].name + " is not far larger than the problem",
           only(span), {}, [=](const Situation& own, const Schedule& schedule) {
             return schedule.extents[span] <= least ||
                    schedule.extents[span] < 2 * own.size_along(span);
           });
  }

  void choose(std::string_view name, std::vector<Setting> values, const Setting& default_value) {
    const auto position = std::uint32_t(std::ranges::find(values, default_value) - values.begin());
    space_.parameters.push_back({name_in(analysis_.launch, name), std::move(values), position});
  }

  void choose(std::string_view name, const std::vector<int>& numbers, int default_value) {
    std::vector<Setting> values;
    values.reserve(numbers.size());
    for (const int number : numbers) values.emplace_back(std::int64_t{number});
    choose(name, std::move(values), Setting(std::int64_t{default_value}));
  }

  void prefer(std::string name, SpanSet spans, const std::vector<std::string_view>& own,
              Test test) {
    add(std::move(name), false, spans, own, std::move(test));
  }

  /// The test sees the extents of these spans and those parameters of the layer. The rest of its
  /// schedule asks for the least.
  void add(std::string name, bool required, SpanSet spans, const std::vector<std::string_view>& own,
           Test test) {
    std::vector<std::string> read;
    read.reserve(own.size());
    for (const std::string_view parameter : own)
      read.push_back(name_in(analysis_.launch, parameter));
    for (const int span : members(spans)) {
      const ExtentRule rule = analysis_.program.spans[span].extent;
      if (rule.kind == ExtentRule::Kind::tuned)
        read.push_back(analysis_.program.parameters[rule.number].name);
    }
    struct Reading {
      std::size_t position;
      std::vector<Setting> values;
      Setter set;
    };
    std::vector<Reading> readings;
    Constraint constraint{std::move(name), {}, {}, required};
    for (auto& [parameter, set] : setters_of(analysis_)) {
      const auto found = std::ranges::find(space_.parameters, parameter, &Parameter::name);
      if (found == space_.parameters.end() || std::ranges::count(read, parameter) == 0) continue;
      const auto position = std::size_t(found - space_.parameters.begin());
      readings.push_back({position, found->values, std::move(set)});
      if (std::ranges::count(constraint.parameters, position) == 0)
        constraint.parameters.push_back(position);
    }
    const Schedule blank{.extents = likely_.extents};
    constraint.holds = [=, situation = situation_,
                        test = std::move(test)](std::span<const std::uint32_t> point) {
      Schedule schedule = blank;
      for (const Reading& reading : readings)
        reading.set(schedule, reading.values[point[reading.position]]);
      return test(*situation, schedule);
    };
    space_.constraints.push_back(std::move(constraint));
  }

  DynamicSpace& space_;
  std::shared_ptr<const Situation> situation_;
  const Analysis& analysis_;
  Schedule likely_;
  SpanSet dealt_;
};

}  // namespace

Schedule blank_schedule(const Analysis& analysis, const std::vector<Size>& sizes) {
  Schedule schedule;
  schedule.extents.fill(1);
  for (const int span : members(analysis.tile_spans)) {
    const SpanInfo& own = analysis.program.spans[span];
    if (own.extent.kind == ExtentRule::Kind::fixed) schedule.extents[span] = own.extent.number;
    if (own.extent.kind == ExtentRule::Kind::whole)
      schedule.extents[span] = whole_extent(sizes[own.axis]);
  }
  return schedule;
}

Schedule schedule_of(const Analysis& analysis, const DeviceInfo& device,
                     const std::vector<Size>& sizes, const Settings& config) {
  Schedule schedule = blank_schedule(analysis, sizes);
  for (const auto& [name, set] : setters_of(analysis)) {
    if (const Setting* value = config.find(name)) set(schedule, *value);
  }
  // A parameter's value may have given the program another form than the space was made for.
  schedule.instruction = std::min(schedule.instruction, instructions_for(analysis, device).back());
  if (analysis.summing_loop < 0 && !analysis.can_be_split) schedule.split = 1;
  return schedule;
}

std::string warning_of(const DynamicSpace& space) {
  if (std::ranges::count(space.constraints, no_tile_fits, &Constraint::name) == 0) return "";
  return "no tile fits the device, so it runs in the plainest lowering, which is slow. Walk a long "
         "whole axis with steps(), or make the fixed extents smaller";
}

void describe_space(DynamicSpace& space, const std::shared_ptr<const Program>& first,
                    const DeviceInfo& device, const std::vector<std::int64_t>& sizes) {
  std::vector<std::shared_ptr<const Situation>> situations;
  Choices values;
  for (const TunedInfo& parameter : first->parameters) values.push_back(parameter.values);
  const auto for_extents = [&](const Situation& situation, const auto& visit) {
    for (const int span : members(situation.analysis.tile_spans)) {
      const ExtentRule rule = first->spans[span].extent;
      if (rule.kind == ExtentRule::Kind::tuned) visit(span, rule.number);
    }
  };
  for (int position = 0; position < std::ssize(first->launches); ++position) {
    const Situation& situation =
        *situations.emplace_back(std::make_shared<Situation>(first, position, device, sizes));
    for_extents(situation, [&](int span, int parameter) {
      if (values[parameter].empty()) values[parameter] = extents_for(situation, span);
    });
  }
  Choices choices;
  for (std::size_t i = 0; i < values.size(); ++i) {
    // It is an extent only with other values of the parameters.
    if (values[i].empty()) values[i] = powers_of_two(16, 256);
    std::ranges::sort(values[i]);
    values[i].erase(std::ranges::unique(values[i]).begin(), values[i].end());
    const auto& given = first->parameters[i].default_value;
    choices.push_back(given ? std::vector{*given} : values[i]);
  }
  std::vector<Schedule> likely;
  for (const auto& situation : situations) {
    likely.push_back(likely_schedule(*situation, choices));
    for_extents(*situation, [&](int span, int parameter) {
      choices[parameter] = {likely.back().extents[span]};
    });
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    Parameter& parameter = space.parameters.emplace_back(Parameter{first->parameters[i].name});
    for (const int value : values[i]) parameter.values.emplace_back(std::int64_t{value});
    parameter.default_index =
        std::uint32_t(std::ranges::find(values[i], choices[i].front()) - values[i].begin());
  }
  for (std::size_t i = 0; i < situations.size(); ++i) {
    LaunchSpace own(space, situations[i], likely[i]);
    own.add_parameters();
    own.add_constraints(values);
  }
}

}  // namespace hone::tiling
