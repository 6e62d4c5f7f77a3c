//! One reader for each format. Each is listed in [`crate::FORMATS`].
