#include "render/render.hpp"

#include "gate/render/filter.hpp"
#include "gate/render/sample_reports.hpp"

using namespace flopgate;

namespace {

// Prints the verdict that a CI system would draw from the file, and then each case's name.
constexpr const char* kJunitReader = R"(
import sys, xml.etree.ElementTree as xml
root = xml.parse(sys.argv[1]).getroot()
for suite in [root, *root]:
    for total, tag in dict(tests='testcase', failures='failure', errors='error', skipped='skipped').items():
        if (suite, total) != (root, 'skipped'):
            assert int(suite.get(total)) == len(list(suite.iter(tag))), total
assert set(root.keys()) <= {'name', 'time', 'tests', 'failures', 'errors'}, "Jenkins' xUnit schema"
lines = ['error' if int(root.get('errors')) else 'fail' if int(root.get('failures')) else 'pass']
lines += [case.get('name') for case in root.iter('testcase')]
sys.stdout.buffer.write('\n'.join(lines).encode())
)";

}  // namespace

TEST_CASE("an XML parser finds the verdict and every name in the JUnit file") {
  if (!can_run("python3")) return;
  Random random(6);
  for (const Verdict verdict : {Verdict::kPass, Verdict::kFail, Verdict::kError}) {
    Report report = random_report(random, 60);
    report.errors.clear();
    std::erase_if(report.checks, [&](const Check& check) {
      return verdict_of({.strict = report.strict, .checks = {check}}) > verdict;
    });
    report.checks.back().detail = "\x1b[31m \xff \xef\xbf\xbf\n\x01";
    const std::string read = filtered({"python3", "-c", kJunitReader}, render_junit(report));
    CHECK(split(read, '\n').front() == name_of(verdict));
    CHECK(split(read, '\n').size() == report.checks.size() + 2);
    for (const Check& check : report.checks) CHECK_THAT(read, has("\n" + check.id.name + " "));
  }
}

TEST_CASE("an error of the run is an error in the JUnit file") {
  CHECK_THAT(render_junit(Report{.errors = {"the build failed\nno such file"}}),
             has(R"(tests="1" failures="0" errors="1")") &&
                 has(R"(<error message="the build failed">)") && has("no such file"));
}
