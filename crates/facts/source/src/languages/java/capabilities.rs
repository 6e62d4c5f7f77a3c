use std::sync::LazyLock;

use crate::languages::capability::{Capability as C, Entry};

pub(crate) static CAPABILITIES: LazyLock<Entry> = LazyLock::new(|| Entry::table(ROWS));

#[rustfmt::skip]
const ROWS: &[(C, &str)] = &[
    (C::Identity, "java/lang/String.valueOf java/lang/StringBuilder.<init> java/net/URL.<init> java/net/URI.{<init>,create}
        java/util/Arrays.asList
        java/io/InputStreamReader.<init> java/io/BufferedReader.<init> java/io/BufferedInputStream.<init>
        java/io/OutputStreamWriter.<init> java/io/PrintWriter.<init> java/io/DataOutputStream.<init>
        java/io/BufferedWriter.<init> java/io/BufferedOutputStream.<init>"),
    (C::Schedule, "java/lang/Thread.<init> java/util/concurrent/CompletableFuture.{runAsync,supplyAsync}
        java/util/concurrent/ExecutorService.{submit,execute} java/security/AccessController.doPrivileged"),
    (C::Variable, "java/lang/System.{getenv,getProperty}"),
    (C::Format, "java/lang/String.format"),
    (C::Request, "java/net/URL.{openConnection,openStream,getContent} java/net/Socket.{<init>,connect}
        java/net/InetAddress.{getByName,getAllByName} java/net/DatagramSocket.send
        java/net/http/HttpClient.{send,sendAsync} java/nio/channels/SocketChannel.open
        javax/naming/InitialContext.lookup okhttp3/OkHttpClient.newCall org/apache/http/client/HttpClient.execute"),
    (C::Spawn, "java/lang/Runtime.exec java/lang/ProcessBuilder.{<init>,command}"),
    (C::Evaluate, "javax/script/ScriptEngine.eval java/lang/ClassLoader.defineClass java/net/URLClassLoader.<init>
        java/lang/invoke/MethodHandles$Lookup.defineClass groovy/lang/GroovyShell.evaluate"),
    (C::LoadNative, "java/lang/System.{load,loadLibrary}"),
    (C::Base64, "java/util/Base64$Decoder.decode javax/xml/bind/DatatypeConverter.parseBase64Binary"),
    (C::Hex, "java/util/HexFormat.parseHex javax/xml/bind/DatatypeConverter.parseHexBinary"),
    (C::Characters, "java/lang/String.<init>"),
    (C::Unpack, "javax/crypto/Cipher.doFinal"),
    (C::JoinPath, "java/io/File.<init> java/nio/file/Paths.get java/nio/file/Path.of"),
    (C::TemporaryFile, "java/io/File.createTempFile java/nio/file/Files.createTempFile"),
    (C::Open, "java/io/FileInputStream.<init> java/io/FileReader.<init>
        java/nio/file/Files.{readAllBytes,readString,readAllLines,lines,newInputStream,newBufferedReader}"),
    (C::Write, "java/io/FileOutputStream.<init> java/io/FileWriter.<init> java/nio/file/Files.{write,writeString,newOutputStream}"),
];
