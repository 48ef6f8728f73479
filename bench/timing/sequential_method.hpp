// The method of Google Benchmark's compare.py, to measure beside the gate's: ten repetitions of the
// base, then ten of the head, and a Mann-Whitney U test.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"

/// For each benchmark that matches `filter`: whether the test finds a difference at 5%, and the
/// median is slower by more than `tolerance`.
std::vector<bool> flagged_by_compare_py(const std::filesystem::path& base,
                                        const std::filesystem::path& head,
                                        const std::string& filter, double tolerance);
