use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Works each value out once, however many threads ask for it. Other keys do not wait for it.
pub struct Memo<K, V, S = RandomState>(Mutex<HashMap<K, Arc<OnceLock<V>>, S>>);

impl<K, V, S: Default> Default for Memo<K, V, S> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone, S: BuildHasher> Memo<K, V, S> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(cells.entry(key).or_default());
        drop(cells);
        cell.get_or_init(make).clone()
    }
}
