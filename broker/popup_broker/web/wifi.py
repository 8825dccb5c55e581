"""Serves the phone on one local network with a self-signed certificate, so that the user needs no account."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID

from popup_protocol.reach import network
from popup_protocol.reach.front import Unreachable
from popup_protocol.storage import paths
from popup_protocol.storage.files import write_whole

# Apple's systems refuse a server's certificate that lasts more than 825 days.
_LIFE = timedelta(days=800)


def address_on(chosen_network: str) -> IPv4Interface:
    """Return this machine's address on the chosen network, or on the first network if the user chose none."""
    addresses = network.local_addresses()
    for address in addresses:
        if chosen_network in ("", str(address.network)):
            return address
    raise Unreachable("other-network", chosen_network) if addresses else Unreachable("no-network")


def fingerprint() -> str:
    """The certificate's SHA-256, as browsers show it."""
    return _stored().fingerprint(hashes.SHA256()).hex(" ").upper()


def certify(address: IPv4Address) -> Path:
    """Return the PEM file of a certificate and key. Reuse a valid certificate, as phones warn of each new one."""
    now, names = datetime.now(UTC), x509.SubjectAlternativeName([x509.IPAddress(address)])
    with suppress(FileNotFoundError, ValueError, x509.ExtensionNotFound):
        stored = _stored()
        load_pem_private_key(_file().read_bytes(), None)
        is_for_address = stored.extensions.get_extension_for_class(x509.SubjectAlternativeName).value == names
        if is_for_address and stored.not_valid_after_utc > now + timedelta(days=30):
            return _file()
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "popup-mcp")])
    start = now - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number(), start, start + _LIFE)
        .add_extension(names, critical=False)
        # Mark it as not a CA, so that it cannot vouch for other sites even if the user installs it.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    write_whole(_file(), (certificate.public_bytes(Encoding.PEM) + private).decode())
    return _file()


def _stored() -> x509.Certificate:
    return x509.load_pem_x509_certificate(_file().read_bytes())


def _file() -> Path:
    return paths.data_folder() / "phone-wifi.pem"
