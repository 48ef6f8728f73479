#include "flops/variables.hpp"

#include <regex>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// std::regex recurses once for each character that it reads.
constexpr std::size_t kLongestRegexInput = 2000;

}  // namespace

Variables name_arguments(std::string_view name) {
  Variables variables;
  std::size_t unnamed = 0;
  for (const std::string& segment : split(name, '/')) {
    const std::size_t colon = segment.find(':');
    if (all_digits(segment)) {
      variables[fmt::format("arg{}", unnamed++)] = segment;
    } else if (colon != std::string::npos && !contains(segment, "::")) {
      variables[segment.substr(0, colon)] = segment.substr(colon + 1);
    }
  }
  return variables;
}

struct Captures::Compiled {
  std::regex regex;
  std::map<std::string, std::size_t> groups;
};

Captures::Captures(std::string_view pattern) : text_(pattern) {
  if (pattern.size() > kLongestRegexInput) {
    throw Error("longer than the limit of {} characters", kLongestRegexInput);
  }
  // std::regex has no named groups, so the names come out and their numbers are kept. The first
  // two alternatives step over escapes and character classes.
  static const std::regex token(R"(\\.|\[(?:\\.|[^\]\\])*\]|\(\?P?<(\w+)>|(\((?!\?))|[\s\S])");
  Compiled compiled;
  std::string unnamed;
  std::size_t group = 0;
  for (std::cregex_iterator at(pattern.data(), pattern.data() + pattern.size(), token), end;
       at != end; ++at) {
    const std::csub_match& name = (*at)[1];
    if (name.matched || (*at)[2].matched) ++group;
    if (name.matched) compiled.groups[name] = group;
    unnamed += name.matched ? "(" : at->str();
  }
  if (compiled.groups.empty()) throw Error("it has no named group, such as (?<m>[0-9]+)");
  try {
    compiled.regex = std::regex(unnamed);
  } catch (const std::regex_error& error) {
    throw Error("bad regular expression: {}", error.what());
  }
  compiled_ = std::make_shared<Compiled>(std::move(compiled));
}

Variables Captures::find(const std::string& text) const {
  if (text.size() > kLongestRegexInput) {
    throw Error("a pattern cannot read more than {} characters", kLongestRegexInput);
  }
  Variables variables;
  std::smatch match;
  if (std::regex_search(text, match, compiled_->regex)) {
    for (const auto& [name, group] : compiled_->groups) {
      if (match[group].matched) variables[name] = match[group];
    }
  }
  return variables;
}

}  // namespace flopgate
