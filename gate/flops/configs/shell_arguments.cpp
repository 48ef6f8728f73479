// Finds the arguments of a training script without running it.
#include <span>
#include <utility>

#include "flops/configs/trainers.hpp"
#include "text/error.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::size_t kLongestShellValue = 100'000;

std::ptrdiff_t open_brackets(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c == '(' || c == '['; }) -
         std::ranges::count_if(text, [](char c) { return c == ')' || c == ']'; });
}

// The words of a line, without its comment. Quotes are dropped: scripts keep whole lists of
// arguments in strings.
Strings shell_words(std::string_view line) {
  Strings words(1);
  for (const char c : line) {
    if (c == '#' && words.back().empty()) break;
    const bool ends_word = c == ' ' || c == '\t' || c == '\r' || c == ';';
    if (ends_word && !words.back().empty()) words.emplace_back();
    if (!ends_word && c != '"' && c != '\'' && c != '\\') words.back() += c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool is_long_flag(std::string_view word) {
  return word.size() > 2 && word.starts_with("--") && word[2] >= 'a' && word[2] <= 'z';
}

// Their arguments look like a decoder's.
void refuse_other_trainers(const std::string& word) {
  if (any_glob_matches({"*pretrain_bert.py", "*pretrain_t5.py", "*pretrain_retro.py"}, word)) {
    throw Error("{} trains no plain decoder; describe the model in TOML", printable(word));
  }
}

class ScriptReader {
 public:
  void read_line(Strings words) {
    if (words.empty() || words[0] == "echo") return;
    if (words[0] == "if" || words[0] == "case") ++branches_;
    const bool is_conditional = branches_ > 0 || std::ranges::count(words, "&&") > 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if ((words[i] == "fi" || words[i] == "esac") && branches_ > 0) --branches_;
      refuse_other_trainers(words[i]);
      take_assignment(words[i], is_conditional);
      if (is_long_flag(words[i])) read_flag(std::span(words).subspan(i), is_conditional);
    }
  }

  ConfigKeys arguments() const {
    ConfigKeys named = arguments_among(flags_);
    for (const auto& [name, value] : arguments_among(in_one_branch_)) {
      named[name] = {ConfigValue::kUnclear, "the script gives it under a condition; override it"};
    }
    return named;
  }

 private:
  // NAME=value sets a variable. NAME=(--flag and NAME="--flag leave the flag in `word`.
  void take_assignment(std::string& word, bool is_conditional) {
    const std::size_t end = word.find_first_not_of(kNameLetters);
    if (end == 0 || end == std::string::npos) return;
    const std::string name = word.substr(0, end);
    const std::string rest = word.substr(end);
    for (const std::string_view sign : {"=(", "+=(", "=", "+="}) {
      if (!rest.starts_with(sign)) continue;
      word = rest.substr(sign.size());
      const ConfigValue value = expanded(rest.substr(1));
      if (is_conditional) {
        add_key(variables_, name, value);
      } else {
        variables_[name] = value;
      }
      return;
    }
  }

  void read_flag(std::span<const std::string> words, bool is_conditional) {
    const std::size_t equals = words[0].find('=');
    std::string flag = words[0].substr(0, equals);
    std::string text = equals == std::string::npos ? "" : words[0].substr(equals + 1);
    for (const std::string& word : words.subspan(1)) {
      // A spec is a module, and then a name in it.
      const bool is_whole = !text.empty() && open_brackets(text) <= 0 && flag != "--spec";
      if (is_long_flag(word) || flag.ends_with(')') || is_whole || text.size() > kLongestShellValue)
        break;
      text += word;
    }
    // The bracket that ends an array.
    if (flag.ends_with(')')) flag.pop_back();
    if (text.ends_with(')') && open_brackets(text) < 0) text.pop_back();
    const bool is_first = !flags_.contains(flag);
    add_key(flags_, flag, expanded(text.empty() ? "true" : text));
    if (is_conditional && is_first) {
      in_one_branch_[flag] = {};
    } else {
      in_one_branch_.erase(flag);
    }
  }

  // Fills in a value that is $NAME, ${NAME} or ${NAME:-default}.
  ConfigValue expanded(const std::string& text) const {
    if (!contains(text, "$")) return {ConfigValue::kScalar, text};
    const bool is_braced = text.starts_with("${") && text.ends_with('}');
    const std::string inner = is_braced ? text.substr(2, text.size() - 3) : text.substr(1);
    const std::size_t end = std::min(inner.find_first_not_of(kNameLetters), inner.size());
    const std::string rest = inner.substr(end);
    const bool has_default = is_braced && (rest.starts_with(":-") || rest.starts_with(":="));
    const auto variable = variables_.find(inner.substr(0, end));
    if (variable != variables_.end() && (rest.empty() || has_default)) {
      if (variable->second.kind == ConfigValue::kScalar) return variable->second;
    } else if (has_default && !contains(rest, "$")) {
      return {ConfigValue::kScalar, rest.substr(2)};
    }
    return {ConfigValue::kUnclear,
            fmt::format("only running the script tells what {} is; override it",
                        printable(last_lines(text, 1)))};
  }

  ConfigKeys variables_;
  ConfigKeys flags_;
  ConfigKeys in_one_branch_;
  int branches_ = 0;
};

}  // namespace

ConfigKeys parse_shell_arguments(std::string_view text) {
  ScriptReader reader;
  Strings words;
  for (const std::string& line : split(text, '\n')) {
    const Strings more = shell_words(line);
    // A file of arguments may give a flag's value on the next line.
    const bool is_value =
        more.size() == 1 && !words.empty() && is_long_flag(words.back()) && all_digits(more[0]);
    if (!is_value) reader.read_line(std::exchange(words, {}));
    append(words, more);
  }
  reader.read_line(words);
  return reader.arguments();
}

}  // namespace flopgate
