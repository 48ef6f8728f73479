// Where a formula's variables come from.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace flopgate {

/// Values by name. They stay text until a formula uses them, so only those need be numbers.
using Variables = std::map<std::string, std::string>;

/// A benchmark name's arguments: `m:64` gives m, and the Nth all-digit segment gives argN.
Variables name_arguments(std::string_view name);

/// A regular expression (ECMAScript) whose named groups, `(?<m>...)` or `(?P<m>...)`, are
/// variables.
class Captures {
 public:
  /// Throws Error for a bad expression, or one with no named group.
  explicit Captures(std::string_view pattern);

  /// The groups of the first match anywhere in `text`; none if it does not match.
  Variables find(const std::string& text) const;

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace flopgate
