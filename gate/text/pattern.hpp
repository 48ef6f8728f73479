#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace flopgate {

/// A regular expression (PCRE2) with named groups: `(?<m>...)` or `(?P<m>...)`.
class Pattern {
 public:
  /// Throws Error for a bad expression, or one with no named group.
  explicit Pattern(std::string_view text);

  /// The groups of the first match anywhere in `subject`, by name; none if it does not match.
  std::map<std::string, std::string> find(std::string_view subject) const;

  /// The same for every match, up to `most` of them.
  std::vector<std::map<std::string, std::string>> find_all(std::string_view subject,
                                                           std::size_t most) const;

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace flopgate
