// Random programs in which every type meets every operation that it has.

#include <algorithm>
#include <map>
#include <set>

#include "tests/dsl/random/batch.hpp"
#include "tests/dsl/random/builder.hpp"

namespace hone::test::programs {
namespace {

constexpr int type_count = int(Type::f64) + 1;

/// An operation, the type of its operands, and that of its result.
using Form = std::tuple<Kind, Type, Type>;

std::vector<Form> forms_of(Type type) {
  std::vector<Form> forms;
  for (int k = 0; k <= int(Kind::through_array); ++k) {
    const auto kind = Kind(k);
    const bool converts = kind == Kind::cast || kind == Kind::bit_cast;
    for (int t = 0; t < type_count; ++t) {
      const auto to = Type(t);
      const bool fits = converts ? to != type : to == (compares(kind) ? Type::boolean : type);
      if (fits && exists(kind, type, to)) forms.emplace_back(kind, type, to);
    }
  }
  return forms;
}

/// Applies each operation of one type in a random order, mostly to earlier results.
class TypedProgram : public Builder {
 public:
  TypedProgram(std::uint64_t seed, Type type, bool only_constants)
      : Builder(seed), only_constants_(only_constants) {
    for (std::vector<Form> forms = forms_of(type); !forms.empty(); forms.pop_back()) {
      std::swap(forms[below(int(forms.size()))], forms.back());
      add_form(forms.back());
      // What a cast or a comparison gave must also be right as an operand.
      if (const Type to = std::get<2>(forms.back()); to != type && below(2) == 0) {
        const std::vector<Form> next = forms_of(to);
        add_form(next[below(int(next.size()))]);
      }
    }
    // A value that is used once is inlined, which tests the brackets in the source.
    for (const auto& [_, results] : results_) {
      for (const int result : results) {
        if (only_constants || !used_.contains(result) || below(4) == 0) output(result);
      }
    }
  }

  std::set<Form> applied;

 private:
  void add_form(const Form& form) {
    const auto [kind, from, to] = form;
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::vector<int> operands{pick(from)};
      for (int i = 1; i < operand_count(kind); ++i) {
        operands.push_back(kind == Kind::select && i == 2        ? pick(Type::boolean)
                           : below(compares(kind) ? 3 : 10) == 0 ? operands[0]
                                                                 : pick(from));
      }
      if (const int result = add({kind, to, operands}); result != refused) {
        used_.insert(operands.begin(), operands.end());
        results_[to].push_back(result);
        applied.insert(form);
        return;
      }
    }
  }

  int pick(Type type) {
    const std::vector<int>& earlier = results_[type];
    if (!earlier.empty() && below(only_constants_ ? 4 : 2) == 0) {
      return earlier[earlier.size() - 1 - below(std::min(int(earlier.size()), 3))];
    }
    if (only_constants_ || below(3) == 0) {
      const bool is_argument = !only_constants_ && below(12) == 0;
      return add(
          {is_argument ? Kind::argument : Kind::constant, type, {}, edge_value(type, random())});
    }
    return load(type);
  }

  bool only_constants_;
  std::map<Type, std::vector<int>> results_;
  std::set<int> used_;
};

void check_typed_programs(int rounds, bool only_constants) {
  std::array batches{Batch(true), Batch(false)};
  std::set<Form> applied;
  for (int seed = 0; seed < rounds * scale() * type_count; ++seed) {
    TypedProgram typed(seed, Type(seed % type_count), only_constants);
    applied.merge(typed.applied);
    for (Batch& batch : batches) batch.add(typed.program());
  }
  for (Batch& batch : batches) batch.finish();

  std::size_t forms = 0;
  for (int type = 0; type < type_count; ++type) forms += forms_of(Type(type)).size();
  CHECK(applied.size() == forms);
}

TEST_CASE("random programs of every type compute what the host does") {
  check_typed_programs(2, false);
}

TEST_CASE("random programs of constants fold to what the host computes") {
  check_typed_programs(10, true);
}

TEST_CASE("a constant zero or one is dropped only where it changes nothing") {
  Batch batch(true);
  for (const Type type : {Type::boolean, Type::i8, Type::u32, Type::index, Type::f32, Type::f64}) {
    Builder builder{std::uint64_t(type)};
    for (const auto& [kind, _, to] : forms_of(type)) {
      if (operand_count(kind) != 2 || compares(kind)) continue;
      for (const int variant : {0, 1, 2, 3}) {
        const int constant =
            builder.constant(type, *compute(Kind::cast, Type::u8, type, variant / 2));
        int result = Builder::refused;
        for (int attempt = 0; attempt < 20 && result == Builder::refused; ++attempt) {
          std::vector operands{constant, builder.load(type)};
          std::swap(operands[0], operands[variant % 2]);
          result = builder.add({kind, to, operands});
        }
        builder.output(result);
      }
    }
    batch.add(builder.program());
  }
  batch.finish();
}

}  // namespace
}  // namespace hone::test::programs
