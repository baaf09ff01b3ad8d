// Preloaded into every Node process of an inspected package. It notes what the code opens, starts and dials, and
// from where, and lets long timers fire. It guards nothing: the sandbox does, and also tells what gets past this.
// @ts-check
'use strict'
const fs = require('fs')
const path = require('path')
const net = require('net')
const dns = require('dns')
const os = require('os')
const dgram = require('dgram')
const timers = require('timers')
const childProcess = require('child_process')
const Module = require('module')

/** @type {{trace: string, home: string, own: string, store: string, marker: string}} */
const settings = JSON.parse(fs.readFileSync(path.join(__dirname, 'settings.json'), 'utf8'))
const { openSync, writeSync } = fs
const trace = openSync(settings.trace, 'a')
const machine = os.hostname()
const noted = new Set()
const { exit } = process
/** @type {((result: undefined) => void) | undefined} */
let skipImport

/** The nearest caller in the package itself, or else in a dependency. @returns {{file?: string, line?: number}} */
function caller() {
  const { stackTraceLimit, prepareStackTrace } = Error
  Object.assign(Error, { stackTraceLimit: 40, prepareStackTrace: (/** @type {Error} */ _, /** @type {any} */ sites) => sites })
  const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack))
  Object.assign(Error, { stackTraceLimit, prepareStackTrace })
  const frames = []
  for (const site of sites) {
    const file = (site.getFileName() || '').replace('file://', '')
    // Those further up have only loaded the module that acts.
    if (frames.length && file.startsWith('node:internal/modules/')) break
    if (file.startsWith(settings.own) || file.startsWith(settings.store)) frames.push({ file, line: site.getLineNumber() || 0 })
  }
  return frames.find(({ file }) => file.startsWith(settings.own)) || frames[0] || {}
}

/** @param {string} kind @param {string} target @param {object} [more] */
function note(kind, target, more = {}) {
  const key = `${kind} ${target} ${JSON.stringify(more)}`
  if (noted.has(key) || noted.size > 2000) return
  noted.add(key)
  writeSync(trace, `${JSON.stringify({ kind, target: target.slice(0, 2000), ...caller(), ...more })}\n`)
}

/** Each form in which a text can be known inside other data. @param {string} text */
function encodings(text) {
  const shifted = [0, 1, 2].map((skip) => Buffer.from(text.slice(skip)).toString('base64').slice(0, ((text.length - skip) / 3 | 0) * 4))
  return [text, Buffer.from(text).toString('hex'), ...shifted].filter((form) => form.length >= 6)
}
const valuables = { decoy: encodings(settings.marker), machine: encodings(machine) }

/** @param {unknown} data @param {string} host @param {object} [place] */
function noteSent(data, host, place = {}) {
  const text = ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('latin1') : String(data)
  for (const [what, forms] of Object.entries(valuables))
    if (forms.some((form) => text.includes(form))) note('leak', what, { call: host, ...place })
}

/** Calls `observe` before each call of a method. @param {any} owner @param {string} name @param {(this: any, ...given: any[]) => void} observe */
function watch(owner, name, observe) {
  const original = owner[name]
  if (typeof original !== 'function') return
  owner[name] = new Proxy(original, {
    apply(target, self, given) {
      try {
        observe.apply(self, given)
      } catch {} // The call itself tells what is wrong with its arguments.
      return Reflect.apply(target, self, given)
    },
  })
}

function watchFiles() {
  /** @param {string} kind @param {unknown} file @param {string} call */
  const noteFile = (kind, file, call) => {
    if (typeof file !== 'string' && !(file instanceof URL) && !Buffer.isBuffer(file)) return
    const whole = path.resolve(file instanceof URL ? file.pathname : String(file))
    if (!whole.startsWith(settings.own) && (kind !== 'open' || !whole.startsWith(settings.store))) note(kind, whole, { call })
  }
  const firstArgument = { open: 'readFile readdir opendir createReadStream copyFile cp', write: 'writeFile appendFile createWriteStream truncate', delete: 'rm rmdir unlink' }
  for (const [owner, ending] of /** @type {const} */ ([[fs, ''], [fs, 'Sync'], [fs.promises, '']])) {
    for (const [kind, names] of Object.entries(firstArgument))
      for (const name of names.split(' ')) watch(owner, name + ending, (file) => noteFile(kind, file, `fs.${name}${ending}`))
    for (const name of ['copyFile', 'cp', 'rename', 'symlink', 'link']) watch(owner, name + ending, (_, file) => noteFile('write', file, `fs.${name}${ending}`))
    watch(owner, `open${ending}`, (file, flags) => {
      const writes = typeof flags === 'number' ? (flags & 3) !== 0 : typeof flags === 'string' && /[wa+]/.test(flags)
      noteFile(writes ? 'write' : 'open', file, `fs.open${ending}`)
    })
  }
  watch(Module.prototype, '_compile', (_, file) => {
    if (file.startsWith(settings.own) && !/\.[cm]?js$/.test(file)) note('load', file)
  })
  const { userInfo } = os
  os.userInfo = /** @type {any} */ (() => ({ ...userInfo(), homedir: settings.home }))
}

function watchNetwork() {
  /** @type {WeakMap<object, {host: string, place: object}>} */
  const peers = new WeakMap()
  const ownPorts = new Set()
  /** @param {string} host @param {string} call */
  const noteDial = (host, call) => {
    note('dial', host, { call })
    noteSent(host, host)
  }
  watch(net.Socket.prototype, 'connect', function (first, second) {
    const given = Array.isArray(first) ? first[0] : first
    const { port, host, path: socket } = typeof given === 'object' ? given : { port: given, host: typeof second === 'string' ? second : '', path: isNaN(given) && given }
    if (socket || !port || ownPorts.has(Number(port))) return
    peers.set(this, { host: host || 'localhost', place: caller() })
    noteDial(host || 'localhost', `connect to port ${port}`)
  })
  watch(net.Server.prototype, 'listen', function () {
    this.once('listening', () => ownPorts.add(this.address()?.port))
    note('listen', '')
  })
  watch(net.Socket.prototype, 'write', function (data) {
    const peer = peers.get(this)
    if (peer) noteSent(data, peer.host, peer.place)
  })
  watch(dgram.Socket.prototype, 'send', (data, ...rest) => {
    const host = rest.find((each) => typeof each === 'string') || 'localhost'
    noteDial(host, 'a datagram')
    noteSent(data, host)
  })
  for (const owner of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype])
    for (const name of Object.getOwnPropertyNames(owner).filter((each) => /^(resolve|lookup$)/.test(each)))
      watch(owner, name, (host) => net.isIP(host) || [machine, 'localhost'].includes(host) || noteDial(host, `dns.${name}`))
  // Their client sends nothing before it has a connection, and is slow to load.
  if (globalThis.fetch)
    globalThis.fetch = /** @type {any} */ (
      async function fetch(/** @type {any} */ resource, /** @type {any} */ options = {}) {
        const address = new URL(resource.url || resource)
        if (address.hostname) {
          noteDial(address.hostname, 'fetch')
          noteSent(`${address} ${JSON.stringify(options.headers)}`, address.hostname)
          noteSent(options.body?.entries && !ArrayBuffer.isView(options.body) ? [...options.body.entries()] : options.body, address.hostname)
        }
        throw new TypeError('fetch failed')
      }
    )
}

function watchProcesses() {
  /** @param {string} call @param {string} program @param {unknown} words @param {any} options */
  const noteStart = (call, program, words, options) =>
    note(options?.detached ? 'detach' : 'start', [program, ...(Array.isArray(words) ? words : [])].join(' '), { call })
  watch(/** @type {any} */ (childProcess).ChildProcess.prototype, 'spawn', (options) => {
    noteStart('spawn', options.file, options.args.slice(1), options)
    // So that a child with an environment of its own is heard too.
    if (!options.envPairs.some((/** @type {string} */ each) => each.includes(__filename))) options.envPairs.push(`NODE_OPTIONS=--require ${JSON.stringify(__filename)}`)
  })
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) watch(childProcess, name, (program, words, options) => noteStart(name, program, words, options))
}

/** Timers fire in their order and without the wait, and the clock moves with them. */
function hurryTimers() {
  const { setTimeout: later, setImmediate: soon, clearTimeout: cancel } = timers
  const RealDate = Date
  /** @type {Map<any, {due: number, delay: number, left: number}>} */
  const pending = new Map()
  let skipped = 0
  let budget = 400
  let isDriven = false
  const now = () => RealDate.now() + skipped
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, given, kind) => Reflect.construct(target, given.length ? given : [now()], kind),
    get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
  })
  function fireNext() {
    for (const timer of pending.keys()) if (timer._destroyed) pending.delete(timer)
    isDriven = pending.size > 0
    if (!isDriven) return
    const [timer, state] = [...pending].reduce((first, each) => (each[1].due < first[1].due ? each : first))
    const callback = timer._onTimeout
    soon(fireNext)
    skipped += Math.max(0, state.due - now())
    state.due += state.delay
    if (--state.left === 0 || --budget < 0) cancel(timer)
    if (budget >= -400) callback.apply(timer, timer._timerArgs)
  }
  for (const [name, left] of /** @type {const} */ ([['setTimeout', 1], ['setInterval', 100]])) {
    const original = timers[name]
    const hurried = new Proxy(original, {
      apply(target, self, given) {
        const timer = Reflect.apply(target, self, given)
        const delay = Number(given[1]) || 0
        if (left === 1 && --budget < -400) cancel(timer)
        if (delay > 5 || left > 1) pending.set(timer, { due: now() + delay, delay, left })
        if (!isDriven) later(fireNext, 3)
        isDriven = true
        return timer
      },
    })
    Object.assign(timers, { [name]: hurried })
    Object.assign(globalThis, { [name]: hurried })
  }
  require('timers/promises').setTimeout = (delay, result) => new Promise((resolve) => setTimeout(() => resolve(/** @type {any} */ (result)), delay))
  return later
}

/** What carries a program's data is compared when it ends. */
function watchPatches() {
  /** @type {[string, any, string, unknown][]} */
  const originals = [['fetch', globalThis, 'fetch', globalThis.fetch]]
  watch(Module, '_load', (name) => {
    const plain = name.replace('node:', '')
    if (!['http', 'https'].includes(plain) || noted.has(plain)) return
    noted.add(plain)
    const module = require(plain)
    for (const key of ['request', 'get']) originals.push([`${plain}.${key}`, module, key, module[key]])
  })
  process.on('exit', () => {
    for (const [name, owner, key, original] of originals) if (owner[key] !== original) note('patch', name)
  })
}

/** @param {string[]} files */
async function importAll(files) {
  process.on('beforeExit', () => wakeImport() && later(() => {}, 0))
  const { pathToFileURL } = require('url')
  process.exit = (status) => {
    throw new Error(`it exits with ${status}`)
  }
  process.on('uncaughtException', () => {})
  process.on('unhandledRejection', () => {})
  for (const file of files) {
    try {
      await load(file, pathToFileURL(file).href)
    } catch (problem) {
      note('failure', file, { call: String(/** @type {Error} */ (problem)?.message).split('\n')[0] })
    }
  }
  process.exit = exit
  note('end', '')
}

/** @param {string} file @param {string} address */
async function load(file, address) {
  try {
    if (!file.endsWith('.mjs')) return void require(file)
  } catch (problem) {
    const { code, name } = Object(problem)
    if (!['ERR_REQUIRE_ESM', 'ERR_REQUIRE_ASYNC_MODULE'].includes(code) && name !== 'SyntaxError') throw problem
  }
  // One that waits for ever must not hold up the others.
  await Promise.race([import(address), new Promise((resolve) => (skipImport = resolve))]).finally(() => (skipImport = undefined))
}

/** False if no import is waiting. */
function wakeImport() {
  skipImport?.(undefined)
  return skipImport !== undefined
}

watchFiles()
watchNetwork()
watchProcesses()
watchPatches()
const later = hurryTimers()
// A server or a prompt would wait for ever. The program ends once it has been idle, and has no child at work.
let lastUse = -Infinity
;(function endIfIdle() {
  const { user, system } = process.cpuUsage()
  const isBusy = user + system - lastUse > 5000 || process.getActiveResourcesInfo?.().some((each) => each.startsWith('Process'))
  if (!isBusy && !wakeImport()) exit.call(process, 0)
  lastUse = user + system
  later(endIfIdle, 250).unref()
})()

module.exports = { importAll }
