// Preloaded into the npm that cruft starts, and so into the one that npm starts to build a git dependency.
// npm would treat that dependency's clone as a project of the user's, and obey its settings and extension.
'use strict'
const { rmSync } = require('node:fs')
const { registerHooks } = require('node:module')

// An .npmrc can name programs, and can send any variable to any server.
if (process.env._PACOTE_NO_PREPARE_ && /\/git-clone[^/]*$/.test(process.cwd())) {
  rmSync('.npmrc', { force: true })
}

// Every Node that runs npm 12, the first with extensions, has these hooks.
registerHooks?.({
  /** @type {import('node:module').ResolveHookSync} */
  resolve(specifier, context, next) {
    const isExtensionOfClone = /\/git-clone[^/]*\/\.npm-extension\.[cm]js/.test(specifier)
    return next(isExtensionOfClone ? __filename : specifier, context)
  },
})

/** Stands in for such an extension. @type {<Manifest>(manifest: Manifest) => Manifest} */
exports.transformManifest = (manifest) => manifest
