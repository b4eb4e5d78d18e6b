// Parses the words of a command line, runs the command, and turns errors into exit statuses.

#include "hone/tuner/command_line.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <set>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cluster/transport.hpp"

namespace hone {
namespace cli {
namespace {

using Subject = Command::Subject;

std::vector<Option> with_common(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"device", "ID",
                   "cuda:0, opencl:0, ... (default: the best GPU, else a CPU device); tune and run "
                   "take a list, or all"},
                  {"configs", "DIR",
                   "the folder of tuned configs (default: HONE_CONFIGS, else tuned_configs)"},
                  {"json", "", "print one JSON object, and nothing else, on stdout"}});
  return options;
}

/// The flags that no field can have: the options of the first release's commands on problems. No
/// later option is added, since a user's field may have its name. The field then keeps the flag.
bool is_reserved(const std::string& flag) {
  return std::set<std::string_view>{
      "budget",      "cache",     "config",    "configs", "csv",    "device",   "fix",
      "from-device", "help",      "jobs",      "journal", "json",   "label",    "max-operations",
      "maximize",    "no-verify", "objective", "pivot",   "prior",  "problems", "reference-per",
      "refresh",     "repeats",   "results",   "rounds",  "sample", "seed",     "shard",
      "skip-tuned",  "stages",    "strategy",  "strict",  "target", "time",     "timeout",
      "tolerance",   "values"}
      .contains(flag);
}

/// The next file to be opened would take the number of a closed stderr, and get the warnings.
void fill_closed_stderr() {
  if (fcntl(STDERR_FILENO, F_GETFD) >= 0) return;
  const int nothing = open("/dev/null", O_WRONLY);
  if (nothing == STDERR_FILENO) return;
  dup2(nothing, STDERR_FILENO);
  close(nothing);
}

bool names_a_file(const std::string& word) {
  std::error_code ignored;
  return !word.starts_with('-') && (detail::lower(word).ends_with(".json") ||
                                    std::filesystem::is_regular_file(word, ignored));
}

class Parser {
 public:
  Parser(const std::string& program, Invocation& invocation)
      : app_("An autotuner for GPU kernels.", program), invocation_(invocation) {
    app_.set_version_flag("--version", "hone " HONE_VERSION);
    app_.allow_extras()->require_subcommand(0, 1);
    for (const Command& command : commands_) add_command(command);
  }

  /// The command to run, or null if the help or the version was asked for and has been printed.
  const Command* parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return nullptr;
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    std::vector<std::string> extras = app_.remaining(true);
    if (app_.get_subcommands().empty()) {
      throw UsageError(fmt::format(
          "{}; valid commands: {}",
          extras.empty() ? "no command was given" : fmt::format("unknown command '{}'", extras[0]),
          detail::join_names(commands_)));
    }
    const CLI::App* chosen = app_.get_subcommands().front();
    const Command& command = *std::ranges::find(commands_, chosen->get_name(), &Command::name);
    const bool takes_workload = command.subject != Subject::none &&
                                command.subject != Subject::file &&
                                command.subject != Subject::files;
    std::string t1_file;
    if (!chosen->get_subcommands().empty()) {
      chosen = chosen->get_subcommands().front();
      invocation_.subject = chosen->get_name();
    } else if (takes_workload && command.subject != Subject::workload_alone && !extras.empty() &&
               names_a_file(extras[0])) {
      t1_file = extras[0];
      extras.erase(extras.begin());
    } else if (takes_workload && !extras.empty() && !extras[0].starts_with('-')) {
      throw UsageError(fmt::format("unknown workload '{}'; {}", extras[0], valid_workloads()));
    } else if (command.subject == Subject::workload) {
      throw UsageError(fmt::format("{} needs a workload; {}", command.name, valid_workloads()));
    }
    if (!extras.empty()) {
      throw UsageError(fmt::format(
          "{} '{}'; valid options: {}",
          extras[0].starts_with('-') ? "unknown option" : "unexpected word", extras[0],
          detail::join(chosen->get_options(), [](const CLI::Option* o) { return o->get_name(); })));
    }
    if (!t1_file.empty()) adopt_t1_file(invocation_, command.name, t1_file);
    return &command;
  }

 private:
  using Values = std::map<std::string, std::vector<std::string>>;

  [[nodiscard]] std::string valid_workloads() const {
    return "valid workloads: " + detail::join(invocation_.workload_names()) + ", or a T1 file";
  }

  static void add_option(CLI::App& app, const Option& option, const std::string& flag,
                         Values& values) {
    CLI::Option* added =
        option.value.empty() ? app.add_flag("--" + flag) : app.add_option("--" + flag);
    added->description(option.help)->type_name(option.value)->take_all();
    added->each(
        [&values, name = option.name](const std::string& value) { values[name].push_back(value); });
  }

  void add_command(const Command& command) {
    CLI::App& app = *app_.add_subcommand(command.name, command.summary);
    const std::vector<Option> options = with_common(command.options);
    for (const Option& option : options) add_option(app, option, option.name, invocation_.options);
    if (command.subject == Subject::file) app.add_option("FILE", invocation_.subject)->required();
    if (command.subject == Subject::files) app.add_option("FILE", invocation_.files)->required();
    if (command.subject == Subject::none || command.subject == Subject::file ||
        command.subject == Subject::files)
      return;

    for (const std::string& name : invocation_.workload_names()) {
      const auto first = std::ranges::find(invocation_.workloads, name, &Workload::name);
      CLI::App& inner =
          *app.add_subcommand("", first->model().summary)->name(name)->group("Workloads");
      const std::vector<Option> fields = command.subject == Subject::workload_alone
                                             ? std::vector<Option>{}
                                             : problem_options(invocation_.workloads, name);
      const auto flag_of = [](const Option& field) { return option_name(field.name); };
      for (const Option& option : options) {
        // An option that gives way to a field can still stand ahead of the workload's name.
        if (is_reserved(option.name) || std::ranges::count(fields, option.name, flag_of) == 0)
          add_option(inner, option, option.name, invocation_.options);
      }
      inner.option_defaults()->group("Problem (a list such as 16,4096 gives each in turn)");
      for (const Option& option : fields) {
        const std::string flag = flag_of(option);
        // A field's short flag means the same in every command, or is not there.
        add_option(inner, option,
                   is_reserved(flag) ? "problem-" + flag : fmt::format("{0},--problem-{0}", flag),
                   invocation_.problem);
      }
    }
  }

  const std::vector<Command> commands_{
      devices_command(), list_command(),   space_command(),   emit_command(),
      tune_command(),    run_command(),    status_command(),  replay_command(),
      embed_command(),   export_command(), merge_command(),   check_command(),
      report_command(),  bench_command(),  compare_command(), doctor_command()};
  CLI::App app_;
  Invocation& invocation_;
};

}  // namespace
}  // namespace cli

int command_line(int argc, const char* const* argv, const std::vector<Workload>& workloads,
                 const std::vector<NamedStrategy>& strategies) {
  cli::fill_closed_stderr();
  const std::string path = argc > 0 ? argv[0] : "hone";
  const std::string program = path.substr(path.rfind('/') + 1);
  const auto fail = [&](const std::exception& error, int status) {
    std::fflush(stdout);
    detail::say(fmt::format("{}: {}\n", program, error.what()));
    const bool wants_json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    if (wants_json && !detail::is_later_rank() &&
        dynamic_cast<const cli::Reported*>(&error) == nullptr)
      cli::print_error_as_json(error.what());
    return status;
  };
  try {
    cli::prepare_output();
    std::vector<Workload> visible = workloads;
    std::erase_if(visible, [&](const Workload& own) {
      return own.model().origin == detail::Origin::later_release &&
             std::ranges::any_of(workloads, [&](const Workload& other) {
               return other.model().origin == detail::Origin::user && other.name() == own.name();
             });
    });
    cli::Invocation invocation{visible, strategies};
    cli::Parser parser(program, invocation);
    if (const cli::Command* command = parser.parse(argc, argv)) command->run(invocation);
    cli::finish_output();
    return 0;
  } catch (const cli::Reported& error) {
    return fail(error, error.status);
  } catch (const UsageError& error) {
    return fail(error, 2);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}

}  // namespace hone
