// hone embed: writes a C++ source that holds tuned configs and their compiled kernels.

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/binary_cache.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "support/file_kind.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/ranges/variants.hpp"

namespace hone::cli {
namespace {

using detail::KernelSource;

/// A string_view of any bytes. Each but a letter, a digit or a space is an escape of three digits.
std::string literal(std::string_view bytes) {
  constexpr std::size_t bytes_per_line = 256;
  std::string text = "{\"";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto c = static_cast<unsigned char>(bytes[i]);
    const bool plain = c == ' ' || detail::is_digit(bytes[i]) || detail::is_letter(bytes[i]);
    plain ? void(text += static_cast<char>(c)) : void(text += fmt::format("\\{:03o}", c));
    if ((i + 1) % bytes_per_line == 0) text += "\"\n     \"";
  }
  return text + fmt::format("\", {}}}", bytes.size());
}

std::vector<int> architectures_of(const Invocation& call) {
  std::vector<int> architectures;
  for (std::string text : detail::split(detail::join(call.all("architectures"), ","), ',')) {
    if (text.starts_with("sm_")) text.erase(0, 3);
    if (text.empty()) continue;
    const auto number =
        std::get<std::int64_t>(parse_setting("--architectures", text, std::int64_t{}));
    if (number < 50 || number > 999)
      throw UsageError(fmt::format("--architectures {}: expected a number such as 80 or 90", text));
    architectures.push_back(static_cast<int>(number));
  }
  return architectures;
}

/// Every kernel that a lookup may come to on one architecture, by the hash of its source.
class Sources {
 public:
  Sources(const Invocation& call, int architecture) : call_(call), architecture_(architecture) {}

  void add(const detail::TunedFile& file) {
    DeviceInfo device = file.device.backend == Backend::cuda ? file.device : device_profile("h100");
    if (file.device.vendor != device.vendor || file.device.kind != device.kind) return;
    device.architecture = architecture_;
    for (const detail::TunedEntry& entry : file.entries) {
      const Case which = detail::reading(
          file.path, [&] { return call_.case_of(file.workload, entry.problem, device); });
      add(which, {}, device);
      add(which, entry.best.config, device);
      if (entry.general) add(which, entry.general->config, device);
    }
    for (const detail::TunedFront& front : file.fronts) {
      const Case which = detail::reading(
          file.path, [&] { return call_.case_of(file.workload, front.problem, device); });
      for (const detail::TunedFront::Point& point : front.points)
        add(which, point.tuned.config, device);
    }
    for (const detail::TunedRange& tuned : file.ranges)
      detail::reading(file.path, [&] {
        add(call_.workload_of(file.workload, tuned.range.problem), tuned, device);
      });
  }

  /// The default config of each default problem, for a type or a kernel that was never tuned.
  void add_defaults(const std::string& name) {
    DeviceInfo device = device_profile("h100");
    device.architecture = architecture_;
    for (const Workload& workload : call_.workloads) {
      if (workload.name() != name || !workload.model().default_problem(device)) continue;
      add({workload, workload.problem({}, device)}, {}, device);
    }
  }

  std::map<std::string, KernelSource> by_hash;

 private:
  void add(const Workload& workload, const detail::TunedRange& tuned, const DeviceInfo& device) {
    constexpr int draws = 3000;
    constexpr std::size_t most_for_a_config = 64;
    const detail::Domain domain(workload, detail::whole_range(workload, tuned.range, device),
                                device, {});
    detail::Evidence evidence(workload, domain, device);
    std::vector<int> configs;
    for (const detail::RangeConfig& own : tuned.configs) {
      const Case which{workload, domain.problem(own.at)};
      add(which, {}, device);
      add(which, own.config, device);
      configs.push_back(evidence.number_of(own.config));
    }
    for (const auto& [config, sizes] :
         untimed_variants(evidence, tuned.selector, configs, draws, most_for_a_config))
      add({workload, domain.problem(sizes)}, evidence.configs[config].settings, device);
  }

  /// An empty config stands for the default. One that does not apply here is never looked up
  /// either.
  void add(const Case& which, const Settings& config, const DeviceInfo& device) {
    const DynamicSpace space = which.workload.space(which.problem, device);
    const auto point = space.find(config);
    if (!point || space.broken(*point) != nullptr) return;
    for (const bool wide : {false, true}) {
      const auto plan = detail::make_plan(which.workload, which.problem, space.config(*point),
                                          device, {.wide_index = wide});
      for (const detail::Kernel& kernel : plan.kernels)
        by_hash.try_emplace(kernel.source.fingerprint(), kernel.source);
      if (plan.baked) return;
    }
  }

  const Invocation& call_;
  int architecture_;
};

/// The elements of an array of EmbeddedKernel.
std::vector<std::string> compile(const std::map<std::string, KernelSource>& by_hash,
                                 int architecture) {
  const std::vector<std::pair<std::string, KernelSource>> sources(by_hash.begin(), by_hash.end());
  const auto& nvrtc = detail::find_nvrtc(architecture).library;
  const detail::BinaryCache cache(
      {{.backend = Backend::cuda, .architecture = architecture}, nvrtc ? nvrtc->title() : ""});
  std::vector<std::string> elements(sources.size());
  parallel_for(std::ssize(sources), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const auto& [hash, source] = sources[i];
      std::string image = cache.find(source);
      if (image.empty()) cache.store(source, image = detail::compile_cuda(source, architecture));
      elements[i] = fmt::format("    {{\"{}\", {}, {}}},\n", hash, architecture, literal(image));
    }
  });
  return elements;
}

std::string array_of(std::string_view type, std::string_view name,
                     const std::vector<std::string>& elements) {
  return fmt::format("constexpr std::array<hone::detail::{}, {}> {}{{{{\n{}}}}};\n\n", type,
                     elements.size(), name, detail::join(elements, ""));
}

void embed(const Invocation& call) {
  const std::string output = call.text("output");
  if (output.empty()) throw UsageError("embed needs --output FILE");
  detail::check_may_replace(output, detail::FileKind::other);
  const std::string folder = detail::configs_folder(call.text("configs"));
  const LaunchOptions only_the_folder{
      .configs = folder, .installed_configs = false, .warn = [](const std::string& message) {
        throw Error(message.substr(0, message.rfind(';')));
      }};
  detail::Catalog::Files files;
  std::vector<std::string> configs;
  for (const std::string& name : call.workload_names()) {
    for (const auto& file : detail::Catalog(name, only_the_folder).all()) {
      files.push_back(file);
      configs.push_back(fmt::format("    {{{}, {},\n     {}}},\n", literal(name),
                                    literal(detail::device_slug(file->device) + ".json"),
                                    literal(detail::read_file_or_empty(file->path))));
    }
  }
  if (files.empty()) {
    throw UsageError(fmt::format("{} holds no tuned configs of this program's workloads: {}",
                                 folder, detail::join(call.workload_names())));
  }

  detail::prepare_folder_of(output);
  std::vector<std::string> kernels;
  for (const int architecture : architectures_of(call)) {
    Sources sources(call, architecture);
    for (const auto& file : files) {
      sources.add(*file);
      sources.add_defaults(file->workload);
    }
    for (std::string& element : compile(sources.by_hash, architecture))
      kernels.push_back(std::move(element));
  }

  detail::replace_file(
      output,
      "// Generated by `hone embed`.\n\n#include <array>\n#include <hone/detail/embedded.hpp>\n\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\nnamespace {\n\n" +
          array_of("EmbeddedConfigs", "configs", configs) +
          array_of("EmbeddedKernel", "kernels", kernels) +
          "[[maybe_unused]] const bool is_embedded = hone::detail::embed(configs, kernels);\n\n}  "
          "// namespace\n");
  print_receipt(output,
                call.flag("json")
                    ? detail::to_line(
                          {{"files", files.size()}, {"kernels", kernels.size()}, {"saved", output}})
                    : fmt::format("embedded {} files of tuned configs and {} kernels in {}",
                                  files.size(), kernels.size(), output));
}

}  // namespace

Command embed_command() {
  return {
      "embed",
      "Write a C++ source that embeds a folder of tuned configs, and their kernels, in a program",
      Command::Subject::workload_alone,
      {{"output", "FILE", "the source file to write"},
       {"architectures", "80,90",
        "compile the kernels for these CUDA architectures; it needs NVRTC but no GPU"}},
      embed};
}

}  // namespace hone::cli
