"""The program is started as Python would start it. None of these imports torch."""

import os
import signal
import subprocess
import sys

import pytest

from xpuify.run import preflight

REDIRECTED = "device = 'cuda'\nprint(device)\n"
FACTS = """\
import sys, __main__
device = "cuda"
print(sys.argv, sys.path, __name__, __file__, __spec__, __doc__, __main__.device is device, sys.stdin.read())
print(sorted(name for name in globals() if "xpuify" not in name))
sys.exit(3)
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("prefix", [[], ["--", "python"], ["--", "python", "-u", "-W", "ignore"]])
def test_arguments_input_and_status_pass_through(rehearse, project, prefix):
    root = project({"a b/main.py": FACTS})
    arguments = "a b/main.py", "--device", "cuda", "--", "-m", ""
    plain, redirected = python(*arguments, cwd=root, input="hi"), rehearse(*prefix, *arguments, cwd=root, input="hi")
    assert (redirected.returncode, redirected.stdout) == (3, plain.stdout)


@pytest.mark.parametrize(
    "command",
    [
        "python main.py",
        "python -m main",
        'python -uc "$(cat main.py)"',
        "python < main.py",
        "python - < main.py",
        "python package",
        "python -c 'import runpy; runpy.run_path(\"main.py\")'",
        'python -c \'from importlib import util as u; s = u.spec_from_file_location("m", "main.py");'
        " s.loader.exec_module(u.module_from_spec(s))'",
    ],
)
def test_every_way_of_starting_python(rehearse, project, command):
    root = project({"main.py": REDIRECTED, "package/__main__.py": REDIRECTED})
    result = rehearse("--", "sh", "-c", command, cwd=root)
    assert result.stdout == "xpu\n", result.stderr
    assert len(result.ledger["redirected"]) == 1


def test_a_script_may_overwrite_pythonpath(rehearse, project):
    assert (
        rehearse("--", "sh", "-c", "PYTHONPATH=. python main.py", cwd=project({"main.py": REDIRECTED})).stdout
        == "xpu\n"
    )


def test_the_users_own_sitecustomize_still_runs(rehearse, project):
    root = project({"main.py": REDIRECTED, "site/sitecustomize.py": "print('mine')\n"})
    assert rehearse("main.py", cwd=root, env={"PYTHONPATH": str(root / "site")}).stdout == "mine\nmine\nxpu\n"


@pytest.mark.parametrize("text", ["def f(device):\n    return (device == 'cuda') / 0\nf('x')\n", "device = (\n"])
def test_tracebacks_are_pythons_own(rehearse, project, text):
    root = project({"main.py": text})
    plain, redirected = python("main.py", cwd=root), rehearse("--quiet", "main.py", cwd=root)
    assert (redirected.returncode, redirected.stderr) == (plain.returncode, plain.stderr)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + REDIRECTED.encode(),
        REDIRECTED.replace("\n", "\r\n").encode(),
        REDIRECTED.replace("\n", "\r").encode(),
        b"# coding: latin-1\nname = '\xe9'; " + REDIRECTED.encode(),
    ],
)
def test_files_as_people_save_them(rehearse, project, saved):
    assert rehearse("é 1.py", cwd=project({"é 1.py": saved})).stdout == "xpu\n"


def test_the_cache(rehearse, project, tmp_path):
    main = "import model, sys\nprint('xpuify.scan' in sys.modules)\n"
    root, env = project({"main.py": main, "model.py": REDIRECTED}), {"XPUIFY_CACHE_DIR": str(tmp_path / "cache")}
    assert [rehearse("main.py", cwd=root, env=env).stdout for _ in range(2)] == ["xpu\nTrue\n", "xpu\nFalse\n"]
    assert sorted(each.name for each in root.iterdir()) == ["main.py", "model.py"]
    assert python("main.py", cwd=root).stdout == "cuda\nFalse\n"

    (root / "model.py").write_text(REDIRECTED.replace("cuda", "cuda:1"))
    assert rehearse("main.py", cwd=root, env=env).stdout == "xpu:1\nTrue\n"
    for entry in (tmp_path / "cache/redirect").iterdir():
        entry.write_bytes(entry.read_bytes()[:20])
    assert rehearse("main.py", cwd=root, env=env).stdout == "xpu:1\nTrue\n"
    assert rehearse("main.py", cwd=root, env={"XPUIFY_CACHE_DIR": str(root / "main.py/x")}).stdout == "xpu:1\nTrue\n"


@pytest.mark.parametrize("prefix", [[], ["--", "python"]])
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGUSR1, 9), (signal.SIGTERM, -15), (signal.SIGINT, -2)])
def test_signals(project, prefix, sent, status):
    script = """
import signal, sys, time
signal.signal(signal.SIGUSR1, lambda *_: sys.exit(9))
signal.signal(signal.SIGINT, signal.default_int_handler)
print("ready", flush=True)
time.sleep(60)
"""
    command = [sys.executable, "-m", "xpuify", "run", "--device", "rehearsal", *prefix, "main.py"]
    with subprocess.Popen(command, cwd=project({"main.py": script}), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(sent)
        assert process.wait() == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a script"),
        (["missing.py"], "no such script"),
        (["train.sh"], "xpuify run -- bash train.sh"),
        (["--", "no-such-command"], "cannot run no-such-command"),
        (["--gpu", "h100", "main.py"], "unknown GPU"),
        (["--devices", "0", "main.py"], "cannot rehearse on 0"),
        (["--ledger", "missing/ledger.json", "main.py"], "cannot write"),
        (["--device", "xpu", "--gpu", "b60", "main.py"], "add --device rehearsal"),
    ],
)
def test_bad_usage(rehearse, project, arguments, message):
    result = rehearse(*arguments, cwd=project({"main.py": "", "train.sh": ""}))
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr


def test_without_a_card_it_names_the_rehearsal(xpuify, project):
    environment = {name: value for name, value in os.environ.items() if name != "XPUIFY_DEVICE"}
    result = xpuify("run", "main.py", cwd=project({"main.py": "print(1)"}), env=environment)
    assert (result.returncode, result.stdout) == (1, "") and "--device rehearsal" in result.stderr


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"sys/class/drm/renderD128/device/vendor": "0x8086\n"}, True),
        ({"sys/class/drm/renderD128/device/vendor": "0x10de\n", "dev/dri/renderD128": ""}, False),
        ({"dev/dri/renderD128": ""}, True),
        ({"dev/dxg": ""}, True),
        ({"dev/null": ""}, False),
    ],
)
def test_looking_for_a_card(project, files, found):
    assert preflight.has_intel_gpu(project(files)) == found
