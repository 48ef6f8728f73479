#include "evidence/selection.hpp"

#include <algorithm>

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

namespace {

std::vector<int> shard_sizes(int count, const Sides& sides, const std::vector<BenchmarkId>& ids) {
  std::vector<Benchmark> all;
  all.reserve(ids.size());
  for (const BenchmarkId& id : ids) all.push_back({id, id.name});
  std::vector<int> sizes;
  for (int index = 1; index <= count; ++index) {
    sizes.push_back(
        static_cast<int>(candidates({}, all, sides, {.shard = Shard{index, count}}).size()));
  }
  return sizes;
}

std::vector<BenchmarkId> numbered_ids(int count) {
  std::vector<BenchmarkId> ids;
  ids.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) ids.push_back({"s", "b", "gemm/" + std::to_string(64 * i)});
  return ids;
}

}  // namespace

TEST_CASE("stored benchmarks are dealt out to within one") {
  Random random(5);
  for (int trial = 0; trial < 50; ++trial) {
    const std::vector<BenchmarkId> ids = numbered_ids(random.between(1, 200));
    Sides sides;
    auto& stored = sides.head.baselines.benchmarks.emplace();
    for (const BenchmarkId& id : ids) stored[id] = {};
    const auto [least, most] = std::ranges::minmax(shard_sizes(random.between(1, 20), sides, ids));
    CHECK(most - least <= 1);
  }
}

TEST_CASE("other benchmarks spread as if at random") {
  // 500 each, with a standard deviation of 21.
  for (const int size : shard_sizes(8, Sides(), numbered_ids(4000))) {
    CHECK(size == Approx(500).margin(80));
  }
}

TEST_CASE("a shard is I/N as people type it") {
  CHECK(parse_shard(" 2 / 4 ").index == 2);
  CHECK(parse_shard("1000/1000").count == 1000);
  for (const char* bad : {"", "2", "0/4", "5/4", "1/0", "-1/4", "1/2/3", "1/2/", "1/1001", "1.5/4",
                          "a/b", "1/99999999999999999999"}) {
    INFO(bad);
    CHECK_THROWS_WITH(parse_shard(bad), has("expected I/N"));
  }
}
