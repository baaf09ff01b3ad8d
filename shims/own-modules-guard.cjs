// Preloaded into a pnpm or yarn that runs outside the sandbox. They try modules that they do not depend on, such as
// supports-color, and Node would look for those in the project or among the global packages.
'use strict'
const fs = require('node:fs')
const Module = require('node:module')

const resolve = Reflect.get(Module, '_resolveFilename')

/** The manager's package, or its file if it came alone. corepack names another as it hands over. @type {() => string | undefined} */
function managersFiles() {
  if (!/(yarn|pnpm|pnpx|corepack)[^/]*$|\/\.yarn\/releases\//.test(process.argv[1] ?? '') && !process.env.YARN_IGNORE_PATH) return undefined
  const file = fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : undefined
  return /^.*\/node_modules\/(@[^/]+\/)?[^/]+\//.exec(file ?? '')?.[0] ?? file
}

/** @type {(own: string, request: string) => boolean} */
function isDeclared(own, request) {
  const { dependencies, optionalDependencies } = own.endsWith('/') ? JSON.parse(fs.readFileSync(`${own}package.json`, 'utf8')) : {}
  return Object.keys({ ...dependencies, ...optionalDependencies }).some((name) => `${request}/`.startsWith(`${name}/`))
}

/** @type {(request: string, parent?: {filename?: string}, ...rest: any[]) => string} */
function resolveOwn(request, parent, ...rest) {
  // With `paths`, it looks for something that the user has named.
  const isBare = !/^[./]/.test(request) && !Module.builtinModules.includes(request.replace(/^node:/, '')) && !rest[1]?.paths
  const own = isBare ? managersFiles() : undefined
  const found = resolve.call(Module, request, parent, ...rest)
  // A distribution keeps a manager's dependencies apart.
  if (!own || !parent?.filename?.startsWith(own) || !found.startsWith('/') || found.startsWith(own) || found.startsWith('/usr/share/') || isDeclared(own, request)) return found
  throw Object.assign(new Error(`Cannot find module '${request}'`), { code: 'MODULE_NOT_FOUND' })
}
Reflect.set(Module, '_resolveFilename', resolveOwn)
