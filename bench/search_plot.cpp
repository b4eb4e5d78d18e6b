#include "bench/search_plot.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "hone/dsl/settings.hpp"
#include "support/text.hpp"

namespace hone::bench {
namespace {

constexpr double left = 60;
constexpr double right = 580;
constexpr double top = 40;
constexpr double bottom = 400;
constexpr double lowest = 0.7;
constexpr std::size_t most_trials = 200;

/// Okabe and Ito's colours, which readers with colour blindness can tell apart.
constexpr std::array colours = {"#0072b2", "#009e73", "#e69f00", "#cc79a7",
                                "#777777", "#d55e00", "#000000", "#56b4e9"};

double x_of(std::size_t trials) {
  return left + (right - left) * static_cast<double>(trials) / most_trials;
}

double y_of(double fraction) {
  return bottom - (bottom - top) * (fraction - lowest) / (1 - lowest);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     words);
}

std::string axes() {
  std::string svg;
  for (int percent = 70; percent <= 100; percent += 5) {
    const double y = y_of(percent / 100.0);
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", left, y, right);
    svg += text(left - 8, y + 4, "end", fmt::format("{:.2f}", percent / 100.0));
  }
  for (const std::size_t trials : {0, 20, 50, 100, 150, 200}) {
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#ddd'/>\n", x_of(trials), top, bottom);
    svg += text(x_of(trials), bottom + 18, "middle", std::to_string(trials));
  }
  return svg + text((left + right) / 2, bottom + 38, "middle", "configs tried");
}

std::string draw(const Curve& curve, std::size_t position, bool peer) {
  const char* colour = colours[position % colours.size()];
  const std::string stroke = fmt::format("fill='none' stroke='{}' stroke-width='2'{}", colour,
                                         peer ? " stroke-dasharray='5 4'" : "");
  std::string points;
  std::string markers;
  for (const auto& [trials, fraction] : curve.fraction) {
    if (fraction < lowest || trials > most_trials) continue;
    points += fmt::format("{:.1f},{:.1f} ", x_of(trials), y_of(fraction));
    if (!peer) continue;
    markers += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'/>\n", x_of(trials),
                           y_of(fraction), colour);
  }
  const double y = top + 10 + 22 * static_cast<double>(position);
  return fmt::format("<polyline points='{}' {}/>\n{}<path d='M{} {}h24' {}/>\n", points, stroke,
                     markers, right + 16, y, stroke) +
         text(right + 46, y + 4, "start", curve.label);
}

}  // namespace

std::vector<Curve> read_peers(const std::filesystem::path& path) {
  std::map<std::string, std::map<std::size_t, std::vector<double>>> fractions;
  std::ifstream file(path);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    const std::vector<std::string> fields = detail::split(line, ',');
    if (fields.size() < 5) continue;
    const auto budget = std::get<std::int64_t>(parse_setting("budget", fields[2], std::int64_t{}));
    fractions[fields[1]][budget].push_back(std::get<double>(parse_setting("mean", fields[4], 0.0)));
  }
  std::vector<Curve> curves;
  for (const auto& [strategy, by_budget] : fractions) {
    Curve& curve = curves.emplace_back(Curve{"Kernel Tuner " + strategy});
    for (const auto& [budget, values] : by_budget) {
      curve.fraction[budget] =
          std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    }
  }
  std::ranges::sort(curves, std::greater{}, [](const Curve& curve) {
    double sum = 0;
    for (const auto& [budget, fraction] : curve.fraction) sum += fraction;
    return sum;
  });
  return curves;
}

void write_plot(const std::filesystem::path& path, const std::string& title,
                const std::vector<Curve>& own, const std::vector<Curve>& peers) {
  std::ofstream file(path);
  file << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 900 450' font-family='sans-serif' "
          "font-size='13'>\n<rect width='900' height='450' fill='white'/>\n"
       << text(left, top - 16, "start", title) << axes();
  std::size_t position = 0;
  for (const Curve& curve : own) file << draw(curve, position++, false);
  for (const Curve& curve : peers) file << draw(curve, position++, true);
  file << "</svg>\n";
  if (!file.flush()) throw Error(fmt::format("cannot write {}", path.string()));
}

}  // namespace hone::bench
