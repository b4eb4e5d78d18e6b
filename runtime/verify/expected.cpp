#include "runtime/verify/expected.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <cstring>

#include "dsl/describe/elements.hpp"
#include "dsl/describe/test_data.hpp"
#include "dsl/ir/words.hpp"
#include "runtime/verify/guarded_data.hpp"

namespace hone::detail {
namespace {

/// A tolerance is made for the usual data, and rounding may grow by any factor on other data. So
/// those are held only to this share of their size.
constexpr double rough_share = 0.05;

/// The elements of one kind.
struct Tally {
  std::int64_t count = 0, first = INT64_MAX;

  void add(std::int64_t index, std::int64_t more = 1) {
    count += more;
    first = std::min(first, index);
  }
};

enum ElementKind : std::uint8_t { unwritten, unsteady, changed, nans, infinities, unseen, kinds };
using Tallies = std::array<Tally, kinds>;

template <class T>
Tallies tally(Type type, const Expected::Outputs& outputs, Tolerance tolerance, std::int64_t begin,
              std::int64_t end) {
  Tallies found;
  for (std::int64_t i = begin; i < end; ++i) {
    const std::size_t at = i * sizeof(T);
    const std::byte* value = &outputs.with_nan[at];
    if (!outputs.with_zero.empty() && std::memcmp(value, &outputs.with_zero[at], sizeof(T)) != 0) {
      if (outputs.initial.empty() && is_poison(type, value, Pattern::nan) &&
          is_poison(type, &outputs.with_zero[at], Pattern::zero)) {
        found[unwritten].add(i);
        continue;
      }
      if (!agrees(type, &outputs.with_zero[at], value, tolerance)) found[unsteady].add(i);
    }
    if (!outputs.initial.empty() && std::memcmp(value, &outputs.initial[at], sizeof(T)) == 0)
      continue;
    found[changed].add(i);
    if constexpr (!std::is_integral_v<T>) {
      const double size = std::abs(static_cast<real_t<T>>(*reinterpret_cast<const T*>(value)));
      if (!std::isfinite(size)) found[std::isnan(size) ? nans : infinities].add(i);
      if (size > 0 && size <= tolerance.absolute) found[unseen].add(i);
    }
  }
  return found;
}

Tallies tally(const Slot& slot, const Expected::Outputs& outputs, Tolerance tolerance) {
  std::mutex mutex;
  Tallies all;
  parallel_for(slot.count, [&](std::int64_t begin, std::int64_t end) {
    const Tallies part = with_element_type(
        slot.type, [&]<class T>(T) { return tally<T>(slot.type, outputs, tolerance, begin, end); });
    const std::scoped_lock lock(mutex);
    for (std::size_t kind = 0; kind < kinds; ++kind)
      all[kind].add(part[kind].first, part[kind].count);
  });
  return all;
}

Tolerance tolerance_on(DataSet data_set, Type type, const Expected::Outputs& outputs,
                       std::optional<Tolerance> asked) {
  const std::optional<Tolerance> scaled = is_scaled(asked) ? asked : std::nullopt;
  Tolerance own = tolerance_for(type, outputs.with_nan, scaled);
  if (own.absolute == 0 && !outputs.with_zero.empty())
    own = tolerance_for(type, outputs.with_zero, scaled);
  const Tolerance usual = is_scaled(asked) ? own : asked.value_or(own);
  if (data_set == DataSet::usual) return usual;
  const double typical = own.absolute / own.relative;
  return {std::max(usual.absolute, rough_share * typical), std::max(usual.relative, rough_share)};
}

void add_to(Survey& survey, const Slot& slot, const Expected::Outputs& outputs,
            const Tallies& found) {
  survey.compared += slot.count;
  survey.unwritten += found[unwritten].count;
  survey.changed += found[changed].count;
  survey.nans += found[nans].count;
  survey.infinities += found[infinities].count;
  survey.unseen += found[unseen].count;
  if (const Tally& some = found[unwritten]; some.count > 0 && survey.first_unwritten.empty()) {
    survey.first_unwritten =
        fmt::format("it does not write {} of the {} elements of '{}', such as {}[{}]", some.count,
                    slot.count, slot.name, slot.name, some.first);
  }
  if (const Tally& some = found[unsteady]; some.count > 0 && survey.first_unsteady.empty()) {
    const std::size_t at = some.first * size_of(slot.type);
    survey.first_unsteady = fmt::format(
        "{}[{}] is {} in one run and {} in another, so it reads outside a buffer, reads an output "
        "before writing it, or has a race",
        slot.name, some.first, element_text(slot.type, &outputs.with_nan[at]),
        element_text(slot.type, &outputs.with_zero[at]));
  }
}

}  // namespace

Expected::Expected(Stream stream, Slot slot, const Outputs& outputs, std::optional<Tolerance> asked,
                   DataSet data_set, bool on_device, Survey& survey)
    : stream_(std::move(stream)),
      slot_(std::move(slot)),
      tolerance_(tolerance_on(data_set, slot_.type, outputs, asked)) {
  const Tallies found = tally(slot_, outputs, tolerance_);
  add_to(survey, slot_, outputs, found);
  // Of numbers that are spread around zero, a share of about `relative` is unseen by chance.
  const double by_chance = tolerance_.relative * double(slot_.count);
  if (const Tally& some = found[unseen];
      is_scaled(asked) && double(some.count) > 2 + 10 * by_chance && survey.first_dwarfed.empty()) {
    survey.first_dwarfed = fmt::format(
        "{} of the {} elements of '{}' are below its absolute tolerance of {:.2g}, such as {}[{}]",
        some.count, slot_.count, slot_.name, tolerance_.absolute, slot_.name, some.first);
  }

  Context& context = stream_.device().context();
  values_.resize(found[unwritten].count + found[unsteady].count > 0 ? 2 : 1);
  for (Values& kept : values_) {
    const auto given = &kept == values_.data() ? outputs.with_nan : outputs.with_zero;
    if (on_device) {
      kept.on_device = context.allocate(slot_.bytes());
      context.upload(stream_.native(), {kept.on_device.get()}, given.data(), slot_.bytes());
    } else {
      if (!outputs.with_zero.empty()) kept.copy.assign(given.begin(), given.end());
      kept.on_host = kept.copy.empty() ? given : kept.copy;
    }
  }
}

const Expected::Values& Expected::values(Pattern pattern) const {
  return pattern == Pattern::zero ? values_.back() : values_.front();
}

std::vector<std::byte> Expected::element(std::int64_t index, Pattern pattern) const {
  const Values& own = values(pattern);
  const int size = size_of(slot_.type);
  if (own.on_device) return contents(stream_, Address{own.on_device.get()} + index * size, size);
  const auto bytes = own.on_host.subspan(index * size, size);
  return {bytes.begin(), bytes.end()};
}

bool Expected::is_unwritten(std::int64_t index) const {
  return slot_.role == Role::output &&
         is_poison(slot_.type, element(index, Pattern::nan).data(), Pattern::nan) &&
         is_poison(slot_.type, element(index, Pattern::zero).data(), Pattern::zero);
}

void Expected::accept_any_finite() {
  tolerance_ = {slot_.type == Type::f64 ? DBL_MAX : FLT_MAX, 0};
  comparer_.reset();
}

std::int64_t Expected::first_mismatch(Address actual, Pattern pattern) {
  if (is_integer(slot_.type) && tolerance_.absolute == FLT_MAX) return -1;
  const Values& own = values(pattern);
  if (!own.on_device)
    return detail::first_mismatch(stream_, slot_.type, actual, own.on_host, tolerance_);
  if (!comparer_) comparer_ = std::make_unique<Comparer>(stream_, slot_, tolerance_);
  return comparer_->first_mismatch(actual, {own.on_device.get()});
}

Deviation Expected::deviation(Address actual) const {
  if (is_integer(slot_.type)) return {};
  const Values& own = values(Pattern::nan);
  const std::vector<std::byte> seen = contents(stream_, actual, slot_.bytes()),
                               fetched = own.on_device ? contents(stream_, {own.on_device.get()},
                                                                  slot_.bytes())
                                                       : std::vector<std::byte>();
  const std::span<const std::byte> right = own.on_device ? fetched : own.on_host;
  // The squares of large doubles need the room.
  long double wrong = 0, whole = 0;
  double largest = 0;
  with_element_type(slot_.type, [&]<class T>(T) {
    const auto at = [](std::span<const std::byte> bytes, std::int64_t i) {
      return double(static_cast<real_t<T>>(reinterpret_cast<const T*>(bytes.data())[i]));
    };
    for (std::int64_t i = 0; i < slot_.count; ++i) {
      const long double expected = at(right, i), difference = at(seen, i) - expected;
      if (!std::isfinite(expected)) continue;
      wrong += difference * difference;
      whole += expected * expected;
      largest = std::max(largest, double(std::abs(difference)));
    }
  });
  return {double(std::sqrt(whole > 0 ? wrong / whole : wrong)), largest};
}

std::int64_t first_mismatch(const Stream& stream, Type type, Address actual,
                            std::span<const std::byte> expected, Tolerance tolerance) {
  // In pieces, so that a large output is not held on the host a second time.
  constexpr std::int64_t piece_bytes = 64 << 20;
  const int size = size_of(type);
  std::vector<std::byte> piece;
  std::mutex mutex;
  Tally wrong;
  for (std::int64_t start = 0; start < std::ssize(expected) && wrong.count == 0;
       start += piece_bytes) {
    piece.resize(std::min(piece_bytes, std::ssize(expected) - start));
    stream.device().context().download(stream.native(), piece.data(), actual + start,
                                       std::ssize(piece));
    parallel_for(std::ssize(piece) / size, [&](std::int64_t begin, std::int64_t end) {
      const std::int64_t i =
          find_mismatch(type, std::span(piece).subspan(begin * size, (end - begin) * size),
                        expected.subspan(start + begin * size), tolerance);
      const std::scoped_lock lock(mutex);
      if (i >= 0) wrong.add(start / size + begin + i);
    });
  }
  return wrong.count > 0 ? wrong.first : -1;
}

}  // namespace hone::detail
