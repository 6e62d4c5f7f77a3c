use super::{listing, moves, problem, read, update};

pub(super) const DOCKERFILE: &str = r#"# syntax=tools/frontend:1.7
ARG TAG="3.12"
ARG BASE=python:${TAG}-slim
ARG OPEN
from $BASE as Build
RUN --mount=type=cache,target=/c --mount=from=tools/uv:0.5,target=/uv \
# a comment inside the instruction
    python <<'END' && echo "a <<NOT"
from os import path
END
FROM build
COPY --from=last /a /a
COPY --from=0 /a /a
FROM images.example:5000/app:${OPEN}
FROM scratch AS last
"#;

#[test]
fn a_flag_before_the_image() {
    assert_eq!(
        listing(&read(&[(
            "Dockerfile",
            "FROM --platform=$BUILDPLATFORM base:2.1 AS build\n"
        )])),
        ["base 2.1 direct"]
    );
}

#[test]
fn arguments_stages_mounts_and_here_documents() {
    let lockfile = read(&[("ci/build.Dockerfile", DOCKERFILE)]);
    assert_eq!(
        listing(&lockfile),
        [
            "tools/frontend 1.7 direct",
            "python 3.12-slim direct",
            "images.example:5000/app ? direct",
            "tools/uv 0.5 direct"
        ]
    );
    assert_eq!(
        lockfile
            .packages
            .iter()
            .map(|it| it.line)
            .collect::<Vec<_>>(),
        [1, 5, 14, 6]
    );
}

#[test]
fn another_escape_character() {
    assert_eq!(
        listing(&read(&[(
            "Dockerfile",
            "# escape=`\nFROM `\n  one:1\nWORKDIR C:\\\nFROM two\n"
        )])),
        ["one 1 direct", "two at latest direct"]
    );
}

#[test]
fn a_digest_that_moves_alone_is_a_change() {
    let tree = [(
        "Dockerfile",
        "FROM a:1.2@sha256:00\nFROM b:stable@sha256:00\n",
    )];
    assert_eq!(
        moves(&update(&tree, ":00", ":ff")),
        [
            "oci:a replaced 1.2 1.2",
            "oci:b replaced sha256:00 sha256:ff"
        ]
    );
}

#[test]
fn a_dockerfile_without_an_image() {
    assert_eq!(
        problem(&[("Dockerfile", "RUN true\n")]),
        "Dockerfile:1: the file has no FROM instruction"
    );
    assert_eq!(
        problem(&[("Dockerfile", "FROM a\nFROM\n")]),
        "Dockerfile:2: `` is not the name of an image"
    );
}

pub(super) const COMPOSE: &str = "x-base: &base
  image: cache:7.2
services:
  cache:
    <<: *base
  db:
    <<: [*base]
    image: ${MIRROR:-images.example}/db:${TAG:-${OTHER-16.10}}
  open:
    image: web:${TAG:?needed}
  own:
    build: .
    image: ours:1
";

#[test]
fn compose_follows_merge_keys_and_defaults() {
    assert_eq!(
        listing(&read(&[("docker-compose.test.yml", COMPOSE)])),
        [
            "cache 7.2 direct",
            "images.example/db 16.10 direct",
            "web ? direct"
        ]
    );
}

#[test]
fn what_would_hide_an_image_is_named() {
    assert_eq!(
        problem(&[("Dockerfile", "FROM a\rFROM b\r")]),
        "Dockerfile:1: the lines end in a carriage return alone"
    );
    assert_eq!(
        problem(&[("compose.yml", "services:\n  db:\n    image:postgres\n")]),
        "compose.yml:2: the service `db` is not a map"
    );
}
