# mypy: allow-subclassing-any
"""Builds the kernels with CMake, as a library inside the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

LIBRARY = "libattention_bridge.so"
NEEDS = "it needs CMake, a C++20 compiler and Highway (Debian: g++ cmake make libhwy-dev)"


class BuildWithCMake(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        # ctypes loads the library, so its name has no Python version.
        return str(Path(*fullname.split(".")).with_name(LIBRARY))

    def build_extension(self, ext: Extension) -> None:
        folder = Path(self.build_temp).resolve()
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
        configure = ["-S", str(Path(__file__).resolve().parent), "-B", str(folder)]
        configure += ["-DCMAKE_BUILD_TYPE=Release", "-DFLOPGATE_ATTENTION_BENCH=OFF"]
        configure += [f"-DCMAKE_PREFIX_PATH={sys.prefix}"]
        build = ["--build", str(folder), "--target", "attention_bridge", "--parallel", jobs]
        try:
            for arguments in (configure, build):
                subprocess.run(["cmake", *arguments], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"flopgate-attention was not built: {error}\nNote that {NEEDS}.")
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / LIBRARY, target)


setup(
    ext_modules=[Extension("flopgate_attention.bridge", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
)
