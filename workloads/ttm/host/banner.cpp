#include "workloads/ttm/host/banner.hpp"

#include <fmt/format.h>

#include <array>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "workloads/input/text_file.hpp"

namespace hone::detail {
namespace {

[[noreturn]] void refuse_format(std::string_view format, Wanted wanted) {
  const bool is_tensor = wanted == Wanted::tensor;
  throw UsageError(fmt::format(
      "this is {}, which hone does not read as a {}; save it as text, with {} on each line", format,
      is_tensor ? "sparse tensor" : "dense matrix",
      is_tensor ? "an entry's indices and value" : "a row"));
}

void refuse_signature(std::string_view line, Wanted wanted) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> signatures{
      {{"\x93NUMPY", "a NumPy .npy file"},
       {"PK\x03\x04", "a zip archive, such as a NumPy .npz, PyTorch or Excel file"},
       {"MATLAB ", "a MATLAB .mat file"},
       {"\x89HDF", "an HDF5 file"},
       {"CDF\x01", "a NetCDF file"},
       {"PAR1", "a Parquet file"},
       {"ARMA_", "an Armadillo file"},
       {"Octave-1-", "a binary Octave file"},
       {"BZh", "a bzip2 file"},
       {"\xFD\x37zXZ", "an xz file"},
       {"\x28\xB5\x2F\xFD", "a zstd file"}}};
  for (const auto& [signature, format] : signatures) {
    if (line.starts_with(signature)) refuse_format(format, wanted);
  }
}

/// The words are the object, the layout, the field and the symmetry.
Banner market_banner(std::vector<std::string> words, Wanted wanted) {
  const std::string name = "a Matrix Market file of the kind " + in_quotes(join(words, " "));
  if (words.size() == 3) words.emplace_back("general");
  words.resize(4);
  const std::string &layout = words[1], &field = words[2], &symmetry = words[3];
  const bool is_real = field == "real" || field == "double" || field == "integer";
  if (wanted == Wanted::matrix) {
    if (layout != "array" || !is_real || symmetry != "general") refuse_format(name, wanted);
    return {Banner::Format::market_array, name};
  }
  const Banner::Mirror mirror = symmetry == "symmetric"        ? Banner::Mirror::same
                                : symmetry == "skew-symmetric" ? Banner::Mirror::negated
                                                               : Banner::Mirror::none;
  if (layout != "coordinate" || (!is_real && field != "pattern") ||
      (mirror == Banner::Mirror::none ? symmetry != "general" : words[0] != "matrix"))
    refuse_format(name, wanted);
  return {Banner::Format::market_coordinate, name, is_real, mirror};
}

/// Octave's text has its layout in comments. A plain matrix is rows of numbers, and a sparse one is
/// entries.
void refuse_octave(const std::vector<std::string>& words, Wanted wanted) {
  if (words.size() == 3 && words[1] == "ndims:" && is_digit(words[2].front()) && words[2] != "2" &&
      wanted == Wanted::matrix)
    refuse_format("an Octave array of " + in_quotes(words[2]) + " dimensions", wanted);
  if (words.size() < 4 || words[1] != "type:" || words.back() != "matrix") return;
  for (const std::string& word : words) {
    if (word == "diagonal" || word == "permutation" || word == "complex" ||
        (word == "sparse" && wanted == Wanted::matrix))
      refuse_format("a " + word + " matrix in Octave's format", wanted);
  }
}

}  // namespace

std::optional<Banner> read_banner(std::string_view line, Wanted wanted) {
  constexpr std::size_t longest_banner = 200;
  refuse_signature(line, wanted);
  std::vector<std::string> words;
  for (line = trim(line.substr(0, longest_banner)); !line.empty();)
    words.push_back(lower(take_field(line)));
  if (words.empty()) return std::nullopt;
  const std::string& first = words.front();
  if (first.starts_with("%%matrixmarket") || first == "%matrixmarket")
    return market_banner({words.begin() + 1, words.end()}, wanted);
  if (first == "#") refuse_octave(words, wanted);

  std::optional<Banner> banner;
  if (join(words, " ") == "# extended frostt format")
    banner = {Banner::Format::extended_frostt, "an extended FROSTT file"};
  constexpr std::array toolbox = {"sptensor", "tensor", "ktensor", "ttensor", "matrix"};
  if (std::ranges::count(toolbox, first) > 0) {
    banner = {Banner::Format::sptensor, "a Tensor Toolbox " + first};
    if (first != "sptensor") refuse_format(banner->name, wanted);
  }
  if (banner && wanted == Wanted::matrix) refuse_format(banner->name, wanted);
  return banner;
}

}  // namespace hone::detail
