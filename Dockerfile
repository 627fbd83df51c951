FROM golang:1.26 AS build
# For a mirror, as in mainland China: --build-arg GOPROXY=…
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /zhangfang ./cmd/zhangfang

FROM alpine:3
RUN adduser -D -u 10001 -h /var/lib/zhangfang zhangfang
COPY --from=build /zhangfang /usr/local/bin/
COPY deploy/docker/entrypoint.sh /usr/local/bin/
USER 10001
# Not declared a VOLUME: Docker would make one with no name, which --rm deletes. The entry point asks for a real one.
WORKDIR /var/lib/zhangfang
ENV ZHANGFANG_LISTEN=0.0.0.0:8420
EXPOSE 8420
HEALTHCHECK CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8420/healthz"]
ENTRYPOINT ["sh", "/usr/local/bin/entrypoint.sh"]
CMD ["serve"]
