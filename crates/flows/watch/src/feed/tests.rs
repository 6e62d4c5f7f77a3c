use bumpgate_fakes::fuzz;
use bumpgate_watchlist::{Source, Watchlist, decode};

use super::*;

fn address() -> Url {
    "https://news.example/blog/feed".parse().unwrap()
}

/// `id | title | link | date | summary` for each entry.
fn rows(document: &Document) -> Vec<String> {
    let row = |it: &Entry| {
        let (id, link) = (it.id.as_deref(), it.link.as_ref().map(Url::as_str));
        let date = it.date.map(|it| it.to_string()).unwrap_or_default();
        let (title, summary) = (it.title.plain(60), it.summary.plain(60));
        let (id, link) = (id.unwrap_or_default(), link.unwrap_or_default());
        format!("{id}|{title}|{link}|{date}|{summary}")
    };
    document.entries.iter().map(row).collect()
}

fn entries(text: &str) -> Vec<String> {
    rows(&read(text, &address()).unwrap())
}

fn rss(items: &str) -> String {
    format!("<rss version='2.0'><channel><title>News</title>{items}</channel></rss>")
}

const ATOM: &str = r#"<?xml version="1.0" encoding="utf-8"?>
    <feed xmlns="http://www.w3.org/2005/Atom" xml:base="/posts/"><title>News</title>
      <entry><id>tag:news.example,2026:1</id>
        <title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">One <b>bold</b> move</div></title>
        <link rel="edit" href="edit/1"/><link href="1"/><updated>2026-03-02T10:00:00+01:00</updated>
        <content type="html">&lt;p&gt;First&lt;/p&gt;&lt;p&gt;second&lt;/p&gt;</content></entry>
    </feed>"#;

#[test]
fn each_kind_of_feed_gives_its_items() {
    let item = "<item><title>One</title><comments>https://talk.example/1</comments>
        <link> /posts/1 </link><guid isPermaLink='false'>a1</guid>
        <pubDate>Mon, 02 Mar 2026 04:00:00 EST</pubDate>
        <description><![CDATA[<style>p{}</style><p>Fish &amp; chips</p>]]></description></item>";
    let rdf = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
        <channel><title>News</title></channel>
        <item><title>One</title><link>https://news.example/posts/1</link>
        <dc:date>2026-03-02T09:00:00Z</dc:date><description>Text</description></item></rdf:RDF>"#;
    let json = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "News", "items": [
        {"id": 7, "url": "/posts/1", "title": "One", "content_text": "1 < 2",
         "date_published": "2026-03-02T09:00:00Z", "tags": "not a list"}]}"#;
    let middle = "https://news.example/posts/1|2026-03-02T09:00:00Z";
    assert_eq!(
        entries(&rss(item)),
        [format!("a1|One|{middle}|Fish & chips")]
    );
    assert_eq!(entries(rdf), [format!("|One|{middle}|Text")]);
    assert_eq!(entries(json), [format!("7|One|{middle}|1 < 2")]);
    let expected = format!("tag:news.example,2026:1|One bold move|{middle}|First second");
    assert_eq!(entries(ATOM), [expected]);
}

#[test]
fn ordinary_faults_lose_no_item() {
    for (item, expected) in [
        ("<title>A</title><pubDate>last Tuesday</pubDate>", "|A|||"),
        (
            "<title>A &lt;em&gt;big&lt;/em&gt; one</title>",
            "|A big one|||",
        ),
        ("<title>A <em>big</em> one</title>", "|A big one|||"),
        (
            "<title>XSS by &lt;script&gt; in Vec&lt;T&gt;</title>",
            "|XSS by <script> in Vec<T>|||",
        ),
        (
            "<title>It&amp;#8217;s&nbsp;here\u{202e}</title>",
            "|It’s here|||",
        ),
        (
            "<title>R & D&#0;</title><link>/a?b=1&c=2</link>",
            "|R & D|https://news.example/a?b=1&c=2||",
        ),
        ("<title>A</title><link>javascript:alert(1)</link>", "|A|||"),
        (
            "<title>A</title><link>https://bank.example@news.example/</link>",
            "|A|||",
        ),
        (
            "<guid>https://news.example/1</guid>",
            "https://news.example/1||https://news.example/1||",
        ),
    ] {
        assert_eq!(entries(&rss(&format!("<item>{item}</item>"))), [expected]);
    }
    for root in ["<rss>", "<rss xmlns:a='b' version='0.93'>"] {
        let feed = format!(
            "\n\n<?xml version='1.0'?>{root}<channel><item><title>A</title></item></channel></rss>"
        );
        assert_eq!(entries(&feed), ["|A|||"]);
    }
}

#[test]
fn older_dialects_are_read_and_unread_entries_are_an_error() {
    let item = "<item><title>A</title><link>/1</link></item>";
    for feed in [
        format!("<RDF xmlns='http://my.netscape.com/rdf/simple/0.9/'><channel/>{item}</RDF>"),
        format!("<rss version='2.0' xmlns='http://rss.example/2'><channel>{item}</channel></rss>"),
        "<feed xmlns='http://purl.org/atom/ns#'><entry><title>A</title><link href='/1'/></entry></feed>".to_owned(),
    ] {
        assert_eq!(entries(&feed), ["|A|https://news.example/1||"]);
    }
    let misplaced = rss(&format!("<items>{item}</items>"));
    assert!(
        read(&misplaced, &address())
            .unwrap_err()
            .contains("none of its entries")
    );
}

#[test]
fn what_is_cut_short_or_no_feed_is_an_error() {
    let whole = rss("<item><title>A</title></item><item><title>B</title></item>");
    for text in [
        &whole[..70],
        "<!doctype html><html><p>Hello</p></html>",
        "",
        "{}",
        "[1]",
    ] {
        assert!(read(text, &address()).is_err(), "{text}");
    }
}

#[test]
fn other_encodings_read_the_same() {
    use encoding_rs::{KOI8_R, SHIFT_JIS, UTF_8, WINDOWS_1252};
    let feed = |label: &str, title: &str| {
        let items = rss(&format!("<item><title>{title}</title></item>"));
        format!("<?xml version='1.0' encoding='{label}'?>{items}")
    };
    for (title, real, declared, served) in [
        ("Café “noir”", WINDOWS_1252, "iso-8859-1", None),
        ("Café", WINDOWS_1252, "utf-8", None),
        (
            "Café",
            UTF_8,
            "iso-8859-1",
            Some("text/xml; charset=iso-8859-1"),
        ),
        (
            "脆弱性",
            SHIFT_JIS,
            "Shift_JIS",
            Some("text/xml; charset=utf-8"),
        ),
        (
            "Уязвимость",
            KOI8_R,
            "utf-8",
            Some("text/xml; charset=KOI8-R"),
        ),
    ] {
        let bytes = real.encode(&feed(declared, title)).0.into_owned();
        assert_eq!(entries(&decode(&bytes, served)), [format!("|{title}|||")]);
    }
    let marked = format!("\u{feff}{}", feed("utf-16", "Café"));
    let bytes: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(entries(&decode(&bytes, None)), ["|Café|||"]);
}

#[test]
fn a_page_is_read_by_its_selectors() {
    let html = "<title>Bulletins</title><base href='/b/'><nav><a href='/'>Home</a></nav>
        <article><a href='/tags/x'>x</a><h2><a href='1'>One &amp; all</a></h2>
          <time datetime='2026-03-02'>Monday</time><p>First<br>line</article>
        <article id='two'><h2>Two</h2><time>March 3, 2026</time><i>Aside</i></article>";
    let scrape = |selectors: &str| {
        let policy =
            format!("categories.a.feeds = [{{ page = 'https://news.example', {selectors} }}]");
        let watchlist: Watchlist = toml::from_str(&policy).unwrap();
        let Source::Page(page) = &watchlist.categories["a"].feeds[0] else {
            unreachable!("it is written as a page");
        };
        read_page(html, &address(), page).map(|it| rows(&it))
    };
    let expected = [
        "|One & all|https://news.example/b/1|2026-03-02T00:00:00Z|First line",
        "|Two|https://news.example/b/#two|2026-03-03T00:00:00Z|",
    ];
    assert_eq!(scrape("items = 'article'").unwrap(), expected);
    assert!(scrape("items = '#two', summary = 'i'").unwrap()[0].ends_with("|Aside"));
    assert_eq!(
        scrape("items = 'nav a'").unwrap(),
        ["|Home|https://news.example/||"]
    );
    assert!(scrape("items = '.post'").unwrap_err().contains("`.post`"));
}

#[test]
fn tracking_does_not_make_another_page() {
    let of = |text: &str| canonical(&text.parse().unwrap());
    let page = of("https://news.example/a?id=1&v=2");
    for same in [
        "http://WWW.news.example:80/a/?v=2&id=1",
        "https://news.example/a?utm_source=x&id=1&fbclid=y&v=2&ref=rss#xtor=RSS-1",
    ] {
        assert_eq!(of(same), page);
    }
    for other in [
        "A?id=1&v=2",
        "a?id=2&v=2",
        "a?id=1&v=2&ref=main",
        "a?id=1&v=2#v1.2",
    ] {
        assert_ne!(of(&format!("https://news.example/{other}")), page);
    }
}

#[test]
fn fuzz_feeds_and_pages() {
    let policy = "categories.a.feeds = [{ page = 'https://news.example', items = 'article' }]";
    let watchlist: Watchlist = toml::from_str(policy).unwrap();
    let Source::Page(page) = &watchlist.categories["a"].feeds[0] else {
        unreachable!("it is written as a page");
    };
    let quoted = fuzz::quoted("flows/watch/src/feed/tests.rs");
    let items = quoted.iter().filter(|it| it.starts_with("<item"));
    let seeds = items.map(|it| rss(it)).chain(quoted.clone());
    fuzz::run(300, seeds, |input| {
        let text = decode(input.bytes, None);
        let document = read(&text, &address()).or_else(|_| read_page(&text, &address(), page));
        for entry in document.iter().flat_map(|it| &it.entries) {
            let title = entry.title.plain(10);
            assert!(title.chars().count() <= 12 && !title.contains(char::is_control));
            entry.link.as_ref().map(canonical);
        }
        document.is_ok_and(|it| !rows(&it).is_empty())
    });
}
