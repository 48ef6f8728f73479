#pragma once

#include <random>
#include <string>
#include <string_view>

/// Seeded values for property tests.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  bool chance(double probability) { return std::bernoulli_distribution(probability)(engine_); }
  double normal() { return normal_(engine_); }
  double cauchy() { return std::cauchy_distribution()(engine_); }

  std::string text(std::string_view alphabet, int longest) {
    std::string result(between(0, longest), ' ');
    for (char& c : result) c = alphabet[between(0, static_cast<int>(alphabet.size()) - 1)];
    return result;
  }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};
