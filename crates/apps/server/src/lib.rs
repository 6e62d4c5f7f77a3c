//! Webhooks, workers and the dashboard.
