//! Who may see the dashboard, and which requests may change anything.

use std::io::{self, Write};
use std::path::Path;
use std::{convert, env};

use askama::Template;
use axum::Form;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use bumpgate_host::clock;
use ring::hmac;
use ring::rand::{self, SystemRandom};
use serde::Deserialize;
use tracing::{info, warn};

use super::pages::page;
use super::{Shared, Site};
use crate::Error;

const SESSION: &str = "bumpgate_session";
const THEME: &str = "bumpgate_theme";
const SESSION_SECONDS: i64 = 14 * 86_400;
const THEME_SECONDS: i64 = 365 * 86_400;
const MIN_CHARS: usize = 16;

/// It has no `Debug`.
pub(super) struct Secret(String, hmac::Key);

impl Secret {
    /// That of the variable, or else of the file, which is made if need be.
    pub(super) fn find(variable: &str, file: &Path) -> Result<Self, Error> {
        let given = env::var(variable).ok().filter(|it| !it.is_empty());
        let (text, origin) = if let Some(text) = given {
            (text, variable.to_owned())
        } else {
            if !file.exists() {
                make(file)?;
            }
            info!(file = %file.display(), "{variable} is not set, so its value is in a file");
            (fs_err::read_to_string(file)?, file.display().to_string())
        };
        let text = text.trim();
        if text.len() < MIN_CHARS {
            return Err(Error::WeakSecret(origin));
        }
        Ok(Self(
            text.to_owned(),
            hmac::Key::new(hmac::HMAC_SHA256, text.as_bytes()),
        ))
    }

    pub(super) fn text(&self) -> &str {
        &self.0
    }

    /// Comparing digests takes the same time for any guess.
    fn is(&self, guess: &str) -> bool {
        let tag = hmac::sign(&self.1, guess.trim().as_bytes());
        hmac::verify(&self.1, self.0.as_bytes(), tag.as_ref()).is_ok()
    }

    /// The server keeps no sessions. A new token ends them all.
    fn session(&self, ends: i64) -> String {
        format!(
            "{ends}.{}",
            hex::encode(hmac::sign(&self.1, ends.to_string().as_bytes()))
        )
    }

    fn admits(&self, session: &str) -> bool {
        session.split_once('.').is_some_and(|(ends, tag)| {
            let is_ours = hex::decode(tag)
                .is_ok_and(|it| hmac::verify(&self.1, ends.as_bytes(), &it).is_ok());
            is_ours
                && ends
                    .parse::<i64>()
                    .is_ok_and(|it| it > clock::now().as_second())
        })
    }
}

fn make(file: &Path) -> io::Result<()> {
    let random = rand::generate::<[u8; 32]>(&SystemRandom::new());
    let random = random.map_err(|_| io::Error::other("the system has no randomness to give"))?;
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    writeln!(draft, "{}", hex::encode(random.expose()))?;
    draft.as_file().sync_all()?;
    Ok(draft.persist_noclobber(file).map(drop)?)
}

fn header(headers: &HeaderMap, name: impl axum::http::header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut pairs = header(headers, COOKIE)?
        .split(';')
        .filter_map(|it| it.trim().split_once('='));
    pairs.find(|it| it.0 == name).map(|it| it.1)
}

/// A page cannot set either header. `None` for a client that is no browser.
fn is_same_origin(site: &Site, headers: &HeaderMap) -> Option<bool> {
    if let Some(relation) = header(headers, "sec-fetch-site") {
        return Some(relation == "same-origin");
    }
    let origin = header(headers, ORIGIN)?;
    let is_public = site
        .node
        .config
        .url
        .as_ref()
        .is_some_and(|it| it.0 == origin);
    Some(
        is_public
            || origin
                .split_once("://")
                .is_some_and(|it| Some(it.1) == header(headers, HOST)),
    )
}

fn cross_site() -> Response {
    (
        StatusCode::FORBIDDEN,
        "that request did not come from the dashboard\n",
    )
        .into_response()
}

pub(super) async fn require(
    State(site): Shared,
    frame: Frame,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let bearer = header(headers, AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
    // Only a cookie is sent without its owner's say.
    if !bearer.is_some_and(|it| site.token.is(it)) {
        if !cookie(headers, SESSION).is_some_and(|it| site.token.admits(it)) {
            return form(&frame, false);
        }
        let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
        if !only_reads && is_same_origin(&site, headers) != Some(true) {
            return cross_site();
        }
    }
    next.run(request).await
}

/// What every page has around it.
pub(super) struct Frame {
    /// `light`, `dark`, or `auto` for the system's.
    pub(super) theme: &'static str,
    /// Where a form comes back to.
    pub(super) here: String,
}

impl Frame {
    pub(super) fn next_theme(&self) -> &'static str {
        match self.theme {
            "auto" => "dark",
            "dark" => "light",
            _ => "auto",
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Frame {
    type Rejection = convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let here = parts
            .uri
            .path_and_query()
            .filter(|_| parts.method == Method::GET);
        Ok(Self {
            theme: theme(cookie(&parts.headers, THEME).unwrap_or_default()),
            here: here.map_or("/".to_owned(), ToString::to_string),
        })
    }
}

fn theme(name: &str) -> &'static str {
    ["light", "dark"]
        .into_iter()
        .find(|it| *it == name)
        .unwrap_or("auto")
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    frame: &'a Frame,
    is_wrong: bool,
}

fn form(frame: &Frame, is_wrong: bool) -> Response {
    let form = page(&LoginPage { frame, is_wrong });
    (
        StatusCode::UNAUTHORIZED,
        [(WWW_AUTHENTICATE, "Bearer")],
        form,
    )
        .into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    token: String,
    theme: String,
    next: String,
}

/// Sets a cookie and goes back, to a page of this site and no other.
fn remember(site: &Site, (name, value): (&str, &str), seconds: i64, next: &str) -> Response {
    let is_secure = site
        .node
        .config
        .url
        .as_ref()
        .is_some_and(|it| it.0.starts_with("https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie =
        format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    let is_plain = next.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    let is_local = is_plain && next.starts_with('/') && !next.starts_with("//");
    (
        [(SET_COOKIE, cookie)],
        Redirect::to(if is_local { next } else { "/" }),
    )
        .into_response()
}

pub(super) async fn log_in(
    State(site): Shared,
    frame: Frame,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Response {
    if is_same_origin(&site, &headers) == Some(false) {
        return cross_site();
    }
    if !site.token.is(&fields.token) {
        warn!("a login with a wrong token");
        let here = fields.next;
        return form(&Frame { here, ..frame }, true);
    }
    let session = site
        .token
        .session(clock::now().as_second() + SESSION_SECONDS);
    remember(&site, (SESSION, &session), SESSION_SECONDS, &fields.next)
}

pub(super) async fn log_out(State(site): Shared) -> Response {
    remember(&site, (SESSION, ""), 0, "/")
}

pub(super) async fn set_theme(State(site): Shared, Form(fields): Form<Fields>) -> Response {
    remember(
        &site,
        (THEME, theme(&fields.theme)),
        THEME_SECONDS,
        &fields.next,
    )
}
