use std::sync::LazyLock;

use crate::languages::capability::{Capability as C, Entry};

pub(crate) static CAPABILITIES: LazyLock<Entry> = LazyLock::new(|| Entry::table(ROWS));

#[rustfmt::skip]
const ROWS: &[(C, &str)] = &[
    (C::Identity, "strings.{TrimSpace,NewReader} bytes.{NewReader,NewBuffer,NewBufferString} os.ExpandEnv os/exec.LookPath"),
    (C::Schedule, "time.AfterFunc"),
    (C::Environment, "os.Environ syscall.Environ"),
    (C::Variable, "os.{Getenv,LookupEnv}"),
    (C::Serialise, "encoding/json.Marshal"),
    (C::Format, "fmt.Sprintf"),
    (C::JoinText, "strings.Join"),
    (C::Request, "net/http.{Get,Post,PostForm,Head} net/http.DefaultClient.{Do,Get,Post,PostForm}
        net.{Dial,DialTimeout,DialTCP,DialUDP,LookupTXT,LookupHost,LookupIP,LookupCNAME}
        net.DefaultResolver.{LookupTXT,LookupHost} crypto/tls.Dial net/smtp.SendMail"),
    (C::Client, "net/http.Client net.{Dialer,Resolver}"),
    (C::Spawn, "os/exec.{Command,CommandContext} os.StartProcess syscall.{Exec,ForkExec}"),
    (C::LoadNative, "plugin.Open syscall.{LoadLibrary,LoadDLL}"),
    (C::Base64, "encoding/base64.{StdEncoding.DecodeString,URLEncoding.DecodeString,RawStdEncoding.DecodeString,RawURLEncoding.DecodeString}"),
    (C::Hex, "encoding/hex.DecodeString"),
    (C::Characters, "string"),
    (C::JoinPath, "path/filepath.Join path.Join"),
    (C::Home, "os.UserHomeDir"),
    (C::TemporaryFile, "os.CreateTemp io/ioutil.TempFile"),
    (C::Open, "os.{Open,ReadFile,ReadDir} io/ioutil.{ReadFile,ReadDir}"),
    (C::Write, "os.{Create,OpenFile,WriteFile} io/ioutil.WriteFile"),
    (C::Remove, "os.RemoveAll"),
];
