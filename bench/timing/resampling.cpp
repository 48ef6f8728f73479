#include "resampling.hpp"

#include <random>

#include "evidence/comparison.hpp"

std::vector<flopgate::Pairs> noise_in(const flopgate::Evidence& evidence) {
  std::vector<flopgate::Pairs> all;
  for (const flopgate::BenchmarkPair& pair : evidence.benchmarks) {
    const auto time_of = [&](const std::vector<flopgate::Run>& runs) {
      return flopgate::median(flopgate::NoisyMetric().figures(runs, pair.is_pinned));
    };
    flopgate::Pairs measured;
    for (const flopgate::Sample& sample : pair.samples) {
      if (sample.kind == pair.samples.front().kind)
        measured.add(time_of(sample.base), time_of(sample.head));
    }
    if (measured.size() == 0) continue;
    const double ratio = flopgate::median(measured.ratios());
    flopgate::Pairs& noise = all.emplace_back();
    for (std::size_t i = 0; i < measured.size(); ++i)
      noise.add(measured.bases()[i], measured.heads()[i] / ratio);
  }
  return all;
}

int resampled_failures(const std::vector<flopgate::Pairs>& noise, int replays, double risk) {
  constexpr std::size_t kMostPairs = 100;
  constexpr double kEdge = 1.02;
  std::mt19937 random(1);
  int failures = 0;
  for (int replay = 0; replay < replays; ++replay) {
    const flopgate::Pairs& from = noise[replay % noise.size()];
    flopgate::Pairs pairs;
    flopgate::Finding finding = flopgate::Finding::kUndecided;
    while (pairs.size() < kMostPairs && finding == flopgate::Finding::kUndecided) {
      const std::size_t i = random() % from.size();
      std::pair sides(from.bases()[i], from.heads()[i]);
      if (random() % 2 == 0) std::swap(sides.first, sides.second);
      pairs.add(sides.first, sides.second * kEdge);
      finding = pairs.estimate({1 / kEdge, kEdge + 1e-12}, {risk}).finding;
    }
    failures += finding == flopgate::Finding::kWorse ? 1 : 0;
  }
  return failures;
}
