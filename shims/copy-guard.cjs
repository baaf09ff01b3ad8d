// Preloaded into the pnpm or yarn of a confined install. They copy whatever a local package's manifest names, and confined
// code can change that after it was judged. CRUFT_COPY_SOURCES names a file that says for some folders whether they are open.
// Of those above a file, the innermost decides.
'use strict'
if (process.env.CRUFT_COPY_SOURCES) {
  const fs = require('node:fs')
  const { dirname, resolve } = require('node:path')
  /** @type {Map<string, boolean>} */
  const isOpen = new Map(Object.entries(JSON.parse(fs.readFileSync(process.env.CRUFT_COPY_SOURCES, 'utf8'))))

  // Nearly every file comes from a cache, and a large install has very many.
  const closed = [...isOpen.keys()].filter((path) => !isOpen.get(path))
  const whollyOpen = [...isOpen.keys()].map((path) => `${path}/`).filter((folder) => !closed.some((path) => `${path}/`.startsWith(folder)))
  let lastOpen = '\0'

  /** @type {(source: string) => boolean} */
  const isPlainlyOpen = (source) => {
    if (source.includes('/..')) return false
    if (!source.startsWith(lastOpen)) lastOpen = whollyOpen.find((folder) => source.startsWith(folder)) ?? lastOpen
    return source.startsWith(lastOpen)
  }

  /** @type {(file: string) => boolean} */
  const liesInOpenFolder = (file) => {
    for (let path = file; path !== '/'; path = dirname(path)) {
      if (isOpen.has(path) || path.endsWith('/.pnpm-store')) return isOpen.get(path) ?? true
    }
    return false
  }

  /** @type {(source: any) => Error | undefined} */
  const objectionTo = (source) => {
    if (isPlainlyOpen(String(source))) return undefined
    const file = resolve(String(source))
    if (liesInOpenFolder(file) || !fs.existsSync(file) || liesInOpenFolder(fs.realpathSync(file))) return undefined
    const message = `cruft: ${JSON.stringify(file)} belongs to no package that was judged, and is not copied`
    return Object.assign(new Error(message), { code: 'EACCES' })
  }

  /** @type {(owner: any, name: string, fail: (error: Error, rest: any[]) => unknown) => void} */
  const guard = (owner, name, fail) => {
    const original = owner[name]
    /** @type {(source: any, ...rest: any[]) => unknown} */
    owner[name] = (source, ...rest) => {
      const objection = objectionTo(source)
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
}
