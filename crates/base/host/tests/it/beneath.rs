use std::fs;
use std::os::unix::fs::symlink;

use bumpgate_host::open_beneath;

#[test]
fn no_link_is_followed_to_a_file_or_on_the_way() {
    let root = tempfile::tempdir().unwrap();
    let path = |name| root.path().join(name);
    fs::create_dir(path("real")).unwrap();
    fs::write(path("real/file"), "").unwrap();
    symlink("real", path("folder")).unwrap();
    symlink("real/file", path("file")).unwrap();
    let opens = ["real/file", "file", "folder/file", "real/../real/file"]
        .map(|name| open_beneath(root.path(), &path(name)).is_ok());
    assert_eq!(opens, [true, false, false, false]);
}
