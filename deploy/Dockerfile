# docker build -f deploy/Dockerfile -t respcheck .
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
COPY --from=build /usr/local/bin/respcheck /usr/local/bin/
USER 1000
WORKDIR /tmp
ENTRYPOINT ["respcheck"]
