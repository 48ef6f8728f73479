#include "flops/formula/formula.hpp"

#include <array>
#include <cctype>
#include <variant>

#include "flops/masks.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

using Arguments = std::vector<Rational>;

// Gives a result, or throws Error for arguments outside its domain.
using Function = Rational (*)(const Arguments&);

constexpr unsigned kMostBits = 4096;

std::size_t bit_length(const Rational& value) {
  return msb(std::max<Integer>(abs(numerator(value)), denominator(value)));
}

[[noreturn]] void refuse_size() {
  throw Error("a value is past the limit of {} bits", kMostBits);
}

// `dividend / divisor`; throws Error for a divisor of zero.
Rational quotient(const Rational& dividend, const Rational& divisor) {
  if (divisor == 0) throw Error("division by zero");
  return dividend / divisor;
}

// `base ^ exponent`; throws Error for a fractional exponent, or a result past the limit of size.
Rational power(const Rational& base, const Rational& exponent) {
  if (denominator(exponent) != 1) throw Error("the exponent {} is no whole number", exponent.str());
  const Integer times = abs(numerator(exponent));
  if (times * std::max<std::size_t>(bit_length(base), 1) > kMostBits) refuse_size();
  const auto n = times.convert_to<unsigned>();
  const Rational result = Rational(pow(numerator(base), n)) / pow(denominator(base), n);
  return exponent < 0 ? quotient(1, result) : result;
}

// Throws Error if a value needs more than 4,096 bits, which no real count does.
const Rational& within_size_limit(const Rational& value) {
  if (bit_length(value) > kMostBits) refuse_size();
  return value;
}

Integer whole(const Rational& value, int least, std::string_view what) {
  if (denominator(value) != 1 || value < least) {
    throw Error("{} must be a whole number of at least {}, not {}", what, least, value.str());
  }
  return numerator(value);
}

Integer length(const Rational& value) {
  return whole(value, 0, "a length");
}

// Windows and chunks take (length, size) or (queries, keys, size).
template <Integer (*Pairs)(const Integer&, const Integer&, const Integer&)>
Rational sized_mask(const Arguments& a) {
  return Pairs(length(a.front()), length(a[a.size() - 2]), whole(a.back(), 1, "a window or chunk"));
}

Rational packed(const Arguments& a) {
  std::vector<Integer> lengths(a.size());
  std::ranges::transform(a, lengths.begin(), length);
  return packed_pairs(lengths);
}

Rational whole_log2(const Arguments& a) {
  const Integer n = whole(a[0], 1, "the argument of log2");
  if (lsb(n) != msb(n)) throw Error("log2({}) is no whole number; use ceil_log2", n.str());
  return msb(n);
}

Rational ceil_log2(const Arguments& a) {
  const Integer n = whole(a[0], 1, "the argument of ceil_log2");
  return msb(n) + (lsb(n) == msb(n) ? 0 : 1);
}

struct Signature {
  std::string_view name;
  std::size_t fewest;
  std::size_t most;
  Function function;
};

constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

constexpr std::array kSignatures = {
    Signature{"min", 2, kAny, [](const Arguments& a) { return *std::ranges::min_element(a); }},
    Signature{"max", 2, kAny, [](const Arguments& a) { return *std::ranges::max_element(a); }},
    Signature{"floor_div", 2, 2,
              [](const Arguments& a) { return Rational(floor_of(quotient(a[0], a[1]))); }},
    Signature{"ceil_div", 2, 2,
              [](const Arguments& a) { return Rational(-floor_of(-quotient(a[0], a[1]))); }},
    Signature{"log2", 1, 1, whole_log2},
    Signature{"ceil_log2", 1, 1, ceil_log2},
    Signature{"full_pairs", 1, 2,
              [](const Arguments& a) { return Rational(length(a.front()) * length(a.back())); }},
    Signature{"causal_pairs", 1, 2,
              [](const Arguments& a) {
                return Rational(causal_pairs(length(a.front()), length(a.back())));
              }},
    Signature{"window_pairs", 2, 3, sized_mask<window_pairs>},
    Signature{"chunked_pairs", 2, 3, sized_mask<chunked_pairs>},
    Signature{"packed_pairs", 1, kAny, packed},
};

// Finds a function by name. Throws Error if there is none, or if it takes more or fewer arguments.
Function find_function(std::string_view name, std::size_t argument_count) {
  Strings names;
  for (const Signature& signature : kSignatures) {
    names.emplace_back(signature.name);
    if (signature.name != name) continue;
    if (argument_count < signature.fewest) {
      throw Error("{} takes at least {}", name, counted(signature.fewest, "argument"));
    }
    if (argument_count > signature.most) {
      throw Error("{} takes at most {}", name, counted(signature.most, "argument"));
    }
    return signature.function;
  }
  throw Error("unknown function '{}'; the nearest is '{}'", name, nearest(name, names));
}

}  // namespace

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
