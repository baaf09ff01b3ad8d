// Preloaded into the pnpm or yarn of a confined install. They copy whatever a local package's manifest names, and confined
// code can change that after it was judged. CRUFT_COPY_SOURCES names a file with three members:
//   caches   the manager's own folders
//   folders  whether each is open; of those above a file, the innermost decides
//   specs    for each manifest that the manager prefers to its lockfile, the specs that it had when it was judged
'use strict'
if (process.env.CRUFT_COPY_SOURCES) {
  const fs = require('node:fs')
  const { basename, dirname, resolve } = require('node:path')
  /** @type {{caches: string[], folders: Record<string, boolean>, specs: Record<string, string[]>}} */
  const { caches, folders, specs } = JSON.parse(fs.readFileSync(process.env.CRUFT_COPY_SOURCES, 'utf8'))

  /** @type {(text: string) => Error} */
  const refusal = (text) => Object.assign(new Error(`cruft: ${text}`), { code: 'EACCES' })

  // Nearly every file comes from a cache, and a large install has very many.
  const plainCaches = caches.map((path) => `${path}/`).filter((cache) => !Object.keys(folders).some((path) => !folders[path] && `${path}/`.startsWith(cache)))
  let lastCache = '\0'

  /** @type {(source: string) => boolean} */
  const liesInCache = (source) => {
    if (!source.startsWith(lastCache)) lastCache = plainCaches.find((cache) => source.startsWith(cache)) ?? lastCache
    return source.startsWith(lastCache) && !source.includes('/..')
  }

  /** A manager may fall back on a cache elsewhere, and yarn 4 has temporary folders. @type {(file: string) => boolean} */
  const liesInOpenFolder = (file) => {
    for (let path = file; path !== '/'; path = dirname(path)) {
      if (path in folders || /^\.(pnpm-store|yarn-cache(-\d+)?)$|^xfs-[0-9a-f]+$/.test(basename(path))) return folders[path] ?? true
    }
    return false
  }

  /** @type {(source: string) => Error | undefined} */
  const objectionTo = (source) => {
    if (liesInCache(source) || !fs.existsSync(source) || liesInOpenFolder(fs.realpathSync.native(source))) return undefined
    return refusal(`${JSON.stringify(resolve(source))} belongs to no package that was judged, and is not copied`)
  }

  /** @type {(owner: any, name: string, fail: (error: Error, rest: any[]) => unknown) => void} */
  const guard = (owner, name, fail) => {
    const original = owner[name]
    /** @type {(source: any, ...rest: any[]) => unknown} */
    owner[name] = (source, ...rest) => {
      const objection = objectionTo(String(source))
      return objection ? fail(objection, rest) : original(source, ...rest)
    }
  }

  for (const name of ['copyFile', 'link']) {
    guard(fs, name, (error, rest) => process.nextTick(rest.at(-1), error))
    guard(fs.promises, name, (error) => Promise.reject(error))
    guard(fs, `${name}Sync`, (error) => {
      throw error
    })
  }

  /** A new range is found after the install, since a registry's package tells its name. @type {(file: string, text: string) => Error | null} */
  const objectionToManifest = (file, text) => {
    let manifest
    try {
      manifest = JSON.parse(text.replace(/^\uFEFF/, ''))
    } catch {
      return null // The manager will fail on it.
    }
    const added = ['dependencies', 'optionalDependencies', 'devDependencies', 'resolutions']
      .flatMap((field) => Object.values(manifest?.[field] ?? {}))
      .find((spec) => /[:/]|^\.|\.(git|tgz|tar|gz)(#|$)/.test(spec) && !specs[file].includes(spec))
    return added ? refusal(`${JSON.stringify(file)} has come to depend on ${JSON.stringify(added)} since it was judged`) : null
  }

  const { readFile } = fs
  if (Object.keys(specs).length > 0) {
    /** @type {(file: any, ...rest: any[]) => void} */
    fs.readFile = (file, ...rest) => {
      if (typeof file !== 'string' || !file.endsWith('package.json') || !(resolve(file) in specs)) return readFile(file, ...rest)
      const done = rest.pop()
      readFile(file, ...rest, (error, text) => done(error ?? objectionToManifest(resolve(file), String(text)), text))
    }
  }
}
