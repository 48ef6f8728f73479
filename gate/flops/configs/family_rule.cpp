#include "flops/configs/family_rule.hpp"

#include <array>
#include <stdexcept>

namespace flopgate {
namespace {

// From the loosest to the tightest, and in each level the longer first.
const std::array<Strings, 5> kRuleOperators = {
    {{"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}}};

class FamilyRuleParser {
 public:
  explicit FamilyRuleParser(std::string_view text) : whole_(text), rest_(text) {}

  FamilyRule whole() {
    FamilyRule rule = choice();
    require(trim(rest_).empty());
    return rule;
  }

 private:
  static FamilyRule operation(const std::string& name, std::vector<FamilyRule> operands) {
    return {.kind = FamilyRule::kOperator, .text = name, .operands = std::move(operands)};
  }

  FamilyRule choice() {
    FamilyRule condition = binary(0);
    if (!take("?")) return condition;
    FamilyRule then = choice();
    require(take(":"));
    return operation("?", {std::move(condition), std::move(then), choice()});
  }

  FamilyRule binary(std::size_t level) {
    if (level == kRuleOperators.size()) return operand();
    FamilyRule left = binary(level + 1);
    const Strings& signs = kRuleOperators.at(level);
    while (true) {
      const auto sign = std::ranges::find_if(signs, [&](const std::string& s) { return take(s); });
      if (sign == signs.end()) return left;
      left = operation(*sign, {std::move(left), binary(level + 1)});
    }
  }

  FamilyRule operand() {
    if (take("!")) return operation("!", {operand()});
    if (take("(")) return closed_by(")");
    if (take("'")) {
      FamilyRule word{FamilyRule::kWord, std::string(rest_.substr(0, rest_.find('\'')))};
      rest_.remove_prefix(word.text.size());
      require(take("'"));
      return word;
    }
    for (const char* sign : {"#", "$", "@"}) {
      if (!take(sign)) continue;
      FamilyRule key{.kind = FamilyRule::kKey, .text = name(), .sign = *sign};
      if (take("[")) key.operands.push_back(closed_by("]"));
      return key;
    }
    const std::string word = name();
    if (all_digits(word)) return {.number = std::stoll(word)};
    if (!take("(")) return {FamilyRule::kName, word};
    FamilyRule call = operation(word, {choice()});
    while (take(",")) call.operands.push_back(choice());
    require(take(")"));
    return call;
  }

  FamilyRule closed_by(std::string_view end) {
    FamilyRule inner = choice();
    require(take(end));
    return inner;
  }

  std::string name() {
    const std::string_view word =
        rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyzL0123456789_."));
    require(!word.empty());
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(bool holds) const {
    if (!holds) throw std::logic_error("a family's rule is malformed: " + std::string(whole_));
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

FamilyRule parse_family_rule(std::string_view text) {
  return FamilyRuleParser(text).whole();
}

}  // namespace flopgate
