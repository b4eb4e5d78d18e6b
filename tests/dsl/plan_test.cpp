// What is derived from the description of a plan. No test here lists a plan's members, so each
// covers a new one too.

#include <set>

#include "dsl/describe/fingerprint.hpp"
#include "dsl/describe/wire.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using detail::PlanData;

/// Changes one leaf of a value, or gives every list an element.
struct Changer {
  /// How many leaves to pass over. Below 0, it has changed one.
  int skip = 0;
  /// Of the changed leaf.
  std::string path{};
  bool is_exempt = false;

  template <class T>
  void change(T& value, const std::string& at, bool exempt) {
    if constexpr (detail::wire::Unsent<T>) {
      return;
    } else if constexpr (detail::PlainStruct<T>) {
      int position = 0;
      detail::for_each_member(value, [&](auto& member) {
        change(member, at + "/" + std::to_string(position++),
               exempt || detail::is_exempt(value, &member));
      });
    } else if constexpr (detail::wire::Flat<T>) {
      if (skip-- != 0) return;
      value = static_cast<T>(value == T{} ? 1 : 0);
      path = at;
      is_exempt = exempt;
    } else if constexpr (detail::wire::Optional<T>) {
      change(value ? *value : value.emplace(), at, exempt);
    } else {
      if constexpr (requires { value.resize(1); }) {
        if (value.empty()) value.resize(1);
      }
      for (auto& element : value) change(element, at, exempt);
    }
  }
};

/// With one of everything.
template <class T>
T filled() {
  T value{};
  Changer{-1}.change(value, "", false);
  return value;
}

/// Calls `check(changed, changer)` for each leaf, and returns how many there are.
template <class T, class Check>
int for_each_change(const Check& check) {
  for (int leaf = 0;; ++leaf) {
    T changed = filled<T>();
    Changer changer{leaf};
    changer.change(changed, "", false);
    if (changer.skip >= 0) return leaf;
    INFO("the member at the positions ", changer.path);
    check(changed, changer);
  }
}

template <class T>
int check_fingerprints() {
  std::set<std::string> seen{filled<T>().fingerprint()};
  return for_each_change<T>([&](const T& changed, const Changer& changer) {
    CHECK(seen.insert(changed.fingerprint()).second != changer.is_exempt);
  });
}

TEST_CASE("each member of a plan changes its fingerprint, unless it is declared exempt") {
  CHECK(check_fingerprints<PlanData>() >= 35);
}

TEST_CASE("the same holds for what binaries and loaded kernels are cached under") {
  CHECK(check_fingerprints<detail::KernelSource>() >= 7);
  CHECK(check_fingerprints<detail::Kernel>() >= 14);
}

TEST_CASE("each member of a plan reaches a worker") {
  std::set<std::string> seen{to_bytes(filled<PlanData>())};
  for_each_change<PlanData>([&](const PlanData& changed, const Changer&) {
    const std::string bytes = to_bytes(changed);
    CHECK(seen.insert(bytes).second);
    CHECK(to_bytes(detail::from_bytes<PlanData>(bytes)) == bytes);
  });

  PlanData plan = trace([](Out<float> out, In<float> a) { out[global_id()] = a[global_id()]; });
  plan.in_place = {{0, 1}};
  const auto arrived = detail::from_bytes<PlanData>(to_bytes(plan));
  CHECK(arrived.in_place == plan.in_place);
  CHECK(arrived.kernels == plan.kernels);
  CHECK(!arrived.kernels.at(0).ir);
}

TEST_CASE("each member of a kernel tells it from another") {
  for_each_change<detail::Kernel>([](const detail::Kernel& changed, const Changer&) {
    CHECK(changed != filled<detail::Kernel>());
  });
}

TEST_CASE("a plan has the fingerprints that the first release gave it") {
  const PlanData plan{
      .slots = {{"a", Type::f16, detail::Role::table, 2, 4, {std::byte{1}, std::byte{2}}}},
      .kernels = {{.source = {"k", "text", {"-O1", "-g"}},
                   .block = {2, 3, 4},
                   .dynamic_shared_bytes = 5}},
      .stages = {{"main",
                  {{0, {6, 7, 8}, {{.bits = ~0ULL}, {.wide = {std::byte{9}}}}}, {.symbol = "s"}}}}};
  CHECK(plan.fingerprint() == "2d80c7109b1d84e532b7432ac88c9576");
  CHECK(plan.kernels[0].source.fingerprint() == "f36f53fe54024b2308d02c2e3f6d677a");
}

TEST_CASE("a message that is cut short anywhere is refused") {
  const std::string bytes = to_bytes(filled<PlanData>());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(detail::from_bytes<PlanData>(bytes.substr(0, size)), InternalError);
}

enum class Colour : std::uint8_t { red, green };
struct Inner {
  Colour colour;
  std::optional<double> weight;
};
struct Outer {
  std::vector<Inner> inner;
};

// Inner and Outer, as a later version might have them.
struct GrownInner {
  Colour colour;
  std::optional<double> weight;
  int added = 7;
  std::string label;

  static constexpr std::tuple exempt{&GrownInner::label};
};
struct Grown {
  std::vector<GrownInner> inner;
  std::optional<GrownInner> added;

  [[nodiscard]] std::string fingerprint() const;
};

template <class T>
std::string changes_of(const T& value) {
  detail::Hasher hasher;
  detail::hash_changes(hasher, "", value, T{});
  return hasher.digest();
}

std::string Grown::fingerprint() const { return changes_of(*this); }

TEST_CASE("a new member, at any depth, is in the fingerprint once it leaves its default") {
  CHECK(Grown{{{Colour::green, 0.0}, {}}}.fingerprint() ==
        changes_of(Outer{{{Colour::green, 0.0}, {}}}));
  CHECK(Grown{{{}}}.fingerprint() != Grown{{{}, {}}}.fingerprint());
  CHECK(check_fingerprints<Grown>() == 8);
}

TEST_CASE("the layout that versions the protocol reaches into lists, structs and enums") {
  const std::string layout = detail::wire_layout<Outer>();
  check_holds(layout, "red, green");
  check_holds(layout, detail::wire_layout<double>());
  check_holds(detail::wire_layout<PlanData>(), "buffer, offset, scalar");
}

}  // namespace
}  // namespace hone::test
