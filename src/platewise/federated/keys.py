"""Who belongs to a federation: a folder of keys for its server, and one for each site."""

import re
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from platewise.errors import DataError, OptionError

SERVER = "server"
"""Its folder, and the name on its certificate. The authority signs only one server, so its address does not matter."""
IDENTITY_FILE, AUTHORITY_FILE, ROSTER_FOLDER = "identity.pem", "authority.pem", "sites"
LIFETIME, CLOCK_SLACK = timedelta(days=3650), timedelta(days=1)
_AUTHORITY = "platewise federation"
_SITE_NAME = re.compile(r"\w[\w.-]{0,15}\Z|[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z")  # a certificate's name holds 64 bytes


def make_keys(folder: Path, sites: Sequence[str]) -> None:
    """The authority's own key is never written, so nobody can add a member afterwards."""
    _check_names(sites)
    if folder.is_file() or any(folder.glob("*")):
        raise OptionError(f"{folder}: this is not empty; name a new folder with --out")
    signer = Ed25519PrivateKey.generate()
    authority = _certificate(_AUTHORITY, 1, signer.public_key(), signer)
    roster = folder / SERVER / ROSTER_FOLDER
    for serial, name in enumerate([SERVER, *sites], start=2):
        key = Ed25519PrivateKey.generate()
        certificate = _certificate(name, serial, key.public_key(), signer)
        (folder / name).mkdir(mode=0o700, parents=True)
        (folder / name / AUTHORITY_FILE).write_bytes(authority)
        identity = folder / name / IDENTITY_FILE
        identity.touch(mode=0o600)
        identity.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate)
        if name == SERVER:
            roster.mkdir()
        else:
            (roster / f"{name}.pem").write_bytes(certificate)


class Keys:
    """One member's folder. A site's number in Flower's messages is its certificate's serial number."""

    def __init__(self, folder: Path, *, of_server: bool) -> None:
        self.folder, self._of_server = folder, of_server
        try:
            identity = (folder / IDENTITY_FILE).read_bytes()
            key, certificate = load_pem_private_key(identity, None), x509.load_pem_x509_certificate(identity)
            self._authority = x509.load_pem_x509_certificate((folder / AUTHORITY_FILE).read_bytes())
            listed = folder.glob(f"{ROSTER_FOLDER}/[!.]*.pem")  # a Mac leaves ._NAME.pem in the folders that it copies
            roster = [x509.load_pem_x509_certificate(path.read_bytes()) for path in listed]
            if not isinstance(key, Ed25519PrivateKey):
                raise ValueError("another kind of key")
        except (OSError, ValueError, TypeError) as error:
            raise DataError(f"{folder}: not one member's folder from `platewise federate keys` ({error})") from error
        self._key, self.certificate = key, certificate.public_bytes(Encoding.DER)
        self.name, self.number = _name_on(certificate), certificate.serial_number
        self.roster = {site.serial_number: _name_on(site) for site in roster}
        """The sites that the server admits."""
        if of_server != (self.name == SERVER):
            raise OptionError(f"--keys {folder}: these are not {'the server' if of_server else 'a site'}'s keys")

    def tls(self) -> ssl.SSLContext:
        """Both ends show a certificate, and trust this federation's authority alone."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if self._of_server else ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version, context.verify_mode = ssl.TLSVersion.TLSv1_3, ssl.CERT_REQUIRED
        context.load_cert_chain(self.folder / IDENTITY_FILE)
        context.load_verify_locations(self.folder / AUTHORITY_FILE)
        return context

    def sign(self, statement: bytes) -> bytes:
        return self._key.sign(statement)

    def signer(self, statement: bytes, signature: bytes, certificate: bytes) -> int | None:
        """The number of the site that signed this, or None if no site of this federation did."""
        try:
            member = x509.load_der_x509_certificate(certificate)
            member.verify_directly_issued_by(self._authority)
            key = member.public_key()
            if not isinstance(key, Ed25519PublicKey) or _name_on(member) in (SERVER, _AUTHORITY):
                return None
            key.verify(signature, statement)
        except (InvalidSignature, ValueError, TypeError):
            return None
        return member.serial_number


def _check_names(sites: Sequence[str]) -> None:
    taken = {SERVER}
    for name in sites:
        if not _SITE_NAME.match(name):
            raise OptionError(f"{name!r} cannot name a site: use a short word of letters, digits, '.', '-' and '_'")
        if name.casefold() in taken:
            raise OptionError(f"the name {name} is taken: each site needs its own, and not '{SERVER}'")
        taken.add(name.casefold())


def _certificate(name: str, serial: int, key: Ed25519PublicKey, signer: Ed25519PrivateKey) -> bytes:
    now, signs_others = datetime.now(UTC), name == _AUTHORITY
    subject, issuer = (x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, each)]) for each in (name, _AUTHORITY))
    builder = (
        x509.CertificateBuilder(issuer, subject, key, serial, now - CLOCK_SLACK, now + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=signs_others, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if not signs_others:
        use = ExtendedKeyUsageOID.SERVER_AUTH if name == SERVER else ExtendedKeyUsageOID.CLIENT_AUTH
        builder = builder.add_extension(x509.ExtendedKeyUsage([use]), critical=True)
    if name == SERVER:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER)]), critical=False)
    return builder.sign(signer, None).public_bytes(Encoding.PEM)


def _name_on(certificate: x509.Certificate) -> str:
    return str(certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[0].value)
