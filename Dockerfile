# One image for web, worker, gateway and beat. See docs/deployment.md.
FROM debian:13-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install 'uv>=0.13,<1'
COPY . /source
# Building the wheel builds the front end, with a Node of its own.
RUN UV_PROJECT_ENVIRONMENT=/opt/forkyard /opt/uv/bin/uv sync --project /source --frozen \
    --no-default-groups --no-editable --compile-bytecode --python /usr/bin/python3

FROM base
COPY --from=build /opt/forkyard /opt/forkyard
# The id is fixed because containers share files, and is one that no account on a host should have.
RUN groupadd --gid 20800 forkyard \
    && useradd --uid 20800 --gid 20800 --home-dir /nonexistent --shell /usr/sbin/nologin forkyard \
    && ln -s /opt/forkyard/bin/forkyard /usr/local/bin/forkyard \
    && FORKYARD_REDIS_URL=redis://elsewhere forkyard setup \
    && rm -rf /var/lib/apt/lists/*
USER 20800:20800
CMD ["forkyard", "--help"]
