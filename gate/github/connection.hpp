#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

namespace flopgate {

/// How to reach GitHub's REST API.
struct Connection {
  std::string api_url;  ///< Without a final slash. An Enterprise Server's has a path.
  std::string token;
  double time_limit = 30;  ///< Of one request, in seconds.
  std::function<void(double)> pause = [](double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  };
};

}  // namespace flopgate
