#include "text/glob.hpp"

namespace flopgate {
namespace {

bool is_glob_syntax(char c) {
  return c == '*' || c == '?' || c == '\\';
}

bool escapes_at(std::string_view glob, std::size_t at) {
  return glob[at] == '\\' && at + 1 < glob.size() && is_glob_syntax(glob[at + 1]);
}

// What each star matched. Only the latest star ever grows, so the time is at most quadratic.
std::optional<std::vector<std::string_view>> star_matches(std::string_view glob,
                                                          std::string_view text) {
  std::vector<std::string_view> stars;
  std::size_t after_star = 0;
  std::size_t star_start = 0;
  std::size_t g = 0;
  std::size_t t = 0;
  while (g < glob.size() || t < text.size()) {
    if (g < glob.size() && glob[g] == '*') {
      after_star = ++g;
      star_start = t;
      stars.push_back(text.substr(t, 0));
      continue;
    }
    if (g < glob.size() && t < text.size()) {
      const std::size_t literal = escapes_at(glob, g) ? g + 1 : g;
      if (glob[g] == '?' || glob[literal] == text[t]) {
        g = literal + 1;
        ++t;
        continue;
      }
    }
    if (stars.empty() || star_start + stars.back().size() == text.size()) return std::nullopt;
    stars.back() = text.substr(star_start, stars.back().size() + 1);
    g = after_star;
    t = star_start + stars.back().size();
  }
  return stars;
}

}  // namespace

bool glob_matches(std::string_view glob, std::string_view text) {
  return star_matches(glob, text).has_value();
}

bool any_glob_matches(const Strings& globs, std::string_view text) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return glob_matches(glob, text); });
}

std::string glob_escape(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    if (is_glob_syntax(c)) glob += '\\';
    glob += c;
  }
  return glob;
}

std::optional<std::string> glob_rewrite(std::string_view from, std::string_view to,
                                        std::string_view text) {
  const auto stars = star_matches(from, text);
  if (!stars) return std::nullopt;
  std::string result;
  std::size_t next_star = 0;
  for (std::size_t at = 0; at < to.size(); ++at) {
    if (escapes_at(to, at)) {
      result += to[++at];
    } else if (to[at] == '*' && next_star < stars->size()) {
      result += (*stars)[next_star++];
    } else {
      result += to[at];
    }
  }
  return result;
}

}  // namespace flopgate
