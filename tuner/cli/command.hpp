#pragma once

// What a command declares, and what it is handed once its words are parsed.

#include <map>

#include "hone/dsl/workload.hpp"
#include "hone/runtime/options.hpp"
#include "hone/tuner/strategy.hpp"

namespace hone::cli {

/// A workload with one whole problem.
struct Case {
  Workload workload;
  Settings problem;
};

class Invocation {
 public:
  const std::vector<Workload>& workloads;
  const std::vector<NamedStrategy>& strategies;
  /// The name of the workload, or the file. Empty if none was given.
  std::string subject{};
  /// The problem of a T1 file that is the subject, and what its reader has to say of it.
  std::optional<Case> file_case{};
  std::vector<std::string> notes{};
  /// For a command that takes several.
  std::vector<std::string> files{};
  /// Each value of each option that was given, by its name.
  std::map<std::string, std::vector<std::string>> options{};
  /// The same for the problem, by the names of its fields and of the workload's own options.
  std::map<std::string, std::vector<std::string>> problem{};

  [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }
  [[nodiscard]] bool flag(const std::string& name) const;
  /// The option's last value.
  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise = "") const;
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& name,
                                                    std::int64_t least) const;
  /// From "90", "90s", "500ms", "5m" or "2h".
  [[nodiscard]] std::optional<double> seconds(const std::string& name) const;
  /// One of `valid`, in lower case, or "" if the option is absent.
  [[nodiscard]] std::string one_of(const std::string& name,
                                   const std::vector<std::string>& valid) const;

  [[nodiscard]] std::optional<CacheState> cache() const;
  /// From --configs, --config and --strict.
  [[nodiscard]] LaunchOptions launch_options() const;

  /// The device that is named, else the target's profile, else the default device, else a profile.
  [[nodiscard]] DeviceInfo described_device() const;

  /// Every combination of the problem's comma-separated values, as text.
  [[nodiscard]] std::vector<Settings> combinations() const;
  /// Each of those, with its workload opened.
  [[nodiscard]] std::vector<Case> cases(const DeviceInfo& device) const;
  /// The workload of that name whose tags the problem has. Tags that it lacks have their defaults.
  /// Throws UsageError with the valid choices.
  [[nodiscard]] Case case_of(const std::string& name, const Settings& given,
                             const DeviceInfo& device) const;
  [[nodiscard]] Workload workload_of(const std::string& name, const Settings& given) const;
  /// The distinct names, or only the subject if there is one.
  [[nodiscard]] std::vector<std::string> workload_names() const;
};

struct Command {
  /// `workload_alone` is an optional workload that takes no problem.
  enum class Subject { none, workload, optional_workload, workload_alone, file, files };

  std::string name;
  std::string summary;
  Subject subject = Subject::none;
  /// Besides --device, --configs and --json.
  std::vector<Option> options;
  std::function<void(const Invocation&)> run;
};

Command devices_command();
Command doctor_command();
Command list_command();
Command space_command();
Command emit_command();
Command tune_command();
Command run_command();
Command status_command();
Command replay_command();
Command embed_command();
Command export_command();
Command merge_command();
Command check_command();
Command report_command();
Command bench_command();
Command compare_command();

/// The options that make up the problem of the workloads with this name: tags, fields, and then the
/// workloads' own options. Their names are the fields' own, with underscores.
std::vector<Option> problem_options(const std::vector<Workload>& workloads,
                                    const std::string& name);

/// Makes a T1 file the subject. What the file asks for becomes the default of the options.
void adopt_t1_file(Invocation& call, const std::string& command, const std::string& path);

/// The values of --target: the back ends, which stand for their profiles, and the profiles.
std::vector<std::string> target_names();

/// A field's name on the command line, without dashes.
std::string option_name(std::string field);

}  // namespace hone::cli
