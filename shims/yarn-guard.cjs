// Loaded into the yarn that cruft starts, which has no setting for the shell of install scripts: yarn 1 preloads it,
// and later yarns take it as a plugin too. It hands each script, and each step of a git dependency's build, to the
// program in CRUFT_SCRIPT_SHELL. Without that variable yarn is only resolving: nothing runs, and nothing that is left
// unbuilt gets into yarn's cache.
'use strict'
const childProcess = require('node:child_process')
const fs = require('node:fs')
const paths = require('node:path')

/** @typedef {import('node:child_process').ChildProcess} Child */
/** @typedef {{reference: string, locatorHash: string}} Locator */
/** @typedef {import('node:child_process').SpawnOptions & {cwd: string, env: NodeJS.ProcessEnv}} Options */

const scriptShell = process.env.CRUFT_SCRIPT_SHELL
const { spawn } = childProcess
const { basename, dirname, join } = paths
let isPlugin = false

/** @type {(word: string) => string} */
const quoted = (word) => (/^[\w./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

/**
 * The folder in which yarn 1 builds a git dependency, if the path lies in one.
 * @type {(path: unknown) => string | undefined}
 */
const cloneAround = (path) => /^(?:(?!\/node_modules\/).)*\/\.tmp\/[0-9a-f]+\.[0-9a-f]{40,64}\.prepare(?=\/|$)/.exec(String(path))?.[0]

/**
 * Where a package has no node-gyp, yarn's stand-in starts another yarn, which needs settings that no script may read.
 * Without it, the script finds the node-gyp that cruft has put on PATH.
 * @param {string} file
 */
function dropIndirectNodeGyp(file) {
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8').includes('--top-level')) fs.rmSync(file, { force: true })
}

/**
 * A project's settings can add variables, and none of those may load code into the script shell.
 * @type {(command: string, options: Options, clone?: string) => Options}
 */
function forScriptShell(command, options, clone = cloneAround(options.cwd)) {
  const kept = Object.entries(options.env).filter(([name, value]) => !/^(LD_|CRUFT_)/.test(name) || value === process.env[name])
  const env = Object.fromEntries(kept)
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replace(/ ?--require="[^"]*\/yarn-guard\.cjs"/, '')
  env.npm_package_json = join(options.cwd, 'package.json')
  env.npm_lifecycle_script = command
  if (env.BERRY_BIN_FOLDER) dropIndirectNodeGyp(join(env.BERRY_BIN_FOLDER, 'node-gyp'))
  env.CRUFT_CLONE = clone
  env.CRUFT_YARN_FILE = process.argv[1]
  // Later yarns take these from the lockfile. Yarn 1 takes them from what the package claims.
  env.CRUFT_SCRIPT_OF = isPlugin && !clone ? `${env.npm_package_name}@${env.npm_package_version}` : ''
  return { ...options, env, shell: false }
}

/** @type {(command: string, options: Options) => Child} */
const spawnScript = (command, options) => spawn(scriptShell ?? 'true', ['-c', command], forScriptShell(command, options))

/**
 * A later yarn builds a git dependency by starting a manager in the clone, and moves the archive that this names. So
 * the archive gets a fixed name, and must be a plain file.
 * @type {(words: string[], options: Options) => Child}
 */
function spawnBuildStep(words, options) {
  const archive = 'cruft-packed.tgz'
  const target = words.includes('--filename') ? words.pop() : undefined
  const command = words.map(quoted).join(' ')
  /** @type {(text: string) => string} */
  const confined = (text) => (scriptShell ? `${quoted(scriptShell)} -c ${quoted(text)}` : ':')
  let steps = confined(command)
  if (words.includes('pack')) {
    const packed = !scriptShell
      ? `tar -czf ../$$.tgz --exclude=.git -C .. ${quoted(basename(options.cwd))} && rm -f ${archive} && mv ../$$.tgz ${archive}`
      : confined(target ? `${command} ${archive}` : `mv -- "$(${command} | tail -n 1)" ${archive}`)
    const installed = words.includes('--install-if-needed') ? confined('yarn install') : ':'
    const handedOver = target ? `mv ${archive} ${quoted(target)}` : `echo ${archive}`
    steps = [installed, packed, `[ -f ${archive} ]`, `[ ! -L ${archive} ]`, handedOver].join(' && ')
  }
  const env = { ...options.env, npm_lifecycle_event: 'prepare' }
  return spawn('/bin/sh', ['-c', steps], forScriptShell('', { ...options, env }, options.cwd))
}

/** @type {(program: string, words: string[], options?: any) => Child} */
childProcess.spawn = (program, words, options) => {
  const variables = options?.env ?? {}
  // Passing over this one would leave an empty package in the cache of every project.
  if (isPlugin && !scriptShell && words?.[0] === '--require' && basename(words[1]) === 'runtime.js') {
    fs.writeSync(2, `cruft: ${words.at(-1)} is an exec: dependency, which cannot be judged before its generator has run.\n`)
    process.exit(77)
  }
  if (variables.npm_lifecycle_event) return spawnScript(options.shell ? program : words.at(-1), options)
  if (!isPlugin || basename(program) === 'git') return spawn(program, words, options)
  if (!variables.npm_package_name) return spawnBuildStep([program, ...words], options)
  // The build of a bare binding.gyp does not pass the plugin's hook.
  return spawnScript([program, ...words].map(quoted).join(' '), { ...options, env: { ...variables, npm_lifecycle_event: 'install' } })
}

// Yarn 1 builds a git dependency within its own process. It would obey the clone's settings, which can name programs
// and send any variable to any server.
for (const name of ['access', 'exists', 'existsSync', 'lstat', 'readFile', 'readFileSync']) {
  const original = Reflect.get(fs, name)
  /** @type {(path: unknown, ...rest: unknown[]) => unknown} */
  const guarded = (path, ...rest) => {
    const clone = cloneAround(path)
    // On this status, cruft resolves again with a cache that it throws away.
    if (clone && !scriptShell && !process.env.CRUFT_HAS_OWN_CACHE) process.exit(75)
    if (clone && dirname(String(path)) === clone && /^\.(npm|yarn)rc/.test(basename(String(path)))) fs.rmSync(String(path), { force: true })
    return original(path, ...rest)
  }
  Reflect.set(fs, name, Object.defineProperties(guarded, Object.getOwnPropertyDescriptors(original)))
}

/**
 * Whatever yarn 1 installs in a clone, the clone's scripts can read. It copies each package from its cache, where a
 * record tells the source.
 * @type {(cached: string, clone: string) => string | undefined}
 */
function usersOwnSourceOf(cached, clone) {
  const [folder] = /^.*?\/v\d+\/(?:npm|yarn)-[^/]+\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(cached) ?? []
  if (!folder) return paths.resolve(cached).startsWith(`${clone}/`) ? undefined : cached
  const { type, resolved, reference: place } = JSON.parse(fs.readFileSync(join(folder, '.yarn-metadata.json'), 'utf8')).remote
  const reference = (type === 'copy' && resolved) || place // An archive is unpacked elsewhere first.
  if (/^((git\+)?(https?|ssh)|git):/.test(reference) || (type === 'git' && /^[\w.-]+@[\w.-]+:/.test(reference))) return undefined
  const path = paths.resolve(clone, reference.replace(/^(git\+)?file:(\/\/(?=\/))?/, ''))
  const open = [...JSON.parse(process.env.CRUFT_GRANTED_PATHS ?? ''), ...(type === 'git' ? [] : [clone])]
  // Yarn or git might read another path out of these.
  const isPlain = !/%|#.*\//.test(reference)
  return isPlain && open.some((each) => `${path.replace(/#.*/, '')}/`.startsWith(`${each}/`)) ? undefined : reference
}

const { copyFile } = fs
/** @type {(from: string, to: string, ...rest: any[]) => void} */
const copyFileChecked = (from, to, ...rest) => {
  const clone = cloneAround(to)
  const source = clone && usersOwnSourceOf(from, clone)
  if (!source) return Reflect.apply(copyFile, fs, [from, to, ...rest])
  // An archive's path is relative to whichever clone asked for it first, so no grant can be matched with it.
  const remedy = source.startsWith('file:.') ? '' : 'To allow that: cruft-policy grant --allow-read PATH'
  fs.writeSync(2, `cruft: the build of a git dependency asks for ${JSON.stringify(source)}, which is outside its clone. ${remedy}\n`)
  process.exit(77)
}
// Only a confined install sets this.
if (process.env.CRUFT_GRANTED_PATHS) Object.assign(fs, { copyFile: copyFileChecked })

/**
 * Yarn 1 unpacks a package wherever its name, version or hash leads, and does so before cruft has seen the tree. It builds each such
 * path from these parts: the cache and a folder in it, or `node_modules` and a name.
 * @type {(part: string, at: number, parts: string[]) => boolean}
 */
function leadsAstray(part, at, parts) {
  const previous = parts[at - 1] ?? ''
  if (part.startsWith('.') && previous === 'node_modules' && parts[at - 2]?.startsWith('npm-')) return true
  if (previous === 'node_modules') return !/^(@[^/]+\/(?!\.\.?$)|(?!@|\.\.?$))[^/]+$/.test(part)
  return /\/v\d+$/.test(previous) && /^(npm|yarn)-/.test(part) && part.split('/').includes('..')
}

paths.join = (...parts) => {
  const astray = !isPlugin && parts.map(String).find(leadsAstray)
  if (!astray) return join(...parts)
  fs.writeSync(2, `cruft: a package would be unpacked as ${JSON.stringify(astray)}, which is a path and no name.\n`)
  process.exit(77)
}

/**
 * Yarn 1 has no least age for releases. So it asks for the registry's whole document, which has their times, and is
 * shown none that is younger.
 * @param {number} limit
 */
function hideReleasesAfter(limit) {
  for (const protocol of [require('node:http'), require('node:https')]) {
    const { request } = protocol
    /** @type {(options: any, ...rest: any[]) => any} */
    protocol.request = (options, ...rest) => {
      for (const [name, value] of Object.entries(options.headers ?? {}))
        if (/^accept$/i.test(name) && value.includes('install-v1')) options.headers[name] = 'application/json'
      return request(options, ...rest)
    }
  }
  const { parse } = JSON
  JSON.parse = (text, reviver) => {
    const found = parse(text, reviver)
    if (!found?.time || !found.versions || !found['dist-tags']) return found
    for (const version of Object.keys(found.versions)) if (Date.parse(found.time[version]) > limit) delete found.versions[version]
    const { latest } = found['dist-tags']
    const { compare } = new Intl.Collator('en', { numeric: true })
    const earlier = Object.keys(found.versions).filter((version) => !version.includes('-') && compare(version, latest) <= 0)
    if (!found.versions[latest]) found['dist-tags'].latest = earlier.sort(compare).at(-1)
    return found
  }
}
if (process.env.CRUFT_RELEASED_BEFORE) hideReleasesAfter(Date.parse(process.env.CRUFT_RELEASED_BEFORE))

/** @type {(script: string, given: Options & {stdout: NodeJS.WritableStream, stderr: NodeJS.WritableStream}) => Promise<number>} */
function runScript(script, { cwd, env, stdout, stderr }) {
  const child = spawnScript(script, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] })
  child.stdout?.pipe(stdout, { end: false })
  child.stderr?.pipe(stderr, { end: false })
  return new Promise((resolve, reject) => child.on('error', reject).on('close', (code) => resolve(code ?? 1)))
}

/**
 * An unbuilt git dependency is kept beside this file, and the lockfile gets no checksum of it.
 * @param {any} Cache
 */
function keepUnbuiltApart({ prototype }) {
  const { fetchPackageFromCache, getLocatorMirrorPath, getLocatorPath } = prototype
  /** @type {(locator: Locator) => boolean} */
  const isFromGit = (locator) => /[#&]commit=/.test(locator.reference)
  /** @type {(this: unknown, locator: Locator, checksum: string | null) => string} */
  prototype.getLocatorPath = function (locator, checksum) {
    return isFromGit(locator) ? join(__dirname, `${locator.locatorHash}.zip`) : getLocatorPath.call(this, locator, checksum)
  }
  /** @type {(this: unknown, locator: Locator) => string | null} */
  prototype.getLocatorMirrorPath = function (locator) {
    return isFromGit(locator) ? null : getLocatorMirrorPath.call(this, locator)
  }
  /** @type {(this: unknown, locator: Locator, checksum: string | null, options: object) => Promise<unknown[]>} */
  prototype.fetchPackageFromCache = async function (locator, checksum, options) {
    const [files, release, found] = await fetchPackageFromCache.call(this, locator, isFromGit(locator) ? null : checksum, options)
    return [files, release, isFromGit(locator) ? checksum : found]
  }
}

/**
 * Commands such as `link` have no option for this.
 * @param {any} Project
 */
function onlyUpdateLockfile({ prototype }) {
  const { install } = prototype
  /** @type {(this: unknown, options: object) => Promise<void>} */
  prototype.install = function (options) {
    return install.call(this, { ...options, mode: 'update-lockfile' })
  }
}

/** Later yarns keep the links in a package's archive, and would set the mode of whatever those lead to. */
function keepModesBehindLinks() {
  /** @type {(path: string) => boolean} */
  const leadsOut = (path) => {
    const own = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]
    if (!own || !fs.existsSync(path)) return false
    return fs.lstatSync(path).isSymbolicLink() || !`${fs.realpathSync(path)}/`.startsWith(`${fs.realpathSync(own)}/`)
  }
  const { chmod, chmodSync } = fs
  /** @type {(path: string, mode: number, done: (error: Error | null) => void) => void} */
  const guarded = (path, mode, done) => (leadsOut(String(path)) ? process.nextTick(done, null) : chmod(path, mode, done))
  /** @type {(path: string, mode: number) => void} */
  const guardedSync = (path, mode) => (leadsOut(String(path)) ? undefined : chmodSync(path, mode))
  Object.assign(fs, { chmod: guarded, chmodSync: guardedSync })
}

/**
 * Later yarns send the registry's token to whichever address the lockfile gives for an archive, also while they resolve.
 * @type {(request: unknown, given: any) => Promise<unknown>}
 */
async function wrapNetworkRequest(request, { target, method, headers, jsonResponse, configuration }) {
  const scopes = [configuration, ...configuration.get('npmScopes').values()]
  const registries = [...scopes.map((each) => each.get('npmRegistryServer')), ...configuration.get('npmRegistries').keys()]
  const { origin, protocol } = new URL(target)
  const isOwn = registries.some((each) => each && new URL(each.startsWith('//') ? protocol + each : each).origin === origin)
  if (method === 'GET' && !jsonResponse && !isOwn) delete headers?.authorization
  return request
}

exports.name = 'cruft'
/** @param {(name: string) => any} provided */
exports.factory = (provided) => {
  isPlugin = true
  keepModesBehindLinks()
  if (!scriptShell) {
    const { Cache, Project } = provided('@yarnpkg/core')
    keepUnbuiltApart(Cache)
    onlyUpdateLockfile(Project)
  }
  /** @type {(...args: any[]) => Promise<() => Promise<number>>} */
  const wrapScriptExecution = async (_executor, _project, _locator, _event, given) => () => runScript(given.script, given)
  return { hooks: { wrapScriptExecution, wrapNetworkRequest } }
}
