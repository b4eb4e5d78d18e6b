#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hone::bench {

/// The mean fraction of the optimum, by number of trials.
struct Curve {
  std::string label;
  std::map<std::size_t, double> fraction;
};

/// Kernel Tuner's means, best first, from rows of "space,strategy,budget,seeds,mean_fraction".
/// Empty if there is no such file.
std::vector<Curve> read_peers(const std::filesystem::path& path);

/// Draws hone's curves as lines and a peer's, which have few points, as dashed lines with markers.
void write_plot(const std::filesystem::path& path, const std::string& title,
                const std::vector<Curve>& own, const std::vector<Curve>& peers);

}  // namespace hone::bench
