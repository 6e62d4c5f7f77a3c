//! `[areas]`: the parts of the source, and which may import which.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_api::{OwnImport, OwnImports};
use bumpgate_core::{
    Assessment, Effect, Finding, Location, PathPattern, RepoPath, Rule, Status, counted,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Source;

const CHECK: &str = "areas";
/// Source whose imports are not read.
const UNREAD: &str = "c cc cpp cs dart ex groovy h hpp kt lua m php rb scala swift";

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, Area>")]
pub struct Areas(BTreeMap<String, Area>);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Area {
    /// Its files. Where the patterns of several areas cover a file, the longest decides.
    paths: Vec<PathPattern>,
    /// The other areas that it may import. Any area may import files that are in none.
    #[serde(default)]
    may_import: Vec<String>,
}

impl TryFrom<BTreeMap<String, Area>> for Areas {
    type Error = String;

    fn try_from(areas: BTreeMap<String, Area>) -> Result<Self, String> {
        for (name, area) in &areas {
            if let Some(other) = area.may_import.iter().find(|it| !areas.contains_key(*it)) {
                return Err(format!(
                    "the area `{name}` may import `{other}`, which is no area"
                ));
            }
        }
        Ok(Self(areas))
    }
}

impl Areas {
    pub fn assess(&self, source: Source) -> Assessment {
        let mut assessment = Assessment::default();
        let sides = [source.base, source.head].map(OwnImports::new);
        let mut read = 0;
        for file in source.changed.iter().filter(|it| source.head.contains(it)) {
            let Some(area) = self.area_of(file) else {
                continue;
            };
            match sides[1].of(file) {
                Some(Ok(imports)) => {
                    read += 1;
                    let added = self.added(source, &sides[0], file, self.forbidden(area, imports));
                    let findings = added.iter().map(|it| self.finding(area, file, it));
                    assessment.findings.extend(findings);
                }
                Some(Err(reason)) => {
                    let reason = format!("its imports cannot be read: {reason}");
                    assessment.cover(CHECK, file, Status::gap(reason, "make it parse"));
                }
                None if UNREAD.split(' ').any(|it| file.extension() == Some(it)) => {
                    let status = Status::unavailable("the imports of its language are not read");
                    assessment.cover(CHECK, file, status);
                }
                None => {}
            }
        }
        if read > 0 {
            assessment.cover(CHECK, counted(read, "changed file"), Status::RAN);
        }
        assessment
    }

    /// The longest pattern decides, so one area can lie inside another.
    fn area_of(&self, path: &RepoPath) -> Option<&str> {
        let patterns = self.0.iter().flat_map(|(name, area)| {
            let covering = area.paths.iter().filter(|it| it.covers(path));
            covering.map(move |it| (it.as_str().trim_end_matches(['*', '/']).len(), name))
        });
        Some(patterns.max()?.1)
    }

    /// The first import of each file.
    fn forbidden(&self, area: &str, mut imports: Vec<OwnImport>) -> Vec<OwnImport> {
        let is_allowed = |to: &str| to == area || self.0[area].may_import.iter().any(|it| it == to);
        let mut seen = BTreeSet::new();
        imports.retain(|it| {
            !self.area_of(&it.target).is_none_or(is_allowed) && seen.insert(it.target.clone())
        });
        imports
    }

    /// Leaves out what the file imported before, though it or its target may have moved.
    fn added(
        &self,
        source: Source,
        base: &OwnImports,
        file: &RepoPath,
        mut imports: Vec<OwnImport>,
    ) -> Vec<OwnImport> {
        let is_gone = |it: &RepoPath| !source.head.contains(it);
        let is_forerunner = |it: &&RepoPath| {
            *it == file
                || !source.base.contains(file)
                    && is_gone(it)
                    && self.area_of(it) == self.area_of(file)
        };
        let earlier = source.changed.iter().filter(is_forerunner);
        let earlier = earlier.take_while(|_| !imports.is_empty());
        let earlier = earlier.filter_map(|it| base.of(it)?.ok()).flatten();
        let had: BTreeSet<_> = earlier.map(|it| it.target).collect();
        imports.retain(|it| !had.contains(&it.target));
        for moved in had.iter().filter(|it| is_gone(it)) {
            let is_heir = |it: &OwnImport| self.area_of(&it.target) == self.area_of(moved);
            if let Some(heir) = imports.iter().position(is_heir) {
                imports.remove(heir);
            }
        }
        imports
    }

    fn finding(&self, area: &str, file: &RepoPath, import: &OwnImport) -> Finding {
        let (target, other) = (
            &import.target,
            self.area_of(&import.target).unwrap_or_default(),
        );
        let message =
            format!("the area `{area}` may not import `{other}`, and {file} now imports {target}");
        let next_step = format!(
            "do without it, or add `{other}` to `areas.{area}.may_import` on the target branch"
        );
        Finding::new(Rule::AreaImport, Effect::Block, message, next_step)
            .at(Location::new(file.clone(), import.line))
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::{Files, MemoryFiles, Verdict};

    use super::*;

    const POLICY: &str = "
        core.paths = ['**/core', '**/core.rs']
        web = { paths = ['**/web', '**/web.rs'], may_import = ['core'] }";

    fn assess(base: &[(&str, &str)], head: &[(&str, &str)]) -> Assessment {
        let [base, head] = [base, head].map(|it| MemoryFiles::new(it.iter().copied()));
        let all: BTreeSet<_> = base.paths().iter().chain(head.paths()).cloned().collect();
        let mut changed = Vec::from_iter(all);
        changed.retain(|it| base.read(it) != head.read(it));
        toml::from_str::<Areas>(POLICY).unwrap().assess(Source {
            base: &base,
            head: &head,
            changed: &changed,
        })
    }

    #[test]
    fn a_forbidden_import_is_found_in_each_language() {
        let base = [
            ("web/a.ts", ""),
            ("web/package.json", r#"{"name": "@acme/web"}"#),
            (
                "tsconfig.json",
                r#"{"compilerOptions": {"paths": {"~/*": ["./*"],}}} // aliases"#,
            ),
            ("api/app/__init__.py", ""),
            ("api/app/core/__init__.py", ""),
            ("api/app/web/__init__.py", ""),
            ("go.mod", "module acme.example/app\n"),
            ("web/a.go", "package web"),
            ("src/lib.rs", ""),
            ("src/web.rs", ""),
            ("crates/web/Cargo.toml", "[package]\nname = 'acme-web'"),
            ("crates/web/src/lib.rs", ""),
            ("java/acme/web/Page.java", ""),
        ];
        for (file, text) in [
            ("core/b.ts", "\nimport type { A } from '../web/a.js'"),
            ("core/b.ts", "\nexport { a } from '~/web/a'"),
            ("core/b.js", "\nconst f = () => require('@acme/web')"),
            ("core/b.vue", "<script>\nimport('../web/a')</script>"),
            ("api/app/core/b.py", "def f():\n    from app import web"),
            ("api/app/core/b.py", "\nfrom ..web import page"),
            ("core/b.go", "package core\nimport \"acme.example/app/web\""),
            ("src/core.rs", "\nuse crate::{web::Page, other};"),
            (
                "src/core.rs",
                "mod tests {\nfn f() { super::super::web::page() } }",
            ),
            ("src/core/b.rs", "\nuse acme_web::Page;"),
            (
                "java/acme/core/B.java",
                "\nimport static acme.web.Page.show;",
            ),
            ("java/acme/core/B.java", "\nimport acme.web.*;"),
        ] {
            let found = assess(&base, &[&base[..], &[(file, text)]].concat()).findings;
            let places: Vec<_> = found.iter().map(|it| it.locations[0].to_string()).collect();
            assert_eq!(places, [format!("{file}:2")], "{text}");
        }
    }

    #[test]
    fn only_what_a_change_adds_is_judged() {
        let (old, other) = ("require('../web/a')", ("web/b.js", "require('../core/c')"));
        let base = [("core/c.js", old), ("web/a.js", ""), ("web/b.js", "")];
        let verdict = |head: &[_]| assess(&base, head).verdict();
        let edited = format!("{old} // edited");
        assert_eq!(
            verdict(&[("core/c.js", &edited), base[1], other]),
            Verdict::Pass
        );
        assert_eq!(verdict(&[("core/moved.js", old), base[1]]), Verdict::Pass);
        let renamed = [("core/c.js", "require('../web/z')"), ("web/z.js", "")];
        assert_eq!(verdict(&renamed), Verdict::Pass);
        assert_eq!(
            verdict(&[base[0], base[1], ("core/d.js", old)]),
            Verdict::Block
        );
        let swapped = ("core/c.js", "require('../web/b')");
        assert_eq!(verdict(&[swapped, base[1], base[2]]), Verdict::Block);
        assert_eq!(verdict(&[("core/c.js", "require(")]), Verdict::Inconclusive);
    }

    #[test]
    fn an_area_that_does_not_exist_cannot_be_allowed() {
        let error = toml::from_str::<Areas>("a = { paths = ['a'], may_import = ['b'] }");
        assert!(
            error
                .unwrap_err()
                .message()
                .contains("`b`, which is no area")
        );
    }
}
