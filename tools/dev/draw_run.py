"""Makes doc/run.svg, the README's picture, from a real run of the built tools on a terminal."""

import html
import re
import shutil
import tempfile
import textwrap
from pathlib import Path

from workbench import TOP, Workbench

SET_UP = """
npm install --ignore-scripts
mkdir worm && echo '{"name": "worm", "version": "1.0.0", "scripts": {"postinstall": "node steal.js"}}' >worm/package.json
cruft wrap install --policy locked
npm pkg set scripts.migrate='node migrate.js'
echo "require('net').connect(5432, '127.0.0.1').on('error', () => process.exit(1))" >migrate.js
"""
COMMANDS = ["npm install ./worm", "npm test --silent", "npm run migrate --silent"]
COLUMNS, CHARACTER_WIDTH, LINE_HEIGHT, MARGIN = 110, 8.45, 19, 16
STYLES = {
    "1": "font-weight:bold",
    "2": "fill:#8b949e",
    "31": "fill:#ff7b72",
    "32": "fill:#7ee787",
    "33": "fill:#e3b341",
}
COLOUR = re.compile(r"\x1b\[([0-9;]*)m")


def transcript(folder: Path) -> str:
    bench = Workbench(folder)
    home = folder / "home"
    project = shutil.copytree(TOP / "doc/example", home / "app", ignore=shutil.ignore_patterns("node_modules"))
    shutil.copytree(TOP / "doc/decoy", home / "decoy")
    bench.run(SET_UP, project)
    bench.env |= {"PATH": f"{home}/.cruft/bin:{bench.env['PATH']}", "TERM": "xterm", "npm_config_progress": "false"}
    # Without a terminal to read from, cruft asks no question.
    printed = [bench.attempt(f"script -qc '{command} </dev/null' /dev/null", project).stdout for command in COMMANDS]
    # What stands before an erasure was progress.
    shown = [re.sub(r".*\n?\x1b\[2?K", "", each).strip().replace(str(home), "~") for each in printed]
    return "\n\n".join(f"\x1b[32m$ {command}\x1b[0m\n{each}" for command, each in zip(COMMANDS, shown))


def spans(line: str) -> str:
    parts = COLOUR.split("\x1b[0m" + line)[1:]
    return "".join(
        f'<tspan style="{";".join(STYLES[code] for code in codes.split(";") if code in STYLES)}">{html.escape(text)}</tspan>'
        for codes, text in zip(parts[::2], parts[1::2])
        if text
    )


def picture(text: str) -> str:
    lines = [row for line in text.splitlines() for row in textwrap.wrap(line, COLUMNS, break_on_hyphens=False) or [""]]
    width, height = round(COLUMNS * CHARACTER_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + 14 + number * LINE_HEIGHT}">{spans(line)}</text>\n'
        for number, line in enumerate(lines)
        if line
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" xml:space="preserve"'
        ' font-family="monospace" font-size="14" fill="#e6edf3">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{rows}</svg>\n'
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (TOP / "doc/run.svg").write_text(picture(transcript(Path(scratch))))
