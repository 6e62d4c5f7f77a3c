//! Confluence's part: tasks, and the pages that they are on.

use serde_json::{Value, json};

use super::{
    ACCOUNT, Call, Comment, NOT_FOUND, PAGE, Page, Refusal, Site, document, ok, validated,
};
use crate::http::Response;

const FORMAT: &str = "atlas_doc_format";

impl Site {
    pub(super) fn confluence(&mut self, call: &Call, path: &[&str]) -> Result<Response, Refusal> {
        let admits = |name, value| call.query.get(name).is_none_or(|it| it == value);
        // A body comes only in the format that is asked for, as JSON inside a string.
        let body = |document: &Value| match call.query.get("body-format") {
            Some(format) if format == FORMAT => json!({FORMAT: {"value": document.to_string()}}),
            _ => json!({}),
        };
        let items: Vec<_> = match (call.method, path) {
            ("GET", ["tasks"]) => {
                let owners = self
                    .pages
                    .iter()
                    .map(|it| if it.is_assigned { ACCOUNT } else { "another" });
                let tasks = (1..)
                    .zip(owners)
                    .filter(|it| admits("assigned-to", it.1) && admits("status", "incomplete"));
                tasks
                    .map(|(id, owner)| json!({"pageId": format!("{id}"), "assignedTo": owner}))
                    .collect()
            }
            ("GET", ["pages", id]) => {
                let page = self.page(id)?;
                let status = if page.is_archived {
                    "archived"
                } else {
                    "current"
                };
                let body = body(&document(&page.text));
                return Ok(ok(
                    &json!({"id": id, "status": status, "title": page.title, "body": body}),
                ));
            }
            ("GET", ["pages", id, "labels"]) => self
                .page(id)?
                .labels
                .iter()
                .map(|it| json!({"name": it}))
                .collect(),
            ("GET", ["pages", id, "footer-comments"]) => {
                let comments = self.page(id)?.comments.iter();
                comments
                    .map(|it| json!({"version": {"authorId": it.author()}, "body": body(&it.body)}))
                    .collect()
            }
            ("POST", ["footer-comments"]) => return self.comment_on_page(&call.body),
            _ => return Err(NOT_FOUND),
        };
        let start = call.query.get("cursor").map_or(0, |it| it.parse().unwrap());
        let page: Value = items.iter().skip(start).take(PAGE).cloned().collect();
        let response = ok(&json!({"results": page}));
        if start + PAGE >= items.len() {
            return Ok(response);
        }
        let mut query = call.query.clone();
        query.insert("cursor".to_owned(), (start + PAGE).to_string());
        let query: Vec<_> = query
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let next = format!(
            "</wiki/api/v2/{}?{}>; rel=\"next\"",
            path.join("/"),
            query.join("&")
        );
        Ok(response.header("link", next))
    }

    fn comment_on_page(&mut self, request: &Value) -> Result<Response, Refusal> {
        let value = request["body"]["value"]
            .as_str()
            .filter(|_| request["body"]["representation"] == FORMAT);
        let body = validated(&serde_json::from_str(value.unwrap_or_default()).unwrap_or_default())?;
        let page = self.page(request["pageId"].as_str().unwrap_or_default())?;
        page.comments.push(Comment { is_own: true, body });
        self.writes += 1;
        Ok(ok(&json!({"id": "1"})).with_status(201))
    }

    fn page(&mut self, id: &str) -> Result<&mut Page, Refusal> {
        let index = id.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
        index.and_then(|it| self.pages.get_mut(it)).ok_or(NOT_FOUND)
    }
}
