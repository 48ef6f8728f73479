// Real Catch2 benchmarks. The file `steps` says how much they do; with zero, an assertion fails.
#include <fstream>

#include "support/catch.hpp"

#if __has_include(<catch2/benchmark/catch_benchmark.hpp>)
#include <catch2/benchmark/catch_benchmark.hpp>
#endif

namespace {

[[gnu::noinline]] int count_to(int steps) {
  char* volatile scratch = new char[100];
  delete[] scratch;
  volatile int done = 0;
  while (done < steps) done = done + 1;
  return done;
}

}  // namespace

TEST_CASE("counting, [slowly]", "[!benchmark]") {
  int steps = 0;
  std::ifstream("steps") >> steps;
  SECTION("up") {
    BENCHMARK("<all>") {
      return count_to(steps);
    };
  }
  CHECK(steps > 0);
}

TEST_CASE("hidden and broken", "[.]") {
  FAIL("it must not run");
}
