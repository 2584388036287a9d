"""Live cameras on loopback, which tests can stop and start: MediaMTX for RTSP, and an MJPEG server."""

import json
import shutil
import socket
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2

from tests.events.receivers import free_port
from tests.events.samples import eventually

USER, PASSWORD = "viewer", "s3cret#pw@1"


class RtspServer:
    """Anyone may publish; reading takes the password."""

    program = shutil.which("mediamtx")

    def __init__(self, folder):
        self.port, self._config, self._process = free_port(), folder / "mediamtx.yml", None
        settings = {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        self._config.write_text(json.dumps(settings))
        self._publishers, self._stopped = [], threading.Event()

    def url(self, name="gate", password=PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{name}"

    def start(self):
        self._stopped.clear()
        self._process = subprocess.Popen([self.program, self._config], stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def stop(self):
        self._stopped.set()
        self._process.kill()
        self._process.wait()
        for publisher in self._publishers:
            publisher.join()

    def publish(self, clip, name="gate", loops=1000, delay=0):
        """Play the clip in real time after `delay` seconds. Once it is on offer, return its first frame's time."""
        began = []
        arguments = clip, name, loops, delay, began
        self._publishers.append(threading.Thread(target=self._play, args=arguments, daemon=True))
        self._publishers[-1].start()
        eventually(lambda: began)
        return began[0]

    def _play(self, clip, name, loops, delay, began):
        url = f"rtsp://127.0.0.1:{self.port}/{name}"
        with (
            suppress(av.FFmpegError),
            av.open(str(clip)) as source,
            av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output,
        ):
            video = source.streams.video[0]
            stream = output.add_stream_from_template(video)
            originals = [(bytes(each), each.pts, each.is_keyframe) for each in source.demux(video) if each.size]
            output.start_encoding()
            began.append(time.monotonic() + delay)
            length = video.duration + round(1 / video.average_rate / video.time_base)
            for loop in range(loops):
                for data, stamp, is_keyframe in originals:
                    packet = av.Packet(data)
                    packet.stream, packet.time_base, packet.is_keyframe = stream, video.time_base, is_keyframe
                    packet.pts = packet.dts = stamp - video.start_time + loop * length
                    if self._stopped.wait(began[0] + float(packet.pts * video.time_base) - time.monotonic()):
                        return
                    output.mux(packet)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class MjpegCamera:
    """Sends `scene(seconds since start)` at /stream, and `file` at /clip.mp4, to those who know the password."""

    def __init__(self, scene, rate=15):
        self.scene, self.rate, self.port = scene, rate, free_port()
        self.url = f"http://{USER}:{PASSWORD}@127.0.0.1:{self.port}/stream"
        self.file, self.is_frozen, self.connections = b"", False, 0
        self.began = self._server = None

    def start(self):
        self.began = time.monotonic()
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _MjpegHandler)
        self._server.camera, self._server.stopped = self, threading.Event()
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server.camera
        if self.headers["Authorization"] != "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            self._answer(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": 0})
            return
        camera.connections += 1
        with suppress(ConnectionError):
            if self.path == "/clip.mp4":
                self._answer(200, {"Content-Length": len(camera.file)})
                self.wfile.write(camera.file)
            elif self.path == "/snapshot.jpg":
                self._answer(200, {"Content-Length": len(picture := self._picture()), "Content-Type": "image/jpeg"})
                self.wfile.write(picture)
            else:
                self._stream(camera)

    def _stream(self, camera):
        self._answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        while not self.server.stopped.wait(1 / camera.rate):
            if not camera.is_frozen:
                picture = self._picture()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
                self.wfile.write(head.encode() + picture + b"\r\n")

    def _picture(self):
        camera = self.server.camera
        return cv2.imencode(".jpg", camera.scene(time.monotonic() - camera.began)[..., ::-1])[1].tobytes()

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
