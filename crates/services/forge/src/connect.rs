//! Finds the forge and the repository behind a git remote.

use bumpgate_host::Network;
use url::Url;

use crate::gitea::Gitea;
use crate::github::Github;
use crate::gitlab::Gitlab;
use crate::login::Login;
use crate::remote::Remote;
use crate::rest::Rest;
use crate::{Error, Forge, Kind};

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The remote's address, as it is written and then as git rewrites it. The first that
    /// belongs to a forge counts.
    pub remotes: &'a [String],
    /// Reads an environment variable. An empty one is `None`.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    pub network: Network,
}

/// Each kind's variable and public server. Gitea comes first, because its Actions also set
/// GitHub's variable.
const SERVERS: [(Kind, &str, Option<&str>); 3] = [
    (Kind::Gitea, "GITEA_SERVER_URL", None),
    (Kind::Gitlab, "CI_SERVER_URL", Some("https://gitlab.com")),
    (
        Kind::Github,
        "GITHUB_SERVER_URL",
        Some("https://github.com"),
    ),
];

/// All that [`Settings::variable`] is asked for.
pub const VARIABLES: [&str; 8] = [
    "GITEA_SERVER_URL",
    "GITEA_TOKEN",
    "CI_SERVER_URL",
    "GITLAB_TOKEN",
    "GITHUB_SERVER_URL",
    "GITHUB_TOKEN",
    "GITHUB_APP_ID",
    "GITHUB_APP_PRIVATE_KEY",
];

/// The server of that kind which the variables name, or else the public one.
pub fn server(kind: Kind, variable: &dyn Fn(&str) -> Option<String>) -> Result<Url, Error> {
    let known = SERVERS.into_iter().find(|it| it.0 == kind);
    let (_, name, public) = known.expect("each kind has a row");
    let address = variable(name).or(public.map(str::to_owned));
    let unset = Error::Setting {
        variable: name,
        problem: "is not set",
    };
    server_url(name, &address.ok_or(unset)?)
}

struct Server {
    kind: Kind,
    url: Url,
    /// A public server gets no token once the variable names another.
    gets_token: bool,
}

/// Makes no request.
pub fn connect(settings: Settings) -> Result<Box<dyn Forge>, Error> {
    let (mut named, mut public) = (Vec::<Server>::new(), Vec::new());
    for (kind, variable, default) in SERVERS {
        let server = |text: &str, gets_token| {
            let url = server_url(variable, text);
            url.map(|url| Server {
                kind,
                url,
                gets_token,
            })
        };
        let value = (settings.variable)(variable);
        public.extend(default.map(|it| server(it, value.is_none())).transpose()?);
        let own = value.map(|it| server(&it, true)).transpose()?;
        named.extend(own.filter(|own| named.iter().all(|it| it.url != own.url)));
    }
    let remotes = settings.remotes.iter().filter_map(|it| Remote::parse(it));
    let remotes: Vec<_> = remotes.collect();
    let servers = || named.iter().chain(&public);
    let on_a_server = remotes.iter().flat_map(|remote| {
        servers().filter_map(|server| Some((server, remote.path_on(&server.url)?)))
    });
    // SSH often has a host name of its own, or an alias in the user's configuration.
    let by_ssh = remotes.iter().filter_map(|remote| match named.as_slice() {
        [only] if remote.is_ssh => Some((only, remote.path())),
        _ => None,
    });
    let mut found = on_a_server.chain(by_ssh);
    let found = found.find(|(server, path)| match server.kind {
        Kind::Gitlab => path.len() >= 2,
        Kind::Github | Kind::Gitea => path.len() == 2,
    });
    let Some((server, path)) = found else {
        // What did not parse is not shown, since nothing tells where its password is.
        let remote = remotes
            .first()
            .map_or("the remote".into(), Remote::to_string);
        return Err(Error::UnknownForge { remote });
    };
    let login = if server.gets_token {
        Login::read(server.kind, settings.variable, path)?
    } else {
        Login::Anonymous
    };
    let rest = Rest::new(
        server.kind,
        server.url.clone(),
        path,
        login,
        settings.network,
    );
    Ok(match server.kind {
        Kind::Github => Box::new(Github::new(rest, &path[0], &path[1])),
        Kind::Gitlab => Box::new(Gitlab::new(rest)),
        Kind::Gitea => Box::new(Gitea::new(rest)),
    })
}

/// With a slash at its end.
fn server_url(variable: &'static str, text: &str) -> Result<Url, Error> {
    let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
    let url = url.filter(|url| {
        let has_login = !url.username().is_empty() || url.password().is_some();
        let ends_at_path = url[url::Position::AfterPath..].is_empty();
        matches!(url.scheme(), "https" | "http") && !has_login && ends_at_path
    });
    url.ok_or(Error::Setting {
        variable,
        problem: "is not an address such as https://forge.example, with no login in it",
    })
}
