"""pip only. colcon reads package.xml (ament_cmake) and never runs this file."""

import functools
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Command, Distribution, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "ssr_tracking_ros"
ROOT = Path(__file__).resolve().parent
KERNELS = Path(NAME, "engine", "kernels")
# A fresh folder: a CMake cache would remember the last, deleted, build environment, and setuptools its old files.
SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def staged():
    """Build the interfaces and the kernels once; return (file, path below the install prefix) pairs."""
    # Under pip's build isolation the ROS wheels are not under sys.prefix.
    ros = Path(importlib.util.find_spec("ament_package").origin).parents[4]
    env = dict(os.environ, AMENT_PREFIX_PATH=str(ros), CMAKE_PREFIX_PATH=str(ros))
    build, stage = Path(SCRATCH.name, "build"), Path(SCRATCH.name, "stage")
    subprocess.run(
        [
            "cmake",
            "-S",
            ROOT,
            "-B",
            build,
            "-G",
            "Ninja",
            "-Wno-dev",
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_INSTALL_PREFIX={stage}",
            "-DBUILD_TESTING=OFF",
            "-DSSR_FOR_PIP=ON",
            f"-DPython3_EXECUTABLE={sys.executable}",
            "-DPYTHON_INSTALL_DIR=py",
            "-DCMAKE_INSTALL_MESSAGE=NEVER",
            f"-DCMAKE_PROJECT_INCLUDE={ROOT}/cmake/wheel_fixups.cmake",
        ],
        env=env,
        check=True,
    )
    subprocess.run(["cmake", "--build", build, "--target", "install"], env=env, check=True)
    return [
        (p, p.relative_to(stage)) for p in sorted(stage.rglob("*")) if p.is_file() and p.suffix not in (".pyc", ".c")
    ]


def generated_python():
    return [
        (p, Path(*rel.parts[1:]))
        for p, rel in staged()
        if rel.parts[:2] == ("py", NAME) and rel.parts[2] != "__init__.py"
    ]


def copy_all(command, pairs, base):
    for source, rel in pairs:
        command.mkpath(str(Path(base, rel).parent))
        Path(base, rel).unlink(
            missing_ok=True
        )  # whatever its date, and without disturbing a process that has it loaded
        command.copy_file(str(source), str(Path(base, rel)))


class BinaryDistribution(Distribution):
    def has_ext_modules(self):
        return True

    def has_data_files(self):
        return True


class BuildWithCmake(build_ext):
    def run(self):
        if not self.editable_mode:
            copy_all(self, generated_python(), self.build_lib)
            return
        # The kernels go beside their sources. The interfaces go into site-packages, where __init__.py finds them.
        kernels = [pair for pair in generated_python() if pair[1].parent == KERNELS]
        interfaces = [pair for pair in generated_python() if pair not in kernels]
        for module in (ROOT / KERNELS).glob("*.so"):  # also those of deleted sources, and of other Pythons
            module.unlink()
        copy_all(self, kernels, ROOT)
        copy_all(self, interfaces, self.get_finalized_command("install").install_lib)
        self.run_command("install_data")  # setuptools skips it for editable wheels


class InstallPrefix(Command):
    """lib/, share/ and include/: the venv becomes an ament prefix, as for the ROS wheels."""

    user_options = ()

    def initialize_options(self):
        self.install_dir = None

    def finalize_options(self):
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def run(self):
        copy_all(self, [pair for pair in staged() if pair[1].parts[0] != "py"], self.install_dir)


setup(
    packages=find_packages(include=[NAME + "*"]),
    package_data={"": ["*.json"], NAME + ".page": ["static/*"]},
    package_dir={"": "."},  # makes an editable install a plain .pth entry
    options={"build": {"build_base": str(Path(SCRATCH.name, "setuptools"))}},
    distclass=BinaryDistribution,
    cmdclass={"build_ext": BuildWithCmake, "install_data": InstallPrefix},
)
