#include "flops/formula/functions.hpp"

#include <algorithm>
#include <array>

#include "flops/masks.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr unsigned kMostBits = 4096;

std::size_t bit_length(const Rational& value) {
  return msb(std::max<Integer>(abs(numerator(value)), denominator(value)));
}

[[noreturn]] void refuse_size() {
  throw Error("a value is past the limit of {} bits", kMostBits);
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

}  // namespace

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

Rational quotient(const Rational& dividend, const Rational& divisor) {
  if (divisor == 0) throw Error("division by zero");
  return dividend / divisor;
}

Rational power(const Rational& base, const Rational& exponent) {
  if (denominator(exponent) != 1) throw Error("the exponent {} is no whole number", exponent.str());
  const Integer times = abs(numerator(exponent));
  if (times * std::max<std::size_t>(bit_length(base), 1) > kMostBits) refuse_size();
  const auto n = times.convert_to<unsigned>();
  const Rational result = Rational(pow(numerator(base), n)) / pow(denominator(base), n);
  return exponent < 0 ? quotient(1, result) : result;
}

const Rational& within_size_limit(const Rational& value) {
  if (bit_length(value) > kMostBits) refuse_size();
  return value;
}

}  // namespace flopgate
