//! Runs a project's own checks on both sides of an update and compares them.
