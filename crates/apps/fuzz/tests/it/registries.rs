//! Archives, and registries' settings and replies. Each registry here is a folder, read offline.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use bumpgate_core::{Ecosystem, Files, MemoryFiles, PackageId};
use bumpgate_fakes::fuzz;
use bumpgate_fakes::registry::{Registry, tarball};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_registries::{Archive, Client, Digest, Environment, Format, Project, Registries};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use url::Url;

use crate::tree::{cases, files, path};

const SEEDS: &str = include_str!("seeds/registries.txt");

/// A header's checksum would otherwise stop nearly every mutation at the door.
fn with_checksums(tar: &[u8]) -> Vec<u8> {
    let mut tar = tar.to_vec();
    let blocks = tar.chunks_exact_mut(512);
    for header in blocks.filter(|it| it[257..].starts_with(b"ustar")) {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    tar
}

#[test]
fn archives() {
    let (file, long) = (
        tempfile::NamedTempFile::new().unwrap(),
        "b/".repeat(60) + "c",
    );
    let tree = [("a.js", "one"), (&*long, "two")];
    let unpacks = |bytes: &[u8], format| {
        fs::write(&file, bytes).unwrap();
        Archive::unpack(file.path(), format).unwrap().is_whole()
    };
    let mut tar = Vec::new();
    io::copy(&mut GzDecoder::new(&*tarball("top", &tree)), &mut tar).unwrap();
    fuzz::run(200, [tar], |input| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::none());
        packer.write_all(&with_checksums(input.bytes)).unwrap();
        unpacks(&packer.finish().unwrap(), Format::Tarball)
    });
    let registry = Registry::start();
    registry.wheel("a", "1", &tree);
    let wheel = registry.served("/files/a-1-py3-none-any.whl");
    fuzz::run(200, [wheel], |it| unpacks(it.bytes, Format::FlatZip));
}

/// Writes the files of a seed that has such a name, so that a mutated path goes nowhere else.
fn lay(folder: &Path, tree: &MemoryFiles) {
    for name in files(SEEDS.as_bytes()).paths() {
        let place = folder.join(name.as_str());
        if let Some(bytes) = tree.read(name).unwrap() {
            fs::create_dir_all(place.parent().unwrap()).unwrap();
            fs::write(place, bytes).unwrap();
        } else {
            let _ = fs::remove_file(place);
        }
    }
}

/// Each seed is titled with its kind and a package.
fn fuzz_registries(kind: &str, count: usize, read: fn(&Registries, &Package) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().join("cache"));
    let environment = Environment::default().with("HOME", folder.path().to_str().unwrap());
    let index = Url::from_directory_path(folder.path()).unwrap();
    let chosen = BTreeMap::from(Ecosystem::ALL.map(|it| (it, vec![index.clone()])));
    for seed in cases(SEEDS).filter_map(|it| it.strip_prefix(kind)) {
        let id = seed.split_whitespace().next().unwrap();
        let id = PackageId::try_from(id.to_owned()).unwrap();
        let source = Source::Registry { url: None };
        let package = Package::new(id, Pin::Version("1.0.0".to_owned()), source, 1);
        fuzz::run(count, [seed], |input| {
            let tip = &files(input.bytes);
            lay(folder.path(), tip);
            Digest::parse(&input.text());
            let client = Client::with_environment(&home, Network::Offline, environment.clone());
            let project = Project {
                tip,
                lockfile: &path("lock"),
                base: None,
                registries: &chosen,
            };
            Registries::configured(&client, package.id.ecosystem, &project)
                .is_ok_and(|it| read(&it, &package))
        });
    }
}

#[test]
fn settings() {
    fuzz_registries("settings", 40, |_, _| true);
}

#[test]
fn replies() {
    fuzz_registries("replies", 40, |registries, package| {
        let _ = registries.requirements(package, package.pin.as_str());
        registries.list(package, Some("0.9.0")).is_ok()
    });
}
