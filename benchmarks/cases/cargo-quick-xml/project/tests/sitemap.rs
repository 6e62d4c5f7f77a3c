use sitemap::{read, write};

#[test]
fn only_locations_are_read() {
    let xml = "<url><loc> /a?b&amp;c </loc><priority>1</priority></url>";
    assert_eq!(read::locations(xml).unwrap(), ["/a?b&c"]);
}

#[test]
fn addresses_are_escaped() {
    assert_eq!(write::location("/a?b&c").unwrap(), b"<loc>/a?b&amp;c</loc>");
}
