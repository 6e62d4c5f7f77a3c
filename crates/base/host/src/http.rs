//! HTTP, within what the [`Network`](crate::Network) setting allows.
