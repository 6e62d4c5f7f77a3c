//! The pins of a requirements file, edited where they stand.

use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, PackageName};
use regex::regex;

/// A pin with its hashes and the indented comments below it, or any other line.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) pin: Option<(PackageName, String)>,
    pub(super) text: String,
}

fn pin() -> &'static regex::Regex {
    regex!(r"\A\s*([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*===?\s*([^\s;,#\\*]+)(?:[\s;,\\]|\z)")
}

pub(super) fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in text.split_inclusive('\n') {
        let is_note = line.starts_with([' ', '\t']) && line.trim_start().starts_with('#');
        match blocks.last_mut() {
            Some(last) if last.pin.is_some() && (is_note || last.text.ends_with("\\\n")) => {
                last.text.push_str(line);
            }
            _ => blocks.push(Block {
                pin: pin().captures(line).map(|it| {
                    let name = PackageName::new(Ecosystem::Pypi, &it[1]);
                    (name, it[3].to_owned())
                }),
                text: line.to_owned(),
            }),
        }
    }
    blocks
}

impl Block {
    pub(super) fn name(&self) -> Option<&PackageName> {
        Some(&self.pin.as_ref()?.0)
    }

    /// The requirement with another specifier, such as `>=`, and without hashes or comments.
    pub(super) fn requirement(&self, specifier: &str) -> Option<String> {
        let found = pin().captures(&self.text)?;
        let extras = found.get(2).map_or("", |it| it.as_str());
        Some(format!("{}{extras}{specifier}{}", &found[1], self.marker()))
    }

    pub(super) fn marker(&self) -> &str {
        let marker = regex!(r"\A[^;#\n]*(;[^#\\\n]*?)(?:\s--|[#\\\n]|\z)").captures(&self.text);
        marker.and_then(|it| it.get(1)).map_or("", |it| it.as_str())
    }

    pub(super) fn set_version(&mut self, version: &str) {
        if let Some(old) = pin()
            .captures(&self.text)
            .and_then(|it| Some(it.get(3)?.range()))
        {
            self.text.replace_range(old, version);
        }
    }

    pub(super) fn hashes(&self) -> Vec<&str> {
        let hashes = regex!(r"--hash[= ](\S+)").captures_iter(&self.text);
        hashes.filter_map(|it| Some(it.get(1)?.as_str())).collect()
    }

    /// Each is set off as the first of the old ones was.
    pub(super) fn set_hashes(&mut self, hashes: &[&str]) {
        let all = regex!(r"([\s\\]+--hash[= ])\S+(?:[\s\\]+--hash[= ]\S+)*");
        let new = all.replace(&self.text, |found: &regex::Captures| {
            hashes
                .iter()
                .flat_map(|it| [&found[1], it])
                .collect::<String>()
        });
        self.text = new.into_owned();
    }

    /// What its `# via` lists: packages, and input files.
    pub(super) fn via(&self) -> BTreeSet<String> {
        let listed = regex!(r"(?s)# via\b(.*)").captures(&self.text);
        let items = listed.iter().flat_map(|it| it[1].split([',', '\n']));
        let items = items.map(|it| it.trim().trim_start_matches('#').trim());
        items
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn set_via(&mut self, via: &BTreeSet<String>) {
        let listed = regex!(r"(?s)(\n[ \t]+)?# via\b.*");
        let new = listed.replace(&self.text, |found: &regex::Captures| {
            let items: Vec<_> = via.iter().map(String::as_str).collect();
            match (found.get(1).map(|it| it.as_str()), &items[..]) {
                (Some(start), [only]) => format!("{start}# via {only}\n"),
                (Some(start), _) => {
                    let item = format!("{start}#   ");
                    format!("{start}# via{item}{}\n", items.join(&item))
                }
                (None, _) => format!("# via {}\n", items.join(", ")),
            }
        });
        self.text = new.into_owned();
    }
}
