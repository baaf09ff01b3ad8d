// Preloaded into the npm that cruft starts, and so into the one that npm starts to build a git dependency.
// npm would treat that dependency's clone as a project of the user's, and obey its settings and extension.
'use strict'
const childProcess = require('node:child_process')
const { existsSync, realpathSync, rmSync } = require('node:fs')
const Module = require('node:module')
const { dirname, resolve } = require('node:path')
const { fileURLToPath } = require('node:url')

/** @typedef {{type: string, fetchSpec: string | null}} Spec */

/**
 * The folder, archive or repository of this machine that a spec names.
 * @type {(spec: Spec) => string | undefined}
 */
function localSourceOf({ type, fetchSpec }) {
  if (!fetchSpec) return undefined
  if (type === 'git') return /^(https?|ssh|git|[\w.-]+@[\w.-]+):/.test(fetchSpec) ? undefined : fetchSpec
  return (type === 'file' || type === 'directory') && existsSync(fetchSpec) ? realpathSync(fetchSpec) : undefined
}

/**
 * Whatever npm installs in a clone, the clone's scripts can read. Every spec, whether from a manifest, an override or a
 * lockfile, passes this one parser before npm fetches it.
 * @param {string} clones How the path of each clone starts.
 * @param {string[]} granted
 */
function refuseLocalSources(clones, granted) {
  /** @type {(source: string) => boolean} */
  const isOpen = (source) => {
    const path = source.startsWith('file:///') ? fileURLToPath(source) : source
    return source.startsWith(clones) || granted.some((each) => `${path}/`.startsWith(`${each}/`))
  }
  /** @type {(parse: (...words: unknown[]) => Spec) => (...words: unknown[]) => Spec} */
  const checked = (parse) => (...words) => {
    const spec = parse(...words)
    const source = localSourceOf(spec)
    if (!source || isOpen(source)) return spec
    const remedy = 'To allow that: cruft-policy grant --allow-read PATH'
    throw Object.assign(new Error(`cruft: the build of a git dependency asks for ${JSON.stringify(source)}, which is outside its clone. ${remedy}`), { errno: 77 })
  }
  const load = Reflect.get(Module, '_load')
  /** @type {(name: string, ...rest: unknown[]) => unknown} */
  const loadChecked = (name, ...rest) => {
    const loaded = load(name, ...rest)
    return name === 'npm-package-arg' ? Object.assign(checked(loaded), loaded, { resolve: checked(loaded.resolve) }) : loaded
  }
  Reflect.set(Module, '_load', loadChecked)
}

/**
 * npm asks git about the clone's own git dependencies from within the clone, whose repository and settings the
 * dependency can write. Those calls need no repository, so they are made from elsewhere.
 * @param {string} clone
 */
function keepGitOutOf(clone) {
  const { spawn } = childProcess
  /** @type {(program: string, words: string[], options?: any) => import('node:child_process').ChildProcess} */
  const guarded = (program, words, options) => {
    const isInClone = `${resolve(options?.cwd ?? '.')}/`.startsWith(`${clone}/`)
    const isScript = Boolean(options?.shell) || words[0] === '-c'
    return spawn(program, words, isInClone && !isScript ? { ...options, cwd: '/' } : options)
  }
  Object.assign(childProcess, { spawn: guarded })
}

const [clone] = /^.*?\/tmp\/git-clone[^/]*/.exec(process.cwd()) ?? []
if (process.env._PACOTE_NO_PREPARE_ && clone) {
  // An .npmrc can name programs, and can send any variable to any server. The package may lie in a folder of the clone.
  for (let folder = process.cwd(); folder.startsWith(clone); folder = dirname(folder)) rmSync(`${folder}/.npmrc`, { force: true })
  keepGitOutOf(clone)
  // Only a confined install sets this.
  const granted = process.env.CRUFT_GRANTED_PATHS
  if (granted) refuseLocalSources(`${dirname(clone)}/git-clone`, JSON.parse(granted))
}

// Every Node that runs npm 12, the first with extensions, has these hooks.
Module.registerHooks?.({
  /** @type {import('node:module').ResolveHookSync} */
  resolve(specifier, context, next) {
    const isExtensionOfClone = /\/git-clone.*\/\.npm-extension\.[cm]js/.test(specifier)
    return next(isExtensionOfClone ? __filename : specifier, context)
  },
})

/** Stands in for such an extension. @type {<Manifest>(manifest: Manifest) => Manifest} */
exports.transformManifest = (manifest) => manifest
