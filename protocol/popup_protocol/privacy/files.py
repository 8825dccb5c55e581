"""Recognising a file that usually holds credentials, by its path alone."""

import os
import re

# Everything in one of these folders is private.
_FOLDERS = r"""
    \.(ssh|aws|azure|gnupg|kube|oci|gsutil|terraform|terraform\.d|password-store|secrets?|credentials|keys)
  | \.config/(gcloud|gh|glab-cli|hub|op|rclone|doctl|sops|age|github-copilot|stripe|configstore)
  | appdata/roaming/(gcloud|github\ cli|rclone|gnupg) | library/keychains | \.local/share/keyrings
  | run/secrets | etc/ssl/private | etc/wireguard
"""
# Files in folders with these names count as credentials, except for source code: a package may be called `secrets`.
_FOLDERS_OF_DATA = r"secrets?|credentials|creds"
_SOURCE_CODE = r"py|pyi|go|rs|[cm]?[jt]sx?|java|kt|cs|rb|php|swift|c|h|cc|cpp|hpp|ex|exs|scala|tf|md|rst|html|css"

_DATA = r"json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|plist|enc|db"
_FILES = rf"""
    \.env([._-][^/]*)? | [^/]*\.env(\.(?!({_SOURCE_CODE}|d\.ts)$)[^/]*)?
  | \.envrc(\.[^/]*)? | \.flaskenv | \.dev\.vars(\.[^/]*)?
  | env\.(local|prod|production|dev|development|staging|json|ya?ml)
  | [^/]*\.(pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx?|keychain(-db)?|ovpn|gpg|secrets?|token)
  | [^/]*\.(tfstate(\.[^/]*)?|tfvars(\.json)?|tfplan|publishsettings|kubeconfig|htpasswd)
  | id_(rsa|dsa|ecdsa|ed25519)([._-][^/]*)? | [^/]*[_-](rsa|dsa|ecdsa|ed25519) | ssh_host_[^/]*_key | deploy[_-]key
  | [._]netrc | \.authinfo | \.npmrc | \.yarnrc(\.yml)? | \.pypirc | \.?pgpass(\.conf)? | \.?pg_service\.conf
  | \.my(login)?\.cnf | \.s3cfg | \.boto | \.dockercfg | \.terraformrc | terraform\.rc | \.sentryclirc | \.databrickscfg
  | \.?htpasswd | \.htdigest | \.?kubeconfig([._-][^/]*)? | rclone\.conf
  | \.?vault[_-]?pass(word)?(\.txt)? | vault\.ya?ml
  | \.[a-z_]*history | consolehost_history\.txt | \.claude\.json | logins\.json | key[34]\.db | cookies\.(txt|sqlite)
  | wp-config\.php | local_settings\.py | local\.settings\.json | (key|keystore|signing|local)\.properties
  | nuget\.config
  | ([^/]*[._-])?(secrets?|credentials?|creds|passwords?|token|api[_-]?keys?|private[_-]?key|access[_-]?keys?)
    (([._-][^/]{{0,80}})?\.({_DATA})|\.sh)?
  | [^/]*(service[_-]?account|adminsdk)[^/]{{0,80}}\.json | ([^/]*[._-])?(key|keyfile|auth|tokens)\.json
  | \.docker/config\.json | \.m2/settings(-security)?\.xml | \.gradle/gradle\.properties | \.bundle/config
  | config/database\.yml | \.git/config | etc/g?shadow-? | proc/[^/]+/environ
"""
# Matches templates and public keys, which are meant to be shared and so do not count as credentials.
_SHARED = r"[._-](example|sample|template|dist|tmpl|schema)(\.[a-z]+)?$|\.pub$"
# Truncate file names to this length to bound the regex matching time. No file system allows longer names.
_LONGEST_NAME = 255


def is_credential_file(path: str | os.PathLike[str]) -> bool:
    """Whether the path names a file that usually holds credentials, or is inside a folder of such files.

    The disk is not read, so the caller must resolve links. Pass the whole path where it is known, since the folders
    count too. Case is ignored, and either kind of slash separates names.
    """
    # Windows ignores dots and spaces at the end of a name.
    names = [name.rstrip(". ")[-_LONGEST_NAME:] for name in re.split(r"[/\\]", os.fspath(path).lower())]
    names = [name for name in names if name]
    if not names:
        return False
    if re.search(rf"/({_FOLDERS})/", f"/{'/'.join(names)}/", re.X):
        return True
    # Strip backup suffixes, because an editor's backup holds the same secrets as the original file.
    name = re.sub(r"(\.(bak|backup|old|orig|save|swp|tmp)|~)$", "", names[-1])
    if re.search(_SHARED, name):
        return False
    is_in_folder_of_secrets = len(names) > 1 and re.fullmatch(_FOLDERS_OF_DATA, names[-2])
    if is_in_folder_of_secrets and not re.search(rf"\.({_SOURCE_CODE})$", name):
        return True
    return re.search(rf"/({_FILES})$", "/".join(["", *names[-3:-1], name]), re.X) is not None
