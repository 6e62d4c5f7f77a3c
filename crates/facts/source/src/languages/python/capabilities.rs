use std::sync::LazyLock;

use crate::languages::capability::{Capability as C, Entry};

pub(crate) static CAPABILITIES: LazyLock<Entry> = LazyLock::new(|| Entry::table(ROWS));

#[rustfmt::skip]
const ROWS: &[(C, &str)] = &[
    (C::Globals, "builtins __builtins__ globals"),
    (C::Identity, "str compile list tuple sorted vars staticmethod classmethod functools.partial shlex.quote
        os.fspath os.path.{expanduser,expandvars,abspath,realpath,normpath} glob.{glob,iglob} os.walk shutil.which
        io.{BytesIO,StringIO}"),
    (C::Import, "__import__ importlib.{import_module,__import__}"),
    (C::Attribute, "getattr"),
    (C::Schedule, "threading.{Thread,Timer} multiprocessing.Process _thread.start_new_thread atexit.register map filter"),
    (C::Environment, "os.{environ,environb}"),
    (C::Variable, "os.{getenv,getenvb}"),
    (C::Serialise, "json.{dumps,dump} repr urllib.parse.urlencode base64.{b64encode,urlsafe_b64encode} pickle.dumps"),
    (C::Request, "urllib.{urlopen,request.urlopen} urllib2.urlopen six.moves.urllib.request.urlopen
        requests.{get,post,put,patch,head,request} httpx.{get,post,put,patch,request,stream} urllib3.request aiohttp.request
        socket.{create_connection,gethostbyname,getaddrinfo} asyncio.open_connection
        smtplib.{SMTP,SMTP_SSL} ftplib.{FTP,FTP_TLS} telnetlib.Telnet dns.resolver.{resolve,query}
        websockets.connect websocket.create_connection"),
    (C::Client, "socket.socket http.client.{HTTPConnection,HTTPSConnection} httplib.{HTTPConnection,HTTPSConnection}
        urllib.request.build_opener requests.{Session,session} httpx.{Client,AsyncClient} urllib3.PoolManager
        aiohttp.ClientSession xmlrpc.client.ServerProxy"),
    (C::Download, "urllib.{urlretrieve,request.urlretrieve} wget.download torch.hub.download_url_to_file"),
    (C::Shell, "os.{system,popen} subprocess.{getoutput,getstatusoutput} asyncio.create_subprocess_shell"),
    (C::Spawn, "subprocess.{run,call,check_call,check_output,Popen} asyncio.create_subprocess_exec pty.spawn
        os.{execv,execve,execvp,execl,execlp,posix_spawn,startfile}"),
    (C::Interpreter, "sys.executable"),
    (C::RunFile, "runpy.run_path execfile"),
    (C::Redirect, "os.dup2"),
    (C::Evaluate, "exec eval types.FunctionType"),
    (C::LoadNative, "ctypes.{CDLL,PyDLL,WinDLL,cdll.LoadLibrary,windll.LoadLibrary}"),
    (C::Base64, "base64.{b64decode,urlsafe_b64decode,standard_b64decode,decodebytes} binascii.a2b_base64"),
    (C::Hex, "bytes.fromhex bytearray.fromhex binascii.{unhexlify,a2b_hex} base64.b16decode"),
    (C::Bytes, "codecs.decode bytes bytearray"),
    (C::Characters, "chr"),
    (C::Ordinal, "ord"),
    (C::Unpack, "zlib.decompress gzip.decompress bz2.decompress lzma.decompress marshal.loads
        base64.{b32decode,b85decode,a85decode} cryptography.fernet.Fernet"),
    (C::JoinPath, "os.path.join pathlib.{Path,PurePath}"),
    (C::Home, "pathlib.Path.home"),
    (C::TemporaryFile, "tempfile.{mktemp,mkstemp,NamedTemporaryFile}"),
    (C::Open, "open io.open codecs.open os.{open,fdopen,listdir}"),
    (C::Write, "os.write"),
    (C::Remove, "shutil.rmtree"),
];
