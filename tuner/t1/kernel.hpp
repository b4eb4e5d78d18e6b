#pragma once

#include "hone/dsl/dynamic_space.hpp"
#include "tuner/t1/arguments.hpp"
#include "tuner/t1/compiler_options.hpp"

namespace hone::t1 {

/// A T1 file's KernelSpecification.
class KernelSpecification {
 public:
  /// `constants` has the file's own, such as ProblemSize.
  KernelSpecification(const Section& section, Backend language, const DynamicSpace& space,
                      const Scope& constants, std::vector<std::string> without_macro);

  [[nodiscard]] const KernelArguments& arguments() const { return arguments_; }
  /// The plan's arguments are the arrays, in their order.
  void launch(Plan& plan, const Settings& config) const;

 private:
  /// A count that may depend on the config.
  using Size = std::function<std::int64_t(const Settings& config)>;

  static Size read_size(const Section& section, const Scope& scope);
  void read_block(const Section& section, const Scope& scope);
  void read_grid(const Section& section, const Scope& scope, const Settings& config);
  void read_shared_memory(const Section& section, const Scope& scope);
  [[nodiscard]] std::string kernel_name(const Settings& config) const;

  std::string name_;
  CompilerOptions compiler_;
  KernelArguments arguments_;
  std::string path_;
  SourceCode source_;
  std::vector<std::string> without_macro_;
  std::array<Size, 3> block_, grid_;
  /// Macros that stand for a dimension of the block.
  std::vector<std::pair<std::string, std::size_t>> block_names_;
  Size shared_bytes_;
  /// In elements, beside the passed arguments.
  std::vector<Size> local_sizes_;
};

}  // namespace hone::t1
