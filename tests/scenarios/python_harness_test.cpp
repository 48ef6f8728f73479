// harness = "pytest" and "python", with the manual's recipes.
#include "scenarios/support/recipes.hpp"

namespace {

void write_package(const Project& project, const std::string& seconds) {
  project.write("src/shop/__init__.py", "");
  project.write("src/shop/till.py",
                "import time\ndef ring(): time.sleep(" + seconds + "); return 7\n");
}

}  // namespace

TEST_CASE("each side imports its own checkout, however the package is installed") {
  Project project;
  write_package(project, "0.001");
  project.write(
      "bench.py",
      "import time, shop.till\nprint(time.sleep and shop.till.__file__.count('/head/') + 1)\n");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'command'\ncommand = 'python3 bench.py'\npattern = "
             "'(?<t>\\d+)'\ntime = '{t} s'\n");
  project.write("notes", "");
  project.environment["PYTHONUSERBASE"] = project.outside("user");
  const fs::path site(flopgate::trim(project.shell("python3 -m site --user-site")));
  const std::string source = project.root / "src";
  SECTION("by a path, as pip install -e does") {
    flopgate::write_file(site / "shop.pth", source);
  }
  SECTION("by a finder, as newer setuptools does") {
    flopgate::write_file(site / "shop.pth", "import shop_finder");
    flopgate::write_file(site / "shop_finder.py", R"(import sys, importlib.util
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "shop": return importlib.util.spec_from_file_location(name, ")" +
                                                      source + R"(/shop/__init__.py")
sys.meta_path.append(Finder))");
  }
  SECTION("as a copy") {
    fs::create_directories(site);
    fs::copy(source, site, fs::copy_options::recursive);
  }
  SECTION("as a copy, which the change outgrows") {
    fs::create_directories(site);
    fs::copy(source, site, fs::copy_options::recursive);
    for (const char* name : {"a", "b", "c"}) project.write(fmt::format("src/shop/{}.py", name), "");
  }
  SECTION("as a copy in a namespace") {
    project.shell("git rm -q src/shop/__init__.py");
    project.merge();
    project.write("notes", "again");
    fs::create_directories(site);
    fs::copy(source, site, fs::copy_options::recursive);
  }
  SECTION("for a command that sets PYTHONPATH anew") {
    project.shell("sed -i 's/python3/PYTHONPATH=. python3/' flopgate.toml");
    project.merge();
    project.write("notes", "again");
    flopgate::write_file(site / "shop.pth", source);
  }
  SECTION("by PYTHONPATH") {
    project.environment["PYTHONPATH"] = source;
  }
  REQUIRE(project.shell("python3 -B bench.py") == "1\n");
  CHECK(project.check().exits(1).find("s")["ratio"].asDouble() == 2.0);
}

TEST_CASE("a module that only the working tree has is an error") {
  Project project;
  project.write(".gitignore", "built.py\n");
  project.write("built.py", "");
  project.write("ops.py", "import built\ndef f(): pass\n");
  start_with(project, "[[suite]]\nname = 's'\nharness = 'python'\nfunction = 'ops:f'\n");
  project.write("notes", "");
  project.environment["PYTHONPATH"] = project.root;
  CHECK_THAT(project.check().exits(2).err, has("built"));
}

TEST_CASE(
    "init finds pytest's benchmarks, and a slower package fails though it is installed in editable "
    "mode") {
  Project project;
  if (!finds_pytest(project)) return;
  write_package(project, "0.001");
  project.write("pytest.ini",
                "[pytest]\nrequired_plugins = pytest-benchmark\naddopts = -x --benchmark-skip "
                "--benchmark-sort=name --strict-markers\n");
  project.write("bench/conftest.py",
                "def pytest_benchmark_update_json(config, benchmarks, output_json): pass\n");
  project.write("bench/test_shop.py", R"(import pytest, shop.till
def test_plain(): assert False
@pytest.mark.benchmark(group="till")
@pytest.mark.parametrize("n", [1])
def test_ring(benchmark, n):
    assert benchmark(shop.till.ring) == 7
    benchmark.extra_info["flops"] = 12
def test_skipped(benchmark): pytest.skip("no till")
)");
  project.commit();
  project.environment["PYTHONUSERBASE"] = project.outside("user");
  flopgate::write_file(
      fs::path(flopgate::trim(project.shell("python3 -m site --user-site"))) / "shop.pth",
      (project.root / "src").string());
  project.flopgate({"init"}).exits(0);
  CHECK_THAT(project.read("flopgate.toml"), has("\nmemory_tolerance = "));
  CHECK_THAT(project.read("flopgate.toml"),
             has(recipe("tests").substr(recipe("tests").find("harness"))));
  start_with(project, recipe("tests") + kFewPairs);
  write_package(project, "0.02");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("bench/test_shop.py::test_ring[1]") == "worse");
  CHECK(answer.find("bench/test_shop.py::test_ring[1]", "claimed_flops")["head"] == "12");
  CHECK(answer.status_of("bench/test_shop.py::test_skipped") == "skipped");
}

TEST_CASE(
    "a test that fails after its timing, newly skips or times nothing is an error of its own") {
  Project project;
  if (!finds_pytest(project)) return;
  const auto write_tests = [&](const Strings& bodies) {
    std::string text = "import pytest\n";
    for (std::size_t i = 0; i < bodies.size(); ++i)
      text += fmt::format("def test_{}(benchmark): {}\n", i, bodies[i]);
    project.write("bench/test_a.py", text);
  };
  const std::string once = "left = [1]; benchmark.pedantic(left.pop)";
  write_tests({once, once, once, once});
  start_with(project, recipe("tests") + "[time]\nfloor = '1 s'\n");
  write_tests({once, once + "; assert 1 == 2", "pytest.skip('gone')", "pass"});
  const Answer answer = project.check().exits(2);
  CHECK(answer.status_of("bench/test_a.py::test_0") == "same");
  CHECK_THAT(answer.err, has("assert 1 == 2") && has("skipped at the head") && has("did not call"));
  project.write("bench/test_a.py", "import missing_module\n");
  CHECK_THAT(project.check().exits(2).err, has("missing_module"));
}

TEST_CASE("compare reads the files of the real pytest-benchmark") {
  Project project;
  if (!finds_pytest(project)) return;
  if (!flopgate::run({{"python3", "-c", "import pytest_benchmark"}, ".", project.environment})
           .ok()) {
    WARN("TEST SKIPPED: pytest-benchmark is not installed");
    return;
  }
  for (const std::string seconds : {"0.001", "0.03"}) {
    project.write("test_a.py",
                  "import time\ndef test_a(benchmark): benchmark.pedantic(time.sleep, [" + seconds +
                      "], rounds=15)\n");
    project.shell("python3 -B -m pytest -q --benchmark-json " + seconds + ".json");
  }
  CHECK(project.judge("compare", {"0.001.json", "0.03.json"})
            .exits(1)
            .status_of("test_a.py::test_a") == "worse");
}

TEST_CASE("plain functions are timed without their set-up, and work left running is waited for") {
  const Project project;
  const auto write_ops = [&](const std::string& seconds) {
    project.write("bench/ops.py", R"(import asyncio, time
class Pending:
    def block_until_ready(self): time.sleep()" +
                                      seconds + R"()
def matmul(n, dtype):
    assert dtype == "float32"
    time.sleep(0.05)
    return (lambda: Pending()) if n == 64 else lambda: asyncio.sleep()" +
                                      seconds + ")\n");
  };
  write_ops("0.001");
  start_with(project, recipe("functions") + kFewPairs + "[[rule]]\nmatch = '*'\nflops = 'n^3'\n");
  write_ops("0.015");
  const Answer answer = project.check().exits(1);
  for (const char* n : {"64", "128"})
    CHECK(answer.status_of(fmt::format("bench.ops:matmul/dtype:float32/n:{}", n)) == "worse");
  CHECK(answer.find("bench.ops:matmul/dtype:float32/n:64", "flops")["head"] == "262144");
}

TEST_CASE("a function that pays a cost in every sixtieth call is worse") {
  const Project project;
  const auto write_ops = [&](const std::string& flush) {
    project.write("ops.py", R"(import itertools, time
def add(n):
    calls = itertools.count(1)
    return lambda: time.sleep(0.001 if n > 1 or next(calls) % 60 else )" +
                                flush + ")\n");
  };
  write_ops("0.001");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'python'\nfunction = 'ops:add'\n"
             "parameters = { n = [1, 2, 3, 4, 5] }\n" +
                 kFewPairs);
  write_ops("0.6");
  CHECK(project.check().exits(1).status_of("ops:add/n:1") == "worse");
}

TEST_CASE("a script that keeps Python from importing its own checkout is told of") {
  const Project project;
  write_script(project, "run", "PYTHONPATH=. python3 -c 'import time; time.sleep(0.1); print(1)'");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'command'\ncommand = './run'\n"
             "pattern = '(?<t>1)'\ntime = '{t} s'\n");
  project.write("notes", "");
  CHECK_THAT(project.check().exits(0).out, has("without flopgate's PYTHONPATH"));
}

TEST_CASE("work in a generator or a list of futures is timed, and a callable result is told of") {
  const Project project;
  project.write("ops.py", R"(import concurrent.futures, time
pool = concurrent.futures.ThreadPoolExecutor()
def lazy(): yield time.sleep(0.002)
def many(): return [pool.submit(time.sleep, 0.002) for _ in range(2)]
def model(): return Model()
class Model:
    def __call__(self): pass
)");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'python'\n"
             "function = ['ops:lazy', 'ops:many', 'ops:model']\n[time]\nfloor = '1 s'\n");
  project.write("notes", "");
  const Answer answer = project.check().exits(0);
  for (const char* name : {"ops:lazy", "ops:many"})
    CHECK(answer.find(name)["base"].asDouble() > 2e6);
  CHECK_THAT(answer.out, has("could be called"));
}
