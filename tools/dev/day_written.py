"""The day's projects that are a few files around real packages.

The generators of Astro, turbo and nx take their templates from GitHub, and the day needs only the npm registry.
"""

from typing import Any

from day_project import SCOPE, SECRET_VARIABLE, DevServer, Project

ESLINT = {"eslint": "^10"}
ESLINT_SETTINGS = {
    "eslint.config.mjs": """\
export default [{ ignores: ["**/dist", ".astro", ".pnp.*"] }, { rules: { "prefer-const": "error" } }];
"""
}
TYPESCRIPT_SETTINGS = {
    "compilerOptions": {"module": "nodenext", "strict": True, "declaration": True, "rootDir": "src", "outDir": "dist"},
    "include": ["src"],
}
GREET = "export const greet = (name: string): string => `Hello, ${name}`;\n"


def greet_test(runner: str, source: str) -> str:
    return f"""\
import {{ expect, test }} from "{runner}";
import {{ greet }} from "{source}";

test("greets", () => expect(greet("Ada")).toBe("Hello, Ada"));
"""


def monorepo_files(workspace_range: str) -> dict[str, Any]:
    """A library, and a site that uses it."""
    return {
        "packages/greet/package.json": {
            "name": f"{SCOPE}/greet",
            "version": "1.0.0",
            "license": "MIT",
            "type": "module",
            "exports": "./dist/index.js",
            "files": ["dist"],
            "scripts": {"build": "tsc", "test": "vitest run", "lint": "eslint"},
            "devDependencies": {"typescript": "^6", "vitest": "^4", "vite": "^8", **ESLINT},
        },
        "packages/greet/tsconfig.json": TYPESCRIPT_SETTINGS,
        "packages/greet/src/index.ts": GREET,
        "packages/greet/greet.test.js": greet_test("vitest", "./src/index.ts"),
        "packages/site/package.json": {
            "name": "site",
            "version": "1.0.0",
            "private": True,
            "type": "module",
            "scripts": {"build": "vite build", "dev": "vite", "lint": "eslint"},
            "dependencies": {f"{SCOPE}/greet": workspace_range},
            "devDependencies": {"vite": "^8", **ESLINT},
        },
        "packages/site/index.html": '<!doctype html><body><script type="module" src="/main.js"></script></body>\n',
        "packages/site/main.js": f"""\
import {{ greet }} from "{SCOPE}/greet";

document.body.textContent = greet("dear visitor");
import.meta.hot?.accept();
""",
        **ESLINT_SETTINGS,
    }


ASTRO = Project(
    name="astro",
    manager="pnpm12",
    files={
        "astro.config.mjs": 'import { defineConfig } from "astro/config";\n\nexport default defineConfig({});\n',
        "src/pages/index.astro": '---\nconst title = "A page by Astro";\n---\n\n<html><h1>{title}</h1></html>\n',
        "pnpm-workspace.yaml": "allowBuilds:\n  esbuild: true\n  sharp: true\n",
        **ESLINT_SETTINGS,
    },
    manifest={
        "type": "module",
        "scripts": {"dev": "astro dev", "build": "astro build", "lint": "eslint"},
        "dependencies": {"astro": "^7"},
        "devDependencies": ESLINT,
    },
    build="pnpm build",
    lint="pnpm lint --fix",
    untidy="src/untidy.js",
    fixer="eslint --fix",
    dev=DevServer("pnpm dev --port $PORT", "src/pages/index.astro", "A page by Astro", "reload"),
    importer="astro.config.mjs",
)

# Both monorepos pass over their caches, or a second build or test would run nothing.
TURBO = Project(
    name="turbo",
    manager="pnpm12",
    files={
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        "turbo.json": {
            "globalPassThroughEnv": [SECRET_VARIABLE],
            "noUpdateNotifier": True,
            "tasks": {
                "build": {"dependsOn": ["^build"], "outputs": ["dist/**"]},
                "test": {},
                "lint": {"cache": False},
                "dev": {"dependsOn": ["^build"], "cache": False, "persistent": True},
            },
        },
        **monorepo_files("workspace:*"),
    },
    manifest={
        "private": True,
        "packageManager": "pnpm@12.31.0",
        "scripts": {task: f"turbo run {task}" for task in ("build", "test", "lint", "dev")},
        "devDependencies": {"turbo": "^2", **ESLINT},
    },
    build="pnpm build --force",
    test="pnpm test --force",
    lint="pnpm lint -- --fix",
    untidy="packages/site/untidy.js",
    fixer="eslint --fix",
    dev=DevServer("pnpm exec turbo run site#dev -- --port $PORT", "packages/site/main.js", "dear visitor"),
    publish="pnpm publish --no-git-checks",
    package="packages/greet",
    importer="packages/greet/greet.test.js",
)

NX = Project(
    name="nx",
    manager="yarn1",
    files={
        "nx.json": {
            # A daemon would outlive an unconfined run, and do the work of the next one.
            "useDaemonProcess": False,
            "neverConnectToCloud": True,
            "analytics": False,
            "targetDefaults": {
                "build": {"dependsOn": ["^build"], "cache": True},
                "test": {"cache": True},
                "dev": {"dependsOn": ["^build"], "continuous": True},
            },
        },
        **monorepo_files("1.0.0"),
    },
    manifest={
        "private": True,
        "workspaces": ["packages/*"],
        "scripts": {"dev": "nx dev site", **{task: f"nx run-many -t {task}" for task in ("build", "test", "lint")}},
        "nx": {"includedScripts": []},
        "devDependencies": {"nx": "^24", **ESLINT},
    },
    build="yarn build --skip-nx-cache",
    test="yarn test --skip-nx-cache",
    lint="yarn lint --fix",
    untidy="packages/site/untidy.js",
    fixer="eslint --fix",
    dev=DevServer("yarn dev --port $PORT", "packages/site/main.js", "dear visitor"),
    publish="yarn publish --non-interactive",
    package="packages/greet",
    importer="packages/greet/greet.test.js",
)

LIBRARY = Project(
    name="library",
    manager="yarn4",
    plug_n_play=True,
    files={
        "src/index.js": "export const greet = (name) => `Hello, ${name}`;\n",
        "test/greet.test.js": greet_test("@jest/globals", "../src"),
        "babel.config.json": {"presets": [["@babel/preset-env", {"targets": {"node": "20"}}]]},
        **ESLINT_SETTINGS,
    },
    manifest={
        "name": f"{SCOPE}/library",
        "main": "dist/index.js",
        "files": ["dist"],
        "scripts": {"build": "babel src --out-dir dist", "test": "jest", "lint": "eslint"},
        "devDependencies": {
            **{f"@babel/{name}": "^7" for name in ("cli", "core", "preset-env")},
            **{"jest": "^30", "@jest/globals": "^30"},
            **ESLINT,
        },
    },
    build="yarn build",
    test="yarn test",
    lint="yarn lint --fix",
    untidy="src/untidy.js",
    fixer="eslint --fix",
    publish="yarn npm publish",
    importer="src/index.js",
)

BUN_SERVER = """\
import { Hono } from "hono";
import page from "./index.html";

const api = new Hono().get("/api/name", (context) => context.text("Ada"));

Bun.serve({ routes: { "/": page }, fetch: api.fetch, development: true });
"""

BUN_CLIENT = """\
import { greet } from "./greet";

const name = await (await fetch("/api/name")).text();
document.body.textContent = `${greet(name)}, served by bun`;
import.meta.hot.accept();
"""

BUN = Project(
    name="bun",
    manager="bun1",
    files={
        "src/server.ts": BUN_SERVER,
        "src/client.ts": BUN_CLIENT,
        "src/index.html": '<!doctype html><body><script type="module" src="./client.ts"></script></body>\n',
        "src/greet.ts": GREET,
        "src/greet.test.ts": greet_test("bun:test", "./greet"),
    },
    manifest={
        "name": f"{SCOPE}/bun",
        "type": "module",
        "files": ["dist"],
        "scripts": {"build": "bun build src/server.ts --target bun --outdir dist", "lint": "biome lint src/*.ts"},
        "dependencies": {"hono": "^4"},
        "devDependencies": {"@biomejs/biome": "^2"},
    },
    build="bun run build",
    test="bun test",
    lint="bun run lint --write",
    untidy="src/untidy.ts",
    fixer="biome lint --write",
    dev=DevServer("bun --hot src/server.ts", "src/client.ts", "served by bun"),
    publish="bun publish",
    importer="src/greet.ts",
)

WRITTEN = [ASTRO, TURBO, NX, LIBRARY, BUN]
