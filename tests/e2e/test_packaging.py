"""The installed program, and the parts of the compose demos that need no container engine."""

import fcntl
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from e2e.support import BINARY, ROOT, TIMEOUT_SECONDS, Results, wait_until

DEMOS = sorted(path.parent.name for path in ROOT.glob("docker/*/compose.yaml"))
OWNER = f"{os.getuid()}:{os.getgid()}"


def run_command(*command, cwd=None, **env):
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )


def run_docker_script(name, *arguments, **env):
    return run_command(ROOT / f"docker/bin/hannan-{name}", *arguments, **env)


def test_the_program_and_the_wheel_have_the_projects_version(hannan):
    version = re.search(r"project\(Hannan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert hannan.start("--version").expect_success().stdout.split()[-1] == version
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


def test_the_program_embeds_the_current_pages():
    """A compiler cache that does not track `#embed` would embed stale assets."""
    program = BINARY.read_bytes()
    assets = [*ROOT.glob("server/store/pages/assets/**/*.*"), ROOT / "examples/starter.yaml"]
    assert [path.name for path in assets if path.read_bytes() not in program] == []


def test_the_starter_spec_plays(hannan):
    hannan.start("init").expect_success()
    starter = hannan.directory / "match.yaml"
    assert starter.read_text().startswith("#")
    assert (
        hannan.play_match("run", starter).read_bytes()
        == hannan.play_match("simulate", starter).read_bytes()
    )


def test_init_overwrites_nothing(hannan):
    existing_file = hannan.write_file("match.yaml", "mine")
    hannan.start("init").expect_failure("match.yaml")
    assert existing_file.read_text() == "mine"


def test_an_installed_tree_runs_an_example_from_another_directory(hannan, tmp_path):
    build = BINARY.parents[1]
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("HANNAN_BINARY is not in a build tree")
    prefix, working_directory = tmp_path / "prefix", tmp_path / "elsewhere"
    working_directory.mkdir()
    run_command(
        "cmake", "--install", build, "--component=program", "--prefix", prefix
    ).check_returncode()
    moved = prefix.rename(tmp_path / "moved")

    example, override = "examples/cournot.yaml", "--set=rounds=200"
    process = run_command(moved / "bin/hannan", "run", example, override, cwd=working_directory)
    assert process.returncode == 0, process.stderr
    results = Results(working_directory / "results/cournot")
    assert (
        results.read_bytes() == hannan.play_match("simulate", ROOT / example, override).read_bytes()
    )
    assert b"Chart.js" in results.read_bytes("report.html")
    assert (moved / "lib/libhannan.so").is_file()
    assert (moved / "include/hannan.h").is_file()


def run_pip(*arguments):
    """Runs pip with this environment's build tools, so that nothing is downloaded."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation"]
    return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)


def test_the_plain_wheel_has_no_engine_and_no_entry_point_that_shadows_the_program(tmp_path):
    run_pip("wheel", ROOT, "--wheel-dir", tmp_path).check_returncode()
    (wheel,) = tmp_path.glob("hannan-*-py3-none-any.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "hannan/agent.py" in names
    assert not [name for name in names if re.search("/_native/|entry_points", name)]


def test_a_mistyped_engine_setting_is_refused(tmp_path):
    process = run_pip("wheel", ROOT, "--wheel-dir", tmp_path, "--config-settings=engine=yes")
    assert process.returncode != 0
    assert "use engine=true" in process.stdout + process.stderr


def test_the_wheel_with_the_engine_bundles_its_dependencies(hannan, tmp_path):
    if BINARY != ROOT / "build/bin/hannan" or "CONDA_PREFIX" in os.environ:
        pytest.skip("the wheel is made from the release build, with Debian's packages")
    site = tmp_path / "site"
    process = run_pip("install", ROOT, "--target", site, "--config-settings=engine=true")
    assert process.returncode == 0, process.stderr
    (info,) = site.glob("hannan-*.dist-info")
    assert "Tag: py3-none-manylinux_2_" in (info / "WHEEL").read_text()
    for licence in ("libgrpc29", "libjs-chart.js", "libcsv3", "common-licenses/Apache-2.0"):
        assert (info / "licenses/bundled" / licence).stat().st_size > 0

    native = site / "hannan/_native"
    bundled = list(site.glob("hannan.libs/*"))
    binaries = [native / "bin/hannan", native / "lib/libhannan.so", *bundled]
    assert "not found" not in run_command("ldd", *binaries[:2]).stdout
    # Direct dependencies only: the machine's own libstdc++ may need more.
    needed = set(re.findall(r"NEEDED +(\S+)", run_command("objdump", "-p", *binaries).stdout))
    unbundled = needed - {path.name for path in bundled}
    system_libraries = {
        name.split(".so")[0] for name in unbundled if not name.startswith("ld-linux")
    }
    assert system_libraries <= {"libc", "libm", "libstdc++", "libgcc_s", "libz"}

    example, override = "examples/cournot.yaml", "--set=rounds=200"
    process = run_command(
        site / "bin/hannan", "run", example, override, cwd=tmp_path, PYTHONPATH=str(site)
    )
    assert process.returncode == 0, process.stderr
    expected = hannan.play_match("simulate", ROOT / example, override).read_bytes()
    assert Results(tmp_path / "results/cournot").read_bytes() == expected

    # Confined entrants need the wheel's libraries, and a Python that is not on PATH.
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/ann.py").write_text((ROOT / "examples/python/hedge.py").read_text())
    hannan.write_file("roster.csv", "name,command\nBuilt-in,hannan agent --learner hedge\n")
    games = "games: [{game: prisoners_dilemma, rounds: 5}]"
    hannan.write_file("class.yaml", f"roster: roster.csv\nagents: agents\n{games}\n")
    command = [
        site / "bin/hannan",
        "tournament",
        "class.yaml",
        "--listen=127.0.0.1:0",
        "--out=class",
    ]
    process = run_command(*command, cwd=tmp_path, PYTHONPATH=str(site), PATH="/usr/bin:/bin")
    assert process.returncode == 0, process.stderr
    rows = Results(tmp_path / "class").read_rows("leaderboard.csv")
    assert {row["entrant"]: row["forfeits"] for row in rows} == {"ann": "0", "Built-in": "0"}


def test_the_binaries_need_no_newer_cxx_runtime_than_that_of_their_libraries():
    """Debian 12's libstdc++ ends at GLIBCXX_3.4.30."""
    if BINARY != ROOT / "build/bin/hannan" or "CONDA_PREFIX" in os.environ:
        pytest.skip("only the release build with Debian's packages is distributed")
    headers = run_command(
        "objdump", "--private-headers", BINARY, ROOT / "build/lib/libhannan.so"
    ).stdout
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", headers))) <= 30


def test_an_old_cmake_or_compiler_gets_one_message(tmp_path):
    script = tmp_path / "old.cmake"
    for tool, version, minimum in (("CMake", "3.25.1", "4.4"), ("GCC", "12.2.0", "16")):
        check = f"hannan_require_version({tool} {version} {minimum} /usr/bin/tool)"
        script.write_text(f"include({ROOT}/cmake/Toolchain.cmake)\n{check}\n")
        process = run_command("cmake", "-P", script)
        assert process.returncode != 0
        assert (
            f"needs {tool} {minimum} or later, but /usr/bin/tool is {tool} {version}"
            in " ".join(process.stderr.split())
        )


# test_human_seats.py plays the `play` demo.
@pytest.mark.parametrize("demo", sorted(set(DEMOS) - {"play"}))
def test_each_demo_has_a_container_for_each_seat_of_its_spec(hannan, demo):
    directory = ROOT / "docker" / demo
    results = hannan.play_match("simulate", directory / "match.yaml", "--set=rounds=100")
    seats = re.findall(r"seat-(\d+):/seat:ro", (directory / "compose.yaml").read_text())
    assert list(map(int, seats)) == list(range(len(results.read_summary()["players"])))


@pytest.mark.parametrize("demo", DEMOS)
def test_each_demo_gives_its_own_starting_order(demo):
    """Some releases of Compose refuse or drop a `depends_on` that comes through `extends`."""
    assert "depends_on:" not in (ROOT / "docker/services.yaml").read_text()
    text = (ROOT / "docker" / demo / "compose.yaml").read_text()
    services = dict(re.findall(r"^  (\S+):\n((?:    .*\n)+)", text, re.MULTILINE))
    dependencies = {
        name: re.findall(r"depends_on: \{(\w+): \{condition: service_(\w+)", body)
        for name, body in services.items()
    }
    assert dependencies.pop("prepare") == []
    assert dependencies.pop("server") == [("prepare", "completed_successfully")]
    if dependencies:
        assert dependencies.pop("deal") == [("server", "healthy")]
    assert list(dependencies.values()) == [[("deal", "completed_successfully")]] * text.count(
        ":/seat:ro"
    )


def test_the_demos_python_agent_plays_as_its_seats_learner_would(hannan):
    directory, override = ROOT / "docker/bring-your-own", "--set=rounds=500"
    server = hannan.serve(directory / "match.yaml", override)
    hannan.start_agent(server, "--seat", 1)  # The other agent takes the lowest free seat.
    agent = run_command(sys.executable, directory / "agent.py", HANNAN_SERVER=server.address)
    assert agent.returncode == 0, agent.stderr
    simulated = hannan.play_match("simulate", directory / "match.yaml", override)
    assert server.expect_success().results.read_bytes() == simulated.read_bytes()


def test_the_auction_demos_bidder_plays_its_seat(hannan):
    directory = ROOT / "docker/auction"
    mounted = re.search(r"(\S+):/agent/agent.py", (directory / "compose.yaml").read_text())[1]
    server = hannan.serve(directory / "match.yaml", "--set=rounds=500")
    hannan.start_agent(server, "--seat", 1)
    agent = run_command(sys.executable, directory / mounted, HANNAN_SERVER=server.address)
    assert agent.returncode == 0, agent.stderr
    results = server.expect_success().results
    assert results.read_summary()["players"][0]["agent"] == "Bidder"
    hannan.start("replay", results.path).expect_success()


def test_the_network_demos_agents_each_play_a_group(hannan):
    spec, override = ROOT / "docker/network/match.yaml", "--set=rounds=200"
    server = hannan.serve(spec, override)
    for _ in range(3):
        hannan.start_agent(server)
    results = server.expect_success().results
    assert [seat["group_size"] for seat in results.read_summary()["players"]] == [100] * 3
    assert results.read_bytes() == hannan.play_match("simulate", spec, override).read_bytes()


def test_the_health_check_passes_only_while_the_server_is_up(hannan):
    server = hannan.serve(ROOT / "docker/hedge/match.yaml", "--set=rounds=10")
    port = wait_until(lambda: re.search(r":(\d+)/metrics", server.stdout), "the HTTP port")[1]
    assert run_docker_script("health", HANNAN_PORT=port).returncode == 0
    server.kill()
    assert run_docker_script("health", HANNAN_PORT=port).returncode != 0


def test_a_complete_match_is_archived_unless_its_server_is_running(hannan, tmp_path):
    match, tokens = tmp_path / "match", tmp_path / "tokens"
    tokens.mkdir()
    for number in (1, 2):
        expected = hannan.play_match(
            "simulate", ROOT / "examples/starter.yaml", out=match
        ).read_bytes()
        lock = os.open(tokens, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "stop the demo first" in run_docker_script("prepare", match, tokens, OWNER).stderr
        os.close(lock)
        run_docker_script("prepare", match, tokens, OWNER).check_returncode()
        assert Results(tmp_path / f"match.{number}").read_bytes() == expected
        assert not list(match.iterdir())


def test_an_unfinished_match_is_left_to_resume(hannan, tmp_path):
    server = hannan.serve(ROOT / "docker/hedge/match.yaml")
    for _ in range(2):
        hannan.start_agent(server)
    server.results.wait_for_round(1)
    server.popen.terminate()
    server.popen.wait(TIMEOUT_SECONDS)
    before = server.results.take_snapshot()
    run_docker_script(
        "prepare", server.results.path, server.token_directory, OWNER
    ).check_returncode()
    assert server.results.take_snapshot() == before != {}


def test_each_seat_receives_only_its_own_token(hannan, tmp_path):
    seats = tmp_path / "seats"
    for name in ("seat-0", "seat-1"):
        (seats / name).mkdir(parents=True)
    for name in ("operator", "seat-0", "seat-1"):
        hannan.write_file(name, f"secret of {name}")
    run_docker_script("deal", tmp_path, seats, OWNER).check_returncode()
    assert {str(path.relative_to(seats)): path.read_text() for path in seats.glob("*/*")} == {
        "seat-0/token": "secret of seat-0",
        "seat-1/token": "secret of seat-1",
    }
