//! Each sink against a stand-in that refuses what its service refuses.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

use bumpgate_fakes::chat::Chat;
use bumpgate_fakes::http::Response;
use bumpgate_host::Network;
use bumpgate_host::http::Addresses;
use bumpgate_notify::{Block, Format, Hook, Link, Message, Service, Sink, Span};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

const SERVICES: [(Service, &str); 5] = [
    (Service::Slack, "/slack"),
    (Service::Mattermost, "/mattermost"),
    (Service::Teams, "/teams"),
    (Service::Discord, "/discord"),
    (Service::Webhook, "/webhook"),
];
const ARTICLE: &str = "https://news.example/a_(b)?c=1";

fn hook(service: Service, url: String) -> Hook {
    Hook {
        service,
        url,
        max_bytes: None,
        network: Network::Registries,
        addresses: Addresses::Any,
    }
}

fn message(id: &str, blocks: Vec<Block>) -> Message {
    let (id, title) = (id.to_owned(), "News".to_owned());
    Message { id, title, blocks }
}

fn link(label: &str) -> Span {
    Span::Link(
        label.to_owned(),
        Link::try_from(ARTICLE.to_owned()).unwrap(),
    )
}

fn send(sink: &Sink, message: &Message) -> Result<(), String> {
    let sent = sink.parts(message).iter().try_for_each(|it| sink.send(it));
    sent.map_err(|it| it.to_string())
}

/// Every string in a body, one a line.
fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(all) => all.iter().map(strings).collect(),
        Value::Object(all) => all.values().map(strings).collect(),
        _ => String::new(),
    }
}

#[test]
fn text_becomes_no_link_mention_or_markup_in_any_sink() {
    let hostile = "@channel @everyone <!here> <@U1> <at>Ann</at> https://evil.example/a www.evil.example \
        evil.example [x](//evil) <//evil|x> <ax</a> mailto:evil ](//evil)\n# \u{1b}[2J!";
    let line = vec![
        Span::text(hostile),
        link(hostile),
        Span::Strong(hostile.to_owned()),
    ];
    let mut message = message("1", vec![vec![line]]);
    message.title = "@here evil.example".to_owned();
    let (chat, directory) = (Chat::start(), tempfile::tempdir().unwrap());
    let mut outputs = Vec::new();
    for (service, path) in SERVICES {
        send(&Sink::Hook(hook(service, chat.server.url(path))), &message).unwrap();
        outputs.push((
            path,
            chat.posts(path).iter().map(strings).collect::<String>(),
        ));
    }
    for (format, name) in [(Format::Markdown, "a.md"), (Format::Html, "a.html")] {
        let path = directory.path().join(name);
        send(&Sink::File(format, path.clone()), &message).unwrap();
        outputs.push((name, std::fs::read_to_string(path).unwrap()));
    }
    for (name, output) in outputs {
        assert_eq!(output.matches(ARTICLE).count(), 1, "{name}: {output}");
        let live = "@channel @everyone @here <!here <@ <at> //evil www.evil evil.example href=//evil> mailto:evil \u{1b}";
        let markdown = (!matches!(name, "/slack" | "a.html")).then_some("[x](");
        for live in live.split(' ').chain(["<a href=//"]).chain(markdown) {
            assert!(!output.contains(live), "{live} in {name}: {output}");
        }
    }
    assert_eq!(
        chat.posts("/discord")[0]["allowed_mentions"].to_string(),
        r#"{"parse":[]}"#
    );
    assert_eq!(
        chat.posts("/slack")[0]["blocks"][1]["text"]["verbatim"],
        true
    );
}

#[test]
fn a_long_message_is_numbered_and_split_between_blocks() {
    let story = |it| {
        vec![
            vec![link(&format!("Story {it};"))],
            vec![Span::Text(format!("Text {it}; {}", "é".repeat(400)))],
        ]
    };
    let message = message("1", (0..90).map(story).collect());
    for (service, _) in SERVICES {
        let parts = Sink::Hook(hook(service, String::new())).parts(&message);
        assert!(parts[1].body.contains(&format!("News (2/{})", parts.len())));
        for story in 0..90 {
            let holds = |word| {
                parts
                    .iter()
                    .filter(move |it| it.body.contains(&format!("{word} {story};")))
            };
            assert!(holds("Story").eq(holds("Text")) && holds("Story").count() == 1);
        }
    }
}

#[test]
fn only_a_rate_limit_is_tried_again_and_no_error_holds_the_address() {
    let chat = Chat::start();
    let sink = Sink::Hook(hook(
        Service::Discord,
        chat.server.url("/discord/the-secret-token"),
    ));
    let message = message("1", vec![vec![vec![Span::text("Hello")]]]);
    let slow_down = Response::ok(r#"{"retry_after": 0.01}"#).with_status(429);
    chat.fail(move |count| (count == 0).then(|| slow_down.clone()));
    send(&sink, &message).unwrap();
    assert_eq!(
        (chat.server.take_requests().len(), chat.posts("/").len()),
        (2, 1)
    );
    for status in [302, 404, 500] {
        chat.fail(move |_| Some(Response::ok("no /discord/the-secret-token").with_status(status)));
        let expected = format!("the service answered {status}: no /discord/…");
        assert_eq!(send(&sink, &message), Err(expected));
        assert_eq!(chat.server.take_requests().len(), 1);
    }
    let guarded = Hook {
        addresses: Addresses::Public,
        ..hook(Service::Slack, chat.server.url("/slack/the-secret-token"))
    };
    let refusal = send(&Sink::Hook(guarded), &message).unwrap_err();
    assert_eq!(refusal, "its address is private, loopback or link-local");
}

#[test]
fn a_file_keeps_its_own_head_and_the_latest_messages_once_each() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("news.md");
    std::fs::write(&path, "# Ours").unwrap();
    let sink = Sink::File(Format::Markdown, path.clone());
    for id in ["1", "2", "3", "3"] {
        let text = format!("Digest {id} {}", "x".repeat(400_000));
        send(&sink, &message(id, vec![vec![vec![Span::Text(text)]]])).unwrap();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let ids: Vec<_> = text.split("Digest ").skip(1).map(|it| &it[..1]).collect();
    assert!(text.starts_with("# Ours\n") && ids == ["3", "2"], "{ids:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_service_takes_every_part(lines in prop::collection::vec(("[a&*@\"😀. ]{1,8}", 1..1500_usize), 1..4)) {
        let line = |(text, times): &(String, usize)| vec![link(&text.repeat(*times)), Span::text(text)];
        let message = message("1", vec![lines.iter().map(line).collect()]);
        let chat = Chat::start();
        for (service, path) in SERVICES {
            let sink = Sink::Hook(hook(service, chat.server.url(path)));
            for mut part in sink.parts(&message) {
                // A first part is sent with no pause.
                part.number = 1;
                prop_assert!(sink.send(&part).is_ok(), "{path}");
            }
            let sent: String = chat.posts(path).iter().map(strings).collect();
            prop_assert_eq!(sent.matches(ARTICLE).count(), lines.len());
        }
    }
}
