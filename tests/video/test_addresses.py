import pytest

from platewise.errors import OptionError
from platewise.video import addresses
from platewise.video.addresses import parse_address, without_secrets
from platewise.video.camera import Camera


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/main", "rtsp://cam:554/main"),
        ("RTSP://admin:hun@ter/2#?@cam/main", "RTSP://cam/main"),
        ("rtsp://admin:/hunter2@cam/main", "rtsp://cam/main"),
        ("rtsp://me@example.org:hunter2@cam/main", "rtsp://cam/main"),
        ("rtsp://hunter2@cam/main", "rtsp://cam/main"),
        ("rtsp:/admin:hunter2@cam/main", "rtsp:/cam/main"),
        ("admin:hunter2@cam/main", "cam/main"),
        ("http://cam/video.cgi?user=admin&pwd=hunter2&channel=2", "http://cam/video.cgi?user=admin&pwd=***&channel=2"),
        ("http://cam/video.cgi?loginuse=a&loginpas=hunter2", "http://cam/video.cgi?loginuse=a&loginpas=***"),
        ("http://cam:81/flv?password=hun@ter2&channel=2", "http://cam:81/flv?password=***&channel=2"),
        ("rtsp://cam/user=admin_password=hunter2_channel=1", "rtsp://cam/user=admin_password=***"),
        ("rtsp://cam/cam/realmonitor?channel=1&subtype=0", "rtsp://cam/cam/realmonitor?channel=1&subtype=0"),
        ("clips/gate@2x.mp4", "clips/gate@2x.mp4"),
        ("C:\\clips\\gate@2x.mp4", "C:\\clips\\gate@2x.mp4"),
        ("12:30 gate@2x.mp4", "12:30 gate@2x.mp4"),
        ("bypass=north.mp4", "bypass=north.mp4"),
    ],
)
def test_passwords_are_never_shown(source, shown):
    assert without_secrets(source) == shown
    assert "ter2" not in repr(Camera(source)) + repr(parse_address(source))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("rtsp://admin:a/b#c@cam/main", "rtsp://admin:a%2Fb%23c@cam/main"),
        ("rtsp://admin:1234#x@cam/main", "rtsp://admin:1234%23x@cam/main"),
        ("rtsp://admin:a%40b@cam/main", "rtsp://admin:a%40b@cam/main"),
        ("rtsp://admin:pw@cam/main@2x", "rtsp://admin:pw@cam/main@2x"),
        ("rtsp://cam:554/main@2x", "rtsp://cam:554/main@2x"),
    ],
)
def test_a_pasted_password_goes_to_the_camera_that_was_named(source, target):
    assert parse_address(source).target == target


@pytest.mark.parametrize(
    ("platform", "source", "opened"),
    [
        ("linux", "2", ("v4l2", "/dev/video2")),
        ("linux", "/dev/v4l/by-id/usb-cam", ("v4l2", "/dev/v4l/by-id/usb-cam")),
        ("darwin", "0", ("avfoundation", "0:none")),
        ("win32", "video=USB Camera", ("dshow", "video=USB Camera")),
    ],
)
def test_webcams(monkeypatch, platform, source, opened):
    monkeypatch.setattr(addresses.sys, "platform", platform)
    address = parse_address(source)

    assert (address.format, address.target, address.is_live) == (*opened, True)


def test_an_unknown_scheme_is_refused():
    with pytest.raises(OptionError, match=r"^rstp://cam/main: .*rtsp"):
        parse_address("rstp://admin:hunter2@cam/main")
