#pragma once

#include <string>

#include "domain/report.hpp"
#include "support/random.hpp"
#include "text/strings.hpp"

/// Printable text made of what Markdown, XML, HTML and a CI runner would read as their own.
inline std::string marked_up_text(Random& random) {
  const flopgate::Strings pieces = {
      "|",  "`",  "``",         "\\",        "\\|",  "<int>",  "@team",     "#12", "**",
      "__", "~~", "</details>", "</script>", "<!--", "]]>",    "&lt;",      "&",   "\"",
      "'",  " ",  "x",          "é",         "😀",    "[a](b)", "::error::", "##[", "www.a.example",
      "$x$"};
  std::string text;
  for (int left = random.between(1, 6); left > 0; --left) {
    text += pieces[random.between(0, static_cast<int>(pieces.size()) - 1)];
  }
  return text;
}

inline flopgate::Check timed_check(const std::string& name, flopgate::Status status, double ratio) {
  return {.id = {"linalg", "linalg_bench", name},
          .status = status,
          .base = 1000.0,
          .head = 1000 * ratio,
          .ratio = ratio,
          .interval = flopgate::Interval{ratio - 0.01, ratio + 0.01},
          .tolerance = 0.05,
          .method = "shared-core",
          .samples = 15};
}

inline flopgate::Check random_check(Random& random, int number) {
  using namespace flopgate;
  Check check = timed_check(std::to_string(number) + marked_up_text(random),
                            kStatuses.at(random.between(0, kStatuses.size() - 1)),
                            random.between(32, 128) / 64.0);
  check.id.executable = marked_up_text(random);
  check.id.occurrence = random.between(1, 2);
  check.metric = kMetrics.at(random.between(0, static_cast<int>(kMetrics.size()) - 1));
  check.seconds = random.between(0, 8) / 4.0;
  check.advisory = random.chance(0.2);
  check.base_broken = random.chance(0.2);
  if (check.metric == Metric::kCounter) check.counter = marked_up_text(random);
  if (check.metric == Metric::kDrift) check.ratio_before = 1.25;
  if (!is_noisy(check)) {
    check.base = *Count::parse("340282366920938463463374607431768211456");
    check.head = Count(random.between(0, 1000));
    check.expected = Count(7);
    check.interval.reset();
    check.functions = {{marked_up_text(random), Count(1), Count(2)}};
  }
  if (random.chance(0.5)) check.detail = marked_up_text(random) + "\n" + marked_up_text(random);
  if (random.chance(0.5)) check.next = {{marked_up_text(random), marked_up_text(random)}};
  if (check.status == Status::kWorse) {
    check.causes = {{marked_up_text(random), marked_up_text(random), marked_up_text(random),
                     Activity::kWaiting, true, marked_up_text(random), 7, 1, 2, 0.5}};
    check.stacks = {{{marked_up_text(random)}, 1, 2}};
  }
  if (random.chance(0.3)) check.trend = {1, 1.5, 2};
  return check;
}

/// Every field that holds text holds marked-up text. The first check compares something.
inline flopgate::Report random_report(Random& random, int checks) {
  flopgate::Report report{.base = {marked_up_text(random), std::string(40, 'a')},
                          .head = {marked_up_text(random), std::string(40, 'b')},
                          .strict = random.chance(0.5),
                          .notes = {marked_up_text(random) + "\n" + marked_up_text(random)},
                          .policy_changes = {{marked_up_text(random), marked_up_text(random), ""}},
                          .checks = {timed_check("steady", flopgate::Status::kSame, 1)},
                          .reference = {marked_up_text(random), std::string(40, 'c')}};
  if (random.chance(0.1)) report.errors = {marked_up_text(random)};
  for (int i = 1; i < checks; ++i) report.checks.push_back(random_check(random, i));
  return report;
}
