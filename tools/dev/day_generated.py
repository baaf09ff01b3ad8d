"""The day's projects that come from their own generators."""

from day_project import SCOPE, DevServer, Project
from day_written import ESLINT, ESLINT_SETTINGS

VITE = Project(
    name="vite",
    manager="npm12",
    generator="npx --yes create-vite@9.4.1 vite --template react-ts --no-interactive --no-immediate",
    build="npm run build",
    lint="npm run lint -- --deny prefer-const --fix",
    untidy="src/untidy.ts",
    fixer="oxlint --deny prefer-const --fix",
    dev=DevServer("npm run dev -- --port $PORT", "src/App.tsx", "Get started"),
    importer="vite.config.ts",
)

NEXT = Project(
    name="next",
    manager="pnpm10",
    # The empty template has no fonts from Google.
    generator="pnpm dlx create-next-app@16.4.3 next --ts --eslint --app --empty --no-tailwind --use-pnpm --yes"
    " --skip-install --disable-git",
    build="pnpm build",
    lint="pnpm lint --fix",
    untidy="app/untidy.ts",
    fixer="eslint --fix",
    dev=DevServer("pnpm dev", "app/page.tsx", "Hello world!"),
    importer="next.config.ts",
)

SVELTEKIT = Project(
    name="sveltekit",
    manager="bun1",
    generator="bunx sv@0.17.1 create sveltekit --template minimal --types ts --add eslint vitest=usages:unit"
    " --no-install",
    build="bun run build",
    test="bun run test",
    lint="bun run lint --fix",
    untidy="src/lib/untidy.ts",
    fixer="eslint --fix",
    dev=DevServer("bun run dev --port $PORT", "src/routes/+page.svelte", "Welcome to SvelteKit"),
    importer="src/lib/vitest-examples/greet.ts",
)

NEST = Project(
    name="nest",
    manager="yarn4",
    # Under `yarn dlx` it does not find its own templates, with or without cruft.
    generator="npx --yes @nestjs/cli@12.0.15 new nest --package-manager yarn --no-observe --skip-skills"
    " --skip-install --skip-git",
    build="yarn build",
    test="yarn test",
    lint="yarn lint --deny prefer-const --fix",
    untidy="src/untidy.ts",
    fixer="oxlint --deny prefer-const --fix",
    dev=DevServer("yarn start:dev", "src/app.service.ts", "Hello World!", "restart"),
    importer="src/app.service.ts",
)

USERS_ROUTE = """\
const express = require("express");
const { Pool } = require("pg");

const pool = new Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });

module.exports = express.Router().get("/", (request, response, next) => {
  pool.query("select name from users").then(({ rows }) => response.send(`Our users: ${rows[0].name}`), next);
});
"""

USERS_TEST = """\
const test = require("node:test");
const request = require("supertest");
const app = require("../app");

test("lists the database's users", () => request(app).get("/").expect(200, "Our users: Ada"));
"""

EXPRESS = Project(
    name="express",
    manager="npm11",
    generator="npx --yes express-generator@4.16.1 --no-view --git express && rm express/public/index.html",
    files={"routes/index.js": USERS_ROUTE, "test/users.js": USERS_TEST, **ESLINT_SETTINGS},
    manifest={
        "name": f"{SCOPE}/express",
        "private": False,
        "files": ["app.js", "bin", "public", "routes"],
        "scripts": {
            "dev": "nodemon --env-file=.env bin/www",
            "test": "node --env-file=.env --test",
            "lint": "eslint",
        },
        "dependencies": {"pg": "^8"},
        "devDependencies": {"nodemon": "^3", "supertest": "^7", **ESLINT},
    },
    test="npm test",
    lint="npm run lint -- --fix",
    untidy="routes/untidy.js",
    fixer="eslint --fix",
    dev=DevServer("npm run dev", "routes/index.js", "Our users", "restart"),
    publish="npm publish",
    database_scripts=("test", "dev"),
    importer="app.js",
)

GENERATED = [VITE, NEXT, SVELTEKIT, NEST, EXPRESS]
