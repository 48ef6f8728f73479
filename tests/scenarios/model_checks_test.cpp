// [[model]] entries in check and accept.
#include "scenarios/support/project.hpp"

namespace {

// At 8 tokens attention is 3 * 4 * 2 * 4 * 26 = 2496; without its window it would be 3456.
void write_tiny_model(const Project& project, int vocabulary = 10) {
  project.write("tiny.json",
                R"({"model_type": "mistral", "hidden_size": 8, "num_hidden_layers": 1,
                    "num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 16,
                    "sliding_window": 4, "vocab_size": )" +
                    std::to_string(vocabulary) + "}");
}

std::string tiny_entry(const std::string& keys) {
  return "[[model]]\nname = 'tiny'\nconfig = 'tiny.json'\n" + keys + "\n";
}

void start_with_model(const Project& project, const std::string& keys) {
  write_tiny_model(project);
  project.write("flopgate.toml", tiny_entry(keys));
  project.commit();
  project.shell("git checkout -q -b change");
}

const std::string kClaimsFile = "seq = 8\nclaim = 'cat claim.json'\n";

}  // namespace

TEST_CASE("the fault of MaxText's pull request 2030 fails at 32,768 alone, and its fix passes") {
  if (!flopgate::find_program("python3", flopgate::current_environment())) {
    WARN("TEST SKIPPED: it needs python3");
    return;
  }
  const Project project;
  project.shell("cp '" EXAMPLES "'/llama4-scout/* .");
  project.commit();
  const std::string mistake = "attention matches chunked layers counted as global";
  const Answer before = project.check().exits(1);
  for (const Json::Value& check : before.report["checks"]) {
    const bool is_fault =
        check["name"] == "llama4-scout/seq:32768/attention" && check["metric"] == "claimed_flops";
    CHECK((check["status"] == "changed") == is_fault);
  }
  const Json::Value fault = before.find("llama4-scout/seq:32768/attention", "claimed_flops");
  CHECK(std::stod(fault["head"].asString()) == Approx(1583.297e12).epsilon(1e-6));
  CHECK(std::stod(fault["expected"].asString()) == Approx(692.741e12).epsilon(1e-6));
  for (const std::string& text : {before.out, before.markdown, fault["detail"].asString()}) {
    CHECK_THAT(text, has(mistake));
  }
  project.shell(
      flopgate::replace_all(fault["next"][0]["command"].asString(), "flopgate", "'" FLOPGATE "'") +
      " || [ $? = 1 ]");

  CHECK_THAT(project.accept().exits(0).out, has("will still fail") && has(mistake));
  project.shell("git add -A; git commit -q --amend -m first");
  project.check().exits(1);

  project.shell("git apply fix.patch");
  const Json::Value mended = project.check({"--strict"})
                                 .exits(0)
                                 .find("llama4-scout/seq:32768/attention", "claimed_flops");
  CHECK(mended["status"] == "same");
  CHECK(mended["tolerance"].asDouble() == Approx(0.001));
}

TEST_CASE("each component of a model at each length is held against the baselines") {
  const Project project;
  start_with_model(project, "seq = [100, 8]");
  project.shell("git checkout -q main");
  CHECK_THAT(project.check().exits(2).err, has("nothing was compared") && has("flopgate accept"));
  project.accept().exits(0);
  CHECK(project.shell("ls baselines") == "models.toml\n");
  CHECK(project.read("baselines/models.toml")
            .starts_with("# Written by `flopgate accept`.\nformat = 1\n\n[[model]]\nname = "
                         "\"tiny\"\nseq = \"8\"\n"
                         "attention = \"2496\"\nweights = \"34560\"\ntotal = \"37056\"\n\n"));
  project.shell("git checkout -q change");
  project.merge();
  CHECK(project.check().exits(0).report["checks"].size() == 6);
  CHECK_THAT(project.accept().exits(0).out, has("up to date"));

  write_tiny_model(project, 11);
  const Answer changed = project.check().exits(1);
  CHECK(changed.status_of("tiny/seq:8/attention", "flops") == "same");
  CHECK(changed.status_of("tiny/seq:8/weights", "flops") == "changed");
  CHECK(changed.status_of("tiny/seq:100/total", "flops") == "changed");
  CHECK_THAT(changed.out, has("34560 -> 34944") && has("commit the result of: flopgate accept"));

  project.accept({"--filter", "tiny/seq:8"}).exits(0);
  CHECK(project.check().exits(1).status_of("tiny/seq:8/weights", "flops") == "accepted");
  project.accept().exits(0);
  CHECK(project.check().exits(0).find("tiny/seq:100/weights", "flops")["base"] == "432000");
}

TEST_CASE("a model with no baselines is held against the base's") {
  const Project project;
  start_with_model(project, "seq = 8");
  project.write("flopgate.toml", tiny_entry("seq = 8\npairs = 'dense'"));
  CHECK(project.check().exits(1).status_of("tiny/seq:8/attention", "flops") == "changed");
}

TEST_CASE("a dropped length, claim or component fails until it is accepted, stored or not") {
  const bool is_stored = GENERATE(true, false);
  const std::string claims = "\nclaim = 'cat claim.json'\nclaim_tolerance = '1000%'";
  const Project project;
  project.write("claim.json", R"({"attention": 2496, "weights": 34560})");
  start_with_model(project, "seq = [8, 9]" + claims);
  if (is_stored) project.accept().exits(0);
  project.merge();

  std::string metric = "claimed_flops";
  SECTION("a length") {
    project.write("flopgate.toml", tiny_entry("seq = 8" + claims));
    metric = "flops";
  }
  SECTION("the claim") {
    project.write("flopgate.toml", tiny_entry("seq = [8, 9]"));
  }
  SECTION("a component") {
    project.write("claim.json", R"({"weights": 34560})");
  }
  CHECK(project.check().exits(1).status_of("tiny/seq:9/attention", metric) == "removed");
  project.shell("rm -rf baselines");
  project.check().exits(1);
  project.accept().exits(0);
  CHECK(project.check().exits(0).status_of("tiny/seq:9/attention", metric) == "accepted");
  project.merge();
  project.write("notes", "harmless");
  CHECK_THAT(project.check().exits(0).out, !has("ccepted"));
}

TEST_CASE("a claim's tolerance comes from the base") {
  const Project project;
  project.write("claim.json", R"({"attention": 2.496e3})");
  start_with_model(project, kClaimsFile);
  project.write("claim.json", R"({"attention": 3456})");
  project.write("flopgate.toml", tiny_entry(kClaimsFile + "claim_tolerance = '50%'"));
  project.accept().exits(0);
  CHECK_THAT(project.check().exits(1).out,
             has("model tiny: claim_tolerance: 0.1% -> 50%") && has("counted as global"));
  project.merge();
  project.write("notes", "harmless");
  project.check().exits(0);
}

TEST_CASE("a claim that fails, hangs or prints no component is an error, and nothing is accepted") {
  const auto [command, cause] =
      GENERATE(std::pair("echo oh no >&2; exit 3", "status 3\n    | oh no"),
               std::pair("echo 2496", "no JSON object"),
               std::pair("sleep 100", "raise its model's timeout"));
  const Project project;
  start_with_model(project, std::string("seq = 8\ntimeout = '0.5s'\nclaim = '") + command + "'");
  const Answer answer = project.check().exits(2);
  CHECK(answer.status_of("tiny/seq:8", "claimed_flops") == "error");
  CHECK_THAT(answer.err, has(cause));
  project.accept().exits(2);
  CHECK(!fs::exists(project.root / "baselines"));

  project.write("flopgate.toml", tiny_entry("seq = 8"));
  project.check().exits(1);
  project.write("claim.json", R"({"attention": 2496})");
  project.write("flopgate.toml", tiny_entry(kClaimsFile));
  project.check().exits(0);
}

TEST_CASE("every report warns of lengths that pass no window") {
  const Project project;
  start_with_model(project, "seq = [2, 4]");
  const std::string warning = "warning for tiny: no listed length passes the model's window of 4";
  CHECK_THAT(project.accept().exits(0).out, has(warning));
  const Answer answer = project.check().exits(0);
  for (const std::string& text :
       {answer.out, answer.markdown, answer.report["notes"].toStyledString()}) {
    CHECK_THAT(text, has(warning));
  }
  project.write("flopgate.toml", tiny_entry("seq = [2, 4, 5]"));
  CHECK_THAT(project.check({"--filter", "tiny/seq:2/*"}).exits(0).out, !has("warning"));
}

TEST_CASE("a model that cannot be read is an error at the head, and can be mended") {
  const Project project;
  start_with_model(project, "seq = 8");
  project.accept().exits(0);
  project.shell("rm tiny.json");
  CHECK_THAT(project.check().exits(2).err,
             has("model tiny (flopgate.toml:2): the checkout has no tiny.json"));
  project.write("tiny.json", R"({"model_type": "mystery"})");
  CHECK_THAT(project.check().exits(2).err, has("mystery"));
  project.merge();
  write_tiny_model(project);
  project.check({"--strict"}).exits(0);
}

TEST_CASE("models stand beside suites, and their claims may use the build") {
  const Project project;
  write_tiny_model(project);
  project.start("op;ms=1", tiny_entry(R"(seq = 8
claim = """test -x {build}/bench && echo '{"attention": 2496}'""")"));
  project.accept().exits(0);
  CHECK(project.shell("ls baselines") == "benchmarks.toml\nmodels.toml\n");
  CHECK(project.check().exits(0).report["checks"].size() == 5);
  CHECK(project.check({"--suite", "main"}).exits(0).report["checks"].size() == 1);
  CHECK(project.check({"--suite", "models"}).exits(0).report["checks"].size() == 4);
  CHECK_THAT(project.check({"--filter", "tiny/seq:9"}).exits(2).err,
             has("the nearest is tiny/seq:8"));
  const std::string stored = project.shell("cat baselines/*");
  project.accept({"--suite", "models"}).exits(0);
  project.accept({"--suite", "main"}).exits(0);
  CHECK(project.shell("cat baselines/*") == stored);
}

TEST_CASE("a model's claim that is as wrong as on the base is a warning") {
  const Project project;
  project.write("claim.json", R"({"attention": 3456, "weights": 1, "total": 2})");
  start_with_model(project, kClaimsFile);
  project.write("notes", "harmless");
  CHECK_THAT(project.check().exits(0).out, has("wrong by the same amount"));
  project.write("claim.json", R"({"attention": 3457, "weights": 1, "total": 2})");
  project.check().exits(1);
}

TEST_CASE("a model is advisory by the base's word, in its entry or in a rule") {
  const std::string advisory =
      GENERATE("advisory = true", "[[rule]]\nmatch = 'tiny/*'\nadvisory = true");
  const Project project;
  project.write("claim.json", R"({"attention": 2496})");
  start_with_model(project, kClaimsFile);
  project.write("flopgate.toml", tiny_entry(kClaimsFile + advisory));
  project.write("claim.json", R"({"attention": 3456})");
  project.check().exits(1);
  project.write("claim.json", R"({"attention": 2496})");
  project.merge();
  project.write("claim.json", R"({"attention": 3456})");
  CHECK_THAT(project.check().exits(0).out, has("1 advisory") && !has("matches no"));
}

TEST_CASE("the change that fixes a broken base cannot alter a model unseen") {
  const Project project;
  SECTION("where the build makes its file") {
    write_tiny_model(project);
    project.write("make.sh", "cp tiny.json \"$1\"");
    project.write("flopgate.toml", "[build]\ncommands = ['sh make.sh {build}']\n" +
                                       flopgate::replace_all(tiny_entry("seq = 8"), "tiny.json",
                                                             "{build}/tiny.json"));
    project.commit();
    project.write("make.sh", "exit 1");
    project.commit();
    project.write("make.sh", "cp tiny.json \"$1\"");
    project.check().exits(0);
  }
  SECTION("where its file is damaged") {
    project.write("tiny.json", "{,}");
    project.write("flopgate.toml", tiny_entry("seq = 8"));
    project.commit();
  }
  write_tiny_model(project, 20);
  CHECK(project.check().exits(1).status_of("tiny/seq:8/total", "flops") == "changed");
  project.accept().exits(0);
  project.check().exits(0);
}

TEST_CASE("a glob of models follows a link to a folder, and ** may stand for none") {
  const Project project;
  write_tiny_model(project);
  project.shell(
      "mkdir all real; cp tiny.json all/a.json; mv tiny.json real/b.json; ln -s ../real all/link");
  project.write("flopgate.toml",
                flopgate::replace_all(tiny_entry("seq = 8"), "tiny.json", "all/**/*.json"));
  project.commit();
  project.write("notes", "");
  const Answer answer = project.check().exits(0);
  for (const std::string name : {"a", "link/b"})
    CHECK(answer.status_of("tiny/" + name + "/seq:8/total", "flops") == "same");
}

TEST_CASE("a rule may name a model whose file the build makes") {
  const Project project;
  write_tiny_model(project);
  project.write("flopgate.toml",
                "[build]\ncommands = ['cp tiny.json {build}']\n[[suite]]\nname = 's'\nharness = "
                "'command'\ncommand = 'true'\nread = 'none'\n[[rule]]\nmatch = 's'\nmodel = "
                "'tiny'\nflops = 'model'\n" +
                    flopgate::replace_all(tiny_entry("seq = 8"), "tiny.json", "{build}/tiny.json"));
  project.commit();
  CHECK(project.check({"--suite", "s"}).exits(0).status_of("s", "flops") == "added");
}
