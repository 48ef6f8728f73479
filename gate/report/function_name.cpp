#include "report/function_name.hpp"

#include "text/printable.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLongestFunctionName = 100;

// One character, or a name in which brackets open and close nothing.
std::string_view first_token_of(std::string_view name) {
  for (const std::string_view token :
       {"(anonymous namespace)", "operator<=>", "operator<<", "operator<", "operator>>",
        "operator>", "operator->", "()"}) {
    if (name.starts_with(token)) return token;
  }
  return name.substr(0, 1);
}

std::string without_arguments(std::string_view name) {
  std::string result;
  int depth = 0;
  while (!name.empty()) {
    const std::string_view token = first_token_of(name);
    name.remove_prefix(token.size());
    if (depth > 0 && (token == ">" || token == ")")) --depth;
    if (depth == 0) result += token;
    if ((token == "<" || token == "(") && depth++ == 0) result += "...";
  }
  return result;
}

}  // namespace

std::string short_function_name(std::string_view name) {
  if (name.size() <= kLongestFunctionName) return printable(name);
  std::string plain = printable(without_arguments(name));
  if (plain.size() <= kLongestFunctionName) return plain;
  const std::size_t cut = plain.size() - kLongestFunctionName;
  const std::size_t scope = plain.find("::", cut);
  return "..." + printable(plain.substr(scope == std::string::npos ? cut : scope));
}

}  // namespace flopgate
