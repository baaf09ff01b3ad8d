// Preloaded into a yarn, or a pnpm on Node, that a shim with a policy starts for a command that is no install. Some such
// commands install or build all the same, which this refuses. And yarn gives its scripts a `yarn` of its own, which this
// leads back to the shim.
'use strict'
const childProcess = require('node:child_process')
const fs = require('node:fs')
const { syncBuiltinESMExports } = require('node:module')
const { basename, join } = require('node:path')

/** @type {(variables: NodeJS.ProcessEnv) => NodeJS.ProcessEnv} */
function withoutThisFile(variables) {
  variables.NODE_OPTIONS = variables.NODE_OPTIONS?.replaceAll(`--require="${__filename}"`, '').trim()
  if (!variables.NODE_OPTIONS) delete variables.NODE_OPTIONS
  return variables
}

/** @returns {never} */
function refuse() {
  fs.writeSync(2, 'cruft: this command would build a dependency outside any sandbox. Install first, and run it again.\n')
  process.exit(77)
}

/** @type {(folder: string, variables: NodeJS.ProcessEnv) => boolean} */
function isBuild(folder, variables) {
  const event = variables.npm_lifecycle_event
  if (process.cwd().startsWith(folder) || process.cwd().includes('/node_modules/')) return false
  if (/\/xfs-[0-9a-f]{8}$/.test(folder)) return Boolean(variables.BERRY_BIN_FOLDER)
  return Boolean(event) && (folder.includes('/tmp/_tmp_') || (/install$/.test(event ?? '') && folder.includes('/node_modules/')))
}

/** True if PATH has yarn's own commands. @type {(path: string) => boolean} */
function leadYarnToShim(path) {
  const folders = path.split(':')
  const shim = folders.map((folder) => join(folder, 'yarn')).find((file) => file.endsWith('/.cruft/bin/yarn') && fs.existsSync(file))
  const own = folders.filter((folder) => /^(yarn--\d|xfs-)/.test(basename(folder)))
  for (const file of own.flatMap((folder) => [join(folder, 'yarn'), join(folder, 'yarnpkg')])) {
    if (!shim || !fs.existsSync(file) || fs.readFileSync(file, 'utf8').includes(shim)) continue
    fs.writeFileSync(file, `#!/bin/sh\nunset YARN_IGNORE_PATH\nexec '${shim.replaceAll("'", "'\\''")}' "$@"\n`)
  }
  return own.length > 0
}

if (/(yarn|pnpm|pnpx|corepack)[^/]*$/.test(process.argv[1] ?? '')) {
  const { spawn } = childProcess
  /** @type {(program: string, words: string[], options?: any) => import('node:child_process').ChildProcess} */
  childProcess.spawn = (program, words, options) => {
    if (!options?.env) return spawn(program, words, options)
    if (isBuild(String(options.cwd ?? process.cwd()), options.env)) refuse()
    // Otherwise it may be handing over to the version that the project names.
    const isScript = (leadYarnToShim(options.env.PATH ?? '') && program !== process.execPath) || options.env.npm_lifecycle_event !== process.env.npm_lifecycle_event
    return spawn(program, words, isScript ? { ...options, env: withoutThisFile({ ...options.env }) } : options)
  }
  syncBuiltinESMExports()

  // Yarn 1 builds a git dependency within its own process, and begins by clearing a folder of this name.
  const { lstat } = fs
  /** @type {(path: unknown, ...rest: unknown[]) => unknown} */
  const guarded = (path, ...rest) => (/\.[0-9a-f]{40,64}\.prepare$/.test(String(path)) ? refuse() : Reflect.apply(lstat, fs, [path, ...rest]))
  Reflect.set(fs, 'lstat', guarded)
} else {
  withoutThisFile(process.env)
}
