//! Jira's part. Its workflow leads from To Do to In Progress, from there to Done, and back.

use serde_json::{Value, json};

use super::{ACCOUNT, Call, Comment, Fault, Issue, NOT_FOUND, PAGE, Refusal, Site, ok, validated};
use crate::http::Response;

/// Each transition's id, and the statuses that it leads from and to.
const WORKFLOW: [(&str, &str, &str); 3] = [
    ("11", "To Do", "In Progress"),
    ("21", "In Progress", "Done"),
    ("31", "Done", "To Do"),
];

impl Site {
    pub(super) fn jira(&mut self, call: &Call, path: &[&str]) -> Result<Response, Refusal> {
        match (call.method, path) {
            ("GET", ["myself"]) => Ok(ok(&json!({"accountId": ACCOUNT}))),
            (_, ["search"]) => Err((410, "The requested API has been removed.")),
            ("POST", ["search", "jql"]) => self.search(&call.body),
            ("POST", ["issue"]) => self.create(&call.body),
            (_, ["issue", key, path @ ..]) => {
                let number = key.strip_prefix("OPS-").and_then(|it| it.parse().ok());
                let index = number.filter(|it| (1..=self.issues.len()).contains(it));
                let response = self.issue(call, index.ok_or(NOT_FOUND)? - 1, path)?;
                self.writes += usize::from(call.method != "GET");
                Ok(response)
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn issue(&mut self, call: &Call, index: usize, path: &[&str]) -> Result<Response, Refusal> {
        let may_move = !self.faults.contains(&Fault::NoTransitions);
        let issue = &mut self.issues[index];
        let status = issue.status;
        let mut transitions = WORKFLOW.iter().filter(|it| may_move && it.1 == status);
        Ok(match (call.method, path) {
            ("GET", []) => {
                let mut found = issue.shown(
                    index,
                    call.query.get("fields").map_or("", |it| it).split(','),
                );
                if let Some(name) = call
                    .query
                    .get("properties")
                    .filter(|it| !issue.properties[it].is_null())
                {
                    found["properties"] = json!({name: issue.properties[name]});
                }
                ok(&found)
            }
            ("PUT", []) => {
                issue.write(&call.body)?;
                Response::status(204)
            }
            ("GET", ["transitions"]) => {
                let each =
                    transitions.map(|it| json!({"id": it.0, "name": "Move", "to": {"name": it.2}}));
                ok(&json!({"transitions": each.collect::<Value>()}))
            }
            ("POST", ["transitions"]) => {
                let chosen = transitions.find(|it| call.body["transition"]["id"] == it.0);
                issue.status = chosen
                    .ok_or((400, "The transition is not valid for this issue."))?
                    .2;
                Response::status(204)
            }
            ("GET", ["comment"]) => {
                let start = call
                    .query
                    .get("startAt")
                    .map_or(0, |it| it.parse().unwrap());
                let page = issue.comments.iter().skip(start).take(PAGE);
                let page =
                    page.map(|it| json!({"author": {"accountId": it.author()}, "body": it.body}));
                ok(
                    &json!({"startAt": start, "total": issue.comments.len(), "comments": page.collect::<Value>()}),
                )
            }
            ("POST", ["comment"]) => {
                let body = validated(&call.body["body"])?;
                issue.comments.push(Comment { is_own: true, body });
                ok(&json!({"id": "1"})).with_status(201)
            }
            _ => return Err(NOT_FOUND),
        })
    }

    fn create(&mut self, body: &Value) -> Result<Response, Refusal> {
        let fields = &body["fields"];
        let labels: Vec<String> =
            serde_json::from_value(fields["labels"].clone()).unwrap_or_default();
        if fields["project"]["key"] != "OPS" || fields["issuetype"]["name"] != "Task" {
            return Err((400, "Specify a valid project and issue type."));
        } else if labels.iter().any(|it| it.contains(' ')) {
            return Err((400, "A label cannot contain spaces."));
        }
        let mut issue = Issue {
            labels,
            status: "To Do",
            ..Issue::default()
        };
        issue.write(body)?;
        self.issues.push(issue);
        self.writes += 1;
        if self.take(Fault::LostReply) {
            return Ok(Response::status(502));
        }
        let number = self.issues.len();
        Ok(ok(&json!({"id": number.to_string(), "key": format!("OPS-{number}")})).with_status(201))
    }

    fn search(&self, body: &Value) -> Result<Response, Refusal> {
        let jql = body["jql"].as_str().unwrap_or_default();
        let restriction = jql.split("ORDER BY").next().unwrap_or_default().trim();
        if restriction.is_empty() {
            return Err((400, "Unbounded JQL queries are not allowed here."));
        }
        let mut found: Vec<_> = self.issues[..self.indexed].iter().enumerate().collect();
        for clause in restriction.split(" AND ") {
            match clause.replace('"', "").split(' ').collect::<Vec<_>>()[..] {
                ["project", "=", "OPS"] => {}
                ["labels", "=", label] => {
                    found.retain(|it| it.1.labels.iter().any(|it| it == label));
                }
                ["assignee", "=", "currentUser()"] => found.retain(|it| it.1.is_assigned),
                ["statusCategory", "!=", "Done"] => found.retain(|it| it.1.status != "Done"),
                _ => return Err((400, "Error in the JQL Query.")),
            }
        }
        let start = body["nextPageToken"]
            .as_str()
            .map_or(0, |it| it.parse().unwrap());
        let fields = || {
            body["fields"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        let page = found.iter().skip(start).take(PAGE);
        let page: Value = page
            .map(|(index, issue)| issue.shown(*index, fields()))
            .collect();
        let has_more = start + PAGE < found.len() || self.faults.contains(&Fault::EndlessPages);
        let token = has_more.then(|| (start + PAGE).to_string());
        Ok(ok(
            &json!({"issues": page, "nextPageToken": token, "isLast": !has_more}),
        ))
    }
}

impl Issue {
    /// With no field asked for, it is only an id.
    fn shown<'a>(&self, index: usize, fields: impl Iterator<Item = &'a str>) -> Value {
        let all = json!({"summary": self.summary, "description": self.description, "status": {"name": self.status}});
        let mut shown = json!({"id": (index + 1).to_string()});
        for field in fields {
            shown["key"] = format!("OPS-{}", index + 1).into();
            shown["fields"][field] = all[field].clone();
        }
        shown
    }

    fn write(&mut self, body: &Value) -> Result<(), Refusal> {
        let summary = body["fields"]["summary"].as_str().unwrap_or_default();
        if !(1..=255).contains(&summary.encode_utf16().count()) || summary.contains('\n') {
            return Err((
                400,
                "The summary must be one line of at most 255 characters.",
            ));
        }
        self.description = validated(&body["fields"]["description"])?;
        summary.clone_into(&mut self.summary);
        for property in body["properties"].as_array().into_iter().flatten() {
            self.properties[property["key"].as_str().unwrap()] = property["value"].clone();
        }
        Ok(())
    }
}
