//! Work that is done once for each key, on whichever thread asks first.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

pub struct Cache<T>(Mutex<HashMap<String, Arc<OnceLock<T>>>>);

impl<T: Clone> Cache<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// A second thread that asks for the same key waits for the first.
    pub fn get(&self, key: &str, make: impl FnOnce() -> T) -> T {
        let cell =
            self.0.lock().expect("no holder panics").entry(key.to_owned()).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
