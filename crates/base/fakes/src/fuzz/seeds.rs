//! Seeds come from the tests that exist, so a new test is a new seed.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// Shorter strings are names and messages.
const MIN_BYTES: usize = 12;

/// The text of a file, or of each one below a folder. `path` starts at `crates/`.
pub fn contents(path: &str) -> Vec<String> {
    let full = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let full = full.join(path);
    let Ok(entries) = fs::read_dir(&full) else {
        return vec![fs::read_to_string(full).expect(path)];
    };
    let names = entries.map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut paths: Vec<_> = names.map(|name| format!("{path}/{name}")).collect();
    paths.sort();
    paths.iter().flat_map(|it| contents(it)).collect()
}

/// The strings in that Rust code, in order.
pub fn quoted(path: &str) -> Vec<String> {
    let mut found = Vec::new();
    for code in contents(path) {
        collect(code.parse().expect(path), &mut found);
    }
    found.retain(|it| it.len() >= MIN_BYTES);
    found
}

fn collect(tokens: TokenStream, found: &mut Vec<String>) {
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        match token {
            // A doc comment is a string too.
            TokenTree::Ident(name) if name == "doc" => drop(tokens.nth(1)),
            TokenTree::Group(group) => collect(group.stream(), found),
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal) {
                    found.push(text.value());
                }
            }
            _ => {}
        }
    }
}
