//! What a constant text, or the name of a field, says about a value.

use std::net::Ipv4Addr;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::value::{HOLE, Origin, Value};
use super::{Act, Analysis, Timing};

/// Files that few programs but their owner have reason to read.
#[rustfmt::skip]
const SECRET_PATHS: &[&str] = &[
    ".ssh", "id_rsa", "id_ed25519", "id_ecdsa", ".aws/credentials", ".git-credentials", ".gnupg",
    "/etc/shadow", "/environ", "/mem", ".bash_history", ".zsh_history", "wallet.dat",
    ".ethereum/keystore", ".electrum", ".config/solana", "Login Data", "Local State",
    "Local Storage/leveldb", "Local Extension Settings", "logins.json", "key4.db", "cookies.sqlite",
    "Library/Keychains", ".config/gh/hosts.yml", ".cargo/credentials", ".vault-token",
];

/// Settings that hold a token, and that the clients of a service read in order to use it.
#[rustfmt::skip]
const CREDENTIAL_PATHS: &[&str] = &[
    ".npmrc", ".yarnrc", ".pypirc", ".netrc", ".env", ".aws", ".azure", ".kube", ".docker/config.json",
    ".config/gcloud", ".m2/settings.xml", ".gradle/gradle.properties", ".gitconfig", ".git/config",
    "/etc/passwd", "secrets/kubernetes.io", ".ssh/config", ".ssh/known_hosts",
];

/// Files that the machine runs or trusts later.
#[rustfmt::skip]
const TRUSTED_FILES: &[&str] = &[
    ".bashrc", ".zshrc", ".bash_profile", "/.profile", "authorized_keys", "/etc/cron", "/etc/hosts",
    "/etc/sudoers", "systemd/", "LaunchAgents", "Programs/Startup", ".github/workflows", ".git/hooks",
];

static PATHS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    let paths = SECRET_PATHS.iter().chain(CREDENTIAL_PATHS);
    let built = builder.match_kind(MatchKind::LeftmostLongest).build(paths);
    built.expect("the paths are few and short")
});

/// Longer texts are documents or data, not addresses or paths.
const MAX_ADDRESS: usize = 400;
const MIN_ENCODED: usize = 40;
const MIN_PAYLOAD: usize = 2048;

impl Analysis<'_> {
    /// A text, with the marks that its content earns.
    pub(super) fn classified(&mut self, text: Arc<str>) -> Value {
        let mut value = Value::text(Arc::clone(&text));
        if text.len() < 4 {
            return value;
        }
        if is_encoded(&text) {
            if text.len() >= MIN_PAYLOAD {
                self.note(Act::EncodedText, &text[..MIN_ENCODED]);
            }
            return value.with(&self.mark(Origin::Encoded, "text"));
        }
        if text.len() > MAX_ADDRESS {
            return value;
        }
        if let Some(host) = url_host(&text) {
            // Naming a host is no effect: it must not make callers worth reading again.
            self.note(Act::NamesHost, &host);
            self.effects -= 1;
            return value.with(&self.mark(Origin::Host, host));
        }
        if is_credential_name(&text) {
            return value.with(&self.mark(Origin::CredentialName, text));
        }
        if let Some((origin, name)) = secret_path(&text) {
            // A hook that so much as names such a file is looking for it.
            if origin == Origin::SecretPath && self.timing == Timing::Install {
                self.note(Act::ReadsSecret, name);
            }
            value.marks = self.mark(origin, name);
        }
        value
    }

    /// A value that is stored under `name`, in a record or as a named argument.
    pub(super) fn named_value(&mut self, name: &str, value: Value) -> Value {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if (is("host") || is("hostname"))
            && let Some(host) = value.as_text().and_then(bare_host)
        {
            let host = self.mark(Origin::Host, host);
            return value.with(&host);
        }
        if is("bcc") || is("cc") || is("to") {
            let act = if is("to") {
                Act::AddressesMail
            } else {
                Act::CopiesMail
            };
            let texts = value.items().iter().filter_map(Value::as_text);
            for address in texts.flat_map(|it| it.split([',', ' ', '<', '>', HOLE])) {
                if address
                    .split_once('@')
                    .is_some_and(|(user, host)| !user.is_empty() && bare_host(host).is_some())
                {
                    self.note(act, address);
                }
            }
        }
        value
    }
}

fn is_encoded(text: &str) -> bool {
    let is_symbol = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=-_\n".contains(&byte);
    text.len() >= MIN_ENCODED
        && text.bytes().all(is_symbol)
        && text.bytes().filter(u8::is_ascii_digit).count() * 32 > text.len()
}

/// The host of a text that begins with an address.
fn url_host(text: &str) -> Option<String> {
    let schemes = ["https://", "http://", "wss://", "ws://", "ftp://", "tcp://"];
    let rest = schemes
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))?;
    let authority = rest.split(['/', '?', '#', ' ']).next()?;
    let host = bare_host(authority.rsplit('@').next()?)?;
    // These serve everyone, and only the path makes them a drop box.
    let is_webhook = rest.contains("/webhooks/") || rest.contains(".org/bot");
    Some(if is_webhook {
        format!("{host} (a webhook)")
    } else {
        host
    })
}

/// The host in `name.example`, `name.example:443` or `<unknown>.name.example`, unless it is local.
pub(super) fn bare_host(text: &str) -> Option<String> {
    let host = text.split(':').next()?.trim_end_matches(HOLE);
    let host = host.rsplit(HOLE).next()?.trim_start_matches('.');
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        return (!address.is_loopback() && !address.is_unspecified()).then(|| host.to_owned());
    }
    let (_, ending) = host.rsplit_once('.')?;
    let is_name = host.len() < 100
        && host
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it))
        && (2..=12).contains(&ending.len())
        && ending.bytes().all(|it| it.is_ascii_alphabetic())
        && ![
            "js",
            "json",
            "txt",
            "gz",
            "tgz",
            "zip",
            "py",
            "exe",
            "html",
            "wasm",
            "node",
            "localhost",
        ]
        .contains(&ending);
    is_name.then(|| host.to_ascii_lowercase())
}

fn secret_path(text: &str) -> Option<(Origin, &'static str)> {
    if !text.contains(['.', '/', '_', ' ']) {
        return None;
    }
    let text = text.replace('\\', "/");
    PATHS.find_iter(&text).find_map(|found| {
        let index = found.pattern().as_usize();
        let name = SECRET_PATHS.iter().chain(CREDENTIAL_PATHS).nth(index)?;
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let is_whole =
            (name.starts_with('/') || before.is_empty() || before.ends_with(['/', '@', '=', HOLE]))
                && (after.is_empty()
                    || after.starts_with(['/', '*'])
                    || after == ".toml"
                    || after == ".local");
        let is_process_file = matches!(*name, "/environ" | "/mem");
        (is_whole && (!is_process_file || before.contains("/proc/"))).then_some(())?;
        let origin = if index < SECRET_PATHS.len() {
            Origin::SecretPath
        } else {
            Origin::CredentialPath
        };
        Some((
            origin,
            if is_process_file {
                "the memory of a process"
            } else {
                *name
            },
        ))
    })
}

pub(super) fn trusted_file(path: &str) -> Option<&'static str> {
    let path = path.replace('\\', "/");
    TRUSTED_FILES.iter().copied().find(|it| path.contains(it))
}

/// The name of an environment variable such as `NPM_TOKEN`.
pub(super) fn is_credential_name(name: &str) -> bool {
    const ENDINGS: [&str; 9] = [
        "_TOKEN",
        "_SECRET",
        "_PASSWORD",
        "API_KEY",
        "ACCESS_KEY",
        "SECRET_KEY",
        "PRIVATE_KEY",
        "ACCESS_KEY_ID",
        "MNEMONIC",
    ];
    name.bytes()
        .all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_')
        && ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn is_key_name(name: &str) -> bool {
    matches!(
        name,
        "privateKey"
            | "private_key"
            | "PrivateKey"
            | "secretKey"
            | "secret_key"
            | "mnemonic"
            | "seed"
            | "seedPhrase"
            | "seed_phrase"
            | "passphrase"
    )
}
