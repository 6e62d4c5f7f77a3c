/// Outside text in a Markdown fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "");
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_cannot_close_its_fence() {
        assert_eq!(fenced("a\n`\u{7}```\nb"), "`````\na\n````\nb\n`````\n");
    }
}
