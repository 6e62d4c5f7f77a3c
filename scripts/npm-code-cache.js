// Loads npm's modules from one file of compiled code, which about halves the cost of starting it.
//
// The tests start npm thousands of times. Node.js has such a cache only from version 22, and keeps
// it in the temporary directory, which is new in each sandbox. `install-test-tools` puts this file
// in a copy of the machine's npm, and fills the cache by running that with RECORD_CODE_CACHE set.
// A module that was not recorded loads as usual, and another Node.js compiles the source afresh.
const fs = require('node:fs')
const Module = require('node:module')
const path = require('node:path')
const v8 = require('node:v8')
const vm = require('node:vm')

/**
 * The parts of Node.js's loader that it does not declare.
 * @typedef {object} Loader
 * @property {(request: string, parent: Module | undefined, isMain: boolean, options?: object) => string} _resolveFilename
 * @property {Record<'.js', (module: Module, filename: string) => void>} _extensions
 */
const loader = /** @type {typeof Module & Loader} */ (Module)

const root = __dirname + path.sep
const file = path.join(root, 'code-cache.bin')
const isRecording = 'RECORD_CODE_CACHE' in process.env
/** @type {{ modules: Map<string, { source: string, cachedData?: Buffer }>, locations: Map<string, string> }} */
const { modules, locations } = fs.existsSync(file)
  ? v8.deserialize(fs.readFileSync(file))
  : { modules: new Map(), locations: new Map() }
/** @type {Map<{ cachedData?: Buffer }, vm.Script>} */
const scripts = new Map()

const locate = loader._resolveFilename
loader._resolveFilename = (request, parent, isMain, options) => {
  const search = () => locate.call(Module, request, parent, isMain, options)
  if (options || !parent?.filename?.startsWith(root)) return search()
  const key = `${parent.path}\0${request}`
  const location = locations.get(key) ?? search()
  locations.set(key, location)
  return location
}

/** @param {string} filename */
function record (filename) {
  const source = fs.readFileSync(filename, 'utf8')
  const needsNodesLoader = /\bimport\(|^(import |export |#!)/m.test(source)
  if (!needsNodesLoader) modules.set(filename, { source: Module.wrap(source) })
}

const load = loader._extensions['.js']
loader._extensions['.js'] = (module, filename) => {
  if (isRecording && filename.startsWith(root) && !modules.has(filename)) record(filename)
  const recorded = modules.get(filename)
  if (!recorded) return load(module, filename)
  const script = new vm.Script(recorded.source, { filename, cachedData: recorded.cachedData })
  scripts.set(recorded, script)
  const require = Object.assign((/** @type {string} */ id) => module.require(id), Module.createRequire(filename))
  script.runInThisContext().call(module.exports, module.exports, require, module, filename, module.path)
}

// At the end, since V8 compiles a function only when it is first called.
if (isRecording) {
  process.on('exit', () => {
    for (const [recorded, script] of scripts) recorded.cachedData = script.createCachedData()
    fs.writeFileSync(file, v8.serialize({ modules, locations }))
  })
}
