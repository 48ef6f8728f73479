// A real git repository on which a scenario runs the built flopgate.
#pragma once

#include <string>

#include "os/process.hpp"
#include "support/answer.hpp"
#include "support/programs.hpp"
#include "support/temporary_folder.hpp"

using flopgate::Strings;
namespace fs = std::filesystem;

class Project {
 public:
  /// An empty repository on the branch main, with a cache of its own.
  explicit Project(const std::string& name = "project");

  fs::path root;  ///< Where commands run; a scenario may move it to a clone.
  flopgate::Environment environment;

  /// A path outside the repository.
  fs::path outside(const std::string& name) const { return folder_.path() / name; }

  void write(const std::string& path, const std::string& text) const;
  std::string read(const std::string& path) const;

  /// Runs a shell script that must succeed, and returns its output.
  std::string shell(const std::string& script) const;
  void commit() const;
  std::string id(const std::string& revision = "HEAD") const;

  /// Writes a flopgate.toml for scripted_bench. `more` follows the keys of its one suite.
  void configure(const std::string& more = "") const;
  void cases(const std::string& lines) const { write("cases.txt", lines + "\n"); }

  /// Commits these cases and this configuration on main, and starts a branch.
  void start(const std::string& lines, const std::string& more = "") const;

  /// Commits everything, merges the branch into main, and starts the next one.
  void merge() const;

  flopgate::Command command(const Strings& arguments) const;
  Answer flopgate(const Strings& arguments) const;

  /// Runs a command that reports, and reads its JSON and Markdown.
  Answer judge(const std::string& name, Strings arguments) const;
  Answer check(const Strings& arguments = {}) const { return judge("check", arguments); }
  Answer accept(Strings arguments = {}) const;

 private:
  TemporaryFolder folder_;
};

/// One whose slowdowns are explained, as a user's are. That takes seconds, so the others skip it.
struct ProfiledProject : Project {
  ProfiledProject() { environment.erase("FLOPGATE_PROFILE"); }
};

/// The [build] table that puts scripted_bench at {build}/bench.
inline const std::string kCopyBench =
    "[build]\ncommands = [\"cp '" SCRIPTED_BENCH "' {build}/bench\"]\n";
inline const std::string kMainSuite = "[[suite]]\nname = 'main'\nexecutable = '{build}/bench'\n";
