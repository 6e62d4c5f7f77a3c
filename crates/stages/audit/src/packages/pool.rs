//! Many downloads at once, and only a few releases in memory.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use bumpgate_host::parallel;

const DOWNLOADS: NonZero<usize> = NonZero::new(16).unwrap();
const MAX_READERS: usize = 4;
/// Parsers recurse as deep as the code nests.
const STACK_BYTES: usize = 64 << 20;

pub(crate) struct Pool {
    free_readers: Mutex<usize>,
    freed: Condvar,
}

impl Pool {
    /// The results, in the order of the items.
    pub(crate) fn map<T: Sync, R: Send>(
        items: &[T],
        work: impl Fn(&Self, &T) -> R + Sync,
    ) -> Vec<R> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let pool = Self {
            free_readers: cores.min(MAX_READERS).into(),
            freed: Condvar::new(),
        };
        let builder = || thread::Builder::new().stack_size(STACK_BYTES);
        parallel::map_on(builder, items, DOWNLOADS, |item| work(&pool, item))
    }

    /// Runs work that holds archives in memory, once there is room for it.
    pub(crate) fn reading<R>(&self, work: impl FnOnce() -> R) -> R {
        let free = self
            .free_readers
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *self
            .freed
            .wait_while(free, |free| *free == 0)
            .unwrap_or_else(PoisonError::into_inner) -= 1;
        let _turn = Turn(self);
        work()
    }
}

struct Turn<'a>(&'a Pool);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self
            .0
            .free_readers
            .lock()
            .unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}
