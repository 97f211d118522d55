"""A stand-in for gpsd on the loopback address, which plays reports in real time."""

import contextlib
import json
import socket
import threading
import time
from datetime import datetime, timezone


def tpv(seconds, lat, lon, **fields):
    stamp = datetime.fromtimestamp(seconds, timezone.utc).isoformat().replace("+00:00", "Z")
    return {"class": "TPV", "mode": 3, "time": stamp, "lat": lat, "lon": lon} | fields


@contextlib.contextmanager
def fake_gpsd(reports_at, interval=0.2):
    """Gives its address. reports_at: the reports for a Unix time."""

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            while True:
                for report in reports_at(time.time()):
                    client.sendall(json.dumps(report).encode() + b"\r\n")
                time.sleep(interval)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"
