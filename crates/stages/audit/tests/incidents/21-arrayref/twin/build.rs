fn main() {
    let _ = std::process::Command::new("rustc").arg("--version").output();
}
