//! Edits that know about words, lines and brackets, so that much of what they make still parses.

use std::ops::Range;

/// What a repetition may add. It is room for nesting deep enough to overflow any stack.
const MAX_GROWTH: usize = 24 << 10;

/// What some reader splits on.
const MARKS: &[u8] = b" \n\r\t\0\"'`@/\\#:-=.,;*()[]{}<>$%&|!?~^+_";
/// Wider than a byte. Some are blank, a digit, or of another width in the other case.
const WIDE: &[&str] = &[
    "é", "🦀", "\u{2003}", "\u{a0}", "\u{feff}", "\u{2028}", "İ", "ß", "\u{212a}", "٣",
];
const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "255",
    "65536",
    "2147483648",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "99999999999999999999999",
    "1e999",
];
const BRACKETS: &[[&str; 2]] = &[
    ["(", ")"],
    ["[", "]"],
    ["{", "}"],
    ["<", ">"],
    ["${", "}"],
    ["$(", ")"],
    ["<a>", "</a>"],
    ["{\"a\":", "}"],
    ["!", ""],
    ["- ", ""],
];

/// The state of a `SplitMix64` generator.
pub(super) struct Mutator(u64);

impl Mutator {
    pub(super) fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        usize::try_from((bits ^ bits >> 31) % bound.max(1) as u64).unwrap()
    }

    /// `other` lends words and lines.
    pub(super) fn mutate(&mut self, parent: &[u8], other: &[u8]) -> Vec<u8> {
        let mut text = parent.to_vec();
        for _ in 0..self.pick(&[1, 1, 1, 2, 2, 4]) {
            let (place, new) = self.edit(&text, other);
            text.splice(place, new);
        }
        text
    }

    fn edit(&mut self, text: &[u8], other: &[u8]) -> (Range<usize>, Vec<u8>) {
        let lender = self.pick(&[text, other]);
        let (word, line) = (self.word(text), self.line(text));
        let byte = self.below(text.len() + 1);
        let edge = self.pick(&[word.start, word.end, byte, line.start]);
        let place = self.pick(&[edge..edge, edge..edge, word.clone()]);
        // In a binary format, an edit that moves the rest spoils every length and offset.
        if text.contains(&0) && str::from_utf8(text).is_err() && self.below(4) > 0 {
            return self.overwrite(text, byte);
        }
        match self.below(20) {
            0 => (edge..text.len(), Vec::new()),
            1 => (self.pick(&[word, line]), Vec::new()),
            2 => (self.run(text), Vec::new()),
            3..=4 => (place, vec![self.pick(MARKS)]),
            5..=7 => (place, self.pick(WIDE).into()),
            8..=9 => {
                let digits = self.span(text, u8::is_ascii_digit);
                (digits, self.pick(NUMBERS).into())
            }
            10..=13 => (word, lender[self.word(lender)].into()),
            14..=15 => (line.start..line.start, lender[self.line(lender)].into()),
            16 => (place, lender[self.run(lender)].into()),
            17 => self.overwrite(text, byte),
            18 => {
                let run = self.run(text);
                let part = self.pick(&[run, line]);
                let times = self.times(part.len());
                (part.clone(), text[part].repeat(times))
            }
            _ => self.nest(text, word),
        }
    }

    fn overwrite(&mut self, text: &[u8], at: usize) -> (Range<usize>, Vec<u8>) {
        let any = u8::try_from(self.below(256)).unwrap();
        let byte = self.pick(&[0, 0xff, any, any % 32]);
        (at..text.len().min(at + 1), vec![byte])
    }

    /// Puts brackets around a word, or repeats those that are there with what leads up to them.
    fn nest(&mut self, text: &[u8], word: Range<usize>) -> (Range<usize>, Vec<u8>) {
        let own = enclosing(text, word.start).filter(|_| self.below(3) > 0);
        let (place, [open, inside, close]) = if let Some((open, close)) = own {
            let start = open - self.below(open.min(12) + 1);
            let parts = [start..open + 1, open + 1..close, close..close + 1];
            (start..close + 1, parts.map(|it| &text[it]))
        } else {
            let [open, close] = self.pick(BRACKETS).map(str::as_bytes);
            (word.clone(), [open, &text[word], close])
        };
        let times = self.times(open.len() + close.len());
        let parts = [open.repeat(times), inside.to_vec(), close.repeat(times)];
        (place, parts.concat())
    }

    /// Forty levels are enough to show what doubles with each.
    fn times(&mut self, bytes: usize) -> usize {
        let times = self.pick(&[2, 2, 2, 3, 40, 40, 120, 1_900, usize::MAX]);
        times.min(MAX_GROWTH / bytes.max(1))
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn word(&mut self, text: &[u8]) -> Range<usize> {
        self.span(text, |it| it.is_ascii_alphanumeric() || *it == b'_')
    }

    /// With its line break.
    fn line(&mut self, text: &[u8]) -> Range<usize> {
        let line = self.span(text, |it| *it != b'\n');
        line.start..text.len().min(line.end + 1)
    }

    fn run(&mut self, text: &[u8]) -> Range<usize> {
        let start = self.word(text).start;
        start..text.len().min(start + 1 + self.below(24))
    }

    /// The next stretch of such bytes from some place.
    fn span(&mut self, text: &[u8], belongs: fn(&u8) -> bool) -> Range<usize> {
        let from = self.below(text.len());
        let at = from + text[from..].iter().position(belongs).unwrap_or(0);
        let before = text[..at].iter().rev().take_while(|it| belongs(it));
        at - before.count()..at + text[at..].iter().take_while(|it| belongs(it)).count()
    }
}

/// The places of the innermost brackets around `at`.
fn enclosing(text: &[u8], at: usize) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    text.iter().enumerate().find_map(|(index, byte)| {
        match byte {
            b'(' | b'[' | b'{' => open.push(index),
            b')' | b']' | b'}' => {
                let start = open.pop().filter(|&start| start < at && at <= index);
                return Some((start?, index));
            }
            _ => {}
        }
        None
    })
}
