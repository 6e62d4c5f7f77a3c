//! The webhooks, the dashboard and the metrics.

mod chart;
mod hooks;
mod login;
mod metrics;
mod pages;
mod report;
mod text;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{from_fn_with_state, map_response_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use tokio::net::TcpListener;

use self::hooks::Counts;
use self::login::Secret;
pub use self::text::relative;
use crate::Error;
use crate::node::Node;

pub(crate) const TOKEN_VARIABLE: &str = "BUMPGATE_SERVER_TOKEN";
pub(crate) const WEBHOOK_VARIABLE: &str = "BUMPGATE_WEBHOOK_SECRET";
const STYLE: &str = include_str!("../../templates/style.css");

pub(crate) struct Site {
    node: Arc<Node>,
    token: Secret,
    webhook_secret: Secret,
    webhooks: Counts,
    /// No script runs on any page, so text that escaped its escaping could still do nothing.
    content_policy: HeaderValue,
}

type Shared = State<Arc<Site>>;

impl Site {
    pub(crate) fn new(node: &Arc<Node>) -> Result<Self, Error> {
        let style = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
        let policy = format!(
            "default-src 'none'; style-src 'sha256-{style}'; img-src data:; frame-src 'self'; \
             frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
        );
        Ok(Self {
            node: Arc::clone(node),
            token: Secret::find(TOKEN_VARIABLE, &node.directory.join("token"))?,
            webhook_secret: Secret::find(WEBHOOK_VARIABLE, &node.directory.join("webhook-secret"))?,
            webhooks: Counts::default(),
            content_policy: policy.parse().expect("it is ASCII"),
        })
    }

    pub(crate) async fn serve(self, listener: TcpListener) -> io::Result<()> {
        let (node, site) = (Arc::clone(&self.node), Arc::new(self));
        let routes = Router::new()
            .route("/", get(pages::overview))
            .route("/runs", get(pages::runs))
            .route("/runs/{id}", get(pages::run))
            .route("/runs/{id}/log", get(pages::log))
            .route("/runs/{id}/report.json", get(pages::report))
            .route("/runs/{id}/proof.json", get(pages::proof))
            .route("/runs/{id}/retry", post(pages::retry))
            .route("/runs/{id}/cancel", post(pages::cancel))
            .route("/repositories", get(pages::repositories))
            .route("/repositories/{*name}", get(pages::repository))
            .route("/feeds", get(pages::feeds))
            .route("/theme", post(login::set_theme))
            .route("/logout", post(login::log_out))
            .route("/metrics", get(metrics::show))
            .fallback(pages::not_found)
            .layer(from_fn_with_state(Arc::clone(&site), login::require))
            // Only what follows is open to anyone.
            .route("/login", post(login::log_in))
            .route("/healthz", get(health))
            .route("/hooks/{forge}", post(hooks::receive))
            .layer(map_response_with_state(Arc::clone(&site), harden))
            .with_state(site);
        let watched = Arc::clone(&node);
        let stopping = async move { watched.stopping().await };
        // A client that never finishes its request must not hold up the exit.
        tokio::select! {
            served = axum::serve(listener, routes).with_graceful_shutdown(stopping) => served,
            () = node.drained() => Ok(()),
        }
    }
}

async fn health(State(site): Shared) -> (StatusCode, &'static str) {
    match site.node.records.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer\n",
        ),
    }
}

async fn harden(State(site): Shared, mut response: Response) -> Response {
    response.headers_mut().extend([
        (CONTENT_SECURITY_POLICY, site.content_policy.clone()),
        (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        (CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}
