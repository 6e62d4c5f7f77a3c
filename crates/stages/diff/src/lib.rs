//! Findings about the files that an update changed.
