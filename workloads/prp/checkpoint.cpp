#include "workloads/prp/checkpoint.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstring>

#include "support/file_kind.hpp"
#include "support/file_lock.hpp"
#include "support/hash.hpp"
#include "support/output_file.hpp"
#include "support/reading.hpp"
#include "support/warn.hpp"
#include "workloads/prp/geometry.hpp"

namespace hone::mersenne {
namespace {

static_assert(std::endian::native == std::endian::little, "limbs are saved as they lie in memory");

constexpr std::int64_t checkpoint_version = 1;
constexpr std::size_t checksum_digits = 32;
constexpr std::int64_t max_checkpoint_bytes = 512 << 20;

std::string checksum(std::string_view bytes) {
  return detail::hash(std::as_bytes(std::span(bytes)));
}

/// Takes the line "key number" off the front.
std::optional<std::int64_t> take_field(std::string_view& bytes, std::string_view key) {
  if (!bytes.starts_with(key) || !bytes.substr(key.size()).starts_with(' ')) return std::nullopt;
  const char* end = bytes.data() + bytes.size();
  std::int64_t number = 0;
  const auto [next, error] = std::from_chars(bytes.data() + key.size() + 1, end, number);
  if (error != std::errc{} || number < 0 || next == end || *next != '\n') return std::nullopt;
  bytes.remove_prefix(next + 1 - bytes.data());
  return number;
}

}  // namespace

std::string encode_checkpoint(const State& state) {
  std::string bytes = fmt::format("hone-prp-checkpoint {}\nexponent {}\niteration {}\n",
                                  checkpoint_version, state.exponent, state.iteration);
  bytes.append(reinterpret_cast<const char*>(state.residue.data()),
               std::span(state.residue).size_bytes());
  bytes += checksum(bytes);
  return bytes;
}

std::variant<State, std::string> decode_checkpoint(std::string_view bytes) {
  const std::size_t summed = bytes.size() - std::min(bytes.size(), checksum_digits);
  std::string_view rest = bytes;
  const auto version = take_field(rest, "hone-prp-checkpoint");
  if (!version) return "it does not start as a checkpoint does";
  if (rest.size() < checksum_digits || checksum(bytes.substr(0, summed)) != bytes.substr(summed)) {
    return "its checksum is wrong";
  }
  if (*version != checkpoint_version) {
    throw UsageError(fmt::format("it is a checkpoint of version {}, and this hone reads version {}",
                                 *version, checkpoint_version));
  }
  rest.remove_suffix(checksum_digits);
  const auto exponent = take_field(rest, "exponent");
  const auto iteration = take_field(rest, "iteration");
  if (!exponent || !iteration || *exponent == 0) return "its exponent or its iteration is missing";
  if (std::ssize(rest) != 4 * limb_count(*exponent)) return "its residue has the wrong length";
  State state{*exponent, *iteration, Residue(limb_count(*exponent))};
  std::memcpy(state.residue.data(), rest.data(), rest.size());
  if (state.residue.back() >> *exponent % 32 != 0) return "its residue is too large";
  return state;
}

CheckpointFile::CheckpointFile(const std::string& path, detail::Warn warn)
    // It is the linked file that moves aside, not the link.
    : path_(detail::real_path(path)),
      previous_(path_ + ".previous"),
      warn_(std::move(warn)),
      stream_(detail::open_stream(path)) {
  if (stream_) return;
  for (const std::string& file : {path_, previous_}) {
    detail::check_may_replace(file, detail::FileKind::checkpoint);
    detail::prepare_folder_of(file);
  }
}

std::optional<State> CheckpointFile::load(std::int64_t exponent) {
  if (stream_) return std::nullopt;
  std::string damage;
  for (const std::string& path : {path_, previous_}) {
    const auto bytes = detail::read_to_update(path, max_checkpoint_bytes);
    if (!bytes) continue;
    auto decoded = detail::reading(path, [&] { return decode_checkpoint(*bytes); });
    if (const auto* fault = std::get_if<std::string>(&decoded)) {
      damage += fmt::format("{}: is damaged: {}; ", path, *fault);
      continue;
    }
    State& state = std::get<State>(decoded);
    if (state.exponent != exponent) {
      throw UsageError(fmt::format("{}: is a checkpoint of exponent {}, not {}", path,
                                   state.exponent, exponent));
    }
    is_damaged_ = !damage.empty();
    if (is_damaged_)
      detail::warn(
          warn_, fmt::format("{}going on from iteration {} in {}", damage, state.iteration, path));
    return std::move(state);
  }
  if (damage.empty()) return std::nullopt;
  throw UsageError(damage + "there is no earlier checkpoint. To start again, move it away");
}

void CheckpointFile::save(const State& state) {
  const std::string bytes = encode_checkpoint(state);
  detail::check_size(path_, std::ssize(bytes), max_checkpoint_bytes);
  const detail::FileLock lock(path_);
  detail::OutputFile file(path_);
  file.write(bytes);
  const bool keeps_old = !is_damaged_ && !detail::is_stream(previous_);
  file.finish({.keep_old_as = keeps_old ? detail::real_path(previous_) : ""});
  is_damaged_ = false;
}

}  // namespace hone::mersenne
