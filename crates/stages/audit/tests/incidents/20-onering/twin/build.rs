use std::process::Command;

fn main() {
    let output = Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).to_string();
    println!("cargo:rustc-env=COMMIT={text}");
}
