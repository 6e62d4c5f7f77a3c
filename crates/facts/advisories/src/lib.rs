//! The OSV index, the OSV API and version matching.
