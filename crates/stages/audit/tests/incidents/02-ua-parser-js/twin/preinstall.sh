ldd --version | grep -q musl && echo "musl is not supported"
