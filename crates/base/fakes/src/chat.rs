//! The incoming webhooks of chat services, each of which refuses what the real one does.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::http::{Request, Response, Server};

/// Decides a request's fate, given how many came before it. `None` lets it through.
type Fault = Box<dyn FnMut(usize) -> Option<Response> + Send>;

/// A path starts with `/slack`, `/mattermost`, `/teams`, `/discord` or `/webhook`.
pub struct Chat {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    posts: Vec<(String, Value)>,
    fault: Option<(usize, Fault)>,
}

impl Chat {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| shared.lock().unwrap().answer(request));
        Self { server, state }
    }

    pub fn fail(&self, fault: impl FnMut(usize) -> Option<Response> + Send + 'static) {
        self.state.lock().unwrap().fault = Some((0, Box::new(fault)));
    }

    /// The bodies that were accepted at this path, in order.
    pub fn posts(&self, path: &str) -> Vec<Value> {
        let state = self.state.lock().unwrap();
        let posts = state.posts.iter().filter(|it| it.0.starts_with(path));
        posts.map(|it| it.1.clone()).collect()
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Response {
        if let Some((count, fault)) = &mut self.fault {
            *count += 1;
            if let Some(response) = fault(*count - 1) {
                return response;
            }
        }
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let is_json = request
            .headers
            .get("content-type")
            .is_some_and(|it| it == "application/json");
        let within = |text: &Value, limit| {
            (text.as_str()).is_some_and(|it| (1..=limit).contains(&it.encode_utf16().count()))
        };
        let (is_valid, status) = match request.path.split(['/', '?']).nth(1).unwrap_or_default() {
            "slack" => {
                let blocks = body["blocks"].as_array().map_or(&[][..], Vec::as_slice);
                let fit = blocks.iter().all(|it| within(&it["text"]["text"], 3000));
                (
                    fit && blocks.len() <= 50 && within(&body["text"], 40_000),
                    200,
                )
            }
            "mattermost" => (within(&body["text"], 16_383), 200),
            "teams" => {
                let is_card = body["attachments"][0]["content"]["type"] == "AdaptiveCard";
                (is_card && request.body.len() <= 28_000, 202)
            }
            "discord" if request.path.contains("wait=true") => {
                (within(&body["content"], 2000), 200)
            }
            "discord" => return Response::status(204),
            "webhook" => (body.is_object(), 204),
            _ => return Response::status(404),
        };
        if !(is_valid && is_json && request.method == "POST") {
            return Response::ok("invalid_payload").with_status(400);
        }
        self.posts.push((request.path.clone(), body));
        Response::status(status)
    }
}

/// An RSS feed. Each item is what goes inside its `<item>`.
pub fn rss(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items
        .into_iter()
        .map(|it| format!("<item>{it}</item>"))
        .collect();
    format!(
        "<rss version=\"2.0\"><channel><title>{title}</title>{}</channel></rss>",
        items.concat()
    )
}
