//! Findings about the advisories that an update brings, clears or leaves.
