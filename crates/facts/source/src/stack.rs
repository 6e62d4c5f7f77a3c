//! Keeps parsers from overflowing the stack, which would end the process, or running for ever.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::ParseError;
use crate::model::narrow;

/// The deepest nesting that is read. Generated code reaches a few hundred levels.
pub const MAX_DEPTH: usize = 2_000;

/// Unoptimised frames are this many times larger.
const FRAME_FACTOR: usize = if cfg!(debug_assertions) { 8 } else { 1 };

/// Enough for any of the walks here at [`MAX_DEPTH`].
pub(crate) const WALK_BYTES: usize = 24 << 20;

/// Runs `work` with at least `bytes` of stack. Pages that it does not touch cost nothing.
pub(crate) fn with_room<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let bytes = bytes * FRAME_FACTOR;
    stacker::maybe_grow(bytes, bytes * 2, work)
}

/// Like [`with_room`], and a parser that panics has failed to parse.
pub(crate) fn parsing<T>(
    bytes: usize,
    parse: impl FnOnce() -> Result<T, ParseError>,
) -> Result<T, ParseError> {
    catch_unwind(AssertUnwindSafe(|| with_room(bytes, parse))).unwrap_or(Err(ParseError::TooLarge))
}

/// A hundred times what a sound file takes, so that a busy machine changes no result.
pub(crate) fn time_allowed(source: &str) -> Duration {
    Duration::from_secs(20) + Duration::from_micros(20) * narrow(source.len())
}

/// Runs a parser that backtracks and cannot be interrupted. When its time is up it is left behind,
/// and ends with the process.
pub(crate) fn in_time<T: Send + 'static>(
    source: &str,
    parse: impl FnOnce(&str) -> Result<T, ParseError> + Send + 'static,
) -> Result<T, ParseError> {
    let (sender, receiver) = mpsc::channel();
    let copy = source.to_owned();
    let started = thread::Builder::new().spawn(move || sender.send(parse(&copy)));
    started.map_err(|_| ParseError::TooLarge)?;
    receiver
        .recv_timeout(time_allowed(source))
        .unwrap_or(Err(ParseError::TooLarge))
}

/// An upper bound on the depth of a syntax tree, from its tokens alone.
#[derive(Default)]
pub(crate) struct Gauge {
    /// The depth at each open bracket.
    open: Vec<usize>,
    depth: usize,
}

impl Gauge {
    /// A token that may put what follows one level deeper, such as an operator.
    pub(crate) fn deepen(&mut self) -> Result<(), ParseError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        Ok(())
    }

    pub(crate) fn open(&mut self) -> Result<(), ParseError> {
        self.deepen()?;
        self.open.push(self.depth);
        Ok(())
    }

    pub(crate) fn close(&mut self) {
        self.depth = self.open.pop().unwrap_or(self.depth);
    }

    /// The last token turned out to nest nothing.
    pub(crate) fn undo(&mut self) {
        self.depth -= 1;
    }

    /// A token that ends everything begun since the last open bracket.
    pub(crate) fn separate(&mut self) {
        self.depth = self.open.last().copied().unwrap_or(0);
    }
}
