#pragma once

// A test's state on disk. docs/prp.md describes the format.

#include <optional>
#include <variant>

#include "support/files.hpp"
#include "support/warn.hpp"
#include "workloads/prp/residue.hpp"

namespace hone::mersenne {

/// 3^(2^iteration) modulo 2^exponent - 1.
struct State {
  std::int64_t exponent = 0, iteration = 0;
  Residue residue;
};

std::string encode_checkpoint(const State& state);

/// The state, or what is wrong with the bytes if they are damaged. Throws UsageError if they are
/// whole but of a later version.
std::variant<State, std::string> decode_checkpoint(std::string_view bytes);

/// A checkpoint, and the one before it in a file with ".previous" added to its name. A pipe or
/// a device takes each checkpoint in turn, and has none to load.
class CheckpointFile {
 public:
  /// Throws UsageError if it could not be written, or would replace a stored file of another kind.
  CheckpointFile(const std::string& path, detail::Warn warn);

  /// The newest state that is whole, or nothing if there is no file. Throws UsageError if all are
  /// damaged, or one is of another exponent.
  std::optional<State> load(std::int64_t exponent);
  /// A crash at any moment leaves this state or the one before.
  void save(const State& state);

 private:
  std::string path_, previous_;
  detail::Warn warn_;
  detail::Descriptor stream_;
  /// A damaged checkpoint must not take the place of the good one before it.
  bool is_damaged_ = false;
};

}  // namespace hone::mersenne
