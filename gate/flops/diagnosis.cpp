#include "flops/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "flops/mistakes.hpp"

namespace flopgate {
namespace {

struct Explanation {
  std::string text;
  Rational distance;
};

std::string in_convention(Convention pairs) {
  return fmt::format("pairs = \"{}\"", name_of(pairs));
}

std::string convention_alone(const Workload& workload) {
  if (workload.pairs != Convention::kDense)
    return "the count with " + in_convention(workload.pairs);
  return fmt::format("the {}causal mask ignored, as with {}",
                     workload.pass == Pass::kDecode ? "non-square " : "",
                     in_convention(workload.pairs));
}

// Sums and products that wrap keep their remainder, wherever on the way they do.
bool is_wrapped(const Rational& value, const Rational& right, unsigned bits) {
  const Integer modulus = Integer(1) << bits;
  return value < modulus && 2 * value >= -modulus && value < right &&
         denominator((right - value) / modulus) == 1;
}

class Diagnosis {
 public:
  Diagnosis(const ClaimedFigure& figure, const Model& model, const Workload& workload)
      : figure_(figure), stated_{model, workload} {
    std::vector<Calculation> conventions = {stated_};
    for (const Convention pairs : {Convention::kExact, Convention::kArea, Convention::kDense}) {
      if (pairs != workload.pairs) conventions.emplace_back(stated_).workload.pairs = pairs;
    }
    for (const Calculation& sound : conventions) try_convention(sound);
    for (const Calculation& sound : conventions) try_mistakes(sound);
  }

  /// The nearest explanation, and of equals the first.
  std::string text() const {
    const auto best = std::ranges::min_element(found_, {}, &Explanation::distance);
    if (best == found_.end()) return "";
    return fmt::format("{} matches {}", name_of(figure_.component), best->text);
  }

 private:
  Rational result_with(const Mistake& mistake, Calculation calculation) const {
    mistake.make(calculation);
    return calculation.result(figure_.component);
  }

  void try_convention(const Calculation& sound) {
    const Rational count = sound.result(figure_.component);
    if (figure_.matches(count)) {
      found_.push_back({convention_alone(sound.workload), abs(figure_.value - count)});
    }
    for (const unsigned bits : {32U, 64U}) {
      if (!is_wrapped(figure_.value, count, bits)) continue;
      found_.push_back({fmt::format("a {}-bit integer overflow", bits), 0});
    }
  }

  void try_mistakes(const Calculation& sound) {
    const Rational without = sound.result(figure_.component);
    for (const Mistake& mistake : known_mistakes()) {
      const Rational count = result_with(mistake, sound);
      // A mistake that moves the count by less than the tolerance explains nothing.
      if (!figure_.matches(count) || abs(count - without) <= figure_.tolerance * without) continue;
      std::string text(mistake.name);
      if (!figure_.matches(result_with(mistake, stated_))) {
        text += ", with " + in_convention(sound.workload.pairs);
      }
      found_.push_back({text, abs(figure_.value - count)});
    }
  }

  const ClaimedFigure& figure_;
  Calculation stated_;
  std::vector<Explanation> found_;
};

}  // namespace

std::string diagnose(const ClaimedFigure& figure, const Model& model, const Workload& workload) {
  return Diagnosis(figure, model, workload).text();
}

}  // namespace flopgate
