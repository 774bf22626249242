"""The C++ library as the installed package ships it."""

import os
import re
import subprocess
import sysconfig
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import swarmlf

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = CHECKOUT / "cpp" / "examples"

installed = pytest.mark.skipif(
    Path(swarmlf.__file__).is_relative_to(CHECKOUT / "python"),
    reason="swarmlf is imported from its sources",
)


def run(*command, stdin=""):
    # CMake and Ninja come with the test extra, and the environment may not be activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@installed
def test_a_program_built_against_the_package_predicts_as_python_does(tmp_path):
    package = f"-Dswarmlf_DIR={swarmlf.get_cmake_dir()}"
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, "-G", "Ninja", package)
    run("cmake", "--build", tmp_path, "--target", "predict")

    rng = np.random.default_rng(0)
    names = np.array(["Zoë", "007", "7", "a long name", *"abcdefgh"])
    rows, columns = np.nonzero(rng.random((len(names), 50)) < 0.5)
    ratings = swarmlf.Ratings(names[rows], columns - 5, rng.uniform(1, 5, len(rows)))
    model = swarmlf.PLFA(n_threads=1).fit(ratings)
    model.save(tmp_path / "model.swarmlf")
    users, items = [*ratings.users, "stranger", "Zoë"], [*ratings.items, 3, 999]
    pairs = "".join(f"{user}\t{item}\n" for user, item in zip(users, items, strict=True))
    printed = run(tmp_path / "predict", tmp_path / "model.swarmlf", stdin=pairs)
    np.testing.assert_array_equal(np.array(printed.split(), float), model.predict(users, items))


@installed
def test_the_package_holds_every_header():
    def headers(folder):
        return {path.relative_to(folder) for path in Path(folder).rglob("*")}

    assert headers(swarmlf.get_include()) == headers(CHECKOUT / "cpp" / "include")


@installed
def test_python_and_cmake_report_one_version():
    config = Path(swarmlf.get_cmake_dir(), "swarmlfConfigVersion.cmake").read_text()
    release = re.search(r'set\(PACKAGE_VERSION "(.+)"\)', config)[1]
    assert swarmlf.__version__ == version("swarmlf")
    assert swarmlf.__version__.startswith(release)


def test_the_headers_define_no_macro():
    headers = list((CHECKOUT / "cpp" / "include").rglob("*.*"))
    assert headers
    assert [one for one in headers if re.search(rb"#\s*define\b", one.read_bytes())] == []


def test_the_docs_show_the_first_example_as_it_is_built():
    program = (EXAMPLES / "plfa.cpp").read_text()
    assert program in (CHECKOUT / "docs" / "cpp.md").read_text(encoding="utf-8")
