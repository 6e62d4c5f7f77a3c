use std::sync::LazyLock;

use crate::languages::capability::{Capability as C, Entry};

pub(crate) static CAPABILITIES: LazyLock<Entry> = LazyLock::new(|| Entry::table(ROWS));

#[rustfmt::skip]
const ROWS: &[(C, &str)] = &[
    (C::Globals, "globalThis global window self"),
    (C::Identity, "util.promisify String URL Promise.resolve Object.freeze url.{URL,parse,fileURLToPath,pathToFileURL}
        require.resolve path.normalize decodeURIComponent unescape Uint8Array"),
    (C::Import, "require import __non_webpack_require__ module.{require,_load,constructor._load} process.{mainModule.require,getBuiltinModule}"),
    (C::Importer, "module.{createRequire,Module.createRequire}"),
    (C::Attribute, "Reflect.get"),
    (C::Schedule, "setTimeout setInterval setImmediate queueMicrotask Promise process.{nextTick,on,once}
        timers.{setTimeout,setInterval,setImmediate} addEventListener document.addEventListener"),
    (C::Environment, "process.env Bun.env Deno.env.toObject"),
    (C::Variable, "Deno.env.get"),
    (C::Serialise, "JSON.stringify querystring.stringify URLSearchParams util.inspect"),
    (C::Request, "fetch WebSocket EventSource navigator.sendBeacon
        http.{get,request} https.{get,request} http2.connect net.{connect,createConnection} tls.connect
        dns.{lookup,resolve,resolve4,resolve6,resolveTxt,resolveCname,resolveAny}
        dns.promises.{lookup,resolve,resolve4,resolve6,resolveTxt,resolveCname,resolveAny}
        axios axios.{get,post,put,patch,request} got got.{get,post,put,stream} ky ky.{get,post,put}
        node-fetch cross-fetch undici.{fetch,request} request request.{get,post,put}
        superagent superagent.{get,post,put} needle needle.{get,post} ws ws.WebSocket"),
    (C::Client, "XMLHttpRequest net.Socket dgram.createSocket dns.Resolver axios.create nodemailer.createTransport"),
    (C::Shell, "child_process.{exec,execSync} shelljs.exec execa.{command,commandSync,execaCommand} @actions/exec.{exec,getExecOutput}"),
    (C::Spawn, "child_process.{spawn,spawnSync,execFile,execFileSync} execa execa.{execa,execaSync,sync}
        cross-spawn cross-spawn.sync Bun.{spawn,spawnSync}"),
    (C::Interpreter, "process.{execPath,argv0}"),
    (C::RunFile, "child_process.fork worker_threads.Worker"),
    (C::Evaluate, "eval Function module._compile
        vm.{runInThisContext,runInNewContext,runInContext,Script,compileFunction,SourceTextModule}"),
    (C::LoadNative, "process.dlopen"),
    (C::Base64, "atob buffer.atob"),
    (C::Bytes, "Buffer Buffer.from buffer.Buffer buffer.Buffer.from"),
    (C::Characters, "String.{fromCharCode,fromCodePoint}"),
    (C::Unpack, "zlib.{inflateSync,inflateRawSync,gunzipSync,unzipSync,brotliDecompressSync,inflate,gunzip,unzip}
        crypto.{createDecipher,createDecipheriv,privateDecrypt,subtle.decrypt}"),
    (C::JoinPath, "path.{join,resolve,posix.join,win32.join}"),
    (C::Home, "os.homedir"),
    (C::Open, "fs.{readFile,readFileSync,createReadStream,open,openSync,readdir,readdirSync}
        fs.promises.{readFile,open,readdir} Bun.file Deno.{readTextFile,readTextFileSync}"),
    (C::Write, "fs.{writeFile,writeFileSync,appendFile,appendFileSync,createWriteStream,writeSync}
        fs.promises.{writeFile,appendFile} Bun.write"),
    (C::Remove, "fs.{rm,rmSync,rmdir,rmdirSync,promises.rm} rimraf rimraf.sync"),
];
