"""Runs the script of a job of flopgate's pipeline, as GitLab's runner does: gitlab_job.py JOB

The current folder is the checkout. It leaves in ../artifacts only what the job declares.
"""

import subprocess
import sys
from pathlib import Path

import yaml

jobs = yaml.safe_load(
    Path(yaml.safe_load(Path(".gitlab-ci.yml").read_text())["include"][0]["local"]).read_text()
)
job = jobs[jobs[sys.argv[1]]["extends"]] | jobs[sys.argv[1]]
lines = [line for line in job["before_script"] + job["script"] if not line.startswith("apt-get ")]
if any(needed in jobs for needed in job["needs"]) and Path("../artifacts").exists():
    subprocess.check_call(["cp", "-rT", "../artifacts", "."])
status = subprocess.call(["bash", "-eo", "pipefail", "-c", "\n".join(lines)])
artifacts = job.get("artifacts", {})
if status == 0 or artifacts.get("when") == "always":
    Path("../artifacts").mkdir(exist_ok=True)
    for path in [*artifacts.get("paths", []), *artifacts.get("reports", {}).values()]:
        subprocess.call(["cp", "-r", "--parents", path, "../artifacts"])
sys.exit(status)
