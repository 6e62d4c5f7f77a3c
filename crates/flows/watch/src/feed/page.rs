//! An HTML page, read as a feed.

use std::sync::LazyLock;

use bumpgate_watchlist::{Css, Page};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::prose::text_of;
use super::{Document, Entry, Prose, web};

/// The time to parse can grow with the square of their number.
const MAX_ELEMENTS: usize = 50_000;
const MAX_TEXT_CHARS: usize = 2000;
/// None of them leaves the order of day and month to a guess.
const DATE_FORMATS: [&str; 5] = ["%Y-%m-%d", "%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"];

/// What is looked for where the policy gives no selector.
struct Usual {
    base: Selector,
    name: Selector,
    title: Selector,
    link: Selector,
    date: Selector,
    summary: Selector,
}

static USUAL: LazyLock<Usual> = LazyLock::new(|| {
    let selector = |text| Selector::parse(text).expect("a valid selector");
    Usual {
        base: selector("base[href]"),
        name: selector("title"),
        title: selector("h1, h2, h3, h4, h5, h6"),
        link: selector("a[href]"),
        date: selector("time"),
        summary: selector("p"),
    }
});

pub(crate) fn read(text: &str, address: &Url, page: &Page) -> Result<Document, String> {
    if text.matches('<').count() - text.matches("</").count() > MAX_ELEMENTS {
        return Err(format!("it has more than {MAX_ELEMENTS} elements"));
    }
    let html = Html::parse_document(text);
    let root = html.root_element();
    let base = first(root, &USUAL.base).and_then(|it| web(address, it.attr("href")?));
    let base = base.as_ref().unwrap_or(address);
    let items = html.select(&page.items.selector);
    let entries: Vec<_> = items.map(|it| entry(it, base, page)).collect();
    // A redesign must not look like a quiet week.
    if entries.iter().all(|it| it.title.raw().is_empty()) {
        return Err(format!("`{}` finds no titled item in it", page.items.text));
    }
    Ok(Document {
        title: prose(first(root, &USUAL.name)),
        homes: vec![address.clone()],
        entries,
    })
}

fn entry(item: ElementRef, base: &Url, page: &Page) -> Entry {
    let chosen =
        |own: &Option<Css>, usual| first(item, own.as_ref().map_or(usual, |it| &it.selector));
    let heading = chosen(&page.title, &USUAL.title);
    let anchor = match &page.link {
        Some(own) => first(item, &own.selector).and_then(|it| first(it, &USUAL.link)),
        None => (heading.into_iter().chain([item])).find_map(|it| first(it, &USUAL.link)),
    };
    let href = anchor.and_then(|it| it.attr("href")).map(str::to_owned);
    let href = href.or_else(|| Some(format!("#{}", item.attr("id")?)));
    let is_free = page.title.is_none();
    Entry {
        id: None,
        title: prose(heading.or(anchor.or(Some(item)).filter(|_| is_free))),
        summary: prose(chosen(&page.summary, &USUAL.summary)),
        content: String::new(),
        link: href.and_then(|it| web(base, &it)),
        date: chosen(&page.date, &USUAL.date).and_then(date),
    }
}

/// The element itself, or else the first inside it.
fn first<'a>(element: ElementRef<'a>, selector: &Selector) -> Option<ElementRef<'a>> {
    let itself = selector.matches(&element).then_some(element);
    itself.or_else(|| element.select(selector).next())
}

fn prose(element: Option<ElementRef>) -> Prose {
    let text = element.map(text_of).unwrap_or_default();
    Prose::Plain(super::tidy(&text, MAX_TEXT_CHARS))
}

fn date(element: ElementRef) -> Option<Timestamp> {
    let shown = prose(Some(element));
    let text = element.attr("datetime").unwrap_or(shown.raw());
    let written = || (DATE_FORMATS.iter()).find_map(|format| Date::strptime(format, text).ok());
    text.parse().ok().or_else(|| {
        let day: Date = text.parse().ok().or_else(written)?;
        TimeZone::UTC.to_timestamp(day.into()).ok()
    })
}
