#pragma once

#include "commands/commands.hpp"

namespace flopgate {

/// The options --json, --markdown, --html, --junit and --stacks, and the files that they name.
class OutputFiles {
 public:
  void add_options(CLI::App& command, bool json_only = false);

  /// The files asked for.
  std::vector<fs::path> files() const;

  /// Empties the files, so that a bad path shows at once and no old result outlives a crash.
  /// `inputs` must not be among them.
  void claim(const std::vector<fs::path>& inputs = {}) const;

  /// Writes each format that was asked for, with the renderers in the order of the options. A
  /// failure is added to the value's errors, and the rest go on.
  template <typename Shown>
  void write(Shown& value, std::array<std::string (*)(const Shown&), 5> renderers) const {
    write_each([&](std::size_t format) { return renderers.at(format)(value); }, value.errors);
  }

  /// Prints the text for people: on standard error, if a format has taken standard output.
  void show(const std::string& text) const;

  bool takes_standard_output() const;

 protected:
  void add_stacks_option(CLI::App& command);

 private:
  void write_each(const std::function<std::string(std::size_t)>& render, Strings& errors) const;

  std::array<std::optional<std::string>, 5> paths_;  ///< In the order of the options.
};

/// The options that say where a report goes, and the writing of it.
class Outputs : public OutputFiles {
 public:
  void add_options(CLI::App& command);

  bool is_strict() const { return strict_; }

  /// Claims the files, and writes the report of `judge` everywhere, whatever that
  /// throws. `inputs` are files that must not be overwritten.
  ExitStatus deliver(const std::function<Report()>& judge,
                     const std::vector<fs::path>& inputs = {}) const;

 private:
  void write_report(Report& report) const;

  bool strict_ = false;
  bool verbose_ = false;
};

/// Empties a file for output, and adds it to those `taken`, none of which it may be.
void claim_file(const fs::path& file, std::vector<fs::path>& taken);

/// Writes to standard output, and throws Error if that fails.
void print(const std::string& text);

/// On standard error.
void warn(const std::string& text);

}  // namespace flopgate
