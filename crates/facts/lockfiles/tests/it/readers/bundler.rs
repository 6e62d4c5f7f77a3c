use super::{listing, mismatches, problem, read};

pub(super) const LOCK: &str = "GIT
  remote: https://git.example/widget.git
  revision: abc1234
  specs:
    widget (0.1.0)

GEM
  remote: https://gems.registry.example/
  specs:
    fastxml (2.5.0-aarch64-linux-musl)
      racer (~> 1.4)
    fastxml (2.5.0-java)
    racer (1.8.1)
    spec (3.0.0)
      bundler (>= 2)

PLATFORMS
  java

DEPENDENCIES
  fastxml (~> 2.5, >= 2.5.0)
  spec (= 3.0.0)
  widget!
  windows-only

CHECKSUMS
  fastxml (2.5.0-aarch64-linux-musl) sha256=00ff
  fastxml (2.5.0-java) sha256=11ee
  widget (0.1.0)

BUNDLED WITH
   2.6.2
";

const GEMFILE: &str = r#"gem "fastxml", ">=2.5.0", '~> 2.5' # parses feeds
gem "widget", git: "https://git.example/widget.git", groups: [:test, :development], require: false
group :development, :test do
  gem "spec", "3.0.0"
end
gem "extra" if ENV["EXTRA"]
if RUBY_VERSION < "3"
  gem "spec", "2.0.0", group: :test
end
"#;

#[test]
fn a_platform_suffix_is_no_part_of_the_version() {
    let lockfile = read(&[("Gemfile.lock", LOCK)]);
    assert_eq!(
        listing(&lockfile),
        [
            "widget at abc1234 git direct",
            "fastxml 2.5.0 direct >racer",
            "racer 1.8.1",
            "spec 3.0.0 direct",
            "bundler 2.6.2 direct"
        ]
    );
    assert_eq!(lockfile.packages[1].hashes, ["sha256:00ff", "sha256:11ee"]);
}

#[test]
fn the_gemfile_says_what_is_for_development() {
    let lockfile = read(&[("Gemfile.lock", LOCK), ("Gemfile", GEMFILE)]);
    let dev = lockfile.packages.iter().filter(|it| it.dev);
    assert_eq!(
        dev.map(|it| it.id.name.as_str()).collect::<Vec<_>>(),
        ["widget", "spec"]
    );
    assert_eq!(lockfile.out_of_step(), []);
}

#[test]
fn a_gemfile_that_moved_alone_is_out_of_step() {
    let gemfile = GEMFILE.replace("3.0.0", "3.1.0") + "gem 'new'\n";
    assert_eq!(
        mismatches(&[("Gemfile.lock", LOCK), ("Gemfile", &gemfile)]),
        [
            "Gemfile asks for new, but Gemfile.lock does not lock it",
            "Gemfile asks for spec 3.1.0, but Gemfile.lock was locked for = 3.0.0"
        ]
    );
}

#[test]
fn damage_is_named_with_its_line() {
    let cut = &LOCK[..LOCK.find("    spec (").unwrap()];
    assert!(
        problem(&[("Gemfile.lock", cut)])
            .starts_with("Gemfile.lock:13: the file has no DEPENDENCIES")
    );
    assert!(
        problem(&[("Gemfile.lock", &LOCK.replace("    racer (1.8.1)\n", ""))])
            .starts_with("Gemfile.lock:11: the file has no entry for `racer`")
    );
    assert_eq!(
        problem(&[("Gemfile.lock", &LOCK.replace("(1.8.1)", "1.8.1"))]),
        "Gemfile.lock:13: Bundler writes no such line"
    );
}
