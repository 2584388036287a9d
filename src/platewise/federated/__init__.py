"""Training across sites that keep their photos, on Flower."""

import os

# Flower reads these as it is imported, and every module that imports it passes through here first.
os.environ.update(
    FLWR_TELEMETRY_ENABLED="0",
    FLWR_TRACING_ENABLED="0",
    FLWR_DISABLE_UPDATE_CHECK="1",
    FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION="1",
)
