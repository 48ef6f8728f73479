// A harness is one kind of benchmark program: it knows how to list its cases, launch some of them,
// and read what came back. Each is a folder here, and a line in harness.cpp.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evidence/evidence.hpp"
#include "os/process.hpp"
#include "workspace/workspace.hpp"

namespace flopgate {

class Harness;

/// One benchmark program of one built commit.
struct Program {
  const Harness* harness = nullptr;
  Suite suite;
  std::string name;  ///< Its path below the build folder or the checkout.
  Command command;   ///< With its suite's arguments and environment.
  fs::path scratch;  ///< For a launch's files. A commit has room for one launch on each core.
  std::optional<Workspace> workspace;
  Usage start_up;                            ///< What it uses without running any benchmark.
  std::optional<std::string> one_case;       ///< Of its suite's `cases`.
  std::map<std::string, Strings> selectors;  ///< What its harness needs to run a listed name.
};

/// So short that a harness stops after one iteration.
inline constexpr double kOneIteration = 1e-9;

/// What a launch is for. With kLines, an interpreter also tells the tracer which line it runs.
enum class Purpose { kTime, kProfile, kPeak, kCount, kLines };

struct LaunchOptions {
  double min_seconds = 0.02;
  int least_iterations = 8;  ///< For a harness that counts them itself, as far as a second allows.
  /// Run first, and not counted. A benchmark gets at least what it declares, and with fixed
  /// iterations no more than that unless `forces_warm_up`: it may consume its input.
  double warm_up_seconds = kOneIteration;
  bool forces_warm_up = false;
  std::optional<int> core;
  bool shares_core = false;
  Priority priority = Priority::kNormal;
  bool is_watched = false;
  /// Shifts the program's stack, as some turn address randomisation off, and if it can its heap.
  std::size_t padding = 0;
  Strings wrapper;  ///< A program, with its arguments, under which the executable runs.
  Purpose purpose = Purpose::kTime;
};

/// Some cases of one program, to be run by one process.
struct Launch {
  std::vector<const Benchmark*> cases;
  LaunchOptions options;

  const Program& program() const { return *cases.front()->program; }
};

struct Launched {
  std::vector<Result> results;  ///< One for each case.
  Usage usage;
  std::size_t cases_run = 0;  ///< Those that were asked for, and any that could not be left out.
};

/// What a file of results holds. All its text is printable.
struct ResultFile {
  std::vector<Benchmark> benchmarks;
  std::string executable;  ///< Its file name, if that is known.
  std::string machine;
  Strings machine_details;  ///< What may differ in every run, such as the host's name.
  std::map<std::string, std::string> context;  ///< What it says of its run, such as the commit.
};

/// The functions that bound a timed loop, by which a probe finds it. Each is the start of a
/// readable name, or if it begins with `*` a glob on the mangled one.
struct LoopMarks {
  std::string start;
  std::string resume;
  std::string pause;
  std::string finish;  ///< Without it, the loop ends when the function that called `start` returns.
  std::string if_missing;  ///< What to do if a program lacks them.
  std::string if_nested;   ///< And if threads that each run a loop have workers.
  bool is_regular = true;  ///< Whether cases of one name all run their loop equally often.
  /// The 64-bit figures at these offsets in the object of `finish` add up to the iterations run.
  std::vector<int> iterations_at;
  /// How the name of the function begins that is told the iterations to run, and in which argument.
  std::map<std::string, int> plans;
  bool may_run_twice = true;  ///< False if a second iteration could lack its input.
  /// Where no plan can be set: the loop to count. It runs as many iterations as its number says.
  int counted_loop = 0;
  /// Where a launch runs other cases first: the function that begins each, and which is this one.
  std::string next_case;
  int case_number = 0;
  /// In place of `start` and `finish`: how the symbol begins of the vtable whose first two methods
  /// they are. They are made to do nothing, so that the harness keeps doubling its iterations.
  std::string timer_table;
  std::string label;          ///< The function by whose argument an interpreter tells its line.
  Strings launchers;          ///< Programs that only start the benchmark's.
  double seconds_before = 0;  ///< That a launch may take to reach the loop, beyond the usual.
};

/// How `init` tells that a project uses a harness's library.
struct LibrarySigns {
  std::string title;
  std::string package;    ///< Of apt.
  std::string source;     ///< The name of a file that only the library compiles.
  Strings paths;          ///< Globs on link arguments, and on what CMake finds.
  Strings cmake_options;  ///< Globs on its own.
  Strings texts;          ///< Globs on a whole source file that has benchmarks.
};

/// A file of results, or a folder of them.
struct ResultSource {
  fs::path path;
  std::string text;  ///< Empty for a folder.
};

class Harness {
 public:
  virtual ~Harness() = default;

  /// The word for it after `harness =`.
  virtual std::string_view name() const = 0;

  /// Throws Error, through `suite.table`, for a key or a value that it does not take.
  virtual void validate(const Suite& suite) const = 0;

  /// The cases of a program, with their names and clocks, having noted its `start_up`. Throws
  /// Error, with a message that reads on from the program's name, if it fails or is of another
  /// kind.
  virtual std::vector<Benchmark> list(Program& program) const = 0;

  /// The command that runs the cases for the times asked.
  virtual Command command(const Launch& launch) const = 0;

  /// What that command gave, once it has ended well. Throws Error if it left nothing of use.
  virtual Launched read(const Launch& launch, const Finished& finished) const = 0;

  /// The end of what a failed program printed, without the harness's own greetings.
  virtual std::string last_words(const Finished& finished) const;

  /// Whether `read` is also to look at a launch that exited with this status, to blame one case.
  virtual bool explains_status(int /*status*/) const { return false; }

  /// For `compare` and imports. Throws Error, naming the file, if it is none of this harness's.
  virtual ResultFile read_file(ResultSource source, const Suite& suite) const = 0;

  /// Whether a file that no suite accounts for looks like one of its own.
  virtual bool recognises(const ResultSource& /*source*/) const { return false; }

  /// For a suite without `command` and `executable`; empty if it needs one.
  virtual std::string default_command() const { return {}; }

  /// Whether it gives the program flags of its own.
  virtual bool adds_arguments() const { return true; }

  /// Whether its command starts an interpreter, which the sides may share.
  virtual bool is_interpreted() const { return false; }

  /// Nothing if its programs have no loop that a probe could find.
  virtual std::optional<LoopMarks> loop_marks(const Benchmark& /*benchmark*/) const { return {}; }

  /// Globs on the functions that call the timed work. A profile leaves out their callers, and if it
  /// finds no loop, all that is not below them.
  virtual Strings timed_functions() const { return {}; }

  /// Globs, in lower case, on the variables that would override its flags.
  virtual Strings flag_variables() const { return {}; }

  virtual LibrarySigns library() const { return {}; }
};

/// The first is the default.
std::span<const Harness* const> harnesses();

/// The results in a file, read by the suite's harness; or if it names none, by whichever knows
/// them.
ResultFile read_results(const fs::path& path, const Suite& suite);

/// For a harness: throws Error unless the suite has one of `command` and `executable`, and only
/// the usual keys and its `own`.
void validate_keys(const Suite& suite, const Strings& own);

/// Runs a program to list its cases. Throws Error, as Harness::list does, if that fails.
Finished run_to_list(const Command& command, const Harness& harness);

/// A path for one of a launch's files, at which nothing is left from an earlier launch.
fs::path launch_file(const Program& program, const LaunchOptions& options, std::string_view name);
fs::path fresh_launch_file(const Program& program, const LaunchOptions& options,
                           std::string_view name);

/// A benchmark as a harness reads it. One whose time is no positive number has an error.
Benchmark found_case(const std::string& name, Result result);
Result timed(double nanoseconds);

/// The results of a launch's cases, by name and occurrence. One that `found` lacks has failed.
Launched results_for(const Launch& launch, std::vector<Benchmark> found);

/// Parses a flopgate.toml, and has each suite's harness check it. Messages call it `name`.
Config read_config(const fs::path& path, const std::string& name);

/// The environment for a commit's own code: without secrets, and without any harness's flags.
Environment environment_for_commits();

/// One running launch.
class RunningLaunch {
 public:
  explicit RunningLaunch(Launch launch);

  /// Waits for its end. A crash, a hang or an unusable result is Outcome::kFailed for every case,
  /// unless it blames a missing GPU.
  Launched finish();

 private:
  Launch launch_;
  Process process_;
};

/// How a benchmark program failed, with its last words.
std::string explain_failure(const Finished& finished, const Harness& harness);

/// Whether the last words of a failed program are those of CUDA, HIP or the loader for a missing
/// GPU.
bool runtime_lacks_device(std::string_view message);

/// Whether a benchmark's reason for skipping says so, in those words or in its own.
bool skips_for_device(std::string_view message);

/// What a built commit has.
struct Listing {
  struct Failure {
    std::string suite;
    std::string executable;
    std::string message;
    std::shared_ptr<const Program> program;  ///< Null if it is missing.
  };

  std::vector<Benchmark> benchmarks;
  std::vector<Failure> failures;        ///< Programs that are missing, fail or are of another kind.
  std::vector<Failure> without_device;  ///< Those that need a missing GPU even to list.
  std::map<fs::path, fs::file_time_type> files;  ///< Each program, and when it was written.
};

/// Finds the programs of the selected suites, and asks each for its benchmarks.
Listing list_benchmarks(const Workspace& workspace, const Config& config,
                        const Selection& selection);

/// The same for a commit that the head is compared with. What it lacks or cannot list would excuse
/// the head, so that must repeat.
Listing list_beside(const Listing& head, const Workspace& workspace, const Config& config,
                    const Selection& selection);

/// What a build left for a suite. A name is a path below the build folder or the checkout.
struct Executables {
  std::map<std::string, fs::path> found;
  Strings missing;  ///< The patterns that match no program, as names.
};

Executables find_executables(const Workspace& workspace, const Suite& suite);

/// Whether a file is the user's own, in the working tree. No side's build made it, and it is no
/// tool in a hidden folder or an environment there.
bool is_in_working_tree(const fs::path& file, const Workspace& workspace);

/// The libraries that the loader would give a command's program.
Strings libraries_of(Command command);

/// What reports call the program of a suite's `command`.
std::string program_name(const std::string& command);

/// The harness that a suite names. Throws Error if there is none of that name.
const Harness& harness_of(const Suite& suite);

}  // namespace flopgate
