//! Build constraints. Every platform counts, so only the tags that a user has to set matter.

/// What the toolchain sets by itself, besides `go1.N`.
const AUTOMATIC: &str = "386 aix amd64 android arm arm64 cgo darwin dragonfly freebsd gc gccgo \
    hurd illumos ios js linux loong64 mips mips64 mips64le mipsle netbsd openbsd plan9 ppc64 \
    ppc64le riscv64 s390x solaris unix wasip1 wasm windows zos";

/// The tag that by convention keeps a file out of every build.
pub(super) const IGNORE: &str = "ignore";

/// The tags without which a file is not built. A constraint with an alternative needs none.
pub(super) fn required_tags(source: &str) -> Vec<String> {
    let header = source.lines().take_while(|it| !it.starts_with("package "));
    let mut constraints = header.filter_map(|line| {
        let legacy = line.strip_prefix("// +build ").map(str::trim);
        line.strip_prefix("//go:build ")
            .or(legacy.filter(|it| !it.contains(' ')))
    });
    let constraint = constraints.next().filter(|it| !it.contains(['|', '(']));
    let tags = constraint
        .unwrap_or_default()
        .split(['&', ','])
        .map(str::trim);
    let is_chosen = |tag: &&str| {
        !tag.is_empty() && !tag.contains(['!', '.']) && AUTOMATIC.split(' ').all(|it| it != *tag)
    };
    tags.filter(is_chosen).map(str::to_owned).collect()
}
