//! `docs/rules.md`, from each rule's summary and the explanation that `bumpgate rules` prints.

use bumpgate_core::Rule;

use super::{link, notice, row, table};

const SOURCE: &str = "crates/apps/bumpgate/src/commands/rules/explanations.md";

pub(super) fn page() -> String {
    let explanations = std::fs::read_to_string(super::root().join(SOURCE)).unwrap();
    let mut page = notice(SOURCE);
    page += "# Rules\n\nEach finding names one rule, which `bumpgate rules ID` explains as this page does. A `block` is\n\
             lifted only by a waiver in [the policy](policy.md#waive).\n";
    let mut explained = Vec::new();
    for group in format!("\n{explanations}").split("\n## ").skip(1) {
        let (introduction, sections) = group.split_at(group.find("\n### ").unwrap());
        let ids = sections.lines().filter_map(|it| it.strip_prefix("### "));
        let rules = ids.map(|id| Rule::try_from(id.replace('`', "")).unwrap());
        let rules: Vec<_> = rules.collect();
        let rows = rules
            .iter()
            .map(|it| row(&[&link(&format!("`{it}`"), it.id()), it.summary()]));
        let index = table(&["rule", "finds"], &rows.collect::<String>());
        page.extend(["\n## ", introduction, &index, sections]);
        explained.extend(rules);
    }
    for rule in Rule::ALL {
        let sections = explained.iter().filter(|it| *it == rule).count();
        assert_eq!(sections, 1, "{SOURCE} needs one section for {rule}");
    }
    page
}
