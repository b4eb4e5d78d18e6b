#include "runtime/verify/test_rig.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/test_data.hpp"
#include "runtime/verify/verify.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

/// Four runs with a pattern each, then four that start from the last one's scratch, and so on.
/// Expected values that depend on a pattern are known for the first two alone.
Setup setup_of(int number, const PlanData& plan, const Survey& survey) {
  const auto pattern = [&](bool matters) {
    return static_cast<Pattern>(number % (matters ? 2 : 4));
  };
  const bool is_unsteady = !survey.first_unsteady.empty();
  const bool has_scratch = std::ranges::count(plan.slots, Role::scratch, &Slot::role) > 0;
  return {pattern(is_unsteady || survey.unwritten > 0), pattern(is_unsteady),
          has_scratch && number % 8 >= 4};
}

}  // namespace

TestRig::TestRig(Stream stream, const HostData& data, Options options)
    : stream_(std::move(stream)),
      data_(data),
      options_(std::move(options)),
      buffers_(stream_, data_, options_.for_many_plans) {}

std::vector<std::size_t> TestRig::compared_slots() const {
  std::vector<std::size_t> slots;
  for (std::size_t i = 0; i < data_.slots().size(); ++i) {
    if (!data_.expected(i).empty() && is_compared(options_.tolerances.at(i))) slots.push_back(i);
  }
  return slots;
}

void TestRig::expect(Reference& reference, std::size_t slot, std::span<const std::byte> with_nan,
                     std::span<const std::byte> with_zero) {
  reference.outputs.try_emplace(slot, stream_, data_.slots()[slot],
                                Expected::Outputs{data_.initial(slot), with_nan, with_zero},
                                options_.tolerances[slot], options_.data_set, buffers_.has_room(),
                                reference.survey);
}

TestRig::Reference& TestRig::reference_of(int number) {
  const auto [found, is_new] = references_.try_emplace(number);
  if (is_new && number == host_reference) {
    for (const std::size_t i : compared_slots()) expect(found->second, i, data_.expected(i), {});
  }
  return found->second;
}

void TestRig::run(const Attempt& attempt) {
  const auto call = [&] {
    if (options_.before_run) options_.before_run();
    try {
      for (const std::string_view name : {prepare_stage, attempt.stage, finish_stage})
        attempt.executable.run(stream_.native(), name, arguments());
    } catch (const DeviceError& error) {
      stream_.synchronize();
      throw LaunchRefused(error.what());
    }
    stream_.synchronize();
  };
  buffers_.reset(attempt.executable, attempt.setup);
  call();
  if (options_.data_set != DataSet::second_run) return;
  // What is written and not compared is a kernel's own room, which each config may use in its way.
  for (std::size_t i = 0; i < data_.slots().size(); ++i) {
    if (data_.slots()[i].role == Role::in_out && !is_compared(options_.tolerances[i]))
      buffers_.restore(i);
  }
  call();
}

std::string TestRig::keep_outputs(Executable& executable, int reference) {
  forget(reference);
  const auto output = [&](std::size_t i) {
    return contents(stream_, arguments()[i].address, data_.slots()[i].bytes());
  };
  run({executable, main_stage, {Pattern::nan, Pattern::nan}});
  std::string found = buffers_.fault(executable);
  std::map<std::size_t, std::vector<std::byte>> first;
  for (const std::size_t i : compared_slots()) first[i] = output(i);

  run({executable, main_stage, {Pattern::zero, Pattern::zero}});
  for (auto& [i, values] : first)
    expect(references_[reference], i, std::exchange(values, {}), output(i));
  if (found.empty()) found = buffers_.fault(executable);
  if (options_.data_set == DataSet::wide)
    excuse_ill_conditioned(executable, references_[reference]);
  return found;
}

/// Large inputs can blow a rounding error up to any size, as in the sine of a long sum. A reference
/// that agrees with itself does not show that, but one whose inputs are nudged does.
void TestRig::excuse_ill_conditioned(Executable& executable, Reference& reference) {
  run({executable, main_stage, {.nudged = true}});
  for (auto& [slot, expected] : reference.outputs) {
    if (expected.first_mismatch(arguments()[slot].address, Pattern::nan) >= 0)
      expected.accept_any_finite();
  }
}

std::string TestRig::fault(Executable& executable, int reference, const Runs& runs,
                           std::string_view stage) {
  const Survey& seen = survey(reference);
  const double end = now() + runs.seconds;
  for (int i = 0; i < runs.least || (i < runs.most && now() < end); ++i) {
    const int number = runs.first + i;
    const Setup setup = setup_of(number, executable.plan(), seen);
    const std::string found = fault({executable, stage, setup, number > 0}, reference);
    if (found.empty()) continue;
    return setup.keeps_scratch
               ? "in a run with the scratch memory as the last one left it, " + found
               : found;
  }
  // Under an input, an element that is left alone holds no poison.
  const bool is_plain = seen.unwritten == 0 && seen.first_unsteady.empty();
  return runs.in_place && is_plain ? fault_in_place(executable, reference) : "";
}

std::optional<Deviation> TestRig::deviation(int reference) {
  std::optional<Deviation> worst;
  for (const auto& [slot, expected] : reference_of(reference).outputs) {
    const Deviation own = expected.deviation(arguments()[slot].address),
                    before = worst.value_or(own);
    worst = {std::max(own.relative, before.relative), std::max(own.largest, before.largest)};
  }
  return worst;
}

std::string TestRig::fault_in_place(Executable& executable, int reference) {
  for (const auto& pair : executable.plan().in_place) {
    const Slot &written = data_.slots().at(pair[0]), &read = data_.slots().at(pair[1]);
    // If both have contents of their own, one buffer cannot give the expected outputs.
    if (written.role != Role::output || read.role != Role::input) continue;
    const std::string found = fault({executable, main_stage, {.in_place = pair}}, reference);
    if (!found.empty())
      return fmt::format("with '{}' and '{}' as one buffer, {}", written.name, read.name, found);
  }
  return "";
}

std::string TestRig::fault(const Attempt& attempt, int reference) {
  run(attempt);
  std::string found = buffers_.fault(attempt.executable);
  if (found.empty() && reference != no_reference)
    found = buffers_.changed_input(attempt.executable.plan());
  if (!found.empty()) return found;
  for (auto& [slot, expected] : reference_of(reference).outputs) {
    const std::int64_t index =
        expected.first_mismatch(arguments()[slot].address, attempt.setup.poison);
    if (index >= 0) return explain(attempt, slot, index, expected);
  }
  return "";
}

/// Where the value may come from a pattern, more runs with other patterns show whether it does.
std::string TestRig::explain(const Attempt& attempt, std::size_t slot, std::int64_t index,
                             const Expected& expected) {
  const Slot& output = data_.slots()[slot];
  const Setup& setup = attempt.setup;
  const int size = size_of(output.type);
  const auto value = [&] {
    return contents(stream_, arguments()[slot].address + index * size, size);
  };
  const auto value_with = [&](Pattern poison, Pattern guards) {
    run({attempt.executable, attempt.stage, {poison, guards}});
    return value();
  };
  const std::vector<std::byte> actual = value(), right = expected.element(index, setup.poison);
  if (expected.is_unwritten(index)) {
    return fmt::format("{}[{}] is {}, and the reference does not write it", output.name, index,
                       element_text(output.type, actual.data()));
  }
  const auto text = [&](const std::byte* seen) {
    return mismatch_text(output, index, seen, right.data(), expected.tolerance());
  };
  const bool looks_poisoned =
      output.role == Role::output && is_poison(output.type, actual.data(), setup.poison);
  if (setup.in_place || setup.keeps_scratch ||
      !(attempt.is_repeat || looks_poisoned || is_nan(output.type, actual.data()))) {
    return text(actual.data());
  }

  const auto differs = [&](const std::vector<std::byte>& other) {
    return !agrees(output.type, other.data(), actual.data(), expected.tolerance());
  };
  const Pattern other = setup.poison == Pattern::zero ? Pattern::nan : Pattern::zero;
  const std::vector<std::byte> with_other_poison = value_with(other, setup.guards);
  if (looks_poisoned && is_poison(output.type, with_other_poison.data(), other))
    return text(nullptr);
  const char* cause =
      differs(value_with(setup.poison, setup.guards))
          ? ". Another run gives another value, so it has a race"
      : differs(with_other_poison)
          ? ". That changes with what the outputs and the scratch memory held before the run, so "
            "it reads one of them before writing it"
      : differs(value_with(setup.poison, other))
          ? ". That changes with the guards around the buffers, so it reads out of bounds"
          : "";
  return text(actual.data()) + cause;
}

}  // namespace hone::detail
