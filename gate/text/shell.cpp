#include "text/shell.hpp"

namespace flopgate {
namespace {

const Placeholders::value_type* placeholder_at(std::string_view text, std::size_t at,
                                               const Placeholders& values) {
  if (at > 0 && text[at - 1] == '$') return nullptr;  // ${build} is the shell's own variable
  for (const auto& entry : values) {
    if (text.substr(at).starts_with(entry.first)) return &entry;
  }
  return nullptr;
}

// The quotes and command substitutions that are open at some point of a command.
class Quoting {
 public:
  // The open quote, or nothing in unquoted text.
  std::string quote() const {
    return open_.empty() || open_.back() == '(' ? "" : std::string(1, open_.back());
  }

  // Takes in the start of `rest`, and says how many bytes that was.
  std::size_t advance(std::string_view rest) {
    const char inside = open_.empty() ? '\0' : open_.back();
    const char c = rest.front();
    if (c == (inside == '(' ? ')' : inside) && !open_.empty()) {
      open_.pop_back();
    } else if (inside == '\'') {
      return 1;
    } else if (c == '\\') {
      return 2;
    } else if (rest.starts_with("$(")) {
      open_.push_back('(');
      return 2;
    } else if (inside != '"' && (c == '"' || c == '\'' || c == '(')) {
      open_.push_back(c);
    }
    return 1;
  }

 private:
  std::vector<char> open_;
};

}  // namespace

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./%@";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  // A CI runner takes ##[ for a command, so reports would have to spell it otherwise.
  return "'" + replace_all(replace_all(text, "'", "'\\''"), "##[", "##''[") + "'";
}

std::string shell_arguments(const Strings& words) {
  std::string text;
  for (const std::string& word : words) text += " " + shell_word(word);
  return text;
}

std::string expand_plain(std::string_view text, const Placeholders& values) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    if (const auto* found = placeholder_at(text, at, values)) {
      result += found->second;
      at += found->first.size();
    } else {
      result += text[at++];
    }
  }
  return result;
}

std::string expand_in_shell(std::string_view command, const Placeholders& values) {
  std::string result;
  Quoting quoting;
  for (std::size_t at = 0; at < command.size();) {
    if (const auto* found = placeholder_at(command, at, values)) {
      const std::string word = shell_word(found->second);
      // Step out of the user's quotes for a value that needs its own.
      const std::string quote = word == found->second ? "" : quoting.quote();
      result.append(quote).append(word).append(quote);
      at += found->first.size();
    } else {
      const std::size_t length = quoting.advance(command.substr(at));
      result += command.substr(at, length);
      at += length;
    }
  }
  return result;
}

}  // namespace flopgate
