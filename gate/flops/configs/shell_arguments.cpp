// Finds the arguments of a training script without running it.
#include <set>
#include <span>
#include <utility>

#include "flops/configs/trainers.hpp"
#include "text/error.hpp"
#include "text/glob.hpp"
#include "text/pattern.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
// Stands among the words of a statement: a flag at the end of a line has no value.
constexpr std::string_view kLineEnd = "\n";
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

// The variable that a word expands, as in $NAME or ${NAME[@]}; empty for any other word.
std::string variable_in(std::string_view word) {
  const std::size_t sign = word.find('$');
  if (sign == std::string_view::npos) return "";
  word.remove_prefix(sign + (word.substr(sign).starts_with("${") ? 2 : 1));
  return std::string(word.substr(0, word.find_first_not_of(kNameLetters)));
}

// A line, with those that an open quote, an open list or a backslash joins to it.
struct Statement {
  Strings words;
  std::string holder;  // the variable that all of it is assigned to
};

// Whether a line ends the list or the quote that `closer` would.
bool closes(const std::string& line, const std::string& closer) {
  if (closer == ")") return open_brackets(line) < 0;
  return !closer.empty() && std::ranges::count(line, closer[0]) % 2 == 1;
}

std::vector<Statement> statements_of(std::string_view text) {
  static const Pattern assignment(R"((?:^|[\s;)])(?<name>\w+)\+?=(?<rest>["'(].*))");
  std::vector<Statement> all;
  std::string closer;
  bool goes_on = false;
  for (const std::string& line : split(text, '\n')) {
    const Strings words = shell_words(line);
    std::string rest(trim(line.substr(0, line.find(" #"))));
    if (rest.starts_with('#')) continue;
    // A file of arguments may give a flag's value on the next line.
    const bool is_value = words.size() == 1 && all_digits(words[0]) && !all.empty() &&
                          !all.back().words.empty() && is_long_flag(all.back().words.back());
    if (!goes_on && !is_value) {
      auto found = assignment.find(rest);
      all.push_back({{}, found["name"]});
      closer = found["rest"].starts_with('(') ? ")" : found["rest"].substr(0, 1);
      if (!closer.empty()) rest = found["rest"].substr(1);
    }
    if (goes_on && !is_value && !all.back().words.empty()) all.back().words.emplace_back(kLineEnd);
    append(all.back().words, words);
    if (closes(rest, closer)) {
      // NAME="value" command sets it for that command alone.
      if (contains(rest.substr(rest.rfind(closer)), "--") || rest.ends_with('\\'))
        all.back().holder.clear();
      closer.clear();
    }
    goes_on = !closer.empty() || rest.ends_with('\\');
  }
  return all;
}

class ScriptReader {
 public:
  explicit ScriptReader(std::string_view text) {
    const std::vector<Statement> all = statements_of(text);
    for (const Statement& statement : all) {
      if (!statement.words.empty()) commands_.insert(statement.words[0]);
    }
    for (const Statement& statement : all) read(statement);
  }

  ConfigKeys arguments() const {
    ConfigKeys doubts = in_one_branch_;
    doubts.insert(doubts_.begin(), doubts_.end());
    for (const auto& [holder, flags] : held_) {
      if (!launches_ || used_.contains(holder)) continue;
      for (const std::string& flag : flags) doubts[flag] = doubt("never passes " + holder);
    }
    ConfigKeys named = arguments_among(flags_);
    for (const auto& [name, why] : arguments_among(doubts)) named[name] = why;
    return named;
  }

 private:
  static ConfigValue doubt(const std::string& why) {
    return {ConfigValue::kUnclear, fmt::format("the script {}; override it", why)};
  }

  void read(const Statement& statement) {
    Strings words = statement.words;
    if (words.empty() || is_left_out(words)) return;
    follow_blocks(words);
    const std::string& holder = statement.holder;
    const bool is_test = words[0].starts_with('[') || words[0] == "test";
    bool is_conditional = branches_ > 0 || in_unused_function_;
    bool is_behind_trainer = false;
    bool keeps_old = false;
    std::set<std::string> given;
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::string& word = words[i];
      if ((word == "fi" || word == "esac") && branches_ > 0) --branches_;
      is_conditional = is_conditional || word == "||" || (is_test && word == "&&");
      const std::string variable = variable_in(word);
      keeps_old = keeps_old || word.starts_with(holder + "+=") || variable == holder;
      if (variable != holder) used_.insert(variable);
      if (is_behind_trainer) refuse_if_sourced(word, words[i - 1]);
      is_behind_trainer = is_trainer(word) || is_behind_trainer;
      take_assignment(word, is_conditional);
      doubt_flag_in_expansion(word);
      if (is_long_flag(word)) given.insert(read_flag(std::span(words).subspan(i), is_conditional));
    }
    if (!holder.empty()) hold(holder, std::move(given), keeps_old);
  }

  // As in ${MOE:+--num-experts 8}.
  void doubt_flag_in_expansion(const std::string& word) {
    const std::size_t flag = word.find("--", word.find(':') + 2);
    if (!word.starts_with("${") || flag == std::string::npos) return;
    doubts_[word.substr(flag, word.find_first_of("=}", flag) - flag)] =
        doubt("gives it under a condition");
  }

  void hold(const std::string& holder, std::set<std::string> given, bool keeps_old) {
    for (const std::string& flag : held_[holder]) {
      if (!keeps_old && !given.contains(flag))
        doubts_[flag] = doubt("sets " + holder + " again without it");
    }
    held_[holder].merge(given);
  }

  // What is only printed, a comment in a here-document, and arithmetic.
  bool is_left_out(const Strings& words) {
    if (!comment_end_.empty()) {
      if (words[0] == comment_end_) comment_end_.clear();
      return true;
    }
    const std::string all = join(words, "");
    if (all.starts_with(":<<")) comment_end_ = all.substr(all.starts_with(":<<-") ? 4 : 3);
    if (!all.starts_with("((") && words[0] != "let") return words[0] == "echo" || words[0] == ":";
    for (auto& [name, value] : variables_) {
      if (contains(all, name)) value.kind = ConfigValue::kUnclear;
    }
    return true;
  }

  void follow_blocks(const Strings& words) {
    if ((words[0] == "if" || words[0] == "case") && branches_++ == 0) ++block_;
    has_source_ = has_source_ || words[0] == "source" || words[0] == ".";
    const std::string& name = words[0] == "function" && words.size() > 1 ? words[1] : words[0];
    if (name.ends_with("()") && !contains(name, "="))
      in_unused_function_ =
          words.back() != "}" && !commands_.contains(name.substr(0, name.size() - 2));
    if (words[0] == "}") in_unused_function_ = false;
  }

  bool is_trainer(const std::string& word) {
    refuse_other_trainers(word);
    if (any_glob_matches({"*pretrain_mamba.py", "*pretrain_hybrid.py"}, word))
      flags_["--is-hybrid-model"] = {ConfigValue::kScalar, "true"};
    const bool is_one = word.ends_with(".py") && !contains(word, "=");
    launches_ = launches_ || is_one;
    return is_one;
  }

  void refuse_if_sourced(const std::string& word, const std::string& before) const {
    const std::string name = variable_in(word);
    if (has_source_ && word.starts_with('$') && !name.empty() && !variables_.contains(name) &&
        (!is_long_flag(before) || any_glob_matches({"*arg*", "*opt*"}, lower_case(name)))) {
      throw Error(
          "{} may hold arguments from a file that the script sources; keep them in one file",
          printable(word));
    }
  }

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

  // Returns the flag.
  std::string read_flag(std::span<const std::string> words, bool is_conditional) {
    const std::size_t equals = words[0].find('=');
    std::string flag = words[0].substr(0, equals);
    std::string text = equals == std::string::npos ? "" : words[0].substr(equals + 1);
    for (const std::string& word : words.subspan(1)) {
      // A spec is a module, and then a name in it.
      const bool is_whole = !text.empty() && open_brackets(text) <= 0 && flag != "--spec";
      if (is_long_flag(word) || flag.ends_with(')') || is_whole ||
          text.size() > kLongestShellValue || word == kLineEnd)
        break;
      text += word;
    }
    // The bracket that ends an array.
    if (flag.ends_with(')')) flag.pop_back();
    if (text.ends_with(')') && open_brackets(text) < 0) text.pop_back();
    const bool is_first = !flags_.contains(flag);
    add_key(flags_, flag, expanded(text.empty() ? "true" : text));
    if (is_conditional && is_first) {
      in_one_branch_[flag] = doubt("gives it under a condition");
      first_block_[flag] = block_;
    } else if (!is_conditional || (branches_ > 0 && first_block_[flag] == block_)) {
      in_one_branch_.erase(flag);
    }
    return flag;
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
  ConfigKeys doubts_;
  std::map<std::string, int> first_block_;
  std::map<std::string, std::set<std::string>> held_;  // the flags in each variable
  std::set<std::string> used_;
  std::set<std::string> commands_;
  std::string comment_end_;
  int branches_ = 0;
  int block_ = 0;  // counts the outermost conditions
  bool in_unused_function_ = false;
  bool has_source_ = false;
  bool launches_ = false;
};

}  // namespace

ConfigKeys parse_shell_arguments(std::string_view text) {
  return ScriptReader(text).arguments();
}

}  // namespace flopgate
