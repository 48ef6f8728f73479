#include <chrono>
#include <cstdio>

int main() {
  const auto start = std::chrono::steady_clock::now();
  volatile double sum = 0;
  for (int pass = 0; pass < 100; ++pass) {
    for (int i = 0; i < 20000; ++i) sum = sum + i;
  }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::printf("op,time_ms\nsum,%f\n", took.count());
}
