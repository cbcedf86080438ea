FROM python:3.11-slim-trixie AS build

WORKDIR /source
COPY . .
RUN python -m venv /opt/skerry \
    && /opt/skerry/bin/pip install --no-cache-dir --constraint constraints.txt .


FROM python:3.11-slim-trixie

# A Ray head asks cloud metadata hosts where it runs, unless it finds ray_bootstrap_config.yaml.
RUN useradd --create-home --uid 10001 skerry \
    && install --directory --owner skerry /data /home/skerry/kernels \
    && echo '{}' > /home/skerry/ray_bootstrap_config.yaml
COPY --from=build /opt/skerry /opt/skerry

# `ray start` sends one report even with usage statistics off, so its address leads nowhere.
ENV PATH=/opt/skerry/bin:$PATH \
    NUMBA_CACHE_DIR=/home/skerry/kernels \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    SKERRY_HOST=0.0.0.0 \
    SKERRY_PORT=8000 \
    SKERRY_DATA_DIR=/data

USER 10001
WORKDIR /home/skerry
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.environ[\"SKERRY_PORT\"]}/healthz')"]
CMD ["skerry", "serve"]
