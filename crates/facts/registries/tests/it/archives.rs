use std::io::{self, Read, Write};

use bumpgate_core::Files;
use bumpgate_registries::{Archive, Flaw, Format, MAX_HELD_BYTES};
use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tar::EntryType::{self, Fifo, Link, Regular, Symlink};

/// Writes names as they are, which the tar library's own methods refuse to.
fn header(kind: EntryType, name: &str, link: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

/// The last field is a file's text, or a link's target.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let (link, content) = if kind == Regular {
            ("", text)
        } else {
            (text, "")
        };
        archive
            .append(
                &header(kind, name, link, content.len() as u64),
                content.as_bytes(),
            )
            .unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(mut bytes: impl Read) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    io::copy(&mut bytes, &mut encoder).unwrap();
    encoder.finish().unwrap()
}

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, text) in entries {
        let (mut entry, config) = archive
            .new_file(rawzip::path::EntryPath::verbatim(name.as_bytes()))
            .start()
            .unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(text.as_bytes()).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn unpack(bytes: &[u8], format: Format) -> Archive {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Archive::unpack(file.path(), format).unwrap()
}

fn flaws(archive: &Archive) -> Vec<Flaw> {
    archive.defects.iter().map(|it| it.flaw).collect()
}

#[test]
fn each_odd_tar_entry_is_a_defect() {
    for (entry, flaw) in [
        ((Regular, "package/../../x", ""), Flaw::EscapingPath),
        ((Regular, "../x", ""), Flaw::EscapingPath),
        ((Regular, "/x", ""), Flaw::EscapingPath),
        ((Regular, "package\\..\\..\\x", ""), Flaw::EscapingPath),
        ((Symlink, "package/b", "/outside"), Flaw::EscapingLink),
        ((Symlink, "package/b", "../outside"), Flaw::EscapingLink),
        ((Link, "package/b", "/outside"), Flaw::EscapingLink),
        ((Fifo, "package/b", ""), Flaw::SpecialFile),
        ((Regular, "package/./a", "2"), Flaw::Duplicate),
        ((Regular, "other/a", "2"), Flaw::Duplicate),
        ((Regular, "package/a", "1"), Flaw::IdenticalDuplicate),
    ] {
        let archive = unpack(
            &gzip(&*tar(&[(Regular, "package/a", "1"), entry])),
            Format::Tarball,
        );
        assert_eq!(flaws(&archive), [flaw], "{entry:?}");
    }
}

#[test]
fn a_link_reads_as_what_it_points_to() {
    let entries = [
        (Symlink, "p/setup.py", "alias"),
        (Link, "p/alias", "p/docs/a"),
        (Symlink, "p/lib", "docs"),
        (Symlink, "p/docs/up", ".."),
        (Regular, "p/docs/a", "code"),
    ];
    let archive = unpack(&tar(&entries), Format::Tarball);
    assert_eq!(flaws(&archive), [Flaw::Link; 4]);
    assert_eq!(
        [archive.get("setup.py"), archive.get("lib/a")],
        [Some(&b"code"[..]); 2]
    );
}

#[test]
fn nothing_hides_behind_the_end_of_a_tar_or_of_a_gzip_member() {
    let [first, second] = ["p/a", "p/b"].map(|it| gzip(&*tar(&[(Regular, it, "")])));
    assert_eq!(
        unpack(&[first, second].concat(), Format::Tarball)
            .paths()
            .len(),
        2
    );
}

#[test]
fn a_zip_shows_its_repeated_and_escaping_names() {
    let archive = unpack(
        &zip(&[("a.py", "1"), ("a.py", "2"), ("../b.pth", "")]),
        Format::FlatZip,
    );
    assert_eq!(flaws(&archive), [Flaw::Duplicate, Flaw::EscapingPath]);
    assert_eq!(archive.get("a.py"), Some(&b"2"[..]));
}

#[test]
fn a_bomb_is_stopped_in_a_file_or_in_a_header() {
    let zeros = gzip(io::repeat(0).take(1 << 20)).repeat(4 << 10);
    for kind in [Regular, EntryType::GNULongName] {
        let start = gzip(&header(kind, "p/a", "", 4 << 30).as_bytes()[..]);
        let archive = unpack(&[start, zeros.clone()].concat(), Format::Tarball);
        assert_eq!(flaws(&archive), [Flaw::Bomb]);
    }
}

#[test]
fn an_archive_past_the_limit_of_memory_is_not_whole() {
    let (mut file, size) = (
        tempfile::NamedTempFile::new().unwrap(),
        MAX_HELD_BYTES + 512,
    );
    file.write_all(header(Regular, "p/a", "", size).as_bytes())
        .unwrap();
    file.as_file().set_len(size + 512).unwrap();
    let archive = Archive::unpack(file.path(), Format::Tarball).unwrap();
    assert_eq!(flaws(&archive), [Flaw::TooLarge]);
}

#[test]
fn an_archive_past_the_limit_of_entries_is_not_whole() {
    // A link counts twice, for its name and for its target.
    let links = header(Link, "p/a", "/", 0).as_bytes().repeat(125_001);
    assert_eq!(
        flaws(&unpack(&links, Format::Tarball)).pop(),
        Some(Flaw::Bomb)
    );
}

#[test]
fn a_large_binary_is_abridged_and_still_shows_a_change() {
    let held = |last: &str| {
        let content = format!("\x7fELF{}{last}", "\0".repeat(17 << 20));
        unpack(&tar(&[(Regular, "p/bin", &content)]), Format::Tarball)
            .get("bin")
            .unwrap()
            .to_vec()
    };
    assert!(held("a").len() < 1 << 20);
    assert_ne!(held("a"), held("b"));
}

#[test]
fn a_cut_archive_is_not_whole() {
    let tarball = gzip(&*tar(&[(Regular, "p/a", "text")]));
    assert_eq!(
        flaws(&unpack(&tarball[..tarball.len() / 2], Format::Tarball)),
        [Flaw::Damaged]
    );
    assert_eq!(
        flaws(&unpack(&zip(&[("a", "text")])[..40], Format::FlatZip)),
        [Flaw::Damaged]
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damage_never_panics(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6)) {
        let samples = [(tar(&[(Regular, "p/a", "text"), (Symlink, "p/b", "a")]), Format::Tarball), (zip(&[("m@v1/a", "text")]), Format::GoModule)];
        for (mut bytes, format) in samples {
            for (index, byte) in &edits {
                *index.get_mut(&mut bytes) = *byte;
            }
            prop_assert!(unpack(&bytes, format).paths().is_sorted());
        }
    }
}
