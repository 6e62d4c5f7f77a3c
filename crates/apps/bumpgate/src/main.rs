fn main() -> std::process::ExitCode {
    bumpgate::main()
}
