#include "flops/formula/formula.hpp"

#include <cctype>
#include <variant>

#include "flops/formula/functions.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {

struct FormulaCall {
  Function function;
  std::size_t argument_count;
};

// One step of a stack machine: push a number, push a variable, or replace arguments by a result.
using FormulaStep = std::variant<Rational, std::string, FormulaCall>;

namespace {

class FormulaParser {
 public:
  explicit FormulaParser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<FormulaStep> parse() {
    constexpr std::size_t kLongest = 4096;
    if (text_.size() > kLongest) throw Error("longer than the limit of {} characters", kLongest);
    sum();
    if (!trim(rest_).empty()) fail("an operator");
    return std::move(steps_);
  }

 private:
  void sum() {
    for (product(); true;) {
      if (take("+")) {
        product();
        call(2, [](const Arguments& a) { return a[0] + a[1]; });
      } else if (take("-")) {
        product();
        call(2, [](const Arguments& a) { return a[0] - a[1]; });
      } else {
        return;
      }
    }
  }

  void product() {
    for (factor(); true;) {
      if (take("*")) {
        factor();
        call(2, [](const Arguments& a) { return a[0] * a[1]; });
      } else if (take("/")) {
        factor();
        call(2, [](const Arguments& a) { return quotient(a[0], a[1]); });
      } else {
        return;
      }
    }
  }

  void factor() {
    constexpr int kDeepest = 100;
    if (++depth_ > kDeepest) throw Error("nested deeper than the limit of {}", kDeepest);
    if (take("-")) {
      factor();
      call(1, [](const Arguments& a) { return -a[0]; });
    } else {
      operand();
      if (take("^") || take("**")) {
        factor();
        call(2, [](const Arguments& a) { return power(a[0], a[1]); });
      }
    }
    --depth_;
  }

  void operand() {
    if (take("(")) {
      sum();
      if (!take(")")) fail("')'");
      return;
    }
    const std::string_view word = rest_.substr(0, word_length());
    if (word.empty()) fail("a number, a variable or '('");
    const bool is_name = word[0] == '_' || std::isalpha(static_cast<unsigned char>(word[0])) != 0;
    const std::optional<Rational> number = parse_decimal(word);
    if (!is_name && !number) fail("a number, with '*' before any variable");
    rest_.remove_prefix(word.size());
    if (number) {
      steps_.emplace_back(*number);
    } else if (take("(")) {
      arguments_of(word);
    } else {
      steps_.emplace_back(std::in_place_type<std::string>, word);
    }
  }

  void arguments_of(std::string_view function) {
    std::size_t count = 0;
    do {
      sum();
      ++count;
    } while (take(","));
    if (!take(")")) fail("',' or ')'");
    call(count, find_function(function, count));
  }

  std::size_t word_length() const {
    std::size_t length = 0;
    for (const unsigned char c : rest_) {
      const bool exponent_sign = (c == '-' || c == '+') && length > 1 &&
                                 parse_decimal(std::string(rest_.substr(0, length)) + "+0");
      if (std::isalnum(c) == 0 && c != '_' && c != '.' && !exponent_sign) break;
      ++length;
    }
    return length;
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void call(std::size_t count, Function function) {
    steps_.emplace_back(FormulaCall{function, count});
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw Error("expected {} at column {}", expected, text_.size() - rest_.size() + 1);
  }

  std::string_view text_;
  std::string_view rest_;
  std::vector<FormulaStep> steps_;
  int depth_ = 0;
};

Rational value_of(const std::string& name, const Variables& variables) {
  const auto found = variables.find(name);
  if (found == variables.end()) {
    Strings known;
    for (const auto& variable : variables) known.push_back(variable.first);
    throw Error("unknown variable '{}'; this benchmark has {}", name,
                known.empty() ? "none" : join(known, ", "));
  }
  const std::optional<Rational> value = parse_decimal(found->second);
  if (!value) throw Error("variable '{}' is \"{}\", which is no number", name, found->second);
  return *value;
}

}  // namespace

struct Formula::Program {
  std::vector<FormulaStep> steps;
};

Formula::Formula(std::string text)
    : text_(std::move(text)),
      program_(std::make_shared<Program>(Program{FormulaParser(text_).parse()})) {}

Count Formula::evaluate(const Variables& variables) const {
  Arguments stack;
  for (const FormulaStep& step : program_->steps) {
    if (const auto* number = std::get_if<Rational>(&step)) {
      stack.push_back(*number);
    } else if (const auto* name = std::get_if<std::string>(&step)) {
      stack.push_back(value_of(*name, variables));
    } else {
      const auto& call = std::get<FormulaCall>(step);
      const Arguments arguments(stack.end() - static_cast<long>(call.argument_count), stack.end());
      stack.resize(stack.size() - call.argument_count);
      stack.push_back(within_size_limit(call.function(arguments)));
    }
  }
  const std::string result = stack.back().str();
  if (stack.back() < 0) throw Error("the result, {}, is negative", result);
  const std::optional<Count> count = Count::parse(result);
  if (!count) throw Error("the result, {}, is no whole number; use floor_div or ceil_div", result);
  return *count;
}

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

}  // namespace flopgate
