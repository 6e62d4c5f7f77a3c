//! Checks a webhook's signature, and reads what it is about.
//!
//! Nothing else in a delivery is believed. It says where to look, and the forge's API says what is
//! there, so one that comes late, twice or out of order does no harm.

use ring::hmac;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// Its path on the forge, unchecked.
    pub repository: String,
    pub hint: Hint,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// It was opened, pushed to, closed, reviewed or commented on.
    Pull(u64),
    /// A status, check run or pipeline of this commit has ended. `name` is empty for a pipeline.
    Check { commit: String, name: String },
    /// A merge queue has moved, or the webhook is new.
    Repository,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is not signed with the webhook secret")]
    Unsigned,
    #[error("it is not the JSON that this forge sends; set the content type to application/json")]
    Malformed,
}

/// `None` for an event that is of no concern. `header` takes a name in lower case.
pub fn read<'a>(
    kind: Kind,
    secret: &str,
    header: &dyn Fn(&str) -> Option<&'a str>,
    body: &[u8],
) -> Result<Option<Hook>, Refusal> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let is_signed = match kind {
        Kind::Github | Kind::Gitea => header("x-hub-signature-256")
            .and_then(|it| hex::decode(it.strip_prefix("sha256=")?).ok())
            .is_some_and(|tag| hmac::verify(&key, body, &tag).is_ok()),
        // It sends the secret itself. Comparing their digests takes the same time for any guess.
        Kind::Gitlab => header("x-gitlab-token").is_some_and(|token| {
            let tag = hmac::sign(&key, token.as_bytes());
            hmac::verify(&key, secret.as_bytes(), tag.as_ref()).is_ok()
        }),
    };
    if !is_signed {
        return Err(Refusal::Unsigned);
    }
    let hook = match kind {
        Kind::Github | Kind::Gitea => serde_json::from_slice(body).map(GithubEvent::hook),
        Kind::Gitlab => serde_json::from_slice(body).map(GitlabEvent::hook),
    };
    hook.map_err(|_| Refusal::Malformed)
}

/// Its kind is told from its fields, since the header that names it is not signed.
#[derive(Deserialize)]
struct GithubEvent {
    repository: Option<Named>,
    pull_request: Option<Numbered>,
    issue: Option<Issue>,
    check_run: Option<CheckRun>,
    merge_group: Option<IgnoredAny>,
    /// Of a ping.
    hook_id: Option<IgnoredAny>,
    /// These three are a status.
    sha: Option<String>,
    context: Option<String>,
    state: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    #[serde(alias = "path_with_namespace")]
    full_name: String,
}

#[derive(Deserialize)]
struct Numbered {
    #[serde(alias = "iid")]
    number: u64,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    head_sha: String,
    status: String,
}

impl GithubEvent {
    fn hook(self) -> Option<Hook> {
        let commented = self.issue.filter(|it| it.pull_request.is_some());
        let number = (self.pull_request.map(|it| it.number)).or(commented.map(|it| it.number));
        let run = self.check_run.filter(|it| it.status == "completed");
        let status = self.sha.zip(self.context);
        let status = status.filter(|_| self.state.is_some_and(|it| it != "pending"));
        let hint = match (number, run.map(|it| (it.head_sha, it.name)).or(status)) {
            (Some(number), _) => Hint::Pull(number),
            (_, Some((commit, name))) => Hint::Check { commit, name },
            _ => self
                .merge_group
                .or(self.hook_id)
                .map(|_| Hint::Repository)?,
        };
        let repository = self.repository?.full_name;
        Some(Hook { repository, hint })
    }
}

#[derive(Deserialize)]
struct GitlabEvent {
    object_kind: Option<String>,
    project: Option<Named>,
    merge_request: Option<Numbered>,
    #[serde(default)]
    object_attributes: Attributes,
}

#[derive(Default, Deserialize)]
struct Attributes {
    iid: Option<u64>,
    sha: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    finished_at: Option<IgnoredAny>,
}

impl GitlabEvent {
    fn hook(self) -> Option<Hook> {
        let attributes = self.object_attributes;
        let is_train = (attributes.reference).is_some_and(|it| it.ends_with("/train"));
        let hint = match &*self.object_kind? {
            "merge_request" => Hint::Pull(attributes.iid?),
            "note" => Hint::Pull(self.merge_request?.number),
            "pipeline" if is_train => Hint::Repository,
            "pipeline" => Hint::Check {
                commit: attributes.finished_at.and(attributes.sha)?,
                name: String::new(),
            },
            _ => return None,
        };
        let repository = self.project?.full_name;
        Some(Hook { repository, hint })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const SECRET: &str = "It's a Secret to Everybody";

    fn hint(kind: Kind, mut body: Value) -> Option<Hint> {
        body["repository"] = json!({"full_name": "acme/app"});
        body["project"] = json!({"path_with_namespace": "acme/app"});
        let body = body.to_string();
        let key = hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes());
        let signature = format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())));
        let header = |name: &str| {
            Some(if name == "x-gitlab-token" {
                SECRET
            } else {
                &signature
            })
        };
        let hook = read(kind, SECRET, &header, body.as_bytes()).unwrap()?;
        assert_eq!(hook.repository, "acme/app");
        Some(hook.hint)
    }

    #[test]
    fn githubs_published_signature_is_the_only_one_taken() {
        let good = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        let with = |kind, value| read(kind, SECRET, &|_| value, b"Hello, World!").unwrap_err();
        assert_eq!(with(Kind::Github, Some(good)), Refusal::Malformed);
        for value in [
            None,
            Some(""),
            Some("sha256="),
            Some(&good[..69]),
            Some(&good[7..]),
        ] {
            for kind in Kind::ALL {
                assert_eq!(with(kind, value), Refusal::Unsigned);
            }
        }
    }

    #[test]
    fn each_event_names_what_to_look_at() {
        let check = |name: &str| {
            let (commit, name) = ("c0ffee".to_owned(), name.to_owned());
            Some(Hint::Check { commit, name })
        };
        let run =
            |status| json!({"check_run": {"name": "ci", "head_sha": "c0ffee", "status": status}});
        for (body, expected) in [
            (json!({"pull_request": {"number": 7}}), Some(Hint::Pull(7))),
            (
                json!({"issue": {"number": 7, "pull_request": {}}}),
                Some(Hint::Pull(7)),
            ),
            (json!({"issue": {"number": 7, "pull_request": null}}), None),
            (
                json!({"sha": "c0ffee", "context": "ci", "state": "failure"}),
                check("ci"),
            ),
            (
                json!({"sha": "c0ffee", "context": "ci", "state": "pending"}),
                None,
            ),
            (run("completed"), check("ci")),
            (run("queued"), None),
            (json!({"merge_group": {}}), Some(Hint::Repository)),
            (json!({"ref": "refs/heads/main"}), None),
        ] {
            assert_eq!(hint(Kind::Github, body.clone()), expected, "{body}");
        }
        let event =
            |kind, attributes| json!({"object_kind": kind, "object_attributes": attributes});
        for (body, expected) in [
            (
                event("merge_request", json!({"iid": 7})),
                Some(Hint::Pull(7)),
            ),
            (
                json!({"object_kind": "note", "merge_request": {"iid": 7}}),
                Some(Hint::Pull(7)),
            ),
            (event("note", json!({})), None),
            (
                event("pipeline", json!({"sha": "c0ffee", "finished_at": "now"})),
                check(""),
            ),
            (
                event("pipeline", json!({"sha": "c0ffee", "finished_at": null})),
                None,
            ),
            (
                event("pipeline", json!({"ref": "refs/merge-requests/7/train"})),
                Some(Hint::Repository),
            ),
            (event("issue", json!({"iid": 7})), None),
        ] {
            assert_eq!(hint(Kind::Gitlab, body.clone()), expected, "{body}");
        }
    }
}
