"""Errors whose message is meant for the user: it names the file or option, and the cause."""


class PlatewiseError(Exception):
    """The base of every error that bad input or set-up can cause."""


class ImageError(PlatewiseError):
    """A picture is missing, damaged, too large or of an unknown kind."""


class VideoError(PlatewiseError):
    """A video file or camera cannot be opened, or breaks off."""


class ModelError(PlatewiseError):
    """A detector or reader cannot be found or loaded."""


class DataError(PlatewiseError):
    """A label file, watch list, settings file or event log cannot be used."""


class OptionError(PlatewiseError, ValueError):
    """An option has a value that makes no sense, alone or beside another."""
