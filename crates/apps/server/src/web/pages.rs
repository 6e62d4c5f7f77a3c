//! One handler for each page. `templates/` has their markup.

use askama::Template;
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use bumpgate_host::clock;
use bumpgate_watch::{FeedHealth, FeedState};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tracing::warn;

use super::chart::{self, Chart};
use super::login::Frame;
use super::report::{MAX_ROWS, Report};
use super::{Shared, Site};
use crate::job::Proof;
use crate::records::{Duty, Guarded};
use crate::{Error, RepositoryName, Run, Section, operator};

const SHORT_LIST: u32 = 20;
const LONG_LIST: u32 = 100;

type Page = Result<Response, Error>;

pub(super) fn page(template: &impl Template) -> Response {
    Html(template.render().expect("no value fails to display")).into_response()
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame,
    message: &'a str,
}

fn failure(status: StatusCode, message: &str) -> Response {
    let frame = Frame {
        theme: "auto",
        here: "/".to_owned(),
    };
    (status, page(&ErrorPage { frame, message })).into_response()
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self {
            Self::NoRun(_) => StatusCode::NOT_FOUND,
            Self::Refused { .. } => StatusCode::CONFLICT,
            _ => {
                warn!(error = self.to_string(), "cannot answer a request");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        failure(status, &self.to_string())
    }
}

pub(super) async fn not_found() -> Response {
    failure(StatusCode::NOT_FOUND, "there is no such page")
}

struct List {
    section: Section,
    runs: Vec<Run>,
    /// The address of the rest.
    more: Option<String>,
}

impl List {
    async fn read(site: &Site, wanted: &Wanted, limit: u32) -> Result<Self, Error> {
        let (section, before) = (wanted.section, wanted.before.unwrap_or(i64::MAX));
        let repository = wanted.repository.as_ref();
        let mut runs = site
            .node
            .records
            .listed(section, repository, before, limit + 1)
            .await?;
        let more = (runs.len() > limit as usize)
            .then(|| runs.pop())
            .flatten()
            .map(|next| {
                let mut query = url::form_urlencoded::Serializer::new(String::new());
                query.append_pair("section", section.as_str());
                query.append_pair("before", &(next.id + 1).to_string());
                query.extend_pairs(repository.map(|it| ("repository", it.to_string())));
                format!("/runs?{}", query.finish())
            });
        Ok(Self {
            section,
            runs,
            more,
        })
    }

    async fn of_each_section(
        site: &Site,
        repository: Option<&RepositoryName>,
    ) -> Result<Vec<Self>, Error> {
        let mut lists = Vec::new();
        for section in Section::ALL {
            let wanted = Wanted {
                section,
                repository: repository.cloned(),
                before: None,
            };
            lists.push(Self::read(site, &wanted, SHORT_LIST).await?);
        }
        Ok(lists)
    }
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    section: Section,
    repository: Option<RepositoryName>,
    before: Option<i64>,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    is_live: bool,
    is_unused: bool,
    alarms: Vec<String>,
    lists: Vec<List>,
}

pub(super) async fn overview(State(site): Shared, frame: Frame) -> Page {
    Ok(page(&Overview {
        is_live: frame.here.ends_with("?live"),
        is_unused: site.node.records.repositories("", 1).await?.is_empty(),
        alarms: operator::alarms(&site.node).await?,
        lists: List::of_each_section(&site, None).await?,
        frame,
    }))
}

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs {
    frame: Frame,
    list: List,
}

pub(super) async fn runs(State(site): Shared, frame: Frame, Query(wanted): Query<Wanted>) -> Page {
    let list = List::read(&site, &wanted, LONG_LIST).await?;
    Ok(page(&Runs { frame, list }))
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage {
    frame: Frame,
    run: Run,
    /// The pull request's own page.
    link: Option<String>,
    report: Option<Report>,
    proof: Option<Proof>,
    account: String,
}

pub(super) async fn run(State(site): Shared, frame: Frame, Path(id): Path<i64>) -> Page {
    let (run, outcome) = (
        site.node.records.run(id).await?,
        site.node.records.outcome(id).await?,
    );
    let (report, proof, account) = outcome
        .map(|it| (it.report, it.proof, it.account))
        .unwrap_or_default();
    let link = run.task.proposal().map(|it| it.url.clone());
    Ok(page(&RunPage {
        link: link.filter(|it| it.starts_with("https://") || it.starts_with("http://")),
        report: report.map(Report::read).transpose()?,
        frame,
        run,
        proof,
        account,
    }))
}

#[derive(Template)]
#[template(path = "log.html")]
struct Log {
    frame: Frame,
    is_live: bool,
    run: Run,
    text: String,
}

pub(super) async fn log(State(site): Shared, frame: Frame, Path(id): Path<i64>) -> Page {
    let run = site.node.records.run(id).await?;
    Ok(page(&Log {
        is_live: run.section() == Section::Running,
        text: site.node.records.log(id).await?,
        frame,
        run,
    }))
}

async fn download(json: Option<Value>) -> Page {
    Ok(match json {
        Some(json) => Json(json).into_response(),
        None => not_found().await,
    })
}

pub(super) async fn report(State(site): Shared, Path(id): Path<i64>) -> Page {
    download(
        site.node
            .records
            .outcome(id)
            .await?
            .and_then(|it| it.report),
    )
    .await
}

pub(super) async fn proof(State(site): Shared, Path(id): Path<i64>) -> Page {
    let proof = site.node.records.outcome(id).await?.and_then(|it| it.proof);
    download(proof.map(|it| it.envelope)).await
}

pub(super) async fn retry(State(site): Shared, Path(id): Path<i64>) -> Result<Redirect, Error> {
    let successor = operator::retry(&site.node, id).await?;
    Ok(Redirect::to(&format!("/runs/{successor}")))
}

pub(super) async fn cancel(State(site): Shared, Path(id): Path<i64>) -> Result<Redirect, Error> {
    operator::cancel(&site.node, id).await?;
    Ok(Redirect::to(&format!("/runs/{id}")))
}

#[derive(Deserialize)]
pub(super) struct After {
    after: Option<String>,
}

#[derive(Template)]
#[template(path = "repositories.html")]
struct Repositories {
    frame: Frame,
    now: Timestamp,
    all: Vec<Guarded>,
    more: Option<String>,
    duties: Vec<Duty>,
}

pub(super) async fn repositories(
    State(site): Shared,
    frame: Frame,
    Query(start): Query<After>,
) -> Page {
    let records = &site.node.records;
    let all = records
        .repositories(&start.after.unwrap_or_default(), LONG_LIST)
        .await?;
    let last = all.last().filter(|_| all.len() == LONG_LIST as usize);
    Ok(page(&Repositories {
        more: last.map(|it| it.name.to_string().replace('+', "%2B")),
        now: clock::now(),
        duties: records.duties().await?,
        frame,
        all,
    }))
}

#[derive(Template)]
#[template(path = "repository.html")]
struct Repository {
    frame: Frame,
    known: Guarded,
    charts: [Chart; 2],
    lists: Vec<List>,
}

pub(super) async fn repository(
    State(site): Shared,
    frame: Frame,
    Path(name): Path<String>,
) -> Page {
    let records = &site.node.records;
    let known = match name.parse() {
        Ok(name) => records.repository(&name).await?,
        Err(_) => None,
    };
    let Some(known) = known else {
        return Ok(not_found().await);
    };
    let days = records
        .tallies(&known.name, chart::DAYS, clock::now())
        .await?;
    Ok(page(&Repository {
        charts: [Chart::coverage(&days), Chart::time_to_merge(&days)],
        lists: List::of_each_section(&site, Some(&known.name)).await?,
        frame,
        known,
    }))
}

#[derive(Template)]
#[template(path = "feeds.html")]
struct Feeds {
    frame: Frame,
    watchers: Vec<(String, Vec<FeedHealth>)>,
}

pub(super) async fn feeds(State(site): Shared, frame: Frame) -> Page {
    let mut watchers = site.node.records.feeds().await?;
    for (_, feeds) in &mut watchers {
        feeds.sort_by_key(|it| it.state == FeedState::Ok);
    }
    Ok(page(&Feeds { frame, watchers }))
}
