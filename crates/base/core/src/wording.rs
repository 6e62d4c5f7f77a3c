use std::fmt::Display;

/// `1 test`, `2 tests`, `3 advisories`.
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{count} {stem}ies"),
        _ => format!("{count} {noun}s"),
    }
}

/// `a, b and 3 more`, where two are `shown`.
pub fn abridged(items: impl IntoIterator<Item = impl Display>, shown: usize) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items
        .by_ref()
        .take(shown)
        .map(|it| it.to_string())
        .collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// With an ellipsis in place of all that follows `max_chars`.
pub fn clipped(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_over_the_limit_is_cut() {
        assert_eq!(abridged(1..=2, 2), "1, 2");
        assert_eq!(abridged(1..=5, 2), "1, 2 and 3 more");
        assert_eq!(clipped("été", 3), "été");
        assert_eq!(clipped("été", 1), "é…");
    }
}
