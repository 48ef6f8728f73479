// A noisy neighbour: it copies memory for 20 to 400 ms, rests for as long, and so on until killed.
#include <chrono>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

int main() {
  constexpr std::size_t kChunk = std::size_t{1} << 20;
  constexpr std::size_t kChunks = 128;
  std::vector<char> memory(kChunk * kChunks, 1);
  std::mt19937 random(std::random_device{}());
  const auto spell = [&] {
    return std::chrono::milliseconds(std::uniform_int_distribution(20, 400)(random));
  };
  for (std::size_t at = 0;;) {
    const auto end = std::chrono::steady_clock::now() + spell();
    for (; std::chrono::steady_clock::now() < end; at = (at + 1) % kChunks) {
      std::memcpy(&memory[at * kChunk], &memory[(at + kChunks / 2) % kChunks * kChunk], kChunk);
    }
    std::this_thread::sleep_for(spell());
  }
}
