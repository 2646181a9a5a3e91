"""`./run` on machines other than this one. Stand-ins for the system's programs write down what they are asked."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# It passes for the version in its name, and as the Python of the environments that it makes.
PYTHON = """#!/bin/sh
case "$*" in
    -c*) exec {real} -S -c "import sys; sys.version_info = (3, {minor}); $2" ;;
    "-m venv"*) mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; printf '#!/bin/sh\\necho emo $*' >"$4/bin/emo"
        chmod +x "$4/bin/emo"; echo "venv 3.{minor}" >>"$LOG" ;;
    *"pip show"*) exit 1 ;;
    *) echo "$*" >>"$LOG"; [ -z "${{PIP_FAILS:-}}" ] ;;
esac
"""


@pytest.fixture
def run(tmp_path):
    """run(pythons, system, gpu) gives the finished process and the log."""
    for name in ("run", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("dirname", "cksum", "cat", "tee", "rm", "mkdir", "cp", "chmod"):
        (programs / name).symlink_to(shutil.which(name))

    def started(pythons, system="Linux", gpu=False, **environment):
        scripts = {name: PYTHON.format(real=sys.executable, minor=minor) for name, minor in pythons.items()}
        scripts |= dict.fromkeys(["fluidsynth", "ffmpeg", *["nvidia-smi"] * gpu], "#!/bin/sh\n")
        for name, script in (scripts | {"uname": f"#!/bin/sh\necho {system}"}).items():
            (programs / name).write_text(script)
            (programs / name).chmod(0o755)
        (log := tmp_path / "log").write_text("")
        places = {"PATH": programs, "HOME": tmp_path, "LOG": log, "EMO_SOUNDFONT": log}
        process = subprocess.run([tmp_path / "run", "data"], env=places | environment, capture_output=True, text=True)
        return process, log.read_text()

    return started


def test_a_python_that_torch_lacks_is_passed_over_or_refused(run):
    process, _ = run({"python3": 15})
    assert "needs Python 3.11 to 3.14" in process.stderr
    process, log = run({"python3": 15, "python3.13": 13})
    assert (process.stdout, log.splitlines()[0]) == ("emo data\n", "venv 3.13")


@pytest.mark.parametrize(
    ("system", "gpu", "for_cpu"), [("Linux", False, True), ("Linux", True, False), ("Darwin", False, False)]
)
def test_torch_fits_the_machine_and_pip_shows_its_progress(run, system, gpu, for_cpu):
    process, log = run({"python3": 12}, system, gpu)
    assert process.returncode == 0
    assert ("+cpu" in log, "torch==" in log, "gigabytes" in process.stderr) == (for_cpu, for_cpu, gpu)
    assert "--quiet" not in log


def test_a_first_install_that_fails_leaves_no_environment(run, tmp_path):
    process, _ = run({"python3": 12}, PIP_FAILS="yes")
    assert process.returncode
    assert not (tmp_path / ".venv").exists()
    assert run({"python3": 12})[0].returncode == 0
    assert (tmp_path / ".venv").exists()
