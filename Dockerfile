FROM python:3.11-slim-trixie AS build

WORKDIR /source
COPY . .
RUN python -m venv /opt/skerry \
    && /opt/skerry/bin/pip install --no-cache-dir --constraint constraints.txt .


FROM python:3.11-slim-trixie

# `skerry backup` calls pg_dump, which must be no older than the database. This one is 17.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm --recursive /var/lib/apt/lists/*
# A Ray head asks cloud metadata hosts where it runs, unless it finds ray_bootstrap_config.yaml.
RUN useradd --create-home --uid 10001 skerry \
    && install --directory --owner skerry /data /home/skerry/kernels \
    && echo '{}' > /home/skerry/ray_bootstrap_config.yaml
COPY --from=build /opt/skerry /opt/skerry
# KubeRay may start Ray from a login shell, which resets PATH.
RUN ln --symbolic /opt/skerry/bin/ray /usr/local/bin/ray

# `ray start` sends one report even with usage statistics off, so its address leads nowhere.
ENV PATH=/opt/skerry/bin:$PATH \
    GLIBC_TUNABLES=glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728:glibc.malloc.arena_max=1 \
    NUMBA_CACHE_DIR=/home/skerry/kernels \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    SKERRY_HOST=0.0.0.0 \
    SKERRY_PORT=8000 \
    SKERRY_DATA_DIR=/data

USER 10001
WORKDIR /home/skerry
# Compiles the kernels. On another kind of processor they are compiled again at the first start.
RUN python -c "import skerry_service.server.process, skerry_engine.families.registry as families; families.import_built_in()"
VOLUME /data
EXPOSE 8000
# Not urllib, which would send the check to any proxy that Docker puts into the environment.
HEALTHCHECK --interval=15s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SKERRY_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["skerry", "serve"]
