//! What a program needs when glibc is linked into it.

use std::ffi::{c_char, c_int};

/// Keeps look-ups of hosts and users to the sources that are built in. Any other that
/// `nsswitch.conf` names is a shared library, made for the system's glibc and not for this one.
#[expect(unsafe_code, reason = "no crate binds this function")]
pub fn keep_to_built_in_lookups() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever.
        unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
    }
}
