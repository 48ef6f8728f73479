#include "harness/command/mapping.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

std::vector<flopgate::Benchmark> mapped(const std::string& keys, const std::string& output) {
  const flopgate::Config config =
      flopgate::parse_config("[[suite]]\nname = 's'\n" + keys, "f.toml");
  return flopgate::Mapping(config.suites[0]).read(output, std::nullopt);
}

// "name=time,time", or "name!message" for one that did not run.
std::string times_in(const std::string& keys, const std::string& output) {
  flopgate::Strings cases;
  for (const flopgate::Benchmark& benchmark : mapped(keys, output)) {
    flopgate::Strings times;
    for (const flopgate::Run& run : benchmark.result.runs)
      times.push_back(fmt::format("{:g}", run.real_nanoseconds));
    cases.push_back(benchmark.id.name + (benchmark.ran() ? "=" + flopgate::join(times, ",")
                                                         : "!" + benchmark.result.message));
  }
  return flopgate::join(cases, " ");
}

std::string proposed_for(const std::string& output) {
  return flopgate::propose_mapping({output}, {output});
}

const std::string kNameAndTime = "case = '{op}'\ntime = '{t} ns'\n";
const std::string kCsvKeys = "read = 'csv'\n" + kNameAndTime;
const std::string kJsonKeys = "read = 'json'\n" + kNameAndTime;

}  // namespace

TEST_CASE("CSV is read as programs write it") {
  const std::string output = GENERATE(
      "op,t\na,1.5\nb,2\n", "\xef\xbb\xbfop,t\r\na,1.5\r\n\r\nb,2", "op;t\na;1,5\nb;2\n",
      "op\tt\na\t1.5\nb\t2\n", "OP,T\na,1.5\nb,2\n", "op,T,t\na,9,1.5\nb,9,2\n",
      "op, t\na, 1.5\nb, 2\n", "\"op\",\"t\"\n\"a\",\"1.5\"\n\"b\",\"2\"\n",
      "# op,t\na,1.5,\nb,2,\n",
      "loading \"model\nop,t\na,1.5\nshapes: 1, 2, 3\nDone, almost\nop,t\nb,2\nbye\n",
      "op,t\na,1.5\nt,op\n2,b\n", "| op | t |\n|----|--:|\n| a | 1.5 |\n| b | 2 |\n",
      "op,t\n\x1b[32ma\x1b[0m,1.5\nb,+2e0\n", "op,note,t\na,\"two\nlines\",1.5\nb,5\" disk,2\n");
  CAPTURE(output);
  CHECK(times_in(kCsvKeys, output) == "a=1.5 b=2");
}

TEST_CASE("any table comes back from any dialect of CSV") {
  Random random(15);
  for (int round = 0; round < 300; ++round) {
    const std::string delimiter(1, ",;\t"[round % 3]);
    const std::string end = random.chance(0.5) ? "\n" : "\r\n";
    const std::string header = fmt::format("op{}t{}", delimiter, end);
    std::string output = fmt::format("starting up{}{}", end, header);
    flopgate::Strings expected;
    for (int row = 1; row <= 5; ++row) {
      std::string name = "r" + std::to_string(row);
      for (const char* piece : {",", ";", "\"", " x", "|", "'", "{t}", "\xc3\xa9"})
        name += random.chance(0.3) ? piece : "";
      const bool is_quoted = flopgate::contains(name, delimiter) ||
                             flopgate::contains(name, "\"") || random.chance(0.3);
      output += fmt::format(
          "{}{}{}{}", is_quoted ? '"' + flopgate::replace_all(name, "\"", "\"\"") + '"' : name,
          delimiter, row * round + 1, end);
      if (random.chance(0.2)) output += random.chance(0.5) ? header : "[info] still running" + end;
      expected.push_back(fmt::format("{}={}", name, row * round + 1));
    }
    CAPTURE(output);
    REQUIRE(times_in(kCsvKeys, output) == flopgate::join(expected, " "));
  }
}

TEST_CASE("JSON is read as a list, as lines, and by a path") {
  CHECK(times_in(
            kJsonKeys,
            "[INFO] go\n[\n {\"op\": \"a\", \"t\": 1},\n {\"op\": \"b\", \"t\": \"2\"}\n]\nbye") ==
        "a=1 b=2");
  CHECK(
      times_in(
          kJsonKeys,
          "{\"level\": 1}\n{\"op\": \"a\", \"t\": 1, \"loss\": NaN}\n{\"op\": \"a\", \"t\": 2}") ==
      "a=1,2");
  CHECK(times_in("read = 'json'\nrows = 'runs.sizes'\ncase = '{op}/{n}'\ntime = '{stats.mean} us'",
                 R"({"runs": [{"op": "a", "sizes": [{"n": 8, "stats": {"mean": 2}}]}]})") ==
        "a/8=2000");
  CHECK(times_in("read = 'json'\nrows = 'all.*'\ncase = '{key}'\ntime = '{value} ns'",
                 R"({"all": {"a": 1, "b": 2}})") == "a=1 b=2");
  CHECK(times_in("read = 'json'\nrows = 'latencies'\ntime = '{latencies} ns'",
                 R"({"latencies": [3, 4]})") == "s=3,4");
  CHECK(times_in(kJsonKeys, "{\"op\": \"a\", \"t\": 1}\n..{\"op\": \"b\", \"t\": 2}") == "a=1 b=2");
  CHECK_THROWS_WITH(mapped(kJsonKeys, R"([{"op": "a", "t": 1}, {"op")"), has("cut off"));
  CHECK_THROWS_WITH(mapped(kJsonKeys, R"({"results": [{"op": "a", "t": 1}]})"),
                    has("rows = \"results\""));
  CHECK_THROWS_WITH(mapped(kJsonKeys, "{\"a\":" + std::string(100'000, '[')), has("cut off"));
}

TEST_CASE(
    "a log gives repetitions, less its warm-up; a rate is a time; other numbers are counters") {
  const std::string log = "step 1: 9 ms, loss 4\nstep 2: 2 ms, loss 3\nstep 3: 3 us, loss 2\n";
  const std::string keys =
      "pattern = '^step \\d+: (?<t>\\S+) (?<u>\\w+), loss (?<loss>.*)$'\ntime = '{t} "
      "{u}'\nskip_first = ";
  CHECK(times_in(keys + "1", log) == "s=2e+06,3000");
  CHECK(mapped(keys + "1", log)[0].result.runs[0].counters ==
        std::map<std::string, double>{{"loss", 3}});
  CHECK_THAT(mapped(keys + "1", log)[0].result.warning, has("differ widely"));
  CHECK_THAT(times_in(keys + "3", log), has("skip_first drops 3"));
  CHECK(times_in("read = 'csv'\nrate = '{r} tokens/s'", "r\n1e6\n") == "s=1000");
}

TEST_CASE("a row that failed quietly gives no time") {
  for (const std::string figure : {"0", "nan", "-1", "inf", "", "N/A", "1.5x"})
    CHECK_THAT(times_in(kCsvKeys, "op,t\na,1\nb," + figure), has("a=1 b!") && has("op=b"));
  CHECK_THAT(times_in(kCsvKeys, "op;t\na;1,234"), has("a!"));
  CHECK_THAT(times_in(kJsonKeys, R"([{"op": "a", "t": 1}, {"op": "b"}])"),
             has("b!a row has no field 't'"));
  CHECK(times_in(kCsvKeys + "failed = { state = 'fail*' }\nskipped = 'skip'",
                 "op,t,state,skip\na,1,ok,0\nb,1,FAILED,\nc,0,ok,yes") ==
        "a=1 b!state is FAILED c!skip is yes");
  CHECK_THROWS_WITH(mapped(kCsvKeys + "failed = 'stat'", "op,t,state\na,1,ok"),
                    has("no field 'stat'"));
  CHECK_THROWS_WITH(mapped(kCsvKeys, ""), has("empty"));
  CHECK_THROWS_WITH(mapped(kCsvKeys, "op,t\n"), has("no rows"));
  CHECK_THROWS_WITH(mapped(kCsvKeys, "op,time\na,1\n"), has("field 't'") && has("op=a, time=1"));
  CHECK_THROWS_WITH(mapped(kCsvKeys, "op,n,t\na,1,1\nb,2"), has("2 fields where the header has 3"));
  CHECK_THROWS_WITH(mapped(kCsvKeys, "op,t\nf<1,2>,3"), has("3 fields where the header has 2"));
  CHECK_THROWS_WITH(mapped("read = 'csv'\ntime = '{t} ns'", "op,t\na,1\nb,2"),
                    has("case = \"{op}\""));
  CHECK_THROWS_WITH(mapped("pattern = '(?<op>\\w) (?<t>\\d)'\ntime = '{t} ns'", "a 1\nb 2"),
                    has("case = \"{op}\""));
}

TEST_CASE("Bencher's and github-action-benchmark's JSON need no mapping") {
  CHECK(
      times_in(
          "",
          R"({"a": {"latency": {"value": 5, "lower_value": 4}}, "b": {"throughput": {"value": 1e8}}})") ==
      "a=5 b=10");
  CHECK(
      times_in("", R"({"a": [{"parameters": {"n": 64}, "measures": {"latency": {"p50": 5}}}]})") ==
      "a/n:64=5");
  CHECK(
      times_in(
          "",
          R"([{"name": "a", "unit": "ms", "value": 5}, {"name": "b", "unit": "ns/iter", "value": 5},
                        {"name": "c", "unit": "MB/s", "value": 100}, {"name": "d", "unit": "MB", "value": 1}])") ==
      "a=5e+06 b=5 c=10 d!its unit, MB, is neither a time nor a rate");
  CHECK_THAT(times_in("", R"([{"name": "a", "unit": "ops/sec", "value": 0}])"), has("a!"));
  const auto [unit, time] = GENERATE(table<std::string, std::string>({{"ops/ms", "500000"},
                                                                      {"req/min", "3e+10"},
                                                                      {"Mbps", "500"},
                                                                      {"ktok/s", "500000"},
                                                                      {"tokens/s/gpu", "5e+08"},
                                                                      {"items per second", "5e+08"},
                                                                      {"ms_per_token", "2e+06"}}));
  CHECK(times_in("", R"([{"name": "a", "value": 2, "unit": ")" + unit + "\"}]") == "a=" + time);
  CHECK_THROWS_WITH(mapped("", "{}"), has("needs read, and time or rate"));
}

TEST_CASE("keys that do not fit together are refused by name") {
  CHECK_THROWS_WITH(mapped("read = 'xml'", ""), has("f.toml:3") && has("csv, json"));
  CHECK_THROWS_WITH(mapped("read = 'csv'", ""), has("say which field"));
  CHECK_THROWS_WITH(mapped(kCsvKeys + "rate = '{r}'", ""), has("flops_rate"));
  CHECK_THROWS_WITH(mapped("read = 'none'\ntime = '{t} s'", ""), has("whole process"));
}

TEST_CASE("the mapping that init proposes reads the output that it was shown") {
  const auto [output, times] = GENERATE(table<std::string, std::string>({
      {"hello\nop,n,iters,min_us,avg_us\nadd,8,10,1,2\nadd,16,20,1,3\nmul,8,10,1,4\n",
       "add/n:8=2000 add/n:16=3000 mul/n:8=4000"},
      {R"({"results": [{"name": "a", "tokens_per_s": 1e9}]})", "a=1"},
      {R"([{"name": "a", "unit": "ms", "value": 5}])", "a=5e+06"},
      {"completed step: 1, seconds: 9\ncompleted step: 2, seconds: 1\ncompleted step: 3, seconds: "
       "2\n",
       "s=1e+09,2e+09"},
      {"no_op_offload,n,avg_ns\n0,8,2\n0,16,3\n", "n:8=2 n:16=3"},
      {"input 9 bytes, 0 seconds\n-1  43332 (2.727) 500.0 MB/s 2712.2 MB/s\n", "s=2e+06"},
      {"op,tokens_per_ms\na,1e9\n", "a=1"},
      {"op,sparsity,ns,error\na,0.5,2,0.1\na,0.9,3,0.2\n", "a/sparsity:0.5=2 a/sparsity:0.9=3"},
      {"step,loss,ns\n1,0.5,2\n2,0.4,3\n", "s=2,3"},
      {"gemm: 1,350.0 ms\nconv: 2 ms\n", "gemm=1.35e+09 conv=2e+06"},
      {"mul: n=64 took 1 ns\nmul: n=128 took 8 ns\n", "mul: n=64 took=1 mul: n=128 took=8"},
      {"Perf: 1 ns, 9 TFlops, K<64>\nPerf: 2 ns, 4 TFlops, K<8>\n", "Perf/K<64>=1 Perf/K<8>=2"},
      {"op,Disposition,ns\na,passed,2\nb,incorrect,1\n", "a=2 b!Disposition is incorrect"},
      {"step 1 took 4 ms\nstep 2 took 5 ms\n", "s=4e+06,5e+06"},
      {"ADD(f32): 100 runs - 2.5 us/run\nsort 1000   3 ms\n", "ADD(f32)=2500 sort 1000=3e+06"},
  }));
  const std::string keys = proposed_for(output);
  CAPTURE(keys);
  CHECK(times_in(keys, output) == times);
  CHECK_THAT(times_in(proposed_for("step 1 took 4 ms\n"), "step 1 took 4 ms\nstep 2 took nan ms\n"),
             has("s!"));
  CHECK_THAT(proposed_for("done\n"), has("read = \"none\""));
}

TEST_CASE("what differs between two runs is no part of a proposed name") {
  const auto [shape, times] = GENERATE(table<std::string, std::string>({
      {"op,cycles,n,ns\ndot,6{0},64,1\ndot,7{0},128,2\n", "dot/n:64=1 dot/n:128=2"},
      {"dot64 9{0} iterations 1 ns\ndot128 8{0} iterations 2 ns\n", "dot64=1 dot128=2"},
  }));
  const auto output = [&, &shape = shape](int noise) {
    return fmt::format(fmt::runtime(shape), noise);
  };
  CHECK(times_in(flopgate::propose_mapping({output(1)}, {output(2)}), output(3)) == times);
}
