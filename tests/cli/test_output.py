"""Where results go: redirected streams, closed ones, and places that cannot be written."""

import json
import subprocess
import sys

import pytest

from pacore import InputError
from pacore.saving import write_atomically

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses the shell's redirections and /proc")

PLAN = "plan", "--agents", "3", "--samples", "500"


def shell(folder, ending):
    command = ["sh", "-c", f'"$@" {ending}', "sh", sys.executable, "-m", "pacore", *PLAN]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("ending", ["/dev/stdout >> log", "/dev/stderr 2>> log", "log >> log"])
def test_a_result_sent_to_a_redirected_stream_is_added_to_the_log(tmp_path, ending):
    (tmp_path / "log").write_text("earlier\n")
    assert shell(tmp_path, f"--out {ending}").returncode == 0
    earlier, added = (tmp_path / "log").read_text().split("\n", 1)
    assert (earlier, json.loads(added)["samples"]) == ("earlier", 500)


@pytest.mark.parametrize("mode", ["a", "w"])
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_every_name_of_an_open_file_writes_at_its_place(tmp_path, folder, mode):
    with (tmp_path / "log").open(mode, buffering=1) as log:
        (tmp_path / "report.html").symlink_to(f"{folder}/{log.fileno()}")
        log.write("before\n")
        write_atomically(tmp_path / "report.html", "page\n")
        log.write("after\n")
    assert (tmp_path / "log").read_text() == "before\npage\nafter\n"


def test_a_file_that_is_open_for_reading_is_kept(tmp_path):
    (tmp_path / "game.csv").write_text("data")
    with (tmp_path / "game.csv").open() as file, pytest.raises(InputError, match="Cannot write"):
        write_atomically(f"/dev/fd/{file.fileno()}", "result")
    assert (tmp_path / "game.csv").read_text() == "data"


@pytest.mark.parametrize(("ending", "cause"), [(">&-", "is closed"), ("> /dev/full", "No space")])
def test_output_that_cannot_be_printed_is_no_failed_check_and_is_still_saved(tmp_path, ending, cause):
    run = shell(tmp_path, f"--out plan.json {ending}")
    assert (run.returncode, run.stderr.count("\n")) == (4, 1)
    assert cause in run.stderr
    assert json.loads((tmp_path / "plan.json").read_text())["samples"] == 500


def test_a_closed_standard_error_changes_nothing(tmp_path):
    assert json.loads(shell(tmp_path, "--json 2>&-").stdout)["samples"] == 500
    refused = shell(tmp_path, "--beta 2 2>&-")
    assert (refused.returncode, refused.stdout) == (2, "")


def test_a_loop_of_links_is_bad_input(cli, tmp_path):
    loop = tmp_path / "loop"
    loop.symlink_to("loop")
    for run in (cli(*PLAN, "--out", loop), cli(*PLAN, "--out", loop / "plan.json"), cli("solve", loop)):
        assert (run.status, run.err.count("\n")) == (2, 1)
        assert "loop" in run.err
    with pytest.raises(InputError, match="symbolic links"):
        write_atomically(loop, "result")
    assert loop.is_symlink()


class Panic(BaseException):
    pass


@pytest.mark.parametrize("kind", [KeyError, EOFError, Panic])
def test_an_unexpected_error_is_one_line_and_status_4(cli, monkeypatch, kind):
    def fail(*arguments, **options):
        raise kind("first line\nsecond line")

    monkeypatch.setattr("pacore.planning.plan", fail)
    run = cli(*PLAN)
    assert (run.status, run.out, run.err.strip().count("\n")) == (4, "", 0)
    assert f"Unexpected {kind.__name__} in plan.py" in run.err
