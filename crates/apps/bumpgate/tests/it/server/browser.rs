//! Headless Chromium, through WebDriver.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Running, free_address, send, until};
use crate::world::World;

pub(super) const TAB: &str = "\u{e004}";
pub(super) const ENTER: &str = "\u{e007}";

pub(super) struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub(super) fn start(world: &World) -> Self {
        let address = free_address();
        let port = format!("--port={}", address.rsplit(':').next().unwrap());
        let driver = Running::start(world, world.command("chromedriver").arg(port));
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1100,1000",
        ];
        args.extend(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        let wanted =
            json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": args}}}});
        let url = format!("http://{address}/session");
        let reply = until(world, "a browser", || {
            send("POST", &url, &[], &wanted.to_string())
        });
        let made: Value = serde_json::from_str(&reply.body).unwrap();
        let id = made["value"]["sessionId"]
            .as_str()
            .unwrap_or_else(|| panic!("{made}"));
        Self {
            session: format!("{url}/{id}"),
            _driver: driver,
        }
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let reply = send(method, &format!("{}/{path}", self.session), &[], &body).unwrap();
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        serde_json::from_str::<Value>(&reply.body).unwrap()["value"].take()
    }

    pub(super) fn open(&self, url: &str) {
        self.call("POST", "url", &json!({ "url": url }));
    }

    /// The driver's scripts are not subject to the page's policy.
    pub(super) fn evaluate(&self, expression: &str) -> Value {
        self.call(
            "POST",
            "execute/sync",
            &json!({"script": format!("return {expression}"), "args": []}),
        )
    }

    /// Empty if nothing matches.
    pub(super) fn text(&self, selector: &str) -> String {
        let text = self.evaluate(&format!("document.querySelector({selector:?})?.innerText"));
        text.as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub(super) fn shows(&self, world: &World, selector: &str, text: &str) {
        until(world, &format!("`{text}` in {selector}"), || {
            self.text(selector).contains(text).then_some(())
        });
    }

    pub(super) fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key})));
        let keyboard =
            json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.call("POST", "actions", &json!({ "actions": [keyboard] }));
    }

    /// Goes to the link or button with this text by the keyboard alone, and uses it.
    #[track_caller]
    pub(super) fn choose(&self, text: &str) {
        let is_there = (0..60).any(|_| {
            self.press(TAB);
            self.text(":is(a, button):focus-visible").contains(text)
        });
        assert!(is_there, "the keyboard does not reach `{text}`");
        self.press(ENTER);
    }

    pub(super) fn resize(&self, width: u32, height: u32) {
        self.call(
            "POST",
            "window/rect",
            &json!({ "width": width, "height": height }),
        );
    }

    /// Into the folder that `BUMPGATE_TEST_SCREENSHOTS` names, if it is set.
    pub(super) fn photograph(&self, name: &str) {
        if let Ok(folder) = std::env::var("BUMPGATE_TEST_SCREENSHOTS") {
            let picture = BASE64_STANDARD.decode(
                self.call("GET", "screenshot", &Value::Null)
                    .as_str()
                    .unwrap(),
            );
            std::fs::write(format!("{folder}/{name}.png"), picture.unwrap()).unwrap();
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        send("DELETE", &self.session, &[], "");
    }
}
