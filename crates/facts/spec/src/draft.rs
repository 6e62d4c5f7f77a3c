//! The text of a new spec. It is always a draft.

use crate::Name;

/// For a person to fill in.
pub fn template(name: &Name) -> String {
    format!(
        "---
title: \"{name}\"
status: draft             # or ready, or blocked
# risk: high              # high needs one approval, and critical two
# footprint: [src/**]     # a change to any other path needs review
# rollback: revert the commit
criteria:
  - id: nothing-breaks
    text: The project's tests still pass
    check: test           # one of the project's checks, by name
  # - id: fixed
  #   text: What holds afterwards, and did not before
  #   test: sh tests/fixed.sh
  #   reproduction: true  # it must fail without the change
---

What should change, and why.
"
    )
}

/// `request` is outside text, so all of it goes below the front matter.
pub fn draft(name: &Name, request: &str) -> String {
    format!("---\ntitle: \"{name}\"\nstatus: draft\ncriteria: []\n---\n\n{request}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Spec, Status};

    #[test]
    fn the_template_is_a_draft_that_can_be_made_ready() {
        let name = "null".parse().unwrap();
        let text = template(&name);
        assert_eq!(Spec::parse(&name, &text).unwrap().status, Status::Draft);
        let filled = text.replace("draft", "ready").replace("\n# ", "\n");
        let filled = Spec::parse(&name, &filled.replace("\n  # ", "\n  ")).unwrap();
        assert!(filled.criteria[1].is_reproduction && filled.footprint.is_some());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn no_request_alters_the_front_matter(
            request in "(---|\\.\\.\\.|\n|\r|\u{feff}|status: ready|title: x|criteria:| - id: a|```|\"){0,24}"
        ) {
            let name = "ops-1".parse().unwrap();
            let spec = Spec::parse(&name, &draft(&name, &request)).unwrap();
            prop_assert_eq!((spec.status, &*spec.title, spec.criteria.len()), (Status::Draft, "ops-1", 0));
        }
    }
}
