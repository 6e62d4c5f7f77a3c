fn main() {
    let _ = std::net::TcpStream::connect("stage.example:443");
}
