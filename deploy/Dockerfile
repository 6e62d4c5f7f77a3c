# From the repository's root: docker build -f deploy/Dockerfile -t bumpgate .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package bumpgate

# Enough for the server. For workers, build on it and add the toolchains of your projects.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git openssh-client tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/bumpgate bumpgate
COPY --from=build /source/target/release/bumpgate /usr/local/bin/
USER 10001
ENV BUMPGATE_HOME=/var/lib/bumpgate/state
WORKDIR /var/lib/bumpgate
VOLUME /var/lib/bumpgate
EXPOSE 8470
# Something has to reap what a killed job leaves behind.
ENTRYPOINT ["tini", "--", "bumpgate"]
CMD ["serve", "--listen", "0.0.0.0:8470", "--jobs", "0"]
