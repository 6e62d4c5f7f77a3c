//! Runs the stages on an update and reaches its verdict.
