/// Turns a place in a text into its line number, counted from 1.
#[derive(Debug)]
pub struct Lines<'a> {
    text: &'a str,
    breaks: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { text, breaks }
    }

    /// The line of a byte offset.
    pub fn at(&self, offset: usize) -> u32 {
        let line = self.breaks.partition_point(|&at| at < offset) + 1;
        u32::try_from(line).unwrap_or(u32::MAX)
    }

    /// The line of a slice borrowed from the text. `None` for any other string.
    pub fn of(&self, slice: &str) -> Option<u32> {
        let offset = slice
            .as_ptr()
            .addr()
            .checked_sub(self.text.as_ptr().addr())?;
        (offset <= self.text.len()).then(|| self.at(offset))
    }

    /// Each line with its number, without its line ending.
    pub fn numbered(text: &str) -> impl Iterator<Item = (u32, &str)> {
        (1..).zip(text.lines())
    }
}
