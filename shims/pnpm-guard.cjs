// Preloaded into the pnpm that cruft starts. pnpm builds a git dependency, and rebuilds any, with the first sh on that
// package's own PATH and not with its script shell. This hands those scripts to the program in CRUFT_SCRIPT_SHELL.
// It does the same in an npm that publishes or packs.
'use strict'
const childProcess = require('node:child_process')
const { syncBuiltinESMExports } = require('node:module')

const scriptShell = process.env.CRUFT_SCRIPT_SHELL
const { spawn } = childProcess

/** @type {(program: string, words: string[], options?: any) => import('node:child_process').ChildProcess} */
childProcess.spawn = (program, words, options) => {
  if (!options?.env?.npm_lifecycle_event || program === scriptShell) return spawn(program, words, options)
  const env = { ...options.env, CRUFT_CLONE: '.' }
  return spawn(scriptShell, ['-c', options.shell ? program : words.at(-1)], { ...options, env, shell: false })
}
syncBuiltinESMExports()

// A build can write the package.json that is published, and npm takes any setting from its `publishConfig`.
if (process.argv.includes('publish')) {
  const { parse } = JSON
  JSON.parse = (text, reviver) => {
    const found = parse(text, reviver)
    const key = Object.keys(found?.publishConfig ?? {}).find((name) => /proxy|ssl|^ca|config$|file$|^git$|^logs|^prefix$/i.test(name))
    if (!key) return found
    console.error(`cruft: publishConfig has ${JSON.stringify(key)}, which could send your token elsewhere. Move that setting to an .npmrc.`)
    process.exit(77)
  }
}
