use std::os::unix::fs::symlink;

use super::*;

/// No command is run on it.
fn on_a_site(test: impl FnOnce(&Site)) {
    let home = Scratch::new().unwrap();
    let conditions = Conditions {
        sandbox: &Sandbox::Landlock,
        home: &Home::at(home.path()),
        network: Network::Registries,
        downloads: &[],
        read: &[],
        checkout: Path::new(""),
    };
    test(&Site::empty(conditions).unwrap());
}

fn reaches(invocation: &Invocation, path: &Path) -> bool {
    let Access { read, write, .. } = &invocation.access;
    read.iter().chain(write).any(|it| path.starts_with(it))
}

#[test]
fn code_sees_nothing_of_a_fetch_and_a_later_fetch_nothing_that_code_wrote() {
    on_a_site(|site| {
        let step = || Step::new("true", &site.checkout, Environment::default());
        let (cache, secrets) = (site.cache("a").unwrap(), site.secret_directory().unwrap());
        let before = site.as_fetch(step(), &cache).unwrap();
        assert!(reaches(&before, &site.checkout) && reaches(&before, &secrets));

        let code = site.in_checkout(step()).unwrap();
        assert!(!(code.access.network || reaches(&code, &cache) || reaches(&code, &secrets)));

        let after = site.as_fetch(step(), &cache).unwrap();
        assert!(after.access.network);
        for written in &code.access.write {
            assert!(!reaches(&after, written), "{}", written.display());
        }
    });
}

#[test]
fn a_link_that_code_leaves_leads_to_no_credential() {
    on_a_site(|site| {
        let folders = [
            site.work_area(),
            site.secret_directory(),
            site.cache("outside"),
        ];
        let is_read = folders.map(|folder| {
            let (file, link) = (folder.unwrap().join("file"), site.checkout.join("link"));
            let _ = fs::remove_file(&link);
            fs::write(&file, "text").unwrap();
            symlink(file, &link).unwrap();
            site.read(&link).is_some()
        });
        assert_eq!(is_read, [true, false, false]);
    });
}

#[test]
fn a_log_keeps_no_login_of_an_address() {
    on_a_site(|site| {
        let printed = site.tidy(b"GET https://me:word@index.example/a@1 failed");
        assert_eq!(printed, "GET https://index.example/a@1 failed");
    });
}
