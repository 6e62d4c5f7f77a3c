//! Splits a message between blocks, a block between lines, and shortens a line that is still too long.

use std::mem;

use crate::service::Page;
use crate::{Block, Line, Message, Service, Span};

/// The lowest limit that leaves room for an envelope, a heading and some text.
pub const MIN_PART_BYTES: usize = 1000;
const MAX_TITLE_BYTES: usize = 80;
/// Shorter words than these are not worth cutting.
const MIN_SPAN_BYTES: usize = 24;

/// The same message always splits the same way under the same limit.
pub(crate) fn bodies(message: &Message, service: Service, limit: usize) -> Vec<String> {
    let mut title = message.title.clone();
    shorten(&mut title, MAX_TITLE_BYTES);
    let widest = Page {
        id: &message.id,
        title: &title,
        number: 9999,
        count: 9999,
        blocks: &[],
    };
    let fits = |blocks: &[Block]| service.fits(Page { blocks, ..widest }, limit);
    let block_fits = |lines: &[Line]| fits(&[lines.to_vec()]);
    let blocks = message.blocks.iter().flat_map(|block| {
        let lines = block.iter().map(|it| fitted(it.clone(), &block_fits));
        pack(lines.filter(|it| !it.is_empty()), &block_fits)
    });
    let pages = pack(blocks, &fits);
    let body = |(blocks, number): (&Vec<Block>, usize)| {
        let count = pages.len();
        let page = Page {
            number,
            count,
            blocks,
            ..widest
        };
        service.body(page).to_string()
    };
    pages.iter().zip(1..).map(body).collect()
}

/// As many in each group as fit.
fn pack<T>(pieces: impl Iterator<Item = T>, fits: &impl Fn(&[T]) -> bool) -> Vec<Vec<T>> {
    let (mut groups, mut group) = (Vec::new(), Vec::new());
    for piece in pieces {
        group.push(piece);
        if group.len() > 1 && !fits(&group) {
            let next = group.split_off(group.len() - 1);
            groups.push(mem::replace(&mut group, next));
        }
    }
    groups.extend((!group.is_empty()).then_some(group));
    groups
}

/// A link is never cut: it is sent whole, or as its label alone.
fn fitted(mut line: Line, fits: &impl Fn(&[Line]) -> bool) -> Line {
    while !line.is_empty() && !fits(std::slice::from_ref(&line)) {
        let words = line.iter_mut().map(Span::words_mut);
        let longest = words.max_by_key(|it| it.len());
        if let Some(words) = longest.filter(|it| it.len() > MIN_SPAN_BYTES) {
            shorten(words, words.len() * 2 / 3);
        } else if let Some(Span::Link(label, _)) = line.pop() {
            line.push(Span::Text(label));
        }
    }
    line
}

fn shorten(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
}
