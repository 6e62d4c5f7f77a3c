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

const root = __dirname + path.sep
const file = path.join(root, 'code-cache.bin')
const isRecording = 'RECORD_CODE_CACHE' in process.env
const { modules, locations } = fs.existsSync(file)
  ? v8.deserialize(fs.readFileSync(file))
  : { modules: new Map(), locations: new Map() }
const scripts = new Map()

const locate = Module._resolveFilename
Module._resolveFilename = (request, parent, isMain, options) => {
  const search = () => locate.call(Module, request, parent, isMain, options)
  if (options || !parent?.filename?.startsWith(root)) return search()
  const key = `${parent.path}\0${request}`
  if (!locations.has(key)) locations.set(key, search())
  return locations.get(key)
}

function record (filename) {
  const source = fs.readFileSync(filename, 'utf8')
  const needsNodesLoader = /\bimport\(|^(import |export |#!)/m.test(source)
  if (!needsNodesLoader) modules.set(filename, { source: Module.wrap(source) })
}

const load = Module._extensions['.js']
Module._extensions['.js'] = (module, filename) => {
  if (isRecording && filename.startsWith(root) && !modules.has(filename)) record(filename)
  if (!modules.has(filename)) return load(module, filename)
  const { source, cachedData } = modules.get(filename)
  const script = new vm.Script(source, { filename, cachedData })
  scripts.set(filename, script)
  const require = Object.assign((id) => module.require(id), Module.createRequire(filename))
  script.runInThisContext().call(module.exports, module.exports, require, module, filename, module.path)
}

// At the end, since V8 compiles a function only when it is first called.
if (isRecording) {
  process.on('exit', () => {
    for (const [filename, script] of scripts) modules.get(filename).cachedData = script.createCachedData()
    fs.writeFileSync(file, v8.serialize({ modules, locations }))
  })
}
