"""What `b2 install` gives, which test/run has put in bin/installed; and the manual's own commands."""

import json
import re
import shutil

import pytest
from support.reports import locked, project
from support.servers import advisory
from support.terminal import Terminal
from support.user import BIN, TOP, some
from support.verification import DEMO, commit

INSTALLED = TOP / "bin/installed/all/opt/cruft"
SHARE = INSTALLED / "share"
TOOLS = sorted(path.parent.name for path in TOP.glob("tools/*/Jamfile"))


def test_one_tool_can_be_installed_alone():
    alone = TOP / "bin/installed/one/opt/cruft"
    assert {path.name.strip("_").partition(".")[0] for path in alone.rglob("*") if path.is_file()} == {"cruft-trust"}


def test_an_installed_tree_can_be_moved(user):
    moved = user.folder / "moved here"
    shutil.copytree(INSTALLED / "bin", moved / "bin")
    user.env["PATH"] = user.env["PATH"].replace(str(BIN), str(moved / "bin"))
    shutil.copytree(TOP / "doc/example", user.cwd, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    shutil.copytree(TOP / "doc/decoy", user.cwd.parent / "decoy")
    readme = (TOP / "README.md").read_text()
    report = user.run(
        "cruft", *re.search("tools/bootstrap (.*?) +#", readme)[1].replace("doc/example", ".").split()
    ).stderr
    shown = (
        readme.partition("imports it:\n\n```")[2]
        .partition("```")[0]
        .replace("/home/me/cruft/doc/example", str(user.cwd))
    )
    for line in shown.replace("/home/me/cruft/doc", str(user.cwd.parent)).splitlines():
        assert re.sub(r"\d+ ms\)", "", line) in report
    user.run("cruft-wrap", "install")
    assert user.run("bash", "-ic", "node -p 1", start_new_session=True).stdout == "1\n"
    user.run("cruft-unwrap")
    assert not (user.home / ".cruft").exists()
    shutil.rmtree(moved)


def test_the_headers_compile_where_they_are_installed(user):
    generated = [
        path.relative_to(INSTALLED / "include") for path in INSTALLED.rglob("*.hpp") if "generated/" in path.read_text()
    ]
    user.write({"a.cpp": "".join(f"#include <{path}>\n" for path in generated)})
    flags = user.run("pkg-config", "--cflags", "cruft", env={"PKG_CONFIG_PATH": SHARE / "pkgconfig"}).stdout.split()
    user.run("g++", *flags, "-E", "a.cpp", "-o", "/dev/null")
    assert generated and len(list(INSTALLED.rglob("*.hpp"))) == len(list(TOP.glob("libs/*/include/**/*.hpp")))


@pytest.mark.parametrize("tool", TOOLS)
def test_the_man_page_and_completions_have_every_option(user, tool):
    page = user.run("man", "--warnings", "-l", SHARE / f"man/man1/{tool}.1", env={"MANWIDTH": 200})
    assert page.stderr == ""
    for command in json.loads(user.run(tool, "--describe").stdout)["commands"][: 1 if tool == "cruft" else None]:
        words = f"{tool} {command['verb']}".split()
        options = {f"--{each['name']}" for each in command["options"]}
        assert tool == "cruft" or options == set(
            re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", user.run(*words, "--help").stdout, re.M)
        )
        assert all(option in page.stdout for option in some(options))
        assert set(bash_offers(user, *words, "--")) == set(fish_offers(user, *words, "--")) == options


def bash_offers(user, *words):
    script = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); "_${1//-/_}" "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    return user.run("bash", "-c", script, SHARE / "bash-completion/completions" / words[0], *words).stdout.split()


def fish_offers(user, *words):
    script = f"set fish_complete_path {SHARE}/fish/vendor_completions.d; complete -C '{' '.join(words)}'"
    return [line.split("\t")[0] for line in user.run("fish", "--no-config", "-c", script).stdout.splitlines()]


@pytest.mark.parametrize(
    "typed, offered",
    [("cruft tru", "trust"), ("cruft trust install --conf", "--confine"), ("cruft-trust appr", "approve")],
)
def test_each_shell_completes_through_the_dispatcher_too(user, typed, offered):
    assert bash_offers(user, *typed.split()) == [offered] and offered in fish_offers(user, *typed.split())
    with Terminal(user, "zsh", "-f") as terminal:
        terminal.type(
            f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -u -D; echo $((6 * 7))!\n"
        )
        terminal.expect("42!")
        terminal.type(f"{typed}\t\x01print -- \x05=$((6 * 7))\n")
        assert terminal.expect("=42").split()[-1] == offered


def test_the_recipes(user):
    commit(user, {**DEMO, **project({"weak": locked("weak")}, scripts={"test": "node --test"})})
    user.advise(advisory("GHSA-1", "weak", "1.0.0", fixed="1.0.1"))
    recipes = TOP / "doc/recipes"
    assert (
        user.run("sh", "-c", f"cruft-trust --json | jq -rf {recipes}/advisories.jq").stdout
        == "high\tweak@1.0.0\tGHSA-1\t1.0.1\n"
    )
    user.run("make", "-f", recipes / "Makefile", "known-findings.json")
    assert "1 passed" in user.run("make", "-f", recipes / "Makefile", "check").stdout
    user.advise(advisory("MAL-1", "weak", "1.0.0"))
    assert "Error 77" in user.run("make", "-f", recipes / "Makefile", "check", status=2).stderr


def test_the_manual_names_only_options_and_pages_that_exist(user):
    described = {tool: json.loads(user.run(tool, "--describe").stdout)["commands"] for tool in TOOLS}
    for page in (TOP / "README.md", *TOP.glob("doc/*.md")):
        text = page.read_text()
        for verb, rest in re.findall(r"\bcruft[ -]([a-z]+) ([^`|#\n]*)", text):
            known = {each["name"] for command in described.get(f"cruft-{verb}", []) for each in command["options"]}
            assert not known or set(re.findall(r"--([a-z][a-z-]+)", rest.partition("-- ")[0])) <= known, (page, rest)
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
            assert (page.parent / link).exists(), (page, link)
