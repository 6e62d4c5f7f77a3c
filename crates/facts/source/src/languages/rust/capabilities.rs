use std::sync::LazyLock;

use crate::languages::capability::{Capability as C, Entry};

pub(crate) static CAPABILITIES: LazyLock<Entry> = LazyLock::new(|| Entry::table(ROWS));

#[rustfmt::skip]
const ROWS: &[(C, &str)] = &[
    (C::Identity, "Some Ok Box.new String.from std.io.{BufReader.new,BufWriter.new,Cursor.new,read_to_string}"),
    (C::Schedule, "std.thread.spawn tokio.spawn"),
    (C::Environment, "std.env.{vars,vars_os}"),
    (C::Variable, "std.env.{var,var_os} env! option_env!"),
    (C::Serialise, "serde_json.{to_string,to_vec}"),
    (C::Request, "std.net.TcpStream.{connect,connect_timeout} tokio.net.TcpStream.connect
        reqwest.{get,blocking.get} ureq.{get,post,put,request} minreq.{get,post,put} attohttpc.{get,post,put}
        isahc.{get,post} surf.{get,post}"),
    (C::Client, "std.net.UdpSocket.bind reqwest.Client.{new,builder} reqwest.blocking.Client.{new,builder}
        ureq.{agent,Agent.new,AgentBuilder.new} curl.easy.Easy.new"),
    (C::Command, "std.process.Command.new tokio.process.Command.new"),
    (C::Shell, "libc.{system,popen}"),
    (C::LoadNative, "libloading.Library.new libc.dlopen"),
    (C::Base64, "base64.{decode,prelude.BASE64_STANDARD.decode} base64.engine.general_purpose.{STANDARD.decode,URL_SAFE.decode}"),
    (C::Hex, "hex.decode"),
    (C::Characters, "String.{from_utf8,from_utf8_lossy} std.str.from_utf8"),
    (C::JoinPath, "std.path.{Path.new,PathBuf.from}"),
    (C::Home, "std.env.home_dir dirs.home_dir home.home_dir dirs_next.home_dir"),
    (C::Open, "std.fs.{read,read_to_string,read_dir,File.open} tokio.fs.{read,read_to_string} include_bytes! include_str!"),
    (C::Write, "std.fs.{write,File.create} tokio.fs.write"),
    (C::Remove, "std.fs.remove_dir_all"),
];
