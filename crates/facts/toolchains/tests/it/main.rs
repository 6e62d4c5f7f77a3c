//! Each file in `outputs` is what the real runner printed for a small suite of our own.

mod complaints;
mod manifests;
mod network;
mod results;
