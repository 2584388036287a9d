# `platewise serve` in a container. docs/server.md says how to run it.
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/platewise && /opt/platewise/bin/pip install --no-cache-dir '/source[serve]'

FROM python:3.12-slim
COPY --from=build /opt/platewise /opt/platewise
RUN useradd --uid 10001 --create-home platewise && install -d -o platewise -m 700 /data
ENV PATH=/opt/platewise/bin:$PATH XDG_DATA_HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import socket; socket.create_connection(('127.0.0.1', 8080), 5)"]
# On this address, the server does not start without PLATEWISE_TOKEN.
ENTRYPOINT ["platewise", "serve", "--host", "0.0.0.0"]
