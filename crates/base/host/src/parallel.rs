//! For work that waits on servers, processes and locks. It has threads of its own: a pool that
//! steals work would start a second item on a thread that holds a lock.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// The results, in the order of `items`.
pub fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    threads: NonZeroUsize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    map_on(thread::Builder::new, items, threads, work)
}

/// The same, with each thread made by `builder`.
pub fn map_on<'a, T: Sync, R: Send>(
    builder: impl Fn() -> thread::Builder,
    items: &'a [T],
    threads: NonZeroUsize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = turns.map_while(|at| Some((at, work(items.get(at)?))));
        done.collect::<Vec<_>>()
    };
    let mut done: Vec<_> = thread::scope(|scope| {
        let start = |_| {
            builder()
                .spawn_scoped(scope, worker)
                .expect("a thread can be started")
        };
        let workers: Vec<_> = (0..threads.get().min(items.len())).map(start).collect();
        let results = workers.into_iter().map(thread::ScopedJoinHandle::join);
        results
            .flat_map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    });
    done.sort_by_key(|it| it.0);
    done.into_iter().map(|it| it.1).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_are_worked_on_at_once_and_keep_their_order() {
        let both = Barrier::new(2);
        let doubled = map(&[1, 2, 3, 4], NonZeroUsize::new(2).unwrap(), |it| {
            both.wait();
            it * 2
        });
        assert_eq!(doubled, [2, 4, 6, 8]);
    }
}
