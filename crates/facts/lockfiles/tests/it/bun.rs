use crate::tree::{mismatches, packages, read};

pub(crate) const LOCK: &str = r#"{
  "lockfileVersion": 1,
  "workspaces": {
    "": {"name": "root", "dependencies": {"old": "npm:tiny@1", "tiny": "catalog:",}, "devDependencies": {"@x/probe": "^1",},},
    "libs/cart": {"name": "@shop/cart", "dependencies": {"tiny": "^0.7",},},
  },
  "packages": {
    "@shop/cart": ["@shop/cart@workspace:libs/cart"],
    "@shop/cart/tiny": ["tiny@0.7.0", "", {}, "sha512-AA=="],
    "@x/probe": ["@x/probe@1.0.0", "", { "dependencies": { "@x/spy": "github:x/spy" } }, "sha512-BB=="],
    "@x/probe/@x/spy": ["@x/spy@github:x/spy#abc1234", { "dependencies": { "tiny": "2" } }, "x-spy-abc1234"],
    "@x/probe/tiny": ["tiny@2.0.0", "", {}, "sha512-CC=="],
    "old": ["tiny@1.0.0", "", {}, "sha512-DD=="],
    "tiny": ["tiny@3.0.0", "", {}, "sha512-EE=="],
  }
}"#;
const ROOT: &str = r#"{"workspaces": {"packages": ["libs/*"], "catalog": {"tiny": "^3"}},
    "dependencies": {"old": "npm:tiny@1", "tiny": "catalog:"}, "devDependencies": {"@x/probe": "^1"}}"#;

fn workspace(root: &str) -> [(&str, &str); 3] {
    let cart = r#"{"name": "@shop/cart", "dependencies": {"tiny": "^0.7"}}"#;
    [
        ("bun.lock", LOCK),
        ("package.json", root),
        ("libs/cart/package.json", cart),
    ]
}

#[test]
fn nested_keys_resolve_through_scopes() {
    let expected = [
        "tiny 0.7.0 direct",
        "@x/probe 1.0.0 direct dev",
        "@x/spy abc1234 git dev via @x/probe",
        "tiny 2.0.0 dev via @x/probe>@x/spy",
        "tiny 1.0.0 direct",
        "tiny 3.0.0 direct",
    ];
    assert_eq!(packages(&workspace(ROOT)), expected);
    assert_eq!(packages(&[("bun.lock", LOCK)]), expected);
    let first = &read(&workspace(ROOT)).packages[0];
    assert_eq!(
        (first.line, &first.hashes[..]),
        (9, &["sha512-AA==".to_owned()][..])
    );
}

#[test]
fn a_catalog_range_is_checked() {
    assert_eq!(mismatches(&workspace(ROOT)), [""; 0]);
    let expected = ["package.json asks for tiny ^4, but bun.lock locks 3.0.0"];
    assert_eq!(mismatches(&workspace(&ROOT.replace("^3", "^4"))), expected);
}
