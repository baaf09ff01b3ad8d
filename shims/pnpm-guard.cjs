// Preloaded into the pnpm that cruft starts. pnpm builds a git dependency, and rebuilds any, with the first sh on that
// package's own PATH and not with its script shell. This hands those scripts to the program in CRUFT_SCRIPT_SHELL.
// It does the same in an npm that publishes or packs.
'use strict'
const fs = require('node:fs')
const { dirname, join, resolve } = require('node:path')

// pnpm's workers start no script, and an install waits for them to load.
if (require('node:worker_threads').isMainThread) {
  const childProcess = require('node:child_process')
  const scriptShell = process.env.CRUFT_SCRIPT_SHELL
  const { spawn } = childProcess

  /** @type {(program: string, words: string[], options?: any) => import('node:child_process').ChildProcess} */
  childProcess.spawn = (program, words, options) => {
    if (!options?.env?.npm_lifecycle_event || program === scriptShell) return spawn(program, words, options)
    const env = { ...options.env, CRUFT_CLONE: '.' }
    return spawn(scriptShell, ['-c', options.shell ? program : words.at(-1)], { ...options, env, shell: false })
  }
  require('node:module').syncBuiltinESMExports()
}

/** With each choice in braces, of which there may be few. @type {(pattern: string) => boolean} */
function mayLeadOut(pattern) {
  const pending = ['', '/'].map((backslash) => pattern.replaceAll('\\', backslash).replace(/^(!!)+/, ''))
  for (const each of pending) {
    const [braces, choices] = /\{([^{}]*)\}/.exec(each) ?? []
    if (pending.length > 1000 || /(^|\/)(\.|\[\.\]){2}(\/|$)/.test(each) || (each.startsWith('/') && !pattern.startsWith('/'))) return true
    if (braces) pending.push(...choices.split(',').map((choice) => each.replace(braces, () => choice)))
  }
  return false
}

/** What in a manifest would have the manager reach beyond the package. @type {(manifest: any) => string | undefined} */
function objectionTo(manifest) {
  const setting = Object.keys(manifest?.publishConfig ?? {}).find((name) => /proxy|ssl|^ca|config$|file$|^git$|^logs|^prefix$/i.test(name))
  if (setting) return `publishConfig has ${JSON.stringify(setting)}, which could send your token elsewhere. Move that setting to an .npmrc.`
  const packed = [manifest?.files, manifest?.bundleDependencies, manifest?.bundledDependencies].flat().filter((entry) => typeof entry === 'string')
  // These are patterns too, and outrank the list of what is left out. A package's folders may have a nameless manifest that points upwards.
  const required = (manifest?.version || manifest?.files ? [manifest.main, manifest.browser, manifest.bin, ...Object.values(manifest.bin ?? {})] : []).filter((entry) => typeof entry === 'string')
  const outside = [...packed, ...required].find(mayLeadOut) ?? required.find((entry) => /[*?[{(]|(^|[/\\])\.git[/\\]/.test(entry))
  return outside && `package.json would pack ${JSON.stringify(outside)}, which may lie outside the package.`
}

/** Whether a link to a folder has led out of the package in which it lies. @type {(file: string) => boolean} */
function isLinkedOut(file) {
  let hasPassedLink = false
  for (let folder = dirname(file); folder !== '/'; folder = dirname(folder)) {
    const isPackage = hasPassedLink && fs.existsSync(join(folder, 'package.json'))
    if (isPackage && !fs.realpathSync(file).startsWith(join(fs.realpathSync(folder), '/'))) return true
    if (isPackage && fs.realpathSync(folder) === folder) return false
    hasPassedLink ||= fs.lstatSync(folder).isSymbolicLink()
  }
  return false
}

/** @type {(objection: string) => never} */
function refuse(objection) {
  console.error(`cruft: ${objection}`)
  process.exit(77)
}

// Confined code can write the package.json that is packed, also from a script of this very command.
if (process.argv.includes('publish') || process.argv.includes('pack')) {
  const { parse } = JSON
  JSON.parse = (text, reviver) => {
    const found = parse(text, reviver)
    const objection = objectionTo(found)
    return objection ? refuse(objection) : found
  }
  const { readFileSync } = fs
  /** pnpm reads what it packs as bytes, and its settings as text. @type {(file: any, options?: any) => any} */
  fs.readFileSync = (file, options) => {
    const content = readFileSync(file, options)
    const isPacked = typeof file === 'string' && !options && !file.endsWith('/package.json')
    return isPacked && isLinkedOut(resolve(file)) ? refuse(`package.json would pack ${JSON.stringify(file)}, which lies behind a link out of the package.`) : content
  }
}
