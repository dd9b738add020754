# From the top of the checkout: docker build --file examples/deploy/docker/Dockerfile --tag flowgate .
FROM denoland/deno:2.9.6 AS build
WORKDIR /source
COPY deno.json deno.lock main.ts ./
COPY src/ src/
COPY scripts/build/ scripts/build/
RUN deno task compile

FROM debian:bookworm-slim
COPY --from=build /source/dist/flowgate /usr/local/bin/flowgate
# For the store. A new named volume takes this owner.
RUN install -d -m 700 -o 65534 -g 65534 /data
USER 65534:65534
# Every command finds flowgate.yaml here without --config.
WORKDIR /etc/flowgate
EXPOSE 8780
ENTRYPOINT ["flowgate"]
CMD ["serve"]
