//! Each reader against small files of its format, and the diff against pairs of them.

mod bun;
mod cargo;
mod composer;
mod diff;
mod go;
mod npm;
mod python_locks;
mod ranges;
mod readers;
mod requirements;
mod tree;
mod uv;
