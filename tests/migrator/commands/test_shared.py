import errno
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from migrator.commands import shared
from migrator.findings import MigrateError


def run(fault=None, *arguments, env=None):
    @click.command("migrate", cls=shared.Command)
    @shared.skip_option
    @shared.explain_option
    @shared.html_option
    def command(skip, html):
        if fault:
            raise fault

    return CliRunner().invoke(command, arguments, env=env)


def script(body):
    head = "import click; from migrator.commands.shared import Command\n@click.command(cls=Command)\ndef main():\n"
    return [sys.executable, "-c", f"{head}    {body}\nmain()"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (MigrateError("No such project \x1b[2J."), "Error: No such project \\x1b[2J."),
        (PermissionError(errno.EACCES, "Permission denied", "A.prefab"), "A.prefab: Permission denied"),
        (KeyboardInterrupt(), "Interrupted"),
        (MemoryError(), "Out of memory"),
        (KeyError("m_Model"), "bug in mlagents-migrate (KeyError: 'm_Model')"),
    ],
)
def test_a_fault_is_a_message_and_status_2(fault, words):
    result = run(fault)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_chosen_exit_status_passes_through():
    assert run(click.exceptions.Exit(1)).exit_code == 1


def test_the_traceback_of_a_bug_can_be_asked_for():
    assert isinstance(run(KeyError("x"), env={"MIGRATE_DEBUG": "1"}).exception, KeyError)


def test_a_closed_pipe_gives_one_line():
    command = script("input(); print('x' * 200)")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(b"\n")
        process.stdin.close()
        assert len(process.stderr.readlines()) == 1
    assert process.returncode == 2


def test_a_console_that_lacks_a_character_spells_it_out():
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(script("click.echo('\\xe9 \\u65e5')"), capture_output=True, env=environment)
    assert (done.returncode, done.stdout.strip()) == (0, b"\xe9 \\u65e5")


def test_explain_describes_a_code():
    result = run(KeyError(), "--explain", "read-only")
    assert result.exit_code == 0
    assert result.stdout.startswith("read-only (finding): ")
    assert "Perforce" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--explain", "readonly"], "Did you mean 'read-only'?"),
        (["--skip", "actionspec"], "Did you mean 'action-spec'?"),
        (["--html", "no/such/report.html"], "does not exist"),
        (["--html", __file__], "is not an HTML file"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(arguments, words):
    result = run(KeyError(), *arguments)
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize(("words", "offer"), [("--explain read-o", "read-only"), ("--skip action-s", "action-spec")])
def test_the_shell_completes_codes_and_rules(words, offer):
    request = {"_MIGRATE_COMPLETE": "bash_complete", "COMP_WORDS": f"migrate {words}", "COMP_CWORD": "2"}
    assert run(env=request).stdout == f"plain,{offer}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_help_onto_a_full_disk_gives_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*script("pass"), "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_run_without_standard_output_keeps_its_status():
    python, flag, program = script("print('x'); raise SystemExit(1)")
    done = subprocess.run([python, flag, f"import sys; sys.stdout = None\n{program}"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_name_in_a_message_is_no_workflow_command():
    assert run(MigrateError("a\n::error::b ##[error]c")).stderr == "Error: a\n: :error::b ## [error]c\n"


def test_a_code_like_no_other_gets_a_few_suggestions():
    assert run(None, "--explain", "zzz").stderr.partition("The nearest are:")[2].count(",") == 4
