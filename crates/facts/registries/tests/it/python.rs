use bumpgate_core::{Ecosystem, MemoryFiles, PackageName, RepoPath};
use bumpgate_fakes::registry::Registry;
use bumpgate_host::{Home, Network};
use bumpgate_registries::pypi::Indexes;
use bumpgate_registries::{Client, Environment, Error};

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn configured(variables: Pairs, tip: Pairs, home_files: Pairs) -> Result<Indexes, Error> {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in home_files {
        let path = home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let environment = Environment::default().with("HOME", home.path().to_str().unwrap());
    let environment = variables
        .iter()
        .fold(environment, |all, it| all.with(it.0, it.1));
    let tip = MemoryFiles::new(tip.iter().copied());
    Indexes::configured_in(&environment, &tip, &RepoPath::new("api").unwrap(), &[])
}

fn hosts(indexes: &Indexes) -> Vec<&str> {
    indexes
        .extra
        .iter()
        .chain(&indexes.default)
        .filter_map(|it| it.host_str())
        .collect()
}

const PIP_CONF: (&str, &str) = (
    ".config/pip/pip.conf",
    "\u{feff}[global]\r\nindex-url = https://pip.example/\r\nextra_index_url =\r\n  https://a.example/\r\n  https://b.example/\r\n",
);

#[test]
fn uvs_settings_come_before_pips_and_variables_before_files() {
    let project = [(
        "pyproject.toml",
        "[[tool.uv.index]]\nurl = 'https://project.example/'\ndefault = true",
    )];
    let variable = [("UV_DEFAULT_INDEX", "https://variable.example/")];
    assert_eq!(
        hosts(&configured(&[], &[], &[PIP_CONF]).unwrap()),
        ["a.example", "b.example", "pip.example"]
    );
    assert_eq!(
        hosts(&configured(&[], &project, &[PIP_CONF]).unwrap()),
        ["project.example"]
    );
    assert_eq!(
        hosts(&configured(&variable, &project, &[PIP_CONF]).unwrap()),
        ["variable.example"]
    );
}

#[test]
fn each_login_is_bound_to_its_own_host() {
    let variables = [
        (
            "UV_INDEX",
            "our-own=https://own.example/ https://me:a%20b@url.example/",
        ),
        ("UV_INDEX_OUR_OWN_USERNAME", "ci"),
        ("UV_INDEX_OUR_OWN_PASSWORD", "token"),
    ];
    let netrc = [(
        ".netrc",
        "# ours\nmachine file.example\n  login me password \"x y\"\ndefault login any password where",
    )];
    let indexes = configured(&variables, &[], &netrc).unwrap();
    assert_eq!(indexes.extra[1].as_str(), "https://url.example/");
    assert_eq!(
        indexes.netrc(),
        "machine own.example login ci password token\nmachine url.example login me password \"a b\"\nmachine file.example login me password \"x y\"\n"
    );
}

#[test]
fn damaged_settings_are_named_and_not_quoted() {
    let error = configured(
        &[],
        &[("api/uv.toml", "\nindex-url = https://me:secret@a.example")],
        &[],
    )
    .unwrap_err()
    .to_string();
    assert!(
        error.starts_with("api/uv.toml:2: ") && !error.contains("secret"),
        "{error}"
    );
}

#[test]
fn a_source_archive_is_found_verified_and_cached() {
    let (registry, home) = (Registry::start(), tempfile::tempdir().unwrap());
    for version in ["1.0", "1.10", "1.9", "2.0rc1"] {
        registry.sdist("gadget", version, &[]);
    }
    registry.wheel("gadget", "1.11", &[]);
    let indexes = configured(&[("PIP_INDEX_URL", &registry.url("/simple"))], &[], &[]).unwrap();
    let [client, offline] =
        [Network::Registries, Network::Offline].map(|it| Client::new(&Home::at(home.path()), it));
    let find = |name, version| {
        indexes.source_archive(&client, &PackageName::new(Ecosystem::Pypi, name), version)
    };
    assert_eq!(
        find("gadget", Some("1.0.0")).unwrap().unwrap().file_name,
        "gadget-1.0.tar.gz"
    );
    assert_eq!(
        [find("gadget", Some("1.11")), find("absent", None)],
        [Ok(None), Ok(None)]
    );

    let newest = find("gadget", None).unwrap().unwrap();
    assert_eq!(newest.file_name, "gadget-1.10.tar.gz");
    let download = |client, hash| indexes.download(client, &newest.url, hash);
    assert!(matches!(
        download(&client, Some("00")),
        Err(Error::HashDiffers { .. })
    ));
    let path = download(&client, newest.sha256.as_deref()).unwrap();
    assert_eq!(download(&offline, newest.sha256.as_deref()), Ok(path));
    registry.set_down(true);
    assert!(matches!(find("gadget", None), Err(Error::Outage(_))));
}

#[test]
fn a_cached_archive_that_was_altered_is_fetched_again() {
    let (registry, home) = (Registry::start(), tempfile::tempdir().unwrap());
    registry.sdist("gadget", "1.0", &[]);
    let indexes = configured(&[("PIP_INDEX_URL", &registry.url("/simple"))], &[], &[]).unwrap();
    let client = Client::new(&Home::at(home.path()), Network::Registries);
    let name = PackageName::new(Ecosystem::Pypi, "gadget");
    let source = indexes
        .source_archive(&client, &name, None)
        .unwrap()
        .unwrap();
    let download = || {
        indexes
            .download(&client, &source.url, source.sha256.as_deref())
            .unwrap()
    };
    let published = std::fs::read(download()).unwrap();
    std::fs::write(download(), "altered").unwrap();
    assert_eq!(std::fs::read(download()).unwrap(), published);
}
