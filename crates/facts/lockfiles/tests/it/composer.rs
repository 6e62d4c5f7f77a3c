use crate::tree::{mismatches, packages};

pub(crate) const LOCK: &str = r#"{
  "packages": [
    {"name": "Acme/Web", "version": "2.1.0", "require": {"php": ">=8", "acme/edge": "*"}, "replace": {"acme/part": "self.version"}},
    {"name": "acme/edge", "version": "dev-main", "source": {"type": "git", "url": "https://git.example/edge.git", "reference": "abc1234"}}
  ],
  "packages-dev": [{"name": "acme/unit", "version": "v1.0.0"}]
}"#;

#[test]
fn packages_dev_are_read_as_development_packages() {
    let lock = r#"{"packages": [], "packages-dev": [{"name": "acme/unit", "version": "v1.0.0"}]}"#;
    assert_eq!(
        packages(&[("composer.lock", lock)]),
        ["acme/unit 1.0.0 dev"]
    );
}

#[test]
fn platform_and_replaced_packages_need_no_entry() {
    let manifest = r#"{"require": {"php": "^8", "acme/web": "~2.0", "acme/part": "^2"}, "require-dev": {"acme/unit": "^2"},
        "repositories": [{"type": "vcs", "url": "https://git.example/edge"}]}"#;
    let tree = [("composer.lock", LOCK), ("composer.json", manifest)];
    assert_eq!(
        packages(&tree),
        [
            "acme/web 2.1.0 direct",
            "acme/edge abc1234 git via acme/web",
            "acme/unit 1.0.0 direct dev"
        ]
    );
    assert_eq!(
        mismatches(&tree),
        ["composer.json asks for acme/unit ^2, but composer.lock locks 1.0.0"]
    );
}
