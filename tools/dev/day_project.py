"""What the day has to know of a project."""

from dataclasses import dataclass, field
from typing import Any, Literal

SECRET_VARIABLE = "DEPLOY_TOKEN"
# The registry of this scope is the day's own.
SCOPE = "@day"


@dataclass(frozen=True)
class DevServer:
    command: str  # It may use $PORT.
    source: str
    text: str  # It stands in the source and on the page.
    # How an edit arrives: in the living page, by a reload that the server asks for, or by the user's reload.
    update: Literal["hot", "reload", "restart"] = "hot"


@dataclass(frozen=True)
class Project:
    name: str
    manager: str  # As test/fetch-tools names it.
    lint: str  # It also fixes.
    untidy: str  # Where to put a file for the linter to fix.
    fixer: str  # What lint-staged runs.
    importer: str  # The file that comes to import the stand-in. The tests load it, or without tests the build.
    generator: str = ""
    files: dict[str, Any] = field(default_factory=dict)  # Text, or a value to write as JSON.
    manifest: dict[str, Any] = field(default_factory=dict)  # To merge into package.json.
    build: str = ""
    test: str = ""
    dev: DevServer | None = None
    publish: str = ""
    package: str = "."  # The folder that is published.
    database_scripts: tuple[str, ...] = ()
    plug_n_play: bool = False

    @property
    def command(self) -> str:
        return self.manager.rstrip("0123456789")
